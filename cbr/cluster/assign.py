"""From each case's scores to clusters that break no hard constraint and leave none empty."""

from itertools import pairwise
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from cbr.cluster.colouring import (
    MOST_STEPS,
    Graph,
    OutOfSteps,
    Search,
    Uncolourable,
    components,
    two_sides,
)
from cbr.cluster.links import Ints, Links, Namer
from cbr.cluster.metric import beliefs
from cbr.similarity.comparers import Floats

_MOST_NAMED = 30
_MOST_PASSES = 20
Pairs = list[tuple[int, int]]


class Infeasible(CaseBaseError):
    """No grouping into this many clusters meets `must_link` and `cannot_link` together."""

    must_link: Pairs
    cannot_link: Pairs


class Undecided(CaseBaseError):
    """The search reached its bound. It never does with two clusters."""


class Blocks:
    """The cases merged by their hard must-links, and the other links between the blocks."""

    def __init__(self, links: Links, size: int, name: Namer = str) -> None:
        links.check(size, name)
        self.links, self.name = links, name
        roots, self.of = np.unique_inverse(links.blocks(size))
        self.count = len(roots)
        between = Links(self.of[links.first], self.of[links.second], links.must, links.confidence)
        self.between = between.only(between.first != between.second)
        self.apart: Graph = {}
        #: For two blocks, a cannot-link that parts them.
        self._parted_by: dict[tuple[int, int], tuple[int, int]] = {}
        hard = links.only(links.hard & ~links.must)
        for pair in zip(hard.first.tolist(), hard.second.tolist(), strict=True):
            a, b = self.of.item(pair[0]), self.of.item(pair[1])
            self.apart.setdefault(a, set()).add(b)
            self.apart.setdefault(b, set()).add(a)
            self._parted_by[a, b] = self._parted_by[b, a] = pair

    def sums(self, scores: Floats) -> Floats:
        """[block, cluster]."""
        return np.column_stack([np.bincount(self.of, column) for column in scores.T])

    def assign(self, scores: Floats, steps: int = MOST_STEPS) -> Ints:
        """Each case's cluster. A soft constraint gives way where the records speak louder."""
        k = scores.shape[1]
        if self.count < k:
            joined = self.links.only(self.links.hard & self.links.must)
            must = list(zip(joined.first.tolist(), joined.second.tolist(), strict=True))
            raise self._infeasible(k, must, [], "fewer")
        sums = self.sums(scores)
        believed = beliefs(sums, self.between)
        labels = believed.argmax(axis=1)
        if (self.between.broken(labels) & self.between.hard).any():
            try:
                self._part(sums, believed, labels, Search(k, steps))
            except Uncolourable as proof:
                raise self._infeasible(k, *self._constraints_behind(proof.edges), "more") from None
            except OutOfSteps:
                raise Undecided(
                    f"It is undecided whether {k} clusters can meet the constraints: {steps:,} "
                    "steps found neither a way nor a proof that there is none. "
                    "Try more clusters, more steps, or fewer hard cannot-links."
                ) from None
        for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
            losses = believed[np.arange(self.count), labels] - believed[:, empty]
            labels[np.where(np.bincount(labels)[labels] > 1, losses, np.inf).argmin()] = empty
        return np.asarray(labels[self.of])

    def _part(self, sums: Floats, believed: Floats, labels: Ints, search: Search) -> None:
        """Relabel each connected set of blocks in which a cannot-link is broken."""
        from scipy.optimize import linear_sum_assignment

        for parents in components(self.apart):
            nodes = list(parents)
            if all(labels[a] != labels[b] for a in nodes for b in self.apart[a]):
                continue
            if search.k == 1:
                raise Uncolourable([(nodes[0], nodes[1])])
            wishes = dict(zip(nodes, np.argsort(-believed[nodes]).tolist(), strict=True))
            if search.k == 2:
                colours = two_sides(self.apart, parents)
            else:
                margins = np.diff(np.sort(believed[nodes])[:, -2:])[:, 0]
                decided = [nodes[place] for place in np.argsort(-margins, kind="stable")]
                colours = search.colour(self.apart, decided, wishes)
            found = np.array([colours[node] for node in nodes])
            fits = np.eye(search.k)[found].T @ sums[nodes]
            labels[nodes] = linear_sum_assignment(fits, maximize=True)[1][found]
            self._improve(nodes, wishes, labels)

    def _improve(self, nodes: list[int], wishes: dict[int, list[int]], labels: Ints) -> None:
        for _ in range(_MOST_PASSES):
            before = labels[nodes]
            for node in nodes:
                taken = {labels[other] for other in self.apart[node]}
                labels[node] = next(wish for wish in wishes[node] if wish not in taken)
            if (labels[nodes] == before).all():
                return

    def _constraints_behind(self, edges: Pairs) -> tuple[Pairs, Pairs]:
        """The cannot-links of edges between blocks, and the must-links that join their ends."""
        cannot = sorted(self._parted_by[edge] for edge in edges)
        first_in: dict[int, int] = {}
        must = set()
        for case in (case for pair in cannot for case in pair):
            chain = self.links.chain(first_in.setdefault(self.of[case], case), case)
            must |= {(min(pair), max(pair)) for pair in pairwise(chain)}
        return sorted(must), cannot

    def _infeasible(self, k: int, must: Pairs, cannot: Pairs, remedy: str) -> Any:
        signs = [(pair, "≠") for pair in cannot] + [(pair, "=") for pair in must]
        named = [f"{self.name(a)} {sign} {self.name(b)}" for (a, b), sign in signs[:_MOST_NAMED]]
        more = f" and {len(signs) - len(named):,} more" if len(signs) > len(named) else ""
        error = Infeasible(
            f"These constraints cannot be met with {k} cluster{'s' * (k > 1)}: "
            f"{', '.join(named)}{more}. Ask for {remedy} clusters, or remove one of them."
        )
        error.must_link, error.cannot_link = must, cannot
        return error
