import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import cbr
from tui.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def clinic_file(tmp_path_factory):
    """A small simulated clinic. Copy it before changing it."""
    return cbr.create_demo(tmp_path_factory.mktemp("clinic") / "clinic.cbr", 120, learn=False)


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the `cbr` command in this process."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["cbr", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return Result(1, out, err + code) if isinstance(code, str) else Result(code or 0, out, err)

    return run_command


@pytest.fixture
def make_base(tmp_path):
    """Import CSV text into a case base, and give its path."""

    def make(text, name="base", **roles):
        source = tmp_path / f"{name}.csv"
        source.write_text(text, encoding="utf-8")
        cbr.import_cases(tmp_path / f"{name}.cbr", source, **roles)
        return tmp_path / f"{name}.cbr"

    return make
