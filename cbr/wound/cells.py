"""Labelled cells as cases, and retrieval among them by the project's scan."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from cbr.retrieve.scan import Neighbours, build_cases, build_probes, nearest
from signals.grid import Array


class Space:
    """Points at Euclidean distances, laid on the scan's axes from 0 to 1."""

    def __init__(self, points: Array, least_width: float = 1e-6) -> None:
        points = points.astype(np.float64)
        self.centre = (points.min(axis=0) + points.max(axis=0)) / 2
        self.width = max(float(np.ptp(points, axis=0).max()), least_width)
        self.cases = build_cases(self._placed(points), power=2)

    def _placed(self, points: Array) -> Array:
        placed: Array = (points - self.centre) / self.width + 0.5
        return placed

    def nearest(self, points: Array, k: int) -> tuple[Array, Array]:
        """The positions of each point's nearest, and their distances."""
        probes = build_probes(self._placed(points), np.zeros(points.shape))
        found: Neighbours = nearest(self.cases, probes, min(k, len(self.cases.numbers)))
        return found.positions, np.sqrt(found.distances * points.shape[1]) * self.width


@dataclass(frozen=True)
class Cells:
    """Past cells, a row each."""

    #: Where it lies for retrieval.
    points: Array
    #: Mean L, a and b, at the standard exposure.
    colours: Array
    #: The share of its pixels that has each label.
    shares: Array
    #: How many cells it stands for: plain background is sampled.
    weights: Array
    #: A clinician corrected this very cell.
    corrected: Array
    #: The number in its photo's name, and its box there.
    photos: Array
    boxes: Array

    def __len__(self) -> int:
        return len(self.points)

    def take(self, chosen: Array) -> "Cells":
        return Cells(*(array[chosen] for array in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))
