"""The constraints and the peer on which clustering is measured."""

import warnings
from unittest import mock

import numpy as np
import pandas as pd
from scipy.spatial import distance  # noqa: F401  (the peer uses it without importing it)
from sklearn.metrics import pairwise_distances_chunked

from tests.benchmarks.learning_data import EASY_UCI, UCI

SETS = sorted((*UCI, *EASY_UCI))


def random_links(classes, count, seed):
    """Distinct random pairs, as must-links and cannot-links by their classes."""
    random, pairs = np.random.default_rng(seed), {}
    while len(pairs) < count:
        first, second = sorted(random.choice(len(classes), 2, replace=False).tolist())
        pairs[first, second] = classes[first] == classes[second]
    return [p for p in pairs if pairs[p]], [p for p in pairs if not pairs[p]]


def one_hot(frame):
    """Standardised numbers, with the mean for a gap, beside indicators of the categories."""
    numbers = frame.select_dtypes("number")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    text = frame.select_dtypes(exclude="number")
    parts = [numbers, *([pd.get_dummies(text, dtype=float)] if text.shape[1] else [])]
    points = pd.concat(parts, axis=1).to_numpy(float)
    return points[:, points.std(axis=0) > 0]


def _farthest(self, points, metric):
    def reduce(chunk, start):
        return chunk.max(axis=1), chunk.argmax(axis=1)

    scaled = points * np.sqrt(np.diag(metric))
    chunks = pairwise_distances_chunked(scaled, reduce_func=reduce, working_memory=64)
    far, other = map(np.concatenate, zip(*chunks, strict=True))
    return far.argmax(), other[far.argmax()], far.max() ** 2


def mpck_means(points, k, must, cannot, seed, hastened=False):
    """MPCK-means' labels, or None when it ends with an empty cluster.

    `hastened` is for measuring accuracy alone: it finds the same farthest pair without a Python
    loop, and skips a determinant that is equal for every cluster and can overflow.
    """
    with np.errstate():  # The import makes NumPy raise on every underflow.
        from active_semi_clustering.exceptions import EmptyClustersException
        from active_semi_clustering.semi_supervised.pairwise_constraints import MPCKMeans

    np.random.seed(seed)
    model = MPCKMeans(k)
    if hastened:
        model._find_farthest_pairs_of_points = _farthest.__get__(model)
    determinant = (lambda metric: 1.0) if hastened else np.linalg.det
    with warnings.catch_warnings(action="ignore"), mock.patch("numpy.linalg.det", determinant):
        try:
            return model.fit(points, ml=must, cl=cannot).labels_
        except EmptyClustersException:
            return None
