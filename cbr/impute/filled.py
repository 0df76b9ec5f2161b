"""What the imputers give: for a matrix of numbers, and for one column of a table."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
#: The share of true values that an imputed number's interval is meant to hold.
INTERVAL = 0.9
INTERVAL_Z = NormalDist().inv_cdf((1 + INTERVAL) / 2)


@dataclass(frozen=True)
class Filled:
    """A matrix with its gaps filled."""

    values: Floats
    #: Each value's standard deviation, where the method gives one.
    spread: Floats | None = None
    #: The rows whose pattern of gaps the method predicts poorly.
    poor: NDArray[np.bool_] | None = None


class MatrixImputer(Protocol):
    """Fitted to a matrix with NaN for its gaps, in which every column has a value."""

    def fill(self, values: Floats) -> Filled: ...


@dataclass(frozen=True)
class Fill:
    """The values imputed in one column. Each figure is NaN where the method gives none."""

    positions: NDArray[np.int64]
    #: Numbers, or categories in their stored form.
    values: NDArray[Any]
    spread: Floats
    low: Floats
    high: Floats
    #: The chance that a category is the right one.
    probability: Floats
    #: Where the method itself doubts its value.
    poor: NDArray[np.bool_]

    @classmethod
    def of(cls, positions: Any, values: Any, **figures: Any) -> "Fill":
        absent: dict[str, Any] = {"poor": np.zeros(len(positions), np.bool_)}
        for name in ("spread", "low", "high", "probability"):
            absent[name] = np.full(len(positions), np.nan)
        return cls(positions, values, **(absent | figures))

    @classmethod
    def joined(cls, parts: list["Fill"]) -> "Fill":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def sampled(size: int, most: int, seed: int) -> NDArray[np.int64]:
    """All of `range(size)`, or `most` of it at random, in order."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(seed).choice(size, most, replace=False))


def decimals(known: Floats) -> int | None:
    """The fewest decimals, up to six, that write all of these."""
    return next((places for places in range(7) if (known.round(places) == known).all()), None)
