"""The figures of docs/studies.md. Give some studies' names to run only those."""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cbr
from cbr.evaluation import sheets, sweep_sheets
from cbr.learn.ranking.classes import classed
from cbr.learn.ranking.fssmc import cover
from cbr.retrieve.outcomes import outcomes_of
from tests.benchmarks.harness import DATA

EXAMPLES = Path(__file__).parents[2] / "examples"
#: Weka 3.6.14's J48: its leaves, and its ten-fold accuracy in per cent.
J48 = {
    "breast-w": (14, 94.56),
    "credit-a": (30, 86.09),
    "diabetes": (20, 73.83),
    "glass": (30, 66.82),
    "heart-c": (30, 77.56),
    "heart-h": (6, 80.95),
    "hypothyroid": (15, 99.58),
    "iris": (5, 96.00),
    "labor": (3, 73.68),
    "mushroom": (25, 100.0),
    "soybean": (61, 91.51),
}


def row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def show(sheet):
    print(f"\n{sheet.title}")
    for cells in [sheet.headings, *sheet.rows]:
        row(*cells)
    print(sheet.note)


def uci(name, folder):
    if not (path := folder / f"{name}.cbr").exists():
        cbr.import_cases(path, DATA / "uci" / f"{name}.arff")
    with cbr.CaseBase.open(path) as base:
        return path, base.table, outcomes_of(base.table, base.schema.outcome())


def c45(folder):
    found = []
    for name, (leaves, accuracy) in J48.items():
        path, table, outcomes = uci(name, folder)
        once, repeated = (cbr.evaluate(path, "c45", folds=10, repeats=n, jobs=1) for n in (1, 10))
        found.append(
            [100 * run.methods["c45"]["accuracy"] for run in (once, repeated)] + [accuracy]
        )
        row(name, cbr.make_method("c45").fit(table, outcomes).leaves, leaves, *found[-1])
    row("mean", "", "", *np.mean(found, axis=0).tolist())


def nine_sets(folder):
    found = []
    for path in sorted((EXAMPLES / "nine-sets").glob("*.toml")):
        run = cbr.evaluate(path, jobs=1)
        accuracies = [100 * r["accuracy"] for name, r in run.methods.items() if name != "majority"]
        found.append([*accuracies, *run.ranking_seconds.values()])
        starters = len(np.unique(cover(*classed(*uci(path.stem, folder)[1:]))))
        row(path.stem, starters, *found[-1])
    row("mean", "", *np.mean(found, axis=0).tolist())


def stroke_statistics(folder):
    cbr.import_cases(path := folder / "ist.cbr", DATA / "clinical" / "ist.csv.gz", outcome="ID14")
    young = cbr.Statistics(path, "AGE >= 20 and AGE <= 50 and DALIVED <= 14")
    for model in ("linear", "parabola", "exponential", "logarithmic"):
        fit = young.regress("DALIVED", "AGE", model)
        row(model, fit.equation, fit.cases, f"{fit.r2:.4f}")
    for model in ("logit", "probit"):
        predictors = ["AGE", "SEX", "RCONSC", "STYPE", "RXASP"]
        show(cbr.Statistics(path).regress("ID14", predictors, model).sheets()[0])
    frame = pd.read_csv(DATA / "clinical" / "ist.csv.gz", low_memory=False)
    survivors = frame.query("AGE >= 20 and AGE <= 50 and ID14 == 0")
    columns = ["AGE", "STYPE", "RCONSC", "RXASP", "RDEF1", "RDEF2", "RDEF3", "RDEF4"]
    print(len(survivors), cbr.ConstrainedClustering().fit(survivors[columns]).indices_)


def experiment(name):
    run = cbr.evaluate(EXAMPLES / f"{name}.toml", jobs=1)
    first = next(iter(run.methods.values()))
    tables = [
        sheets.headline_sheet(run),
        *sheets.figure_sheets(run)[:1],
        *sheets.cohort_sheets(run)[:2],
    ]
    tables += [sheets.confusion_sheet(run, first)] * (2 < len(run.classes) < 10)
    for sheet in [*tables, *sweep_sheets.sweep_sheets(run), *sweep_sheets.sensitivity_sheets(run)]:
        show(sheet)
    print(*run.notes, sep="\n")


if __name__ == "__main__":
    runpy.run_path(str(EXAMPLES / "make_data.py"), run_name="__main__")
    scripted = {"c45": c45, "nine-sets": nine_sets, "stroke-statistics": stroke_statistics}
    with tempfile.TemporaryDirectory() as scratch:
        for study in sys.argv[1:] or [*scripted, *sorted(p.stem for p in EXAMPLES.glob("*.toml"))]:
            print(f"\n## {study}", flush=True)
            scripted[study](Path(scratch)) if study in scripted else experiment(study)
