"""Correctness against the attributes kept, for a network on the hypothyroid data."""

import tempfile
from pathlib import Path

import cbr
from tests.benchmarks.harness import DATA
from tui.output import show
from tui.views.assessment import assessment_view

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder) / "thyroid.cbr"
        cbr.import_cases(base, DATA / "uci" / "hypothyroid.arff", outcome="Class")
        show(assessment_view(cbr.assess_attributes(base, prune=True, sample=2000)))
