"""Learned prediction beside its peers, on the same folds, and the ablation.

python -m tests.benchmarks.accuracy_learning [--ablation] [--cache DIR] [TABLE]...
"""

import argparse
from pathlib import Path

import numpy as np

from cbr import CaseClassifier
from tests.benchmarks.learning_data import PEERS, SETS, folds, load, peer, scores

OURS = {"cbr": {}}
ABLATION = {
    "equal": {"weights": "equal", "adapt": False},
    "relieff": {"weights": "relieff", "adapt": False},
    "genetic": {"adapt": False},
}
EASY = 0.98


def predictions(table, method, cache):
    """Each fold's true classes and probabilities. Only the peers' are kept in the cache."""
    frame, classes, patients = table["data"]
    for number, (train, test) in enumerate(folds(classes, patients)):
        kept = cache and method in PEERS and cache / f"{table['name']}.{method}.{number}.npy"
        if kept and kept.exists():
            yield classes[test], np.load(kept)
            continue
        if method in PEERS:
            model = peer(method).fit(frame.iloc[train], classes[train])
        else:
            groups = None if patients is None else patients[train]
            model = CaseClassifier(**(OURS | ABLATION)[method])
            model.fit(frame.iloc[train], classes[train], groups=groups)
        probabilities = model.predict_proba(frame.iloc[test])
        if kept:
            np.save(kept, probabilities)
        yield classes[test], probabilities


def show(name, results):
    cells = (f"{auc:.4f} / {loss:.3f}" for auc, loss in results)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=SETS)
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder for the peers' predictions")
    arguments = parser.parse_args()
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    methods = [*PEERS, *(ABLATION if arguments.ablation else ()), *OURS]
    print(f"| AUC / log-loss | {' | '.join(methods)} |")
    results = []
    for name in arguments.tables:
        table = {"name": name, "data": load(name)}
        by_fold = [[scores(*f) for f in predictions(table, m, arguments.cache)] for m in methods]
        results.append(np.mean(by_fold, axis=1))
        show(name, results[-1])
    results = np.array(results)
    best = results[:, : len(PEERS), 0].mean(axis=0).argmax()
    if (hard := results[:, best, 0] <= EASY).any():
        show(
            f"Mean of the {hard.sum()} where {methods[best]} is under {EASY}", results[hard].mean(0)
        )


if __name__ == "__main__":
    main()
