"""An expert's limits on the weights, and the repair that makes any weights obey them."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from casebases.errors import CaseBaseError
from cbr.retrieve.scan import Floats

#: The least weight of an attribute that is in use; the heaviest is 1.
LIGHTEST = 1e-4
#: "Matters more" means by at least this factor.
_MORE = 1.01


class Limits:
    """Works on the logs of the weights of `names`."""

    def __init__(
        self,
        names: Sequence[str],
        bounds: Mapping[str, tuple[float, float]],
        orders: Iterable[tuple[str, str]],
    ) -> None:
        place = {name: number for number, name in enumerate(names)}
        self.bounds = np.array([bounds.get(name, (0, 1)) for name in names], float).reshape(-1, 2)
        stated = [(place[a], place[b]) for a, b in orders if a in place and b in place]
        sorter = TopologicalSorter[int]()
        for greater, lesser in stated:
            sorter.add(lesser, greater)
        try:
            ranked = list(sorter.static_order())
        except CycleError as error:
            circle = " > ".join(names[number] for number in error.args[1])
            raise CaseBaseError(f"The orderings go round in a circle: {circle}.") from error
        self.orders = sorted(stated, key=lambda pair: ranked.index(pair[0]))
        low, high = self.bounds.T
        self.low = np.log(np.maximum(low, np.minimum(LIGHTEST, high) + 1e-300))
        self.high = np.log(high + 1e-300)
        self.stated = bool(stated or low.any() or (high < 1).any())
        for greater, lesser in self.orders:
            self.high[lesser] = min(self.high[lesser], self.high[greater] - np.log(_MORE))
        for greater, lesser in reversed(self.orders):
            self.low[greater] = max(self.low[greater], self.low[lesser] + np.log(_MORE))
        for greater, lesser in self.orders:
            if self.low[greater] > self.high[greater]:
                raise CaseBaseError(
                    f"{names[greater]} cannot matter more than {names[lesser]} within the limits "
                    "on their weights. Change or clear one of them."
                )

    def repair(self, genes: Floats) -> Floats:
        """The nearby genes that obey. Genes are log weights, then the log of their common scale."""
        logs, top = genes[:-1].copy(), genes[:-1].max()
        logs -= top
        for greater, lesser in self.orders:
            if logs[greater] < logs[lesser]:
                logs[[greater, lesser]] = (logs[greater] + logs[lesser]) / 2
        logs = np.clip(logs, self.low, self.high)
        # Limits are shares of the heaviest weight, so one of the weights has to be 1.
        if len(free := np.flatnonzero(self.high == 0)):
            logs[free[logs[free].argmax()]] = 0
        for greater, lesser in self.orders:
            logs[lesser] = min(logs[lesser], logs[greater] - np.log(_MORE))
        return np.append(logs, genes[-1] + top)

    def weights(self, genes: Floats) -> Floats:
        """Clipped again, so that a fixed weight is exactly what the expert gave."""
        return np.asarray(np.clip(np.exp(genes[:-1]), *self.bounds.T))
