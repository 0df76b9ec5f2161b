"""Measures for numbers, dates (in days) and ordinals (in steps)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.schema import Attribute
from casebases.table import Table
from cbr.similarity.comparers import Comparer, Floats, LookupComparer, NumberComparer
from cbr.similarity.scales import Axis, Scale


@dataclass(frozen=True)
class _Sized:
    """Each setting of these measures is a size, in the attribute's own units."""

    def __post_init__(self) -> None:
        for name, size in vars(self).items():
            if size is not None and not (isinstance(size, int | float) and 0 < size < np.inf):
                raise CaseBaseError(f"{name} must be a number above 0, not {size!r}.")


@dataclass(frozen=True)
class _OnAxis(_Sized, ABC):
    @abstractmethod
    def axis(self, attribute: Attribute, scale: Scale) -> Axis: ...

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        assert scale is not None
        return NumberComparer(table, attribute, self.axis(attribute, scale), scale)


@dataclass(frozen=True)
class Robust(_OnAxis):
    """Linear over the range without its wild values, and logarithmic beyond it."""

    def axis(self, attribute: Attribute, scale: Scale) -> Axis:
        return Axis.straight(scale.low, scale.span, flattens=True)


@dataclass(frozen=True)
class Linear(_OnAxis):
    """Falls to 0 at a difference of `range`: by default the whole range of the values."""

    range: float | None = None

    def axis(self, attribute: Attribute, scale: Scale) -> Axis:
        if attribute.kind == "ordinal":
            return Axis.straight(0, self.range or max(len(attribute.levels) - 1, 1))
        span = self.range or scale.maximum - scale.minimum or scale.span
        return Axis.straight(scale.minimum, span)


@dataclass(frozen=True)
class Rank(_OnAxis):
    """The share of cases that lie between the two values is their distance."""

    def axis(self, attribute: Attribute, scale: Scale) -> Axis:
        values = np.concatenate([[scale.minimum], scale.sample, [scale.maximum]])
        knots, counts = np.unique(values, return_counts=True)
        if len(knots) < 2:
            return Robust().axis(attribute, scale)
        ranks = np.cumsum(counts) - counts / 2
        return Axis(knots, (ranks - ranks[0]) / (ranks[-1] - ranks[0]), flattens=True)


@dataclass(frozen=True)
class _Curve(_Sized, ABC):
    @abstractmethod
    def at(self, difference: Floats, span: float) -> Any:
        """The similarity at each difference, case minus query."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        assert scale is not None
        return _CurveComparer(table, attribute, self, scale)


class _CurveComparer(LookupComparer):
    def __init__(self, table: Table, attribute: Attribute, curve: _Curve, scale: Scale) -> None:
        super().__init__(table, attribute)
        self.curve, self.scale = curve, scale

    def similarities(self, queries: Table, query: int) -> Floats:
        difference = self.distinct[0] - queries[self.attribute.name].data[query]
        return np.asarray(self.curve.at(difference, self.scale.span), dtype=np.float64)

    def vectors(self, table: Table) -> Floats:
        return Robust().bind(self.table, self.attribute, self.scale).vectors(table)


@dataclass(frozen=True)
class Exponential(_Curve):
    """Halves with every `half` of difference: by default a quarter of the range."""

    half: float | None = None

    def at(self, difference: Floats, span: float) -> Any:
        return 0.5 ** (np.abs(difference) / (self.half or span / 4))


@dataclass(frozen=True)
class Sigmoid(_Curve):
    """Stays high, then falls around a difference of `midpoint`, over about `width`."""

    midpoint: float | None = None
    width: float | None = None

    def at(self, difference: Floats, span: float) -> Any:
        midpoint = self.midpoint or span / 4
        width = 2 * (self.width or midpoint / 4)
        return (1 + np.tanh((midpoint - np.abs(difference)) / width)) / (
            1 + np.tanh(midpoint / width)
        )


@dataclass(frozen=True)
class Step(_Curve):
    """1 up to a difference of `within`, and 0 beyond."""

    within: float

    def at(self, difference: Floats, span: float) -> Any:
        # 7.2 - 7.1 is a hair above 0.1 in floating point.
        return np.abs(difference) <= self.within * (1 + 1e-9)


@dataclass(frozen=True)
class Asymmetric(_Curve):
    """Falls to 0 for a case `below` under the query, or `above` over it."""

    below: float
    above: float

    def at(self, difference: Floats, span: float) -> Any:
        reach = np.where(difference < 0, self.below, self.above)
        return np.maximum(0, 1 - np.abs(difference) / reach)


@dataclass(frozen=True)
class Cyclic(_Curve):
    """For hours, months and angles: values a `period` apart are the same."""

    period: float

    def at(self, difference: Floats, span: float) -> Any:
        return np.abs(1 - 2 * (difference % self.period) / self.period)


MEASURES = {
    "robust": Robust,
    "linear": Linear,
    "rank": Rank,
    "exponential": Exponential,
    "sigmoid": Sigmoid,
    "step": Step,
    "asymmetric": Asymmetric,
    "cyclic": Cyclic,
}
