"""The vote of all cases, each weighing exp(-distance)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import in_parallel
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats, Probes, build_scope
from cbr.retrieve.sums import KernelScan, Singles, sums_by_class
from cbr.reuse.learned import PRIOR_WEIGHT


class SoftVote:
    """`values` holds each case's class among `classes`, or its number when there are none."""

    def __init__(self, index: Index, names: list[str], values: Floats, classes: int) -> None:
        self.index, self.classes = index, classes
        self.scan = KernelScan(index.cases, np.argsort(index.names))
        place = {name: number for number, name in enumerate(names)}
        #: Where each of the index's attributes stands among `names`.
        self.places = np.array([place[name] for name in index.names], np.int64)
        self._values: NDArray[Any] = np.nan_to_num(values).astype(
            np.uint32 if classes else np.float64
        )

    def weights(
        self,
        probes: Probes,
        queries: NDArray[np.int64],
        rates: Floats,
        voters: NDArray[np.bool_],
        own: NDArray[np.int32],
    ) -> Singles:
        """[query, case], for some of the probes."""
        scope = build_scope(self.index.cases, probes, voters, self.index.table.groups, own)
        return self.scan.weights(probes, queries, rates[self.places], scope)

    def count(self, weights: Singles, prior: Floats) -> Floats:
        """[class, query] shares, or [1, query] means."""
        if self.classes:
            sums = sums_by_class(weights, self._values, self.classes)
            total = sums.sum(axis=1, keepdims=True)
        else:
            sums = np.einsum("qc,c->q", weights, self._values)[:, None]
            total = weights.sum(axis=1, dtype=np.float64, keepdims=True)
        return np.asarray((sums + PRIOR_WEIGHT * prior) / (total + PRIOR_WEIGHT)).T

    def votes(
        self,
        probes: Probes,
        rates: Floats,
        prior: Floats,
        voters: NDArray[np.bool_],
        own: NDArray[np.int32],
    ) -> Floats:
        """As `count`, for all the probes."""
        out = np.empty((len(prior), len(own)))

        def vote(start: int, stop: int) -> None:
            weights = self.weights(probes, np.arange(start, stop), rates, voters, own)
            out[:, start:stop] = self.count(weights, prior)

        in_parallel(vote, len(own), self.scan.queries_per_pass)
        return out
