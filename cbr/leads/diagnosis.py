"""Choosing leads for diagnosis: forward search around a vote of the five nearest records."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.learn.ranking.search import forward_search
from signals.leads import Floats

NEIGHBOURS = 5
#: The search takes time in the square of the records, so it scores on a sample of more.
MOST_RECORDS = 400


class Diagnoser:
    """`features` is [record, lead, feature]; `classes` and `patients` are codes."""

    def __init__(self, features: Floats, classes: NDArray[Any], patients: NDArray[Any]) -> None:
        # Standardised, so that a small lead can count as much as a large one.
        self.mean, self.spread = features.mean(axis=0), features.std(axis=0)
        self.spread[np.ptp(features, axis=0) == 0] = np.inf
        self.features = (features - self.mean) / self.spread
        self.classes, self.patients = classes, patients

    def _votes(self, distances: Floats, classes: NDArray[Any]) -> Floats:
        """Every record tied with the fifth votes, so that the records' order changes nothing."""
        kth = min(NEIGHBOURS, distances.shape[1]) - 1
        reach = np.partition(distances, kth, axis=1)[:, kth, None]
        is_near = (distances <= reach + 1e-9) & np.isfinite(distances)
        votes = is_near @ np.eye(self.classes.max() + 1)[classes]
        shares: Floats = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
        return shares

    def predict(self, features: Floats, leads: Sequence[int]) -> NDArray[np.int64]:
        asked = ((features - self.mean) / self.spread)[:, list(leads)]
        distances = _distances(asked, self.features[:, list(leads)])
        predicted: NDArray[np.int64] = self._votes(distances, self.classes).argmax(axis=1)
        return predicted

    def select(self, count: int) -> list[int]:
        """In the order added. Each record is classified without its patient's own."""
        sample = np.sort(np.random.default_rng(0).permutation(len(self.classes))[:MOST_RECORDS])
        features, classes, patients = (
            a[sample] for a in (self.features, self.classes, self.patients)
        )
        barred = np.where(patients[:, None] == patients, np.inf, 0)

        def score(leads: tuple[int, ...]) -> float:
            chosen = features[:, list(leads)]
            shares = self._votes(_distances(chosen, chosen) + barred, classes)
            # The true class's share of the vote only settles ties in accuracy.
            margin = shares[np.arange(len(classes)), classes].mean() / (2 * len(classes))
            return float((shares.argmax(axis=1) == classes).mean() + margin)

        return list(forward_search(range(features.shape[1]), score, count).chosen)


def _distances(first: Floats, second: Floats) -> Floats:
    """Squared, less each row's constant, which changes no ranking."""
    a, b = first.reshape(len(first), -1), second.reshape(len(second), -1)
    distances: Floats = (b * b).sum(axis=1) - 2 * a @ b.T
    return distances
