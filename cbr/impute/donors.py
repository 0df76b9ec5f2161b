"""Filling from other rows: their mean, the nearest (kNN), or the best correlated (LSImpute)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from cbr.impute.filled import Filled, Floats, sampled
from cbr.retrieve import scan

_LEAST_SHARED = 5
_MOST_PAIRS = 250_000


class MeanImputer:
    def __init__(self, values: Floats) -> None:
        self.mean, self.spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)

    def fill(self, values: Floats) -> Filled:
        missing = np.isnan(values)
        return Filled(np.where(missing, self.mean, values), missing * self.spread)


class _FromDonors:
    def __init__(self, values: Floats, neighbours: int, most_donors: int, seed: int) -> None:
        if neighbours < 1:
            raise CaseBaseError(f"The neighbours must be 1 or more, not {neighbours}.")
        self.donors = values[sampled(len(values), most_donors, seed)]
        self.known = ~np.isnan(self.donors)
        self.k, self.mean = min(neighbours, len(self.donors)), np.nanmean(values, axis=0)


class NearestImputer(_FromDonors):
    """The mean of the nearest rows that have the value, by distance over the shared columns."""

    def __init__(
        self, values: Floats, neighbours: int = 5, most_donors: int = 100_000, seed: int = 0
    ) -> None:
        super().__init__(values, neighbours, most_donors, seed)

    def fill(self, values: Floats) -> Filled:
        filled = values.copy()
        rows = np.flatnonzero(np.isnan(values).any(axis=1))
        # The scan caps a difference at 1, so all columns shrink alike to fit below that.
        both = np.vstack([self.donors, values[rows], self.mean])
        low = np.nanmin(both, axis=0)
        span = np.nanmax(both - low) or 1
        cases = scan.build_cases((self.donors - low) / span, power=2, rescale=True)

        def nearest(some: NDArray[np.int64], k: int, allowed: Any = None) -> NDArray[np.int64]:
            probes = scan.build_probes((values[some] - low) / span, values[some] * 0)
            return scan.nearest(
                cases, probes, k, scan.build_scope(cases, probes, allowed)
            ).positions

        # One search serves all of a row's gaps, unless too few of its neighbours have a value.
        shortlists = nearest(rows, min(self.k * 3 // 2 + 2, len(self.donors)))
        for column, has in enumerate(self.known.T):
            lacking = np.isnan(values[rows, column])
            some, found = rows[lacking], shortlists[lacking]
            order = np.argsort(~(has[found] & (found >= 0)), axis=1, kind="stable")
            found = np.take_along_axis(found, order[:, : self.k], axis=1)
            short = ~(has[found] & (found >= 0)).all(axis=1)
            if short.any():
                found[short] = nearest(some[short], self.k, has)
            given = np.where(found >= 0, self.donors[found, column], 0)
            filled[some, column] = _weighted(given, found >= 0, self.mean[column])
        return Filled(filled)


class RowsImputer(_FromDonors):
    """LSImpute by rows: regress a row on each of those it correlates with best, and average."""

    def __init__(
        self, values: Floats, neighbours: int = 10, most_donors: int = 5_000, seed: int = 0
    ) -> None:
        super().__init__(values, neighbours, most_donors, seed)

    def fill(self, values: Floats) -> Filled:
        filled = values.copy()
        incomplete = np.flatnonzero(np.isnan(values).any(axis=1))
        step = max(_MOST_PAIRS // len(self.donors), 1)
        for rows in np.split(incomplete, range(step, len(incomplete), step)):
            fit, slope, intercept = self._regressions(values[rows])
            for column, has in enumerate(self.known.T):
                some = np.flatnonzero(np.isnan(values[rows, column]))
                candidates = fit[some] * has
                best = np.argpartition(-candidates, self.k - 1, axis=1)[:, : self.k]
                squared, pairs = np.take_along_axis(candidates, best, 1), (some[:, None], best)
                given = intercept[pairs] + slope[pairs] * np.nan_to_num(self.donors[best, column])
                weights = (squared / (1 - squared + 1e-6)) ** 2
                filled[rows[some], column] = _weighted(given, weights, self.mean[column])
        return Filled(filled)

    def _regressions(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """[row, donor]: r², slope and intercept over the shared columns; r² is 0 if unusable."""
        y, x = np.nan_to_num(rows), np.nan_to_num(self.donors).T
        has_y, has_x = np.isfinite(rows).astype(np.float64), self.known.T.astype(np.float64)
        shared = np.maximum(has_y @ has_x, 1)
        sum_y, sum_x, square_y, square_x = y @ has_x, has_y @ x, y**2 @ has_x, has_y @ x**2
        yy, xx = square_y - sum_y**2 / shared, square_x - sum_x**2 / shared
        xy = y @ x - sum_y * sum_x / shared
        usable = (shared >= _LEAST_SHARED) & (yy > 1e-12 * square_y) & (xx > 1e-12 * square_x)
        slope = np.divide(xy, xx, np.zeros(xy.shape), where=usable)
        fit = np.divide(slope * xy, yy, np.zeros(xy.shape), where=usable)
        return np.minimum(fit, 1), slope, (sum_y - slope * sum_x) / shared


def _weighted(given: Floats, weights: Any, otherwise: float) -> Floats:
    total, means = weights.sum(axis=1), np.full(len(given), otherwise)
    return np.divide((given * weights).sum(axis=1), total, means, where=total > 0)  # type: ignore[no-any-return]
