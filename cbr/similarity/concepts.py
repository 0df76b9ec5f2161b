"""Measures for attributes that hold a concept, or a set of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import match_key, members
from cbr.similarity import categories, tokens
from cbr.similarity.bindings import Binding, spread_with
from cbr.similarity.comparers import MOST_INDICATORS, Comparer, Floats, LookupComparer
from cbr.similarity.scales import Scale
from ontology.hierarchy import Ints
from ontology.names import some
from ontology.similarity import BestMatch, Corpus, GradedOverlap, SimGic, dice, jiang_conrath

#: A query's concepts against every stored set.
Scorer = Callable[[Ints], Floats]


class ConceptComparer(LookupComparer):
    """Where columns hold one set between them, a query's value takes its best match in any."""

    def __init__(
        self, table: Table, attribute: Attribute, scorer: Callable[[Corpus], Scorer]
    ) -> None:
        super().__init__(table, attribute)
        self.bindings = [Binding.of(table, a) for a in spread_with(table, attribute)]
        self.ontology = self.bindings[0].ontology
        self._columns = [table[binding.attribute.name] for binding in self.bindings]
        #: Where each column's levels start among the corpus's sets.
        self._offsets = np.cumsum([0, *(len(column.levels) for column in self._columns)])
        self._make_scorer = scorer

    @cached_property
    def _outside(self) -> dict[str, int]:
        """A number for each stored value that is not a concept."""
        keys = {
            match_key(value)
            for binding, column in zip(self.bindings, self._columns, strict=True)
            for value in {value for level in column.levels for value in members(level)}
            if binding.concept(value) is None
        }
        return {key: number for number, key in enumerate(sorted(keys), len(self.ontology))}

    def _number(self, binding: Binding, value: str, place: int = 0) -> int:
        if (concept := binding.concept(value)) is not None:
            return concept
        return self._outside.get(match_key(value), len(self.ontology) + len(self._outside) + place)

    def _numbers(self, level: object, binding: Binding | None = None) -> list[int]:
        values = enumerate(members(str(level)) or [""])
        return sorted({self._number(binding or self.bindings[0], v, place) for place, v in values})

    @cached_property
    def corpus(self) -> Corpus:
        sets = []
        for binding, column in zip(self.bindings, self._columns, strict=True):
            split = [members(level) or [""] for level in column.levels]
            numbers = {value: self._number(binding, value) for value in set().union(*split)}
            sets += [sorted(set(map(numbers.__getitem__, values))) for values in split]
        return Corpus(self.ontology, sets, np.concatenate([c.counts for c in self._columns]))

    @cached_property
    def _scorer(self) -> Scorer:
        return self._make_scorer(self.corpus)

    @cached_property
    def distinct(self) -> tuple[Any, NDArray[np.int32]]:
        """For several columns, each distinct value is a row of sets, with -1 for an empty cell."""
        if len(self._columns) == 1:
            return self.column.levels, self.column.data
        sets = np.array(
            [np.where(c.known, c.data + o, -1) for c, o in zip(self._columns, self._offsets)]  # noqa: B905
        )
        codes = np.zeros(len(self.table), np.int64)
        for row in sets:
            keys = codes * (self._offsets[-1] + 1) + row + 1
            _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return np.asfortranarray(sets[:, firsts].T), np.where(
            sets.max(axis=0) < 0, -1, codes
        ).astype(np.int32)

    def _by_set(self, queries: Table, query: int) -> Floats:
        """With a last entry of 0, for an empty cell."""
        asked = self._numbers(queries[self.attribute.name].value(query))
        return np.append(self._scorer(np.array(asked)) if self.corpus.sets else [], 0.0)

    def similarities(self, queries: Table, query: int) -> Floats:
        found = self._by_set(queries, query)
        if len(self._columns) == 1:
            return found[:-1]
        best: Floats = reduce(np.maximum, map(found.take, self.distinct[0].T))
        return best

    def explain(self, queries: Table, query: int, position: int) -> str:
        place, chosen = 0, self.column.data[position]
        if len(self._columns) > 1:
            sets = self.distinct[0][self.distinct[1][position]]
            place = int(np.where(sets < 0, -1, self._by_set(queries, query)[sets]).argmax())
            chosen = sets[place]
        value = str(queries[self.attribute.name].value(query))
        told = self._shared(members(value), self.corpus.sets[chosen])
        if not (place and told):
            return told
        name = self.bindings[place].attribute.name
        return f"{name} is {self.table.shown(name, position)}: {told}"

    def _shared(self, values: list[str], stored: list[int]) -> str:
        """What both have, and the ancestors that their other concepts share; the rarest first."""
        ontology, size = self.ontology, len(self.ontology)
        asked = {self._number(self.bindings[0], value): value for value in values}
        same = [concept for concept in asked if concept in stored]
        above = self.corpus.close(np.array(stored)).nodes
        ancestors = set()
        for concept in (c for c in asked if c < size and c not in same):
            shared = np.intersect1d(ontology.ancestors(concept), above)
            if len(shared := shared[ontology.sizes[shared] < size]):
                ancestors.add(int(shared[ontology.sizes[shared].argmin()]))

        def listed(concepts: Any) -> str:
            ranked = sorted(concepts, key=lambda concept: (self.corpus.counts[concept], concept))
            name = ontology.describe if len(asked) == 1 else ontology.labels.__getitem__
            return some([name(c) if c < size else asked[c] for c in ranked], 3)

        parts = [f"both have {listed(same)}"] if same else []
        if ancestors := ancestors.difference(same):
            parts.append(f"both fall under {listed(ancestors)}")
        return "; ".join(parts)

    def vectors(self, table: Table) -> Floats:
        """An indicator for each of the commonest concepts and ancestors."""
        corpus, column = self.corpus, table[self.attribute.name]
        counts = np.where(corpus.counts < corpus.total, corpus.counts, 0)
        ranked = np.argsort(-counts, kind="stable")[: 2 * MOST_INDICATORS]
        ranked = ranked[counts[ranked] > 0]
        places = np.full(len(counts), -1)
        places[ranked] = np.arange(len(ranked))
        sets = [self._numbers(level) for level in column.levels]
        codes, nodes, _ = Corpus(self.ontology, sets, column.counts).closure
        found = places[np.minimum(nodes, corpus.size)]
        by_level = np.zeros((len(sets) + 1, len(ranked)))
        by_level[codes[found >= 0], found[found >= 0]] = 1
        by_level[-1] = np.nan
        vectors: Floats = by_level[column.data]
        return vectors


class _ConceptMeasure:
    def scorer(self, corpus: Corpus) -> Scorer:
        raise NotImplementedError

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        return ConceptComparer(table, attribute, self.scorer)


@dataclass(frozen=True)
class _Informed(_ConceptMeasure):
    #: Whether a concept is rare among the "cases", or in the ontology's "structure".
    information: str = "cases"

    def __post_init__(self) -> None:
        if self.information not in ("cases", "structure"):
            raise CaseBaseError('information must be "cases" or "structure".')


class Resnik(_Informed):
    """The information in the best shared ancestor, over the most that a concept can hold."""

    def scorer(self, corpus: Corpus) -> Scorer:
        count = corpus.total if self.information == "cases" else len(corpus.ontology)
        return BestMatch(corpus, corpus.information(self.information), None, np.log(max(count, 2)))


class Lin(_Informed):
    """The information in the best shared ancestor, over the mean of the two concepts'."""

    def scorer(self, corpus: Corpus) -> Scorer:
        return BestMatch(corpus, corpus.information(self.information), dice)


class JiangConrath(_Informed):
    """1 over 1 plus the information that the two concepts do not share."""

    def scorer(self, corpus: Corpus) -> Scorer:
        return BestMatch(corpus, corpus.information(self.information), jiang_conrath)


class GraphInformation(_Informed):
    """simGIC."""

    def scorer(self, corpus: Corpus) -> Scorer:
        return SimGic(corpus, corpus.information(self.information))


@dataclass(frozen=True)
class WuPalmer(_ConceptMeasure):
    """The depth of the deepest shared ancestor, over the mean of the two concepts' depths."""

    def scorer(self, corpus: Corpus) -> Scorer:
        depths = np.ones(corpus.size + 1)
        depths[: len(corpus.ontology)] = corpus.ontology.depths
        return BestMatch(corpus, depths, dice)


@dataclass(frozen=True)
class Overlap(_ConceptMeasure):
    """See `GradedOverlap`."""

    decay: float = 0.5
    extra: float = 0.25

    def __post_init__(self) -> None:
        if not (0 <= self.decay <= 1 and 0 < self.extra < 1):
            raise CaseBaseError("decay must be from 0 to 1, and extra between them.")

    def scorer(self, corpus: Corpus) -> Scorer:
        return GradedOverlap(corpus, self.decay, self.extra)


@dataclass(frozen=True)
class Meaning(_ConceptMeasure):
    """`Overlap` where over a tenth of the cases have several concepts, and otherwise `Lin`."""

    def scorer(self, corpus: Corpus) -> Scorer:
        holds_sets = corpus.cases[corpus.lengths > 1].sum() > corpus.total / 10
        return (Overlap() if holds_sets else Lin("structure")).scorer(corpus)


DEFAULT = "meaning"
MEASURES: dict[str, Any] = {
    "meaning": Meaning,
    "overlap": Overlap,
    "wu-palmer": WuPalmer,
    "resnik": Resnik,
    "lin": Lin,
    "jiang-conrath": JiangConrath,
    "simgic": GraphInformation,
    **categories.MEASURES,
    **tokens.MEASURES,
}
