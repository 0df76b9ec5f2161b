"""Each attribute's discriminative power, influence and replaceability, case by case."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from casebases.table import Column, Table
from cbr.explain.boundaries import predict_along, searched_crossings, taylor_crossings
from cbr.explain.taylor import Crossings
from cbr.explain.variants import Floats
from cbr.impute.expectation import Expectations
from cbr.impute.filled import sampled
from cbr.impute.methods import fillable
from cbr.similarity.comparers import common_levels

#: An attribute is tried at this many of its quantiles, or at all its values if it has no more.
_TYPICAL = 16
_MOST_LEVELS = 24
_MOST_TRAINING = 20_000


@dataclass(frozen=True)
class CaseMeasures:
    """One attribute's figures for each case. All are 0 for a case that lacks it."""

    power: Floats
    potential: Floats
    expected: Floats
    conditional: Floats
    replaceability: Floats
    #: For an attribute that is continuous.
    crossings: Crossings | None = None
    #: How they were found: "taylor", "search" or, by trying each value, "values".
    found_by: str = "values"


class Influences:
    """Measures a fitted classifier on `cases`, against the values in its `training` cases."""

    def __init__(
        self, method: Any, training: Table, cases: Table, truth: NDArray[Any], seed: int = 0
    ) -> None:
        self.method, self.cases, self.truth = method, cases, truth
        self.training = training.take(sampled(len(training), _MOST_TRAINING, seed))
        self.probabilities = method.predict(cases)
        self.labels = self.probabilities.argmax(axis=1)
        self.regressed = fillable(self.training)
        if self.regressed:
            self.linear = Expectations(self.training, self.regressed, seed)
            self.given_others = self.linear.of(cases)

    def measure(self, name: str) -> CaseMeasures:
        has, figures = np.flatnonzero(self.cases[name].known), np.zeros((5, len(self.cases)))
        if not len(has) or not self.training[name].known.any():
            return CaseMeasures(*figures)
        cases, labels, truth = self.cases.take(has), self.labels[has], self.truth[has]
        tried, shares, is_continuous = self._tried(name)
        along = predict_along(self.method.predict, cases, name, tried)
        each = np.arange(len(has))
        power = np.abs(along[each, :, labels] - self.probabilities[has, labels][:, None]) @ shares

        crossings, found_by = None, "values"
        if is_continuous:
            crossings, found_by = taylor_crossings(self.method, cases, name, tried.data), "taylor"
            if crossings is None:
                found_by, grid = "search", (tried.data, along.argmax(axis=2))
                crossings = searched_crossings(self.method.predict, cases, name, *grid, labels)
            wrong = self._wrong_along(name, has, crossings)
            crossings = crossings._replace(cases=has[crossings.cases])
        else:
            misses = along.argmax(axis=2) != truth[:, None]
            likely = self._likely(name, has, tried, shares)
            wrong = [misses.any(axis=1), misses @ shares, (misses * likely).sum(axis=1)]
        replaced = self.method.predict(cases.with_column(name, self._replacement(name, has)))
        right = (labels == truth).astype(np.float64)
        lost = right - (replaced.argmax(axis=1) == truth)
        figures[:, has] = [power, *(right * share for share in wrong), lost]
        return CaseMeasures(*figures, crossings, found_by)  # type: ignore[call-arg]

    def _tried(self, name: str) -> tuple[Column, Floats, bool]:
        """The values to try, the share of cases that each stands for, and if more lie between."""
        column = self.training[name]
        if not column.is_numeric:
            codes = common_levels(column)[:_MOST_LEVELS].astype(np.int32)
            return (
                Column(codes, column.levels),
                column.counts[codes] / column.counts[codes].sum(),
                False,
            )
        known = np.sort(column.data[column.known])
        values, counts = np.unique(known, return_counts=True)
        if len(values) <= _TYPICAL or self.training.schema[name].kind == "ordinal":
            return Column(values), counts / len(known), False
        typical = known[((np.arange(_TYPICAL) + 0.5) * len(known) / _TYPICAL).astype(np.int64)]
        values = np.unique(np.r_[typical, np.linspace(known[0], known[-1], _TYPICAL // 2)])
        return Column(values), (typical[:, None] == values).mean(axis=0), True

    def _below(self, name: str, rows: Any, values: Floats) -> Floats:
        """The chance that the attribute lies below each value, given a case's other attributes."""
        coded = self.linear.codings[name].encode(Column(values.ravel())).reshape(values.shape)
        at = rows, self.linear.spans[name][0]
        spread = np.sqrt(self.given_others.variances[at])
        return np.asarray(ndtr((coded - self.given_others.means[at]) / spread))

    def _wrong_along(self, name: str, has: Any, crossings: Crossings) -> list[Any]:
        """Whether a case is misclassified anywhere, and the chance of that under each law."""
        truth, column = self.truth[has], self.training[name]
        starts_wrong = crossings.first != truth
        true = truth[crossings.cases]
        turns = (crossings.after != true).astype(np.float64) - (crossings.before != true)
        known = np.sort(column.data[column.known])
        marginal = np.searchsorted(known, crossings.values) / len(known)
        conditional = self._below(name, has[crossings.cases], crossings.values)
        anywhere = starts_wrong | (np.bincount(crossings.cases, turns > 0, len(has)) > 0)
        chances = [
            starts_wrong + np.bincount(crossings.cases, turns * (1 - below), len(has))
            for below in (marginal, conditional)
        ]
        return [anywhere, *np.clip(chances, 0, 1)]

    def _decoded(self, name: str, has: Any) -> Floats:
        means = self.given_others.means[np.ix_(has, self.linear.spans[name])]
        return self.linear.codings[name].decode(means)

    def _likely(self, name: str, has: Any, tried: Column, shares: Floats) -> Floats:
        """[case, value]: the chance of each value that was tried, given the other attributes."""
        if name not in self.regressed:
            return shares
        if tried.is_numeric:
            below = self._below(name, has[:, None], (tried.data[1:] + tried.data[:-1]) / 2)
            return np.diff(below, axis=1, prepend=0, append=1)
        chances = self._decoded(name, has)[:, : len(shares)] + 1e-12
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def _replacement(self, name: str, has: Any) -> Column:
        """The conditional mean, or the likeliest category. A note or a photo becomes unknown."""
        column, attribute = self.training[name], self.training.schema[name]
        if name not in self.regressed:
            return Column.unknown(attribute, len(has))
        decoded = self._decoded(name, has)
        if not column.is_numeric:
            codes = self.linear.codings[name].levels[decoded.argmax(axis=1)]
            return Column(codes.astype(np.int32), column.levels)
        means = np.clip(decoded[:, 0], np.nanmin(column.data), np.nanmax(column.data))
        return Column(means.round() if attribute.kind == "ordinal" else means)
