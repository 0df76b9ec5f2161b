"""The bootstrap over patients. A figure is a vector: its value, then that of each resample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import kernel
from cbr.evaluation.proportions import Measured
from cbr.reuse.methods.protocol import Floats

LEVEL = 0.95
_FEWEST, _MOST, _BUDGET = 200, 1000, 20_000_000


@kernel
def _add_up(times: Any, patients: Any, cells: Any, values: Any, sums: Any) -> None:
    for case in range(len(patients)):
        drawn, total, value = times[patients[case]], sums[cells[case]], values[case]
        for draw in range(len(drawn)):
            total[draw] += value * drawn[draw]


@kernel
def _sweep(times: Any, patients: Any, is_event: Any, scores: Any, work: Any) -> None:
    """From the highest score down, gather the areas under the ROC and precision-recall curves."""
    hits, alarms, new_hits, new_alarms = work[0], work[1], work[2], work[3]
    roc, precision = work[4], work[5]
    for case in range(len(patients)):
        drawn, fresh = times[patients[case]], work[2 if is_event[case] else 3]
        for draw in range(len(drawn)):
            fresh[draw] += drawn[draw]
        if case + 1 == len(patients) or scores[case + 1] != scores[case]:
            for draw in range(len(drawn)):
                roc[draw] += new_alarms[draw] * (hits[draw] + new_hits[draw] / 2)
                hits[draw] += new_hits[draw]
                alarms[draw] += new_alarms[draw]
            for draw in range(len(drawn)):
                precision[draw] += new_hits[draw] * hits[draw] / (hits[draw] + alarms[draw] + 1e-99)
                new_hits[draw] = new_alarms[draw] = 0.0


def draw_patients(patients: int, classes: int, seed: int) -> NDArray[np.uint8]:
    """[patient, draw]: how often each is drawn. The first draw takes everyone once."""
    count = int(np.clip(_BUDGET // (patients * max(classes - 1, 1)), _FEWEST, _MOST))
    random, times = np.random.default_rng(seed), np.ones((count + 1, patients), np.uint8)
    for row in times[1:]:
        row[:] = np.bincount(random.integers(patients, size=patients), minlength=patients)
    return np.ascontiguousarray(times.T)


class Resamples:
    """Some predictions, each of which counts as often as its patient is drawn."""

    def __init__(self, times: NDArray[np.uint8], patients: NDArray[Any], folds: Any = 0) -> None:
        self.times, self.patients = times, patients.astype(np.int64)
        self.folds = np.broadcast_to(folds, len(patients))
        self.size = self.sums(np.ones(len(patients)))[0]

    def sums(self, values: Any, cells: Any = None, count: int = 1) -> Floats:
        """[cell, draw]."""
        cells = np.zeros(len(self.patients)) if cells is None else cells
        sums = np.zeros((count, self.times.shape[1]))
        values = np.array(np.broadcast_to(values, len(cells)), np.float64)
        _add_up(self.times, self.patients, cells.astype(np.int64), values, sums)
        return sums

    def mean(self, values: Any) -> Floats:
        return np.asarray(self.sums(values)[0] / self.size)

    def areas(
        self, is_event: NDArray[np.bool_], scores: Floats, within_folds: Any = False
    ) -> tuple[Floats, Floats]:
        """The AUC and the average precision; NaN in a draw that lacks events or non-events."""

        def swept(order: NDArray[Any]) -> Floats:
            """The pairs in the right order, all pairs, and the average precision."""
            work = np.zeros((6, self.times.shape[1]))
            _sweep(self.times, self.patients[order], is_event[order], scores[order], work)
            return np.array([work[4], work[0] * work[1], work[5] / work[0]])

        right, pairs, precision = swept(order := np.argsort(-scores))
        mixed = np.intersect1d(self.folds[is_event], self.folds[~is_event]) if within_folds else ()
        if len(mixed):
            right, pairs = np.sum([swept(order[self.folds[order] == f])[:2] for f in mixed], 0)
        return right / pairs, precision


def measured(draws: Floats) -> Measured | None:
    """The value with its percentile interval, or None where it is undefined."""
    if not np.isfinite(value := float(draws[0])):
        return None
    finite = draws[np.isfinite(draws)]
    low, high = np.quantile(finite, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    return Measured(value, float(finite.std()), min(low, value), max(high, value))
