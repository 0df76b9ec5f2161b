"""C4.5, the network, folds and intervals beside their peers. J48 needs Debian's weka package."""

import re
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

import cbr
from casebases.frames import table_from_frame
from cbr.evaluation.folds import k_fold
from cbr.evaluation.metrics import class_figures
from cbr.evaluation.resampling import Resamples, draw_patients
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.encoding import Vectoriser
from tests.benchmarks.harness import DATA, best_seconds, report

WEKA = Path("/usr/share/java/weka.jar")


def j48(frame, labels):
    """Its own report of the time to build the tree, and the tree's leaves."""
    lines = ["@relation stroke"]
    for name, values in (frame := frame.assign(outcome=labels)).items():
        levels = "{" + ",".join(values.dropna().astype(str).unique()) + "}"
        lines.append(f"@attribute {name} {'numeric' if values.dtype.kind in 'if' else levels}")
    with tempfile.TemporaryDirectory() as folder:
        rows = frame.to_csv(header=False, index=False, na_rep="?")
        (path := Path(folder) / "cases.arff").write_text("\n".join([*lines, "@data", rows]))
        command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", path]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.search(r"build model: ([\d.]+)", said)[1]), re.search(r"Leaves\D*(\d+)", said)[
        1
    ]


def main():
    frame = pd.read_csv(DATA / "clinical" / "ist_baseline.csv").dropna(subset="outcome_6m")
    names = frame.pop("outcome_6m").str.replace(r"\W", "_", regex=True)
    frame = frame.drop(columns=["row", "HOSPNUM"]).replace(r"\W", "_", regex=True)
    labels, classes = pd.factorize(names)
    table, size = table_from_frame(frame), len(frame)
    outcomes = Outcomes("y", list(classes), labels.astype(float), np.zeros(size, np.int8))

    tree = cbr.make_method("c45")
    ours = best_seconds(lambda: tree.fit(table, outcomes), 3)
    if WEKA.exists():
        theirs, leaves = j48(frame, names)
        task = f"C4.5 on {size:,} stroke cases ({tree.leaves:,} leaves)"
        report(task, ours, f"Weka J48 ({leaves} leaves)", theirs)

    matrix = Vectoriser(table)(table).astype(np.float32)
    network = cbr.make_method("mlp:epochs=10,early_stopping=false,batch_size=64")
    peer = MLPClassifier((32,), batch_size=64, max_iter=10, random_state=0)
    ours = best_seconds(lambda: network.fit(table, outcomes), 3)
    report(
        "Ten epochs of a network",
        ours,
        "MLPClassifier",
        best_seconds(lambda: peer.fit(matrix, labels), 2),
    )

    some, nearest = table.take(slice(2000)), cbr.make_method("ib1")
    ours = best_seconds(lambda: nearest.fit(table, outcomes).predict(some), 3)
    theirs = best_seconds(
        lambda: KNeighborsClassifier(1).fit(matrix, labels).predict(matrix[:2000]), 3
    )
    report("IB1, 2,000 queries", ours, "KNeighborsClassifier, one-hot", theirs)

    groups, splitter = np.arange(size) // 2, StratifiedGroupKFold(10, shuffle=True, random_state=0)
    ours = best_seconds(lambda: k_fold(groups, outcomes, 10, 1, 0))
    theirs = best_seconds(lambda: list(splitter.split(matrix, labels, groups)), 1, warm_up=False)
    report("Ten stratified, grouped folds", ours, "StratifiedGroupKFold", theirs)

    truth, risks = (labels == 0).astype(int), network.predict(table)[:, 0]
    shares, random = np.column_stack([1 - risks, risks]), np.random.default_rng(0)

    def every_figure():
        draws = Resamples(draw_patients(size, 2, 0), np.arange(size))
        class_figures(draws, truth, shares, 1, True, np.zeros(2, bool))

    def fifty_aucs():
        for drawn in random.integers(size, size=(50, size)):
            metrics.roc_auc_score(truth[drawn], risks[drawn])

    theirs = 20 * best_seconds(fifty_aucs, 2)
    peer_name = "roc_auc_score alone (50, scaled up)"
    report("1,000 resamples of every figure", best_seconds(every_figure, 3), peer_name, theirs)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
