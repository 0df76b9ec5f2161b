"""Estimating a whole body surface map from a few of its leads. Maps are rows: [map, lead]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
#: A lead with less than this share of its own variance left unexplained adds nothing.
_VANISHING = 1e-9


@dataclass(frozen=True)
class MapStatistics:
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, maps: Floats) -> "MapStatistics":
        centred = maps - maps.mean(axis=0)
        centred[:, np.ptp(maps, axis=0) == 0] = 0
        return cls(maps.mean(axis=0), centred.T @ centred / len(maps))

    def select(self, count: int) -> list[int]:
        """In turn, the lead that explains most of the variance left. It stops when none is."""
        left, chosen = self.covariance.copy(), list[int]()
        for _ in range(count):
            variances = np.diag(left)
            is_live = variances > _VANISHING * np.diag(self.covariance)
            if not is_live.any():
                break
            gains = np.einsum("ij,ij->j", left, left) / np.where(is_live, variances, np.inf)
            chosen.append(lead := int(gains.argmax()))
            left -= np.outer(left[lead], left[lead] / left[lead, lead])
        return chosen

    def reconstruct(self, leads: Sequence[int], measured: Floats) -> Floats:
        """Every lead, by regression on [map, measured lead]."""
        known = list(leads)
        slopes = np.linalg.lstsq(self.covariance[np.ix_(known, known)], self.covariance[known])[0]
        maps: Floats = self.mean + (measured - self.mean[known]) @ slopes
        maps[:, known] = measured
        return maps


def map_errors(actual: Floats, estimated: Floats) -> tuple[Floats, Floats]:
    """Each map's mean squared error, and its correlation over the leads (NaN for a flat map)."""
    a, b = (maps - maps.mean(axis=1, keepdims=True) for maps in (actual, estimated))
    spread = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    correlations = (a * b).sum(axis=1) / np.where(spread > 0, spread, np.nan)
    return ((actual - estimated) ** 2).mean(axis=1), correlations
