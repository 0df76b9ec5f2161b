"""Constrained clustering beside MPCK-means, and beside scikit-learn's KMeans on 100,000 cases."""

import tracemalloc
from functools import partial

from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_wine

from cbr.estimators.clustering import ConstrainedClustering
from tests.benchmarks.clustering_data import mpck_means, one_hot, random_links
from tests.benchmarks.harness import best_seconds, report
from tests.benchmarks.learning_data import load, peer


def beside_mpck(name, frame, classes):
    k, (must, cannot) = classes.max() + 1, random_links(classes, len(classes) // 2, 0)
    ours = best_seconds(partial(ConstrainedClustering(k).fit, frame, None, must, cannot))
    theirs = best_seconds(
        partial(mpck_means, one_hot(frame), k, must, cannot, 0), 1, name == "labor"
    )
    report(f"Cluster {name}, n/2 constraints", ours, "MPCK-means", theirs)


def beside_k_means(k=3):
    frame, classes, _ = load("diabetes130")
    points = peer("logistic")[0].fit_transform(frame).astype("float32")
    theirs = best_seconds(partial(KMeans(k, n_init=10, random_state=0).fit, points), 1, False)

    def ours(size):
        links = random_links(classes[:size], 1000, 0)
        return partial(ConstrainedClustering(k).fit, frame[:size], None, *links)

    task = "Cluster diabetes130, 1,000 constraints, 10 restarts, from the raw frame"
    report(task, best_seconds(ours(len(frame)), 2), "KMeans, given the one-hot matrix", theirs)
    for size in (25_000, 50_000, len(frame)):
        work = ours(size)
        tracemalloc.start()
        work()
        print(f"Peak memory at {size:,} cases: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    for name in ("labor", "iris", "glass", "heart-c", "credit-a", "diabetes"):
        beside_mpck(name, *load(name)[:2])
    for name, data in (("wine", load_wine), ("Wisconsin breast cancer", load_breast_cancer)):
        frame, classes = data(return_X_y=True, as_frame=True)
        beside_mpck(name, frame, classes.to_numpy())
    beside_k_means()
