"""The command as a whole."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tui.cli import app

ROOT = Path(__file__).parents[2]


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name))


COMMANDS = list(commands(typer.main.get_command(app)))


def imported_by(*arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tui", *map(str, arguments)],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    return set(re.findall(r"\| +([\w.]+)$", result.stderr, re.MULTILINE))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_documented_and_has_an_example(run, command):
    assert re.search(
        rf"Examples?:.*cbr {command}", " ".join(run(*command.split(), "--help").out.split())
    )
    assert re.search(rf"^  {command.split()[0]} ", run("--help").out, re.MULTILINE)
    assert f"`{command}`" in (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")


def test_help_and_query_import_nothing_heavy(clinic_file):
    assert not {"numpy", "rich", "textual"} & imported_by("--help")
    loaded = imported_by("query", clinic_file, "age=70", "complications=retinopathy")
    assert "numba" in loaded
    assert not {"pandas", "sklearn", "owlready2", "matplotlib", "textual"} & loaded


def test_the_shell_completes_a_command():
    asking = {"_CBR_COMPLETE": "complete_bash", "COMP_WORDS": "cbr wound as", "COMP_CWORD": "2"}
    result = subprocess.run(
        [sys.executable, "-m", "tui"], cwd=ROOT, env=os.environ | asking, capture_output=True
    )
    assert result.stdout.split() == [b"assess"]


def test_without_a_terminal_the_ui_says_so(run, clinic_file):
    result = run("ui", clinic_file)
    assert result.status == 1 and "needs a terminal" in result.err
