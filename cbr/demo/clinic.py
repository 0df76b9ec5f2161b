"""The simulated clinic as a case base."""

from pathlib import Path

from casebases.errors import CaseBaseError
from cbr.demo.ontology import add_demo_ontology
from cbr.demo.records import SCHEMA, simulate_visits
from cbr.ingest.importing import import_cases
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase

#: A patient to start from.
EXAMPLE = {"age": "67", "sex": "male", "hba1c": "9.1", "systolic": "152", "smoker": "yes"}


def create_demo(
    path: str | Path, patients: int = 2000, *, learn: bool = True, progress: Progress = silent
) -> Path:
    """Write a new case base that holds a simulated diabetes clinic."""
    add_records(path, patients, progress)
    add_the_rest(path, progress, learn)
    return Path(path)


def add_records(path: str | Path, patients: int = 2000, progress: Progress = silent) -> None:
    """The quick part, which is enough to start asking."""
    if Path(path).exists():
        raise CaseBaseError(f"{path} exists already; choose another name.")
    import_cases(path, simulate_visits(patients), schema=SCHEMA, progress=progress)
    add_demo_ontology(path)


def add_the_rest(path: str | Path, progress: Progress = silent, learn: bool = True) -> None:
    """Hearing tests come before learning, as they add a feature."""
    from cbr.demo.hearing import add_demo_abr
    from cbr.demo.wounds import add_demo_wounds

    progress("Simulating hearing tests", 0, 0)
    add_demo_abr(path)
    if learn:
        learn_outcomes(path, lambda _, done, total: progress("Learning", done, total))
    progress("Drawing simulated wounds", 0, 0)
    add_demo_wounds(path)


def learn_outcomes(path: str | Path, progress: Progress = silent, most: int | None = None) -> None:
    from cbr.reasoner.learning import Teacher

    with CaseBase.open(path) as base:
        for outcome in SCHEMA.with_role("outcome")[:most]:
            Teacher(base, outcome.name).learn(progress=progress)
