"""The leave-one-patient-out vote on a sample of queries and their candidate neighbours.

Each attribute's cost is worked out once for every pair, so that a whole population of weights is
scored by one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.compiled import in_parallel
from cbr.learn.targets import Targets
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats, Probes, pair_costs
from cbr.retrieve.sums import Singles
from cbr.reuse.learned import PRIOR_WEIGHT

_NEAR, _FAR = 48, 144
_MOST_COSTS = 16_000_000
_MOST_QUERIES = 2000
#: A table of up to this many cases has all its pairs worked out.
_SMALL = 500
_QUERIES_PER_PASS = 64
_ABSENT = -1e4
_TINY = 1e-4
#: So many weights at a time stay in the processor's cache.
_CACHED = 2**17
_PARTS_PER_THREAD = 16


@dataclass(frozen=True)
class Pairs:
    targets: Targets
    #: Positions, [query] and [query, candidate].
    queries: NDArray[np.int64]
    candidates: NDArray[np.int64]
    #: [query, attribute, candidate], the attributes in order of name.
    costs: Singles
    #: [query, candidate]: the log of how many cases a candidate stands for.
    stands_for: Singles
    #: [query, candidate]: whether it has the query's class; or its number.
    votes: Singles
    #: Each class's share, or the mean, among the cases in use.
    prior: Floats

    def among(self, kept: NDArray[np.bool_]) -> "Pairs":
        """With only some of the cases, as queries and as candidates."""
        asked = kept[self.queries]
        candidates = self.candidates[asked]
        stands_for = np.where(kept[candidates], self.stands_for[asked], np.float32(_ABSENT))
        return Pairs(
            self.targets,
            self.queries[asked],
            candidates,
            self.costs[asked],
            stands_for,
            self.votes[asked],
            self.targets.take(kept).mean(),
        )

    def _weights(self, population: Floats, part: slice) -> Singles:
        """[query, member, candidate], the heaviest candidate weighing 1."""
        closeness = (-population).astype(np.float32) @ self.costs[part]
        closeness += self.stands_for[part, None]
        closeness -= closeness.max(axis=2, keepdims=True)
        return np.asarray(np.exp(np.maximum(closeness, -30, out=closeness), out=closeness))

    @cached_property
    def _tallied(self) -> Singles:
        """[query, candidate, 2]: what a candidate adds to the total weight, and to the vote."""
        present = (self.stands_for > _ABSENT).astype(np.float32)
        return np.stack([present, present * self.votes], axis=2)

    @cached_property
    def _own(self) -> tuple[Floats, Floats]:
        """[query, 1]: each query's outcome, and what the base rate votes for it."""
        own = self.targets.values[self.queries, None]
        return own, self.prior[
            own.astype(np.int64) if self.targets.classes else 0 * own.astype(int)
        ]

    def _vote(self, sums: Singles) -> tuple[Floats, Floats]:
        """[query, member]: the total weight, and the share of the query's class or the mean."""
        total = sums[:, :, 0].astype(np.float64) + PRIOR_WEIGHT
        return total, (sums[:, :, 1] + PRIOR_WEIGHT * self._own[1]) / total

    def _loss(self, vote: Floats) -> Floats:
        """Minus the log-likelihood; a number's errors are taken to be normal."""
        if self.targets.classes:
            return np.asarray(-np.log(vote).sum(axis=0))
        return np.asarray(len(vote) * np.log(((vote - self._own[0]) ** 2).mean(axis=0) + _TINY) / 2)

    def _parts(self, members: int) -> list[slice]:
        step = max(1, _CACHED // (members * self.costs.shape[2]))
        return [slice(start, start + step) for start in range(0, len(self.queries), step)]

    def losses(self, population: Floats) -> Floats:
        """The loss under each row of rates."""
        parts, sums = (
            self._parts(len(population)),
            np.empty((len(self.queries), len(population), 2), np.float32),
        )

        def tally(start: int, stop: int) -> None:
            for part in parts[start:stop]:
                sums[part] = self._weights(population, part) @ self._tallied[part]

        in_parallel(tally, len(parts), _PARTS_PER_THREAD)
        return self._loss(self._vote(sums)[1])

    def errors(self, population: Floats) -> Floats:
        """How many queries the vote gets wrong under each row of rates."""
        wrong, classes = np.zeros(len(population)), np.arange(self.targets.classes)
        for part in self._parts(max(len(population), len(classes))):
            ones = self.targets.values[self.candidates[part], None] == classes
            votes = self._weights(population, part) @ (ones * self._tallied[part, :, :1])
            wrong += (votes.argmax(axis=2) != self._own[0][part]).sum(axis=0)
        return wrong

    def loss_and_gradient(self, rates: Floats) -> tuple[float, Floats]:
        weights = self._weights(rates[None], slice(None))
        total, vote = self._vote(weights @ self._tallied)
        own, prior = self._own
        error = vote - own
        slope = -1 / vote if self.targets.classes else error / ((error**2).mean() + _TINY)
        weights = weights[:, 0]
        pull = weights * (self.votes - vote.astype(np.float32)) * self._tallied[:, :, 0]
        # The base rate weighs a fixed share of the heaviest candidate, and so moves with it.
        pull[np.arange(len(own)), weights.argmax(axis=1)] += PRIOR_WEIGHT * (prior - vote)[:, 0]
        pull *= (slope / total).astype(np.float32)
        gradient = -(self.costs @ pull[:, :, None]).sum(axis=0, dtype=np.float64)[:, 0]
        return float(self._loss(vote)[0]), gradient


def sample_pairs(index: Index, targets: Targets, random: np.random.Generator) -> Pairs:
    """Every pair of a small table; else the nearest cases, and others to stand for the rest."""
    table, size = index.table, len(index.table)
    budget = _MOST_COSTS // len(index.names)
    whole = size <= _SMALL and size * size <= budget
    width = size if whole else min(_NEAR + _FAR, size)
    queries = np.sort(random.permutation(size)[: np.clip(budget // width, 300, _MOST_QUERIES)])
    groups, asked = table.groups, table.take(queries)
    if width == size:
        candidates = np.tile(np.arange(size), (len(queries), 1))
        stands_for = np.zeros(candidates.shape, np.float32)
    else:
        near = index.nearest(asked, _NEAR, own=groups[queries]).positions
        starts = random.integers(size, size=(len(queries), 1))
        far = random.permutation(size)[(starts + np.arange(_FAR)) % size]
        candidates = np.hstack([np.where(near < 0, queries[:, None], near), far])
        stands_for = np.zeros(candidates.shape, np.float32)
        repeated = (far[:, :, None] == near[:, None, :]).any(axis=2)
        stands_for[:, _NEAR:] = np.where(repeated, _ABSENT, np.log(size / _FAR))
    stands_for[groups[candidates] == groups[queries, None]] = _ABSENT
    costs = _costs(index, asked, candidates)
    votes = targets.values[candidates]
    if targets.classes:
        votes = votes == targets.values[queries, None]
    return Pairs(
        targets, queries, candidates, costs, stands_for, votes.astype(np.float32), targets.mean()
    )


def _costs(index: Index, queries: Table, candidates: NDArray[np.int64]) -> Singles:
    order = np.argsort(index.names)
    costs = np.empty((len(queries), len(order), candidates.shape[1]), np.float32)

    def fill(probes: Probes, batch: slice, start: int, stop: int) -> None:
        asked = np.arange(start, stop)[:, None]
        found = pair_costs(index.cases, probes, asked, candidates[batch][start:stop])
        np.copyto(found, np.nan_to_num(probes.gaps[asked]), where=np.isnan(found))
        costs[batch][start:stop] = found.transpose(0, 2, 1)[:, order]

    for batch, some in index.batches(queries):
        # Prepared on this thread, which may hold the lock of the base that a photo is read from.
        in_parallel(partial(fill, index.prepare(some), batch), len(some), _QUERIES_PER_PASS)
    return costs
