"""ReliefF beside fast-select, on 20,000 x 24, from every case."""

from functools import partial

import fast_select
import numpy as np
from sklearn.datasets import make_classification

from cbr.estimators.selectors import ReliefF
from tests.benchmarks.harness import best_seconds, report

if __name__ == "__main__":
    numbers, classes = make_classification(20_000, 24, n_informative=8, random_state=0)
    mixed = np.hstack([numbers[:, :8], numbers[:, 8:] > 0])
    for name, points in (("numbers", numbers), ("8 numbers and 16 flags", mixed)):
        ours, theirs = ReliefF(10), fast_select.ReliefF(n_neighbors=10, backend="cpu")
        theirs.fit(points[:200], classes[:200])
        our_time = best_seconds(partial(ours.fit, points, classes), 3)
        their_time = best_seconds(partial(theirs.fit, points, classes), 2, warm_up=False)
        assert np.allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-3)
        report(f"ReliefF, 20,000 x 24 ({name})", our_time, "fast-select", their_time)
