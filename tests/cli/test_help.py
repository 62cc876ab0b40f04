"""Every command's --help explains its flags, and gives examples that its parser accepts."""

import argparse
import re
import shlex
import subprocess
import sys

import pytest
from release.surface import parsers

PARSERS = parsers()


@pytest.mark.parametrize("command", PARSERS)
def test_help(cli, command):
    parser = PARSERS[command]
    status, text = cli(*command.split()[1:], "--help")
    examples = re.findall(rf"^(?:examples?:)? +({command}\b.*?)(?:  +.*)?$", text, re.MULTILINE)
    assert status == 0 and examples, "there is no example"
    for example in examples:
        PARSERS["hexzero"].parse_args(shlex.split(example)[1:])
    if not parser.add_help:  # Hydra reads its arguments
        return
    assert parser.description
    flags = [a for a in parser._actions if not isinstance(a, argparse._SubParsersAction)]
    unexplained = [a.dest for a in flags if not re.match(r"(?!default:)\S+ \S", a.help or "")]
    assert not unexplained


@pytest.mark.parametrize("arguments", ["--help", "train --cfg job"])
def test_help_does_without_torch(arguments):
    code = "import sys; sys.modules['torch'] = None; from hexzero.cli.main import main; main()"
    command = [sys.executable, "-c", code, *arguments.split()]
    assert "max_minutes" in subprocess.check_output(command, text=True)
