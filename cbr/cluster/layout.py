"""A map of the clusters."""

import numpy as np

from cbr.cluster.quality import few
from cbr.cluster.rule import Rule
from cbr.cluster.stored import Clustering
from cbr.similarity.comparers import Floats


def coordinates(clustering: Clustering) -> Floats:
    """[case, 2], standardised: the directions that part the clusters, then those of most spread."""
    points, rule = clustering.space.place(clustering.table), clustering.grouping.rule
    dense = points.take(few(points.size)).dense()
    parting = rule.weights - rule.weights.mean(axis=1, keepdims=True)
    axes = np.zeros((len(parting), 2))
    rest = dense
    for place in range(2):
        basis = parting if place < len(rule.bias) - 1 else np.eye(len(parting))
        shadow = rest @ basis
        direction = basis @ np.linalg.eigh(shadow.T @ shadow)[1][:, -1]
        along = rest @ direction
        if (spread := along.std()) > 1e-9:
            # Less what the first axis shows already.
            direction = direction - axes[:, 0] * np.mean((dense @ direction) * (dense @ axes[:, 0]))
            axes[:, place] = direction * np.sign(direction[np.abs(direction).argmax()]) / spread
            rest = rest - np.outer(along, along @ rest) / (along @ along)
    return Rule(axes, np.zeros((len(rule.gaps), 2)), np.zeros(2)).scores(points)
