"""Each screen, as text. After a change, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import re
from pathlib import Path

import pytest

from tests.tui.user import using

SNAPSHOTS = Path(__file__).parent / "snapshots"
PATIENT = {"age": "67", "sex": "M", "hba1c": "9.1"}
#: Each screen, the keys that lead to it from the one before, and words that show it is ready.
TOUR = [
    ("find", [], "Differs in"),
    ("compare", ["ctrl+g", "enter"], "o Outcome"),
    ("cases", ["escape", "f3"], "Open case"),
    ("wound", ["f4"], "At +"),
    ("abr", ["f5"], "Threshold"),
    ("clusters", ["f6"], "Choose k"),
    ("pairs", ["2", "p", "4", "tab", "9", "enter"], "Do cases 4 and 9"),
    ("weights", ["3"], "not learned"),
    ("ontology", ["4"], "Rules"),
    ("quality", ["f7"], "visit"),
    ("practice", ["f8"], "You: 0 of 0"),
    ("help", ["f1"], "Back"),
]


def check(name, screen):
    # A trace's dots depend on the last digits of a filter, which differ between processors.
    screen = re.sub(r"(?m)^.*[\u2800-\u28ff].*$", "(trace)", screen)
    # So do the figures of a fitted tissue model, which test_specialists.py and tests/cbr check.
    screen = re.sub(r"(?m)^(▀[▀+]*).*$", r"\1", screen) if "wound" in name else screen
    path = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(screen, encoding="utf-8")
    assert screen == path.read_text(encoding="utf-8"), name


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=["80x24", "160x50"])
async def test_each_screen_of_an_open_base(clinic, size, monkeypatch):
    monkeypatch.setattr("tui.panes.practice.PracticePane.seed", 0)
    monkeypatch.setattr("tui.panes.find.PAUSE", 3600)
    async with using(clinic, size, PATIENT, notifications=False) as user:
        for name, keys, words in TOUR:
            await user.press(*keys)
            await user.sees(words)
            check(f"{name}-{size[0]}", await user.steady_screen())


async def test_the_screens_that_start_a_base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ward.csv").write_text("id,age,sex,result\n1,70,F,well\n2,>89,M,ill\n3,55,,well\n")
    async with using(None, notifications=False) as user:
        await user.sees("ward.csv")
        check("start-80", re.sub(r"▾ .*", "▾ (folder)", await user.steady_screen()))
        await user.type("ward.csv")
        await user.press("enter")
        await user.sees("i Import")
        check("schema-80", await user.steady_screen())
