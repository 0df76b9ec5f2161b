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


class KernelScan:
    """Cases column by column. Attributes are summed in `order`, so rounding is repeatable."""

    def __init__(self, cases: Cases, order: NDArray[np.int64]) -> None:
        self.cases, self.order = cases, np.array(order, np.int64)
        self.numbers = np.array(cases.numbers.T, np.float32, order="C")
        self.codes = np.array(cases.codes.T, np.int32, order="C")
        self.queries_per_pass = max(8, _PAIRS_PER_PASS // max(len(cases.numbers), 1))

    def weights(
        self, probes: Probes, queries: NDArray[np.int64], rates: Floats, scope: Scope
    ) -> Singles:
        """[query, case]: exp(-sum of rate x cost), scaled so that the nearest case weighs 1.

        A case outside the scope weighs 0.
        """
        out = np.empty((len(queries), len(self.cases.numbers)), np.float32)
        _distances(
            *(self.numbers, self.codes, self.cases.categories, self.cases.offsets, self.order),
            *(np.array(rates, np.float32), probes, scope, np.array(queries, np.int64), out),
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
