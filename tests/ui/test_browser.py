"""The page in a real headless browser."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import hexzero

expect.set_options(timeout=30_000)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, server):
    context, problems = browser.new_context(), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on(
        "request", lambda request: request.url.startswith(server) or problems.append(request.url)
    )
    page = context.new_page()
    page.goto(server)
    expect(page.locator(".cell")).to_have_count(121)
    yield page
    context.close()
    assert not problems


def new_game(page, game, opponent, size=None, side="0"):
    page.click("#new")
    page.select_option("[name=game]", game)
    page.select_option("[name=opponent]", opponent)
    page.select_option("[name=side]", side)
    if size:
        page.fill("[name=size]", str(size))
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()


def click(page, cell):
    count = page.locator("#moves button").count()
    page.click(f".playable [data-cell='{cell}']")
    expect(page.locator("#moves button").nth(count)).to_contain_text(cell)


@pytest.mark.parametrize(("game", "size"), [("hex", 5), ("quadhex", 6), ("hexo", None)])
def test_a_whole_game_against_a_bot(page, game, size):
    new_game(page, game, "pretrained", size)
    while True:
        expect(page.locator("#board.playable, #resign:disabled")).to_have_count(1)
        if page.locator("#resign").is_disabled():
            break
        cells = page.eval_on_selector_all(
            ".cell.empty", "cells => cells.map(cell => cell.dataset.cell)"
        )
        click(
            page,
            cells[0]
            if size
            else min(cells, key=lambda c: sum(abs(int(n) + 2) for n in c.split(","))),
        )
    expect(page.locator("#status")).to_contain_text("wins")
    assert page.locator(".stone.winning").count() >= 5
    with page.expect_download() as download:
        page.click("#save")
    assert len(hexzero.read_game(download.value.path()).stones()) == page.locator(".stone").count()


def test_a_game_between_two_tabs(page):
    new_game(page, "hex", "link", 3)
    guest = page.context.new_page()
    guest.goto(page.input_value("#invite-link"))
    expect(page.locator("#invite")).to_be_hidden()
    for ply, cell in enumerate(["a1", "c1", "a2", "c2", "a3"]):
        tab = (page, guest)[ply % 2]
        tab.reload()
        expect(tab.locator(".stone")).to_have_count(ply)
        click(tab, cell)
        expect(tab.locator("#board.playable")).to_have_count(0)
    for tab in (page, guest):
        expect(tab.locator("#status")).to_have_text("Black wins")


def test_swap_analysis_stepping_undo_and_resign(page):
    new_game(page, "quadhex", "here")
    click(page, "c2")
    page.click("#swap")
    expect(page.locator(".stone.side1")).to_have_count(1)
    page.check("#analyze")
    for shown in (".heat", ".candidate", "#candidates tr"):
        expect(page.locator(shown).first).to_be_visible()
    page.click("#back")
    expect(page.locator(".stone.side0")).to_have_count(1)
    page.click("#undo")
    expect(page.locator("#moves button")).to_have_count(1)
    page.click("#resign")
    expect(page.locator("#status")).to_have_text("Vert wins: Horz resigned")


def test_a_loaded_records_text_stays_text(page):
    for text, where, shown in [
        (b"(;SZ[5]PB[<img src=x>];B[a1])", "#players", "<img src=x>"),
        (b"(;B[<b>])", "#notice", "<b>"),
    ]:
        page.set_input_files(
            "#file", {"name": "game.sgf", "mimeType": "text/plain", "buffer": text}
        )
        expect(page.locator(where)).to_contain_text(shown)


def test_pan_and_zoom_place_no_stone(page):
    new_game(page, "hexo", "here")
    board = page.locator("#board")
    fitted = board.get_attribute("viewBox")
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(450, 350, steps=4)
    page.mouse.up()
    panned = board.get_attribute("viewBox")
    page.mouse.wheel(0, 300)
    expect(board).not_to_have_attribute("viewBox", re.compile(f"{fitted}|{panned}"))
    page.click("#zoom-fit")
    assert (
        board.get_attribute("viewBox") == fitted != panned and page.locator(".stone").count() == 1
    )


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    click(page, "k11")
