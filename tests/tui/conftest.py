import shutil

import pytest

import cbr
from tests.tui.user import using


@pytest.fixture
def clinic(clinic_file, tmp_path, monkeypatch):
    """A copy of a small simulated clinic, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CBR_AUTHOR", "tester")
    with cbr.Reasoner.open(shutil.copy(clinic_file, tmp_path)) as reasoner:
        yield reasoner


@pytest.fixture
def at_the_ui(clinic):
    return lambda size=(80, 24): using(clinic, size)
