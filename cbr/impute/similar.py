"""The default imputer: a regression's estimate, corrected by its errors on similar cases."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute, Schema
from casebases.table import Column, Table
from cbr.impute.expectation import Expectations, Expected
from cbr.impute.filled import INTERVAL, Fill, Floats, sampled
from cbr.impute.strata import Strata
from cbr.progress import Progress, silent
from cbr.retrieve.index import Index

MOST_DONORS = 20_000
_MOST_CHECKED = 1_500
#: The numbers of nearest cases whose errors are averaged.
_CIRCLES = (4, 16, 48)
_MOST_MATCHED = 8
#: The weight of the regression's estimate in a match, against 1 for the attributes together.
_ESTIMATE_WEIGHT = 0.2
#: The evidence, in cases, that a correction starts out against.
_DOUBT = 10
_BATCH = 2_000


class SimilarCasesImputer:
    """Fills numbers and categories, and says how sure each value is."""

    def __init__(self, table: Table, names: list[str], seed: int = 0) -> None:
        self.table, self.names, self.seed = table, sorted(names), seed
        # Every column keeps some donors, however few cases know it.
        rare = [np.flatnonzero(table[name].known)[:200] for name in names]
        self.kept = np.unique(np.concatenate([sampled(len(table), MOST_DONORS, seed), *rare]))
        self.donors = table.take(self.kept)
        self.linear = Expectations(self.donors, self.names, seed)
        self.expected = self.linear.of(self.donors)
        self.strata = {name: Strata(self.donors[name]) for name in self.names}
        self._fillers: dict[str, _ColumnFiller] = {}

    def fill(
        self, table: Table, own: NDArray[np.int32] | None = None, progress: Progress = silent
    ) -> dict[str, Fill]:
        """`own` holds each case's patient among the fitted table's `groups`; they give nothing."""
        own = np.full(len(table), -1, np.int32) if own is None else own
        parts: dict[str, list[Fill]] = {}
        for start in range(0, len(table), MOST_DONORS):
            some = slice(start, start + MOST_DONORS)
            cases = table.take(some)
            expected = self.linear.of(cases, gaps_only=True)
            names = [name for name in self.names if not cases[name].known.all()]
            for done, name in enumerate(names):
                progress(f"Filling {name}", start + done * len(cases) // len(names), len(table))
                if name not in self._fillers:
                    self._fillers[name] = _ColumnFiller(self, name)
                fill = self._fillers[name].fill(cases, expected, own[some])
                poor = self._unasked(name, cases)[fill.positions]
                fill = replace(fill, positions=start + fill.positions, poor=poor)
                parts.setdefault(name, []).append(fill)
        return {name: Fill.joined(fills) for name, fills in parts.items()}

    def _unasked(self, name: str, table: Table) -> NDArray[np.bool_]:
        """The cases of a kind for which this attribute is not recorded."""
        found, known = np.zeros(len(table), np.bool_), self.donors[name].known
        for other, strata in self.strata.items():
            if other != name and (unasked := strata.never_asked(known)).any():
                found |= unasked[strata.of(table[other])]
        return found


class _ColumnFiller:
    """One column's donors, the similarity that suits it, and how far to trust each estimate."""

    def __init__(self, imputer: SimilarCasesImputer, name: str) -> None:
        self.name, self.span = name, imputer.linear.spans[name]
        self.coding, column = imputer.linear.codings[name], imputer.donors[name]
        has = np.flatnonzero(column.known)
        self.numeric, known = column.is_numeric, column.data[has, None]
        self.truth = known if self.numeric else (known == self.coding.levels).astype(np.float64)
        self.extremes = (known.min(), known.max()) if self.numeric else (0, 1)
        expected = imputer.expected
        fitted, self.scales = self._regression(expected, has)
        # Errors are those of a fit without the case. Matching on that fit would leak its value.
        left_out = self._regression(replace(expected, means=expected.left_out), has)[0]
        self.errors = self.truth - left_out
        self.patients = imputer.table.groups[imputer.kept[has]]

        pulls = imputer.linear.pulls(name)
        relevance = {
            other: pulls.get(other, 0) / 2 + strata.explained(has, self.errors[:, :4]) ** 0.5
            for other, strata in imputer.strata.items()
            if other != name
        }
        self.matched = sorted(relevance, key=lambda other: -relevance[other])[:_MOST_MATCHED]
        weights = {f"+{other}": relevance[other] for other in self.matched}
        own_weight = _ESTIMATE_WEIGHT * sum(weights.values()) / min(len(self.span), 3) + 1e-6
        weights |= {str(place): own_weight for place in range(min(len(self.span), 3))}
        donors = self._described(imputer.donors.take(has), fitted, self.patients)
        self.index = Index(donors, weights)

        checked = sampled(len(has), _MOST_CHECKED, imputer.seed)
        found = self._nearest(donors.take(checked), self.patients[checked])
        corrections = self._corrections(left_out[checked], found)
        self.blend = _blend(corrections, self.errors[checked])
        if self.numeric:
            left = self.errors[checked, 0] - (corrections @ self.blend)[:, 0]
            self.surprises = left / self._spread(self.scales[checked], found)

    def _regression(self, expected: Expected, rows: Any) -> tuple[Floats, Floats]:
        """The linear estimates, and the relative size of their errors."""
        at = np.ix_(rows, self.span)
        base = np.clip(self.coding.decode(expected.means[at]), *self.extremes)
        return base, np.sqrt(expected.variances[at].sum(axis=1)) + 1e-9

    def _described(self, table: Table, base: Floats, patients: Any) -> Table:
        """Cases as they are matched: on the estimate, and on the attributes that matter."""
        columns = {str(i): Column(base[:, i]) for i in range(min(len(self.span), 3))}
        columns |= {f"+{name}": table[name] for name in self.matched}
        attributes = [
            Attribute(n, "number" if c.is_numeric else "category") for n, c in columns.items()
        ]
        attributes.append(Attribute("patient", role="patient"))
        return Table(Schema(tuple(attributes)), columns | {"patient": Column(patients)}, table.rows)

    def _nearest(self, described: Table, own: Any) -> NDArray[np.int64]:
        return self.index.nearest(described, _CIRCLES[-1], own=own).positions

    def _corrections(self, base: Floats, found: Any) -> Floats:
        """[case, level, correction]: the moves away from the regression that might help."""
        present = (found >= 0)[:, :, None]
        errors, values = self.errors[found] * present, (self.truth[found] - base[:, None]) * present
        moves = [some[:, :size].mean(axis=1) for size in _CIRCLES for some in (errors, values)]
        return np.stack([*moves, self.truth.mean(axis=0) - base], axis=2)

    def _spread(self, scales: Floats, found: Any) -> Floats:
        """The size of the errors on similar cases, drawn a little toward that on all cases."""
        sizes = np.abs(self.errors[:, 0]) / self.scales
        near = (sizes[found] * (found >= 0)).sum(axis=1) + 4 * sizes.mean()
        return np.asarray(scales * near / ((found >= 0).sum(axis=1) + 4) + 1e-300)

    def fill(self, table: Table, expected: Expected, own: NDArray[np.int32]) -> Fill:
        gaps = np.flatnonzero(~table[self.name].known)
        estimates, spreads = [], []
        for rows in np.split(gaps, range(_BATCH, len(gaps), _BATCH)):
            base, scales = self._regression(expected, rows)
            found = self._nearest(self._described(table.take(rows), base, own[rows]), own[rows])
            estimates.append(base + self._corrections(base, found) @ self.blend)
            spreads.append(self._spread(scales, found))
        estimate, spread = np.concatenate(estimates), np.concatenate(spreads)
        if not self.numeric:
            chances = np.clip(estimate, 0, 1)
            best = chances.max(axis=1) / np.maximum(chances.sum(axis=1), 1)
            # Never certain: the rule of succession, over the cases that were looked at.
            seen = min(len(self.truth), 4 * _CIRCLES[-1])
            levels = np.array(self.coding.column.levels, object)[self.coding.levels]
            return Fill.of(
                gaps,
                levels[chances.argmax(axis=1)],
                probability=np.minimum(best, (seen + 1) / (seen + 2)),
            )
        values = np.clip(estimate[:, 0], *self.extremes)
        tails = np.quantile(
            self.surprises, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2], method="weibull"
        )
        low, high = np.clip(estimate[:, 0] + tails[:, None] * spread, *self.extremes)
        spread = spread * np.sqrt(np.mean(self.surprises**2))
        return Fill.of(
            gaps, values, spread=spread, low=np.minimum(low, values), high=np.maximum(high, values)
        )


def _blend(corrections: Floats, errors: Floats) -> Floats:
    """How much of each correction best removes the errors: none negative, and few on thin data."""
    from scipy.optimize import nnls

    design, target = corrections.reshape(-1, corrections.shape[2]), errors.ravel()
    unit = np.sqrt((target**2).sum() / len(errors)) or 1
    prior = np.sqrt(_DOUBT) * np.eye(design.shape[1])
    return np.asarray(
        nnls(np.vstack([design / unit, prior]), np.r_[target / unit, 0 * prior[0]])[0]
    )
