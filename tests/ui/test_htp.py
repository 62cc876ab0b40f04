"""The command sequences that HexGui sends."""

import io
import json
import queue
import re
import shlex
import subprocess
import sys
import threading
import time

import pytest

import hexzero
from hexzero.ui.htp_clock import Clocks
from hexzero.ui.htp_engine import HtpEngine

COMMAND = [sys.executable, "-P", "-m", "hexzero", "htp"]


class Session:
    def __init__(self, player="pretrained", game="hex", **options):
        self.out = io.StringIO()
        self.player = hexzero.load_player(player, game, simulations=8)
        self.engine = HtpEngine(self.player, hexzero.new_game(game, **options), self.out)

    def raw(self, line):
        start = len(self.out.getvalue())
        self.engine.serve([line])
        return self.out.getvalue()[start:]

    def __call__(self, commands):
        """Each must succeed. Gives the last reply."""
        for command in commands.split("; "):
            reply = self.raw(command)
            assert reply.startswith("= ") and reply.index("\n\n") == len(reply) - 2, reply
        return reply[2:-2]

    def empty(self):
        return set(self("all_legal_moves").split())


@pytest.fixture
def gui():
    session = Session()
    session(
        "name; version; hexgui-analyze_commands; boardsize 11 11; "
        "clear_board; clear_board; showboard"
    )
    session("boardsize 5 5")
    return session


ALL = set(hexzero.new_game("hex", size=5).legal_moves())


def test_framing(gui):
    assert gui.raw("4 name\r\n") == "=4 hexzero\n\n" and gui.raw("clear_board # why") == "= \n\n"
    assert gui.raw("") == gui.raw("# interrupt") == ""
    for bad in [
        "7",
        "frobnicate",
        "play",
        "play green a1",
        "play b z9",
        "boardsize 5 6",
        "boardsize 99",
        "boardsize x",
        "time_left b nan",
    ]:
        assert re.fullmatch(r"\?\d* .+\n\n", gui.raw(bad))
    assert gui.empty() == ALL


def test_a_human_move_and_stepping(gui):
    reply = gui("play black C2; showboard; genmove white")
    assert gui.empty() == ALL - {"c2", reply}
    assert gui.raw("play w c2").startswith("? illegal move")
    gui("undo; undo; undo; showboard; play black a1")
    assert gui.empty() == ALL - {"a1"}
    gui("boardsize 5 5")  # older builds send no clear_board
    assert gui.empty() == ALL


def test_setup_stones_and_colours_out_of_turn(gui):
    gui("clear_board; play b a1; play w e1; play b a2; play b a3; play b a4; showboard")
    assert gui("reg_genmove white") == gui("genmove black") == "a5"
    assert gui("final_score") == "B+"
    assert gui("play w c3; genmove white") == gui("genmove black") == "resign"
    assert gui("undo; undo; final_score") == "cannot score"


def test_human_swaps(gui):
    assert gui("play black c3; showboard; genmove white") in ALL  # swap-sides is never sent
    reply = gui("param_game allow_swap 1; clear_board; play white b3; showboard; genmove black")
    assert gui.empty() == ALL - {"b3", reply}


def test_both_kinds_of_swap():
    gui = Session("heuristic", size=7)
    assert gui("param_game allow_swap 1; play b c4; genmove w") == "swap-pieces"
    assert "c4" in gui.empty() and "d3" not in gui.empty()
    assert gui("undo; play w swap-sides; play w resign; genmove w") != "swap-pieces"
    assert "c4" not in gui.empty()
    gui("undo; undo")
    assert len(gui.empty()) == 49
    gui("param_game swap_pieces_means_sides 1; play b c4; play w swap-pieces")
    assert "c4" not in gui.empty() and "d3" in gui.empty()


def test_analysis_is_in_the_forms_that_hexgui_draws(gui):
    cell = r"[a-e][1-5]"
    forms = {
        "pspairs": rf"{cell} \S+( {cell} \S+)*",
        "gfx": rf"INFLUENCE( {cell} (0\.\d+|1\.0+))+ TEXT .+",
        "var": rf"({cell}( {cell})*)?",
        "string": r"value [+-]\d\.\d\d.*",
        "param": r"(\[(bool|string)\] \w+ \S+\n?)+",
    }
    gui("param_game allow_swap 1; play b a1")
    for line in gui("hexgui-analyze_commands").splitlines():
        kind, _, command = line.split("/")
        assert re.fullmatch(forms[kind], gui(command.replace("%m", "w")))
    assert gui.raw("param_dfpn use_guifx 1")[0] == gui.raw("dfpn-solve-state black")[0] == "?"
    assert re.fullmatch(
        r"gogui-gfx: kata info move .* order 0.*\n\n= value .*\n\n",
        gui.raw("gogui-gfx-analyze black"),
    )


def test_undo_takes_back_a_pass_and_not_a_stone(gui):
    gui("play b b2; play w pass; play b pass; undo; undo")
    assert gui.empty() == ALL - {"b2"}
    gui("param_game swap_pieces_means_sides 1; play w swap-pieces; undo")
    assert gui.empty() == ALL - {"b2"}
    gui("undo")
    assert gui.empty() == ALL


def test_loadsgf(gui, tmp_path):
    (path := tmp_path / "game #1.sgf").write_text("(;SZ[3]RE[B+T];B[a2];W[];B[b2];W[c1])")
    board = set(hexzero.new_game("hex", size=3).legal_moves())
    for number, stones in enumerate(["", "", "a2", "a2", "a2 b2", "a2 b2 c1", "a2 b2 c1"]):
        gui(f'loadsgf "{path}" {number} # before that move')
        assert gui.empty() == board - set(stones.split())
    gui(f'loadsgf "{path}"; undo')
    assert gui.empty() == board - {"a2", "b2"}
    (tmp_path / "other.htttx").write_text("version[1];")
    for name, cause in (("other.htttx", "not of hex"), ("missing.sgf", "cannot read")):
        assert re.match(rf"\? .*{cause}", gui.raw(f"loadsgf {tmp_path / name}"))
    assert gui("genmove w") in board - {"a2", "b2"}


def test_clocks_go_from_main_time_into_periods():
    clocks = Clocks(main=100, period=10, moves=2)
    clocks.restart()
    seen = []
    for spent in (96, 6, 3, 1, 1):
        seen.append(clocks.for_player(0, 1))
        clocks.spend(0, spent)
    assert seen == [(105, 0, 5), (14, 2, 0), (8, 1, 0), (10, 2, 0), (9, 1, 0)]
    clocks.tell(1, 0, 0)
    assert clocks.for_player(1, 1) == (10, 2, 0) and clocks.for_player(1, 2) == (10, 1, 0)
    assert Clocks().for_player(0, 1) == (None, 0, 0)


def test_time_limits_reach_the_search(gui):
    gui("boardsize 11; param_search max_time 0.03; genmove b")
    assert gui.player.seconds == 0.03
    began = time.monotonic()
    gui("param_search max_time 0; time_settings 0 0.5 1; time_left w 0 0; genmove w")
    assert time.monotonic() - began > 0.3  # a loaded machine only makes it longer
    assert gui("time_settings 600; time_left b 0.1; genmove b; time_left b") == "0"


class Conversation:
    """An engine whose input stays open, as a GUI's does."""

    def __init__(self, player):
        self.lines, self.written = queue.Queue(), queue.Queue()
        self.write, self.flush = self.written.put, lambda: None
        engine = HtpEngine(hexzero.load_player(player), hexzero.new_game("hex"), self)
        threading.Thread(
            target=engine.serve, args=[iter(self.lines.get, None)], daemon=True
        ).start()

    def __call__(self, line=None):
        """Sends any line, and gives what is written next."""
        if line is not None:
            self.lines.put(line)
        return self.written.get(timeout=120)

    def until(self, pattern, line):
        text = self(line)
        while not re.search(pattern, text):
            text += self()
        return text


@pytest.fixture(params=["pretrained", "uct:1000"])
def live(request):
    conversation = Conversation(request.param)
    yield conversation
    conversation.lines.put("# interrupt")
    conversation.lines.put(None)


def test_an_interrupt_ends_one_search_with_one_reply(live):
    live("param_search max_time 9999")
    for command, reply in (("genmove b", r"= [a-k]\d+"), ("hz-value w", "= value .*")):
        live.lines.put(command)
        assert re.fullmatch(reply + "\n\n", live("# interrupt\n"))
    live.lines.put("# interrupt")
    assert live("name") == "= hexzero\n\n"


def test_hexguis_live_analysis_runs_until_it_is_stopped(live):
    live("param_search max_analysis_time 0")
    live.until(r"(gogui-gfx: kata info move .*\n\n){3}", "gogui-gfx-analyze black")
    rest = live.until("= ", "# interrupt")
    assert re.fullmatch(r"(gogui-gfx: .*\n\n)+= value .* line [a-k]\d.*\n\n", rest)
    live("param_search max_analysis_time 0.2")
    live.until("= value", "gogui-gfx-analyze black")


def test_lz_analyze_streams_until_the_next_line(live):
    info = r"info move (\w+) visits \d+ winrate \d{1,5} prior \d{1,5} order 0 pv \1\b.*\n"
    assert live("5 lz-analyze b interval 1") == "=5\n"
    assert re.fullmatch(info, live()) and re.fullmatch(info, live())
    assert re.fullmatch(r"(info .*\n)+\n= hexzero\n\n", live.until("hexzero", "name"))
    assert live("kata-analyze 1 maxmoves 1") == "=\n"
    assert re.fullmatch(r"info move \w+ visits \d+ winrate [01]\.\d+ ((?!info).)*\n", live())
    assert live.until("\n\n", "").endswith("\n\n")
    assert live("lz-analyze b avoid c3")[0] == "?"


def test_the_other_games():
    assert (
        Session(game="quadhex")("boardsize 6; genmove b")
        in hexzero.new_game("quadhex", size=6).legal_moves()
    )
    hexo = Session(game="hexo")
    assert re.fullmatch(r"-?\d+,-?\d+", hexo("play w 1,-2; genmove w"))
    assert hexo.raw("genmove w")[0] == "?"


def test_a_script_with_cr_line_ends_plays_hexo_past_200_stones():
    plays = [f"play {'wb'[n // 2 % 2]} {2 * n + 2},0" for n in range(204)]
    script = "\r".join([*plays, "genmove w"]).encode()
    command = [*COMMAND, "random", "--game", "hexo"]
    replies = subprocess.run(command, input=script, capture_output=True, check=True).stdout
    assert re.fullmatch(rb"(= \n\n){204}= -?\d+,-?\d+\n\n", replies)


def test_standard_output_holds_only_protocol():
    done = subprocess.run(
        COMMAND, input=b"1 name\n\xff\nquit\nname\n", capture_output=True, check=True
    )
    assert re.fullmatch(rb"=1 hexzero\n\n\? unknown command.*\n\n= \n\n", done.stdout)


@pytest.mark.parametrize("game", ["hex", "quadhex"])
def test_a_match_against_itself(cli, game):
    engine = "htp:" + shlex.join([*COMMAND, "--game", game, "--simulations", "4"])
    arguments = "--game", game, "--size", 6, "--swap", "--games", 10, "--json"
    result = json.loads(cli("eval", engine, "--against", engine, *arguments)[1])
    assert (result["faults"], result["wins"] + result["losses"]) == (0, 10)
