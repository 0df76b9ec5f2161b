"""The scan's second reduction: every case weighs exp(-distance), and the weights are summed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import kernel
from cbr.retrieve.scan import Cases, Floats, Probes, Scope

Singles = NDArray[np.float32]
_BLOCK = 1024
_PAIRS_PER_PASS = 2**20
#: A case this much farther than the nearest weighs nothing; smaller numbers are slow.
_HORIZON = 60
#: Where no more than this share of the cases depart from one level, only they are visited.
_RARE = 0.08


class KernelScan:
    """Cases column by column. Attributes are summed in `order`, so rounding is repeatable."""

    def __init__(self, cases: Cases, order: NDArray[np.int64]) -> None:
        self.cases = cases
        self.numbers = np.array(cases.numbers.T, np.float32, order="C")
        self.codes = np.empty(cases.codes.shape[::-1], np.int32)
        for start in range(0, len(cases.codes), _BLOCK):  # Far quicker than all at once.
            self.codes[:, start : start + _BLOCK] = cases.codes[start : start + _BLOCK].T
        #: For nearly constant categories: the column, its usual level, and the cases with another.
        self.exceptions: list[tuple[int, int, NDArray[np.int64]]] = []
        for column in order.tolist():
            if 0 <= (coded := column - len(self.numbers)) < cases.categories:
                sample = np.sort(self.codes[coded][:: len(cases.codes) // 99 + 1])
                usual = int(sample[len(sample) // 2])
                if np.count_nonzero(others := self.codes[coded] != usual) <= _RARE * len(others):
                    self.exceptions.append((column, usual, np.flatnonzero(others)))
        self.order = np.array(order[~np.isin(order, [e[0] for e in self.exceptions])], np.int64)
        self.queries_per_pass = max(8, _PAIRS_PER_PASS // max(len(cases.numbers), 1))

    def weights(
        self, probes: Probes, queries: NDArray[np.int64], rates: Floats, scope: Scope
    ) -> Singles:
        """[query, case]: exp(-sum of rate x cost), scaled so that the nearest case weighs 1.

        A case outside the scope weighs 0.
        """
        out = np.empty((len(queries), len(self.cases.numbers)), np.float32)
        rates, queries = np.array(rates, np.float32), np.array(queries, np.int64)
        _distances(
            *(self.numbers, self.codes, self.cases.categories, self.cases.offsets, self.order),
            *(rates, probes, scope, queries, out),
        )
        levels, gaps = probes.codes[queries], probes.gaps[queries]
        for column, usual, rows in self.exceptions:
            coded = column - len(self.numbers)
            if len(rows):
                _add_exceptions(
                    self.codes[coded], usual, rows, rates[column], levels, coded, gaps, column, out
                )
        nearest = out.min(axis=1, keepdims=True, initial=np.finfo(np.float32).max)
        np.subtract(nearest, out, out=out)
        within = out > -_HORIZON
        np.exp(np.maximum(out, -_HORIZON, out=out), out=out)
        out *= within
        return out


@kernel
def _distances(
    numbers: Any,
    codes: Any,
    categories: int,
    offsets: Any,
    order: Any,
    rates: Any,
    probes: Any,
    scope: Any,
    queries: Any,
    out: Any,
) -> None:
    zero, one, never = np.float32(0), np.float32(1), np.float32(np.inf)
    # Queries share each block while it is in the cache.
    for start in range(0, out.shape[1], _BLOCK):
        block = slice(start, start + _BLOCK)
        allowed, groups = scope.allowed[block], scope.groups[block]
        for place in range(len(queries)):
            query, total = queries[place], out[place][block]
            own = scope.own[query]
            for row in range(len(total)):
                total[row] = zero if allowed[row] & (groups[row] != own) else never
            for column in order:
                rate, coded = rates[column], column - len(numbers)
                gap = np.float32(probes.gaps[query, column]) * rate
                if gap != gap:
                    continue
                if coded < 0:
                    values, value = (
                        numbers[column][block],
                        np.float32(probes.numbers[query, column]),
                    )
                    for row in range(len(total)):
                        cost = abs(values[row] - value)
                        total[row] += (rate if cost > one else rate * cost) if cost == cost else gap
                elif coded < categories:
                    levels, level = codes[coded][block], probes.codes[query, coded]
                    for row in range(len(total)):
                        mismatch = zero if levels[row] == level else rate
                        total[row] += gap if levels[row] < 0 else mismatch
                else:
                    levels, table = codes[coded][block], probes.tables[query]
                    first = offsets[coded - categories]
                    for row in range(len(total)):
                        looked_up = rate * np.float32(table[first + max(levels[row], 0)])
                        total[row] += gap if levels[row] < 0 else looked_up


@kernel
def _add_exceptions(
    stored: Any,
    usual: int,
    rows: Any,
    rate: Any,
    levels: Any,
    coded: int,
    gaps: Any,
    column: int,
    out: Any,
) -> None:
    """What all cases pay alike changes no weight, so only the difference from it is added."""
    for query in range(len(out)):
        level, gap, total = levels[query, coded], gaps[query, column] * rate, out[query]
        if gap == gap:
            alike = gap if usual < 0 else rate * (usual != level)
            for row in rows:
                total[row] += (gap if stored[row] < 0 else rate * (stored[row] != level)) - alike


def sums_by_class(weights: Singles, codes: NDArray[np.uint32], classes: int) -> Floats:
    """[query, class], from [query, case] weights and each case's class."""
    # Four running sums, so that an addition need not wait for the last.
    sums = np.zeros((len(weights), 4, classes))
    _add_by_class(weights, codes, sums)
    return np.asarray(sums.sum(axis=1))


@kernel
def _add_by_class(weights: Any, codes: Any, sums: Any) -> None:
    for query in range(len(weights)):
        theirs, running = weights[query], sums[query]
        for case in range(len(codes)):
            running[case & 3, codes[case]] += theirs[case]
