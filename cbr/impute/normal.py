"""The multivariate normal model: what it expects in gaps, and its fit by EM."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.impute.filled import Filled, Floats

_MOST_ENTRIES = 1_000_000
#: Eigenvalues are kept above this share of their mean.
_FLOOR = 1e-8


class Batch(NamedTuple):
    """Rows that all have the same number of gaps."""

    rows: NDArray[np.int64]
    #: [pattern, gap]: the columns that are missing.
    patterns: NDArray[np.int64]
    pattern_of: NDArray[np.int64]

    @property
    def cells(self) -> tuple[Any, Any]:
        """Indexes a matrix to give [row, gap]."""
        return self.rows[:, None], self.patterns[self.pattern_of]


def gap_batches(values: Floats) -> list[Batch]:
    """Every row, in batches for stacked linear algebra; a pattern of gaps is solved once."""
    missing = np.isnan(values)
    counts, packed = missing.sum(axis=1), np.ascontiguousarray(np.packbits(missing, axis=1))
    keys = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    order, batches = np.argsort(keys, kind="stable"), []
    for count in np.unique(counts).tolist():
        alike = order[counts[order] == count]
        step = max(_MOST_ENTRIES // (max(count, 1) * values.shape[1]), 1)
        for rows in np.split(alike, range(step, len(alike), step)):
            _, first, pattern_of = np.unique(keys[rows], return_index=True, return_inverse=True)
            patterns = np.nonzero(missing[rows[first]])[1].reshape(len(first), count)
            batches.append(Batch(rows, patterns, pattern_of))
    return batches


def floored(covariance: Floats, floor: float = _FLOOR) -> Floats:
    sizes, directions = np.linalg.eigh(covariance)
    least = floor * (max(sizes.mean(), 0) or 1)
    if sizes[0] >= least:
        return covariance
    return np.asarray((directions * np.maximum(sizes, least)) @ directions.T)


@dataclass(frozen=True)
class Normal:
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, complete: Floats, extra: Any = 0.0) -> "Normal":
        """The sample moments, with `extra` added to the scatter matrix."""
        mean = complete.mean(axis=0)
        return cls(mean, floored(((complete - mean).T @ (complete - mean) + extra) / len(complete)))

    @classmethod
    def pairwise(cls, values: Floats) -> "Normal":
        """A first guess, from the cases that have each pair of columns."""
        mean, known = np.nanmean(values, axis=0), np.isfinite(values).astype(np.float64)
        centred = np.nan_to_num(values - mean)
        return cls(mean, floored(centred.T @ centred / (known.T @ known + 1), 0.02))

    @cached_property
    def precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance), np.float64)

    def conditionals(
        self, values: Floats, batches: list[Batch]
    ) -> Iterator[tuple[Batch, Floats, Floats]]:
        """For each batch: its gaps' means, [row, gap], and covariances, [pattern, gap, gap]."""
        pull = np.nan_to_num(values - self.mean) @ self.precision
        for batch in batches:
            gaps, cells = batch.patterns, batch.cells
            covariances: Any = np.linalg.inv(self.precision[gaps[:, :, None], gaps[:, None, :]])
            shift = (covariances[batch.pattern_of] @ pull[cells][:, :, None])[:, :, 0]
            yield batch, self.mean[cells[1]] - shift, covariances

    def fill(self, values: Floats) -> Filled:
        """Conditional means, and their standard deviations."""
        filled, variances = values.copy(), np.zeros(values.shape)
        for batch, means, covariances in self.conditionals(values, gap_batches(values)):
            filled[batch.cells] = means
            variances[batch.cells] = np.diagonal(covariances, 0, 1, 2)[batch.pattern_of]
        return Filled(filled, np.sqrt(np.maximum(variances, 0)))

    def change_from(self, other: "Normal") -> float:
        """The largest move of a mean or covariance, in standard deviations."""
        scale = np.sqrt(np.diag(self.covariance))
        moved = np.abs(self.covariance - other.covariance) / np.outer(scale, scale)
        return float(max(moved.max(), (np.abs(self.mean - other.mean) / scale).max()))


def em_step(normal: Normal, values: Floats, batches: list[Batch], ridge: float = 0) -> Normal:
    width = values.shape[1]
    filled, unseen = values.copy(), ridge * np.eye(width).ravel()
    for batch, means, covariances in normal.conditionals(values, batches):
        filled[batch.cells] = means
        places = batch.patterns[:, :, None] * width + batch.patterns[:, None, :]
        covariances = covariances * np.bincount(batch.pattern_of)[:, None, None]
        unseen = unseen + np.bincount(places.ravel(), covariances.ravel(), width * width)
    return Normal.of(filled, unseen.reshape(width, width))


def fit_em(values: Floats, steps: int = 200, tolerance: float = 1e-5, ridge: float = 0) -> Normal:
    """The maximum-likelihood normal; `ridge` is added to the scatter matrix's diagonal."""
    normal, batches = Normal.pairwise(values), gap_batches(values)
    for _ in range(steps):
        normal, before = em_step(normal, values, batches, ridge), normal
        if normal.change_from(before) < tolerance:
            break
    return normal
