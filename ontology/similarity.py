"""How alike a set of concepts is to each of many stored sets. Every result lies in 0 to 1."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontology.hierarchy import Ints, Ontology, spans

Floats = NDArray[np.float64]


class Closure(NamedTuple):
    """Each set's concepts with all their ancestors, sorted by ancestor."""

    sets: Ints
    nodes: Ints
    #: The fewest steps up from a concept of the set.
    steps: Ints


class Corpus:
    """Stored sets, and how many cases have each.

    A number from `len(ontology)` on is a value outside the ontology, alike only to itself. All
    from `size` on are values that no stored set has.
    """

    def __init__(self, ontology: Ontology, sets: list[list[int]], cases: Ints) -> None:
        self.ontology, self.sets, self.cases = ontology, sets, cases
        self.members = np.array([concept for members in sets for concept in members], np.int64)
        self.lengths = np.array([len(members) for members in sets], np.int64)
        self.size = max(len(ontology), int(self.members.max(initial=-1)) + 1)
        self.total = int(cases.sum())

    def close(self, concepts: Ints, owners: Ints | None = None) -> Closure:
        owners = np.zeros(len(concepts), np.int64) if owners is None else owners
        inside, count = concepts < len(self.ontology), int(owners.max(initial=0)) + 1
        places, rows = spans(self.ontology.starts, concepts[inside])
        nodes = np.concatenate([self.ontology.ancestry[places], concepts[~inside]], dtype=np.int64)
        keys = (nodes * count + np.concatenate([owners[inside][rows], owners[~inside]])) << 8
        keys[: len(places)] += self.ontology.steps[places]
        keys.sort()
        keys = keys[np.diff(keys >> 8, prepend=-1) > 0]
        return Closure((keys >> 8) % count, (keys >> 8) // count, keys & 255)

    @cached_property
    def closure(self) -> Closure:
        return self.close(self.members, np.repeat(np.arange(len(self.sets)), self.lengths))

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.closure.nodes, np.arange(self.size + 2))

    @cached_property
    def counts(self) -> Floats:
        """How many cases lie under each concept. The last entry is for any value beyond `size`."""
        closure = self.closure
        return np.bincount(closure.nodes, self.cases[closure.sets], self.size + 1).astype(float)

    def information(self, source: str) -> Floats:
        """-log of the share of the cases, or of the ontology's concepts, under each concept."""
        if source == "cases":
            return np.log(max(self.total, 1) / np.maximum(self.counts, 0.5))
        sizes = np.ones(self.size + 1)
        sizes[: len(self.ontology)] = self.ontology.sizes
        return np.log(max(len(self.ontology), 2) / sizes)

    def sum_shared(self, nodes: Ints, weights: Floats, stored: Floats | None = None) -> Floats:
        """For each set, the weights of the `nodes` in its closure, times its `stored` ones."""
        found, sets = np.zeros(len(self.sets)), self.closure.sets
        nodes = np.minimum(nodes, self.size)
        for start, stop, weight in zip(
            self._starts[nodes].tolist(), self._starts[nodes + 1].tolist(), weights, strict=True
        ):
            added = weight if stored is None else weight * stored[start:stop]
            np.add.at(found, sets[start:stop], added)
        return found

    def sum_by_set(self, values: Floats) -> Floats:
        return np.bincount(self.closure.sets, values, len(self.sets)).astype(float)


class GradedOverlap:
    """Tversky's ratio between sets in which rare concepts weigh most and ancestors fade.

    A recorded concept counts in full, and each step up multiplies that by `decay`. What only the
    stored set has costs `extra`, and what only the query has costs 1 - `extra`.
    """

    def __init__(self, corpus: Corpus, decay: float, extra: float) -> None:
        self.corpus, self.decay, self.extra = corpus, decay, extra
        self.rarity = np.log((corpus.total + 1) / (corpus.counts + 0.5))
        self.stored = decay ** corpus.closure.steps.astype(float)
        self.masses = corpus.sum_by_set(self.rarity[corpus.closure.nodes] * self.stored**2)

    def __call__(self, concepts: Ints) -> Floats:
        _, nodes, steps = self.corpus.close(concepts)
        grades = self.decay ** steps.astype(float)
        weights = self.rarity[np.minimum(nodes, self.corpus.size)] * grades
        shared = self.corpus.sum_shared(nodes, weights, self.stored)
        return _ratio(shared, (1 - self.extra) * (weights @ grades) + self.extra * self.masses)


class SimGic:
    """The information in the ancestors that both sets have, over that in those of either."""

    def __init__(self, corpus: Corpus, information: Floats) -> None:
        self.corpus, self.information = corpus, information
        self.masses = corpus.sum_by_set(information[corpus.closure.nodes])

    def __call__(self, concepts: Ints) -> Floats:
        nodes = self.corpus.close(concepts).nodes
        weights = self.information[np.minimum(nodes, self.corpus.size)]
        shared = self.corpus.sum_shared(nodes, weights)
        either = weights.sum() + self.masses - shared
        return np.where(either > 0, _ratio(shared, either), 1)


def _ratio(above: Floats, below: Floats) -> Floats:
    """Rounded, so that the order of a sum cannot break a tie."""
    ratio: Floats = np.minimum(above / np.maximum(below, 1e-300), 1).round(12)
    return ratio


#: From the worth of the best shared ancestor, of the query's concept and of the stored ones.
Formula = Callable[[Floats, float, Floats], Floats]


def dice(shared: Floats, asked: float, stored: Floats) -> Floats:
    """Lin's measure on information, and Wu and Palmer's on depth."""
    return _ratio(2 * shared, asked + stored)


def jiang_conrath(shared: Floats, asked: float, stored: Floats) -> Floats:
    return _ratio(np.ones(len(shared)), 1 + asked + stored - 2 * shared)


class BestMatch:
    """Each concept takes its best partner in the other set; the two sides' means are averaged.

    `worth` never falls on the way down the hierarchy. Without a formula this is Resnik's measure,
    as a share of `most`; with one, a concept is fully alike to itself.
    """

    def __init__(
        self, corpus: Corpus, worth: Floats, formula: Formula | None, most: float = 1
    ) -> None:
        self.corpus, self.worth, self.formula, self.most = corpus, worth, formula, most
        self.used, self.places = np.unique(corpus.members, return_inverse=True)
        self.below = corpus.close(self.used, np.arange(len(self.used)))
        self.firsts = np.cumsum(corpus.lengths) - corpus.lengths

    def against_used(self, concept: int) -> Floats:
        """One concept's similarity to each distinct stored concept."""
        shared, size = np.zeros(len(self.used)), self.corpus.size
        nodes = self.corpus.close(np.array([concept])).nodes
        nodes = nodes[np.argsort(self.worth[np.minimum(nodes, size)])]
        for node, start, stop in zip(
            nodes, *np.searchsorted(self.below.nodes, [nodes, nodes + 1]), strict=True
        ):
            shared[self.below.sets[start:stop]] = self.worth[min(node, size)]
        if self.formula is None:
            return _ratio(shared, np.array(self.most))
        found = self.formula(shared, self.worth[min(concept, size)], self.worth[self.used])
        found[self.used == concept] = 1
        return found

    def __call__(self, concepts: Ints) -> Floats:
        of_query, of_stored = np.zeros(len(self.firsts)), np.zeros(len(self.used))
        for concept in concepts.tolist():
            found = self.against_used(concept)
            of_query += np.maximum.reduceat(found[self.places], self.firsts)
            np.maximum(of_stored, found, out=of_stored)
        sums = np.add.reduceat(of_stored[self.places], self.firsts)
        return _ratio(of_query / len(concepts) + sums / self.corpus.lengths, np.array(2.0))
