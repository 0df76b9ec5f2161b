"""Adjusted Rand index against the classes: beside MPCK-means, and with suggested pairs.

An outlier counts against us: label -1 is scored as one more cluster. `--no-peer` skips MPCK-means.
"""

import sys

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import adjusted_rand_score

from cbr.cluster.links import Links
from cbr.estimators.clustering import ConstrainedClustering
from tests.benchmarks.clustering_data import SETS, mpck_means, one_hot, random_links
from tests.benchmarks.learning_data import load

DRAWS, PEER_DRAWS_WHEN_LARGE, BATCHES = 10, 2, 8
OTHERS = {"wine": load_wine, "wisconsin": load_breast_cancer}
HEADINGS = ("MPCK n/10", "Ours n/10", "Asked n/20", "MPCK n/2", "Ours n/2", "Asked n/4")


def with_random(frame, classes, count, seed):
    must, cannot = random_links(classes, count, seed)
    model = ConstrainedClustering(classes.max() + 1, random_state=seed)
    labels = model.fit_predict(frame, must_link=must, cannot_link=cannot)
    assert not Links.from_pairs(must, cannot, len(labels)).broken(labels).any()
    return adjusted_rand_score(classes, labels)


def with_suggested(frame, classes, count, seed):
    model = ConstrainedClustering(classes.max() + 1, warm_start=True, random_state=seed).fit(frame)
    must, cannot = [], []
    for batch in np.array_split(range(count), min(BATCHES, count)):
        for first, second in model.suggest(len(batch)):
            (must if classes[first] == classes[second] else cannot).append((first, second))
        model.fit(frame, must_link=must, cannot_link=cannot)
    return adjusted_rand_score(classes, model.labels_)


def with_peer(frame, classes, count, seed):
    if "--no-peer" in sys.argv or (len(classes) > 2000 and seed >= PEER_DRAWS_WHEN_LARGE):
        return np.nan
    links = random_links(classes, count, seed)
    labels = mpck_means(one_hot(frame), classes.max() + 1, *links, seed, hastened=True)
    return np.nan if labels is None else adjusted_rand_score(classes, labels)


def measure(frame, classes):
    """Means over the draws; those on which the peer fails are left out of its own."""
    return [
        np.nanmean([run(frame, classes, len(classes) // part, seed) for seed in range(DRAWS)])
        for share in (10, 2)
        for run, part in ((with_peer, share), (with_random, share), (with_suggested, 2 * share))
    ]


def show(name, row):
    print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |", flush=True)


if __name__ == "__main__":
    print(f"| Set | {' | '.join(HEADINGS)} |\n{'|---' * 7}|")
    rows = []
    for name in SETS:
        rows.append(measure(*load(name)[:2]))
        show(name, rows[-1])
    show("**Mean**", np.mean(rows, axis=0))
    for name, data in OTHERS.items():
        frame, classes = data(return_X_y=True, as_frame=True)
        show(name, measure(frame, classes.to_numpy()))
