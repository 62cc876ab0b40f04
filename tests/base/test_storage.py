"""Writing a user's files: links, modes, and what may be replaced."""

import os
import stat

import pytest

from hexzero.base.errors import InputError
from hexzero.base.storage import check_output, write_atomically


@pytest.mark.parametrize("there", [True, False])
def test_a_write_through_a_link_reaches_its_target(tmp_path, there):
    (tmp_path / "elsewhere").mkdir()
    target, link = tmp_path / "elsewhere" / "game.sgf", tmp_path / "link.sgf"
    if there:
        target.write_text("old")
    link.symlink_to("elsewhere/game.sgf")
    write_atomically(link, b"new")
    assert link.is_symlink() and target.read_text() == "new"
    assert {p.name for p in tmp_path.rglob("*")} == {"elsewhere", "game.sgf", "link.sgf"}


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "game.sgf").write_text("old")
    path.chmod(mode)
    write_atomically(path, b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "new")


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:  # noqa: PTH123
        check_output(path)
        write_atomically(path, b"new")
        assert reader.read() == b"new" and path.is_fifo()


def test_only_force_replaces_a_file_and_nothing_replaces_an_input(tmp_path):
    (path := tmp_path / "game.sgf").write_text("mine")
    (link := tmp_path / "link.sgf").symlink_to(path)
    check_output(tmp_path / "new.sgf", inputs=[path])
    check_output(path, force=True, inputs=["uct:100", "-", "a1 " * 5000, "\0"])
    for output, force, inputs, cause in [
        (path, False, [], "already exists.*--force"),
        (link, False, [], "already exists"),
        (link, True, [str(path)], "own input"),
        (tmp_path, True, [], "is a folder"),
        (tmp_path / "missing" / "a.png", True, [], "there is no folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(output, force, inputs)
