"""The simulated clinic as a case base."""

from pathlib import Path

from casebases.errors import CaseBaseError
from cbr.demo.hearing import add_demo_abr
from cbr.demo.ontology import add_demo_ontology
from cbr.demo.records import SCHEMA, simulate_visits
from cbr.demo.wounds import add_demo_wounds
from cbr.ingest.importing import import_cases
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.learning import Teacher

#: A patient to start from.
EXAMPLE = {"age": "67", "sex": "M", "hba1c": "9.1", "systolic": "152", "smoker": "yes"}


def create_demo(
    path: str | Path, patients: int = 2000, *, learn: bool = True, progress: Progress = silent
) -> Path:
    """Write a new case base that holds a simulated diabetes clinic."""
    if Path(path).exists():
        raise CaseBaseError(f"{path} exists already; choose another name.")
    import_cases(path, simulate_visits(patients), schema=SCHEMA, progress=progress)
    add_demo_ontology(path)
    progress("Drawing simulated wounds", 1, 3)
    add_demo_wounds(path)
    progress("Simulating hearing tests", 2, 3)
    add_demo_abr(path)
    with CaseBase.open(path) as base:
        for outcome in SCHEMA.with_role("outcome") if learn else ():
            Teacher(base, outcome.name).learn(progress=progress)
    return Path(path)
