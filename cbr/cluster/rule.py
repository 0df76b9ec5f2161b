"""Nearest centre, under any Mahalanobis metric, is a linear rule: here it is kept as one."""

from typing import NamedTuple

import numpy as np

from cbr.cluster.space import Points
from cbr.similarity.comparers import Floats

_CELLS_AT_ONCE = 2_000_000


class Rule(NamedTuple):
    """Gives a case a log-score for each cluster."""

    #: [column, cluster], for centred values.
    weights: Floats
    #: [part, cluster]: added where the value is unknown, so that it favours no cluster.
    gaps: Floats
    bias: Floats

    @classmethod
    def nearest(cls, points: Points, centres: Floats, spread: Floats | None = None) -> "Rule":
        """Nearest centre, in the metric of the covariance `spread`; without one, in the plain."""
        offsets = (centres - points.means).T
        weights: np.ndarray = offsets if spread is None else np.linalg.solve(spread, offsets)
        halves = points.by_part(weights * offsets) / 2
        return cls(weights, halves, -halves.sum(axis=0))

    def times(self, factor: float) -> "Rule":
        return Rule(self.weights * factor, self.gaps * factor, self.bias * factor)

    def ordered(self, clusters: np.ndarray) -> "Rule":
        return Rule(self.weights[:, clusters], self.gaps[:, clusters], self.bias[clusters])

    def scores(self, points: Points) -> Floats:
        """[case, cluster]."""
        count = points.numbers.shape[1]
        middles = points.by_part(self.weights * points.means[:, None])
        by_code = np.vstack([self.weights - middles[points.parts], np.zeros_like(self.bias)])
        scores = np.empty((points.size, len(self.bias)))
        step = max(1, _CELLS_AT_ONCE // self.gaps.size)
        for start in range(0, points.size, step):
            some = points.take(slice(start, start + step))
            gaps = some.gaps
            scores[start : start + step] = (
                np.where(gaps[:, :count], 0, some.numbers) @ self.weights[:count]
                + by_code.take(some.codes.T, axis=0).sum(axis=0)
                + gaps @ self.gaps
            )
        return scores + self.bias


def chances(scores: Floats) -> Floats:
    """Log-scores as each case's shares of 1."""
    raised = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -600))
    shares: Floats = raised / raised.sum(axis=1, keepdims=True)
    return shares
