"""The simulated clinic's ontology."""

from pathlib import Path

from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.ontologies import Ontologies

FILE = Path(__file__).with_name("clinic.ttl")
_MEANINGS = {
    "cholesterol": "total cholesterol",
    "hdl": "HDL cholesterol",
    "hba1c": "HbA1c",
    "duration": "duration of diabetes",
    "systolic": "systolic pressure",
}


def add_demo_ontology(path: str | Path) -> None:
    """Bind the clinic's diagnoses and complications, and say what its measurements mean."""
    with CaseBase.open(path) as base:
        ontologies = Ontologies(base)
        ontologies.add(FILE, ["diagnosis", "complications"])
        ontologies.map(_MEANINGS)
