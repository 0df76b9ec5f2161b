"""Imputation beside scikit-learn's, and what an explanation adds to a query."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import cbr
from tests.benchmarks.harness import DATA, best_seconds, duration, report


def imputation():
    random = np.random.default_rng(0)
    values = random.normal(size=(20_000, 24))
    values[random.random(values.shape) < 0.08] = np.nan
    peers = [("kNN", cbr.KNNImputer, KNNImputer), ("EM", cbr.EMImputer, IterativeImputer)]
    for name, ours, peer in [*peers, ("Default", cbr.CaseImputer, IterativeImputer)]:
        ours().fit_transform(values[:200])
        with warnings.catch_warnings(action="ignore"):
            mine, theirs = (
                best_seconds(lambda kind=kind: kind().fit_transform(values), 1, warm_up=False)
                for kind in (ours, peer)
            )
        report(f"{name} imputation, 20,000 x 24, 8% missing", mine, peer.__name__, theirs)


def explanation(folder):
    base = folder / "stroke.cbr"
    cbr.import_cases(base, DATA / "clinical" / "ist_baseline.csv", outcome="outcome_6m", id="row")
    with cbr.Reasoner.open(base) as reasoner:
        noisy = reasoner.schema.change("RSBP", noise=8).change("RDELAY", noise=2)
        reasoner.set_schema(noisy)
        for state in ("unlearned", "learned"):
            if state == "learned":
                cbr.Teacher(reasoner).learn()
            answers = [reasoner.query(case=case) for case in (1, 2, 3)]
            answers.append(reasoner.query({"AGE": 71, "SEX": "F", "RSBP": 150}))
            slowest = max(best_seconds(answer.explain, 1) for answer in answers)
            print(f"An explanation on 19,435 {state} cases adds at most {duration(slowest)}.")


if __name__ == "__main__":
    imputation()
    with tempfile.TemporaryDirectory() as scratch:
        explanation(Path(scratch))
