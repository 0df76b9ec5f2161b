"""What is fitted to a numeric column, and the axes that measures build from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.compiled import inlined, kernel

SAMPLE_SIZE = 128
#: A value more than this many interquartile ranges beyond a quartile is wild (Tukey's "far out").
_FENCE = 3


@dataclass(frozen=True)
class Scale:
    """A numeric column's spread."""

    #: The smallest and largest values that are not wild.
    low: float
    high: float
    minimum: float
    maximum: float
    #: Evenly spaced quantiles, or every value of a small column; sorted.
    sample: NDArray[np.float64]

    @classmethod
    def fit(cls, data: NDArray[np.float64]) -> "Scale":
        values = np.sort(data[~np.isnan(data)])
        if not len(values):
            return cls(0.0, 1.0, 0.0, 1.0, values)
        size = min(len(values), SAMPLE_SIZE)
        sample = values[((np.arange(size) + 0.5) * len(values) / size).astype(np.int64)]
        # A column that is mostly one value takes its quartiles from its distinct values.
        low, high = _tame_range(values) or _tame_range(np.unique(values)) or values[[0, -1]]
        return cls(float(low), float(high), float(values[0]), float(values[-1]), sample)

    @property
    def span(self) -> float:
        """The tame range; for a constant column, the size of its value."""
        return self.high - self.low or abs(self.low) or 1.0

    def to_array(self) -> NDArray[np.float64]:
        return np.concatenate([[self.low, self.high, self.minimum, self.maximum], self.sample])

    @classmethod
    def from_array(cls, array: NDArray[np.float64]) -> "Scale":
        low, high, minimum, maximum = array[:4].tolist()
        return cls(low, high, minimum, maximum, array[4:])


def _tame_range(ordered: NDArray[np.float64]) -> tuple[float, float] | None:
    inward = max(len(ordered) // 4, len(ordered) > 3)
    first, third = ordered[inward], ordered[-1 - inward]
    if first == third:
        return None
    # The quartiles of a handful of values say little, so their fence stands further out.
    reach = _FENCE * (third - first) * (1 + 8 / len(ordered))
    tame = ordered[(ordered >= first - reach) & (ordered <= third + reach)]
    return tame[0], tame[-1]


def fit_scales(table: Table) -> dict[str, Scale]:
    return {a.name: Scale.fit(table[a.name].data) for a in table.schema.features if a.is_numeric}


@dataclass(frozen=True)
class Axis:
    """A rising map from values to places: straight between knots, which span 0 to 1."""

    knots: NDArray[np.float64]
    places: NDArray[np.float64]
    #: Beyond the knots it flattens like a logarithm, so that extreme values still resemble
    #: each other. Otherwise it goes straight on.
    flattens: bool

    @classmethod
    def straight(cls, low: float, span: float, flattens: bool = False) -> "Axis":
        return cls(np.array([low, low + span]), np.array([0.0, 1.0]), flattens)

    def place(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return Axes([self]).place(values.reshape(-1, 1))[:, 0]


class Axes:
    """Several axes side by side, so that one call places a whole matrix."""

    def __init__(self, axes: list[Axis]) -> None:
        self.ends = np.cumsum([0, *(len(axis.knots) for axis in axes)])
        self.knots = np.concatenate([[], *(axis.knots for axis in axes)])
        self.places = np.concatenate([[], *(axis.places for axis in axes)])
        self.flattens = np.array([axis.flattens for axis in axes], dtype=np.bool_)

    def place(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        placed = np.array(values, dtype=np.float64, order="C")
        _place_all(placed, self.ends, self.knots, self.places, self.flattens)
        return placed


@inlined
def _beyond(excess: float, flattens: bool) -> Any:
    return np.log1p(excess) if flattens else excess


@kernel
def _place_all(values: Any, ends: Any, knots: Any, places: Any, flattens: Any) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value, low, high = values[row, column], ends[column], ends[column + 1] - 1
            span = knots[high] - knots[low]
            if value < knots[low]:
                value = places[low] - _beyond((knots[low] - value) / span, flattens[column])
            elif value > knots[high]:
                value = places[high] + _beyond((value - knots[high]) / span, flattens[column])
            else:
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if knots[middle] <= value else (low, middle)
                share = (value - knots[low]) / (knots[high] - knots[low])
                value = places[low] + share * (places[high] - places[low])
            values[row, column] = value
