"""What a linear model expects of each value, known or not, from the rest of its case."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.table import Column, Table
from cbr.impute.filled import Floats, sampled
from cbr.impute.normal import Normal, fit_em, gap_batches
from cbr.similarity.comparers import common_levels
from cbr.similarity.scales import Axis, Scale

_MOST_INDICATORS = 12
#: A wider table is modelled in parts of related columns, as the cost is cubic in the width.
_WIDEST_PART = 100
_MOST_FITTED = 10_000
#: Added to the scatter matrix for each coded column, so that small tables are not overfitted.
_RIDGE = 0.2


class Coding:
    """One column as numbers of about unit spread: a number with its wild values tamed, or
    indicators of the commonest categories."""

    def __init__(self, column: Column) -> None:
        self.column = column
        if column.is_numeric:
            scale = Scale.fit(column.data)
            self.axis = Axis.straight(scale.low, scale.span, flattens=True)
            placed = self.axis.place(column.data)
            self.centre, self.unit = np.nanmean(placed), np.nanstd(placed) or 1
            self.width = 1
        else:
            #: The levels that can be imputed, commonest first; the first `width` have indicators.
            self.levels = common_levels(column)
            self.width = min(max(len(self.levels) - 1, 1), _MOST_INDICATORS)

    def encode(self, column: Column) -> Floats:
        if column.is_numeric:
            return np.asarray((self.axis.place(column.data)[:, None] - self.centre) / self.unit)
        codes = column.codes_in(self.column)[:, None]
        return np.where(codes == -1, np.nan, 2.0 * (codes == self.levels[: self.width]))

    def decode(self, coded: Floats) -> Floats:
        """[case, 1] numbers in the column's units, or [case, level] probabilities."""
        if self.column.is_numeric:
            placed = coded * self.unit + self.centre
            inside = np.clip(placed, 0, 1)
            beyond = np.sign(placed - inside) * np.expm1(np.minimum(np.abs(placed - inside), 30))
            low, high = self.axis.knots
            return np.asarray(low + (inside + beyond) * (high - low))
        common, counts = np.clip(coded / 2, 0, 1), self.column.counts
        others = counts.sum() - counts[self.levels[: self.width]].sum()
        rest = np.maximum(1 - common.sum(axis=1, keepdims=True), 0)
        common /= rest + common.sum(axis=1, keepdims=True)
        return np.hstack([common, rest * counts[self.levels[self.width :]] / max(others, 1)])


@dataclass(frozen=True)
class Expected:
    """For each case and coded column, given the case's other attributes."""

    means: Floats
    variances: Floats
    #: For a case that the model was fitted to: the mean, had it been left out.
    left_out: Floats


class Expectations:
    """A normal model of the coded columns, fitted by EM."""

    def __init__(self, table: Table, names: list[str], seed: int) -> None:
        self.codings = {name: Coding(table[name]) for name in names}
        ends = np.cumsum([coding.width for coding in self.codings.values()])
        self.spans = {
            name: np.arange(end - self.codings[name].width, end)
            for name, end in zip(names, ends, strict=True)
        }
        coded = self.encode(table)
        # A sample must not lose a column that few cases know.
        rare = [np.flatnonzero(table[name].known)[:10] for name in names]
        coded = coded[np.unique(np.concatenate([sampled(len(table), _MOST_FITTED, seed), *rare]))]
        self.known = np.isfinite(coded).sum(axis=0)
        self.parts = []
        for part in self._related(coded):
            columns = np.concatenate([self.spans[name] for name in part])
            ridge = _RIDGE * len(columns)
            self.parts.append((part, columns, fit_em(coded[:, columns], 15, 5e-3, ridge)))

    def encode(self, table: Table) -> Floats:
        return np.hstack([coding.encode(table[name]) for name, coding in self.codings.items()])

    def _related(self, coded: Floats) -> list[list[str]]:
        names = list(self.spans)
        if coded.shape[1] <= _WIDEST_PART:
            return [names]
        from scipy.cluster.hierarchy import linkage, to_tree

        covariance = Normal.pairwise(coded).covariance
        scale, starts = np.sqrt(np.diag(covariance)), [span[0] for span in self.spans.values()]
        ties = np.abs(covariance / np.outer(scale, scale))
        ties = np.maximum.reduceat(np.maximum.reduceat(ties, starts), starts, axis=1)
        pending: list[Any] = [to_tree(linkage(1 - ties[np.triu_indices(len(names), 1)], "average"))]
        parts: list[list[str]] = [[]]
        while pending:
            branch = pending.pop()
            members = [names[leaf] for leaf in branch.pre_order()]
            if sum(len(self.spans[name]) for name in members) > _WIDEST_PART:
                pending += [branch.left, branch.right]
            elif sum(len(self.spans[name]) for name in parts[-1] + members) > _WIDEST_PART:
                parts.append(members)
            else:
                parts[-1] += members
        return parts

    def pulls(self, target: str) -> dict[str, float]:
        """How far each other attribute moves the target's regression."""
        part, _, normal = next(found for found in self.parts if target in found[0])
        places = self._places(part)
        own = places.pop(target)
        slopes = np.linalg.solve(normal.precision[np.ix_(own, own)], normal.precision[own])
        total = np.trace(normal.covariance[np.ix_(own, own)])
        return {
            name: float(
                np.sqrt(
                    np.trace(slopes[:, at] @ normal.covariance[np.ix_(at, at)] @ slopes[:, at].T)
                    / total
                )
            )
            for name, at in places.items()
        }

    def _places(self, part: list[str]) -> dict[str, Any]:
        widths = [len(self.spans[name]) for name in part]
        return dict(
            zip(part, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True)
        )

    def of(self, table: Table, gaps_only: bool = False) -> Expected:
        coded = self.encode(table)
        found = np.empty((3, *coded.shape))
        for part, columns, normal in self.parts:
            blocks = [] if gaps_only else list(self._places(part).values())
            found[:, :, columns] = _expected(normal, coded[:, columns], blocks, self.known[columns])
        return Expected(*found)


def _expected(normal: Normal, values: Floats, blocks: list[Any], known: Floats) -> Any:
    """The conditional moments of the gaps, and of each block of columns where it is known."""
    means, variances, optimism = values.copy(), np.zeros(values.shape), np.zeros(values.shape)
    for batch, gap_means, covariances in normal.conditionals(values, gap_batches(values)):
        means[batch.cells] = gap_means
        variances[batch.cells] = np.diagonal(covariances, 0, 1, 2)[batch.pattern_of]
        if not blocks:
            continue
        centred = means[batch.rows] - normal.mean
        pull = centred @ normal.precision
        distance = (pull * centred).sum(axis=1, keepdims=True)
        links = normal.precision[batch.patterns]
        through = covariances @ links
        for block in blocks:
            has = ~np.isnan(values[batch.rows, block[0]])
            patterns, pattern_of = np.unique(batch.pattern_of[has], return_inverse=True)
            at = slice(block[0], block[-1] + 1)
            # The block's precision once the gaps are integrated out.
            owed = links[patterns, :, at].swapaxes(1, 2) @ through[patterns, :, at]
            spread = np.linalg.inv(normal.precision[at, at] - owed)[pattern_of]
            residual = (spread @ pull[has, at, None])[:, :, 0]
            own = (residual * pull[has, at]).sum(axis=1, keepdims=True)
            leverage = np.minimum((1 + distance[has] - own) / known[at], 0.8)
            means[batch.rows[has], at] -= residual
            optimism[batch.rows[has], at] = residual * leverage / (1 - leverage)
            variances[batch.rows[has], at] = np.diagonal(spread, 0, 1, 2)
    return means, variances, means - optimism
