"""Measures for values made of parts: a set's members, a note's words."""

import re
from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import match_key, members
from cbr.similarity.comparers import MOST_INDICATORS, Comparer, Floats, LookupComparer
from cbr.similarity.scales import Scale

_WORD = re.compile(r"\w+(?:\.\d+)?")


class Postings:
    """For each token, the documents that hold it and how often."""

    def __init__(self, documents: list[list[str]]) -> None:
        self.size = len(documents)
        tokens = list(chain.from_iterable(documents))
        # Sorted, so that the order of the cases cannot change a sum.
        self.number_of = {token: number for number, token in enumerate(sorted(set(tokens)))}
        numbers = np.fromiter(map(self.number_of.__getitem__, tokens), np.int64, len(tokens))
        owners = np.repeat(np.arange(self.size), list(map(len, documents)))
        pairs, self.counts = np.unique(numbers * self.size + owners, return_counts=True)
        self.tokens, self.documents = np.divmod(pairs, max(self.size, 1))
        self.starts = np.searchsorted(self.tokens, np.arange(len(self.number_of) + 1))

    def entries(self, token: str) -> slice:
        number = self.number_of.get(token)
        return slice(0) if number is None else slice(self.starts[number], self.starts[number + 1])

    def by_document(self, values: NDArray[np.float64]) -> Floats:
        return np.bincount(self.documents, values, self.size).astype(np.float64)


class _TokenComparer(LookupComparer):
    def tokens(self, value: object) -> list[str]:
        key = match_key(str(value))
        return members(key) if self.attribute.kind in ("set", "concept") else _WORD.findall(key)

    @cached_property
    def postings(self) -> Postings:
        return Postings([self.tokens(level) for level in self.column.levels])

    @cached_property
    def cases_with(self) -> Floats:
        """How many cases hold each token."""
        postings = self.postings
        cases = self.column.counts[postings.documents]
        return np.bincount(postings.tokens, cases, len(postings.number_of)).astype(np.float64)

    @abstractmethod
    def compare(self, tokens: list[str]) -> Floats: ...

    def similarities(self, queries: Table, query: int) -> Floats:
        value = str(queries[self.attribute.name].value(query))
        found = np.minimum(self.compare(self.tokens(value)), 1)
        if (same := self.column.code_of.get(match_key(value))) is not None:
            found[same] = 1
        return found

    def explain(self, queries: Table, query: int, position: int) -> str:
        asked = set(self.tokens(queries[self.attribute.name].value(query)))
        shared = asked.intersection(self.tokens(self.column.value(position)))
        rarest = sorted(shared, key=lambda t: (self.cases_with[self.postings.number_of[t]], t))
        return f"shares {', '.join(rarest[:5])}" if shared else ""

    def vectors(self, table: Table) -> Floats:
        vocabulary = list(self.postings.number_of)
        ranked = np.argsort(-self.cases_with, kind="stable")[: 4 * MOST_INDICATORS]
        place = {vocabulary[n]: i for i, n in enumerate(ranked[self.cases_with[ranked] > 0])}
        column = table[self.attribute.name]
        by_level = np.zeros((len(column.levels) + 1, len(place)))
        for code, level in enumerate(column.levels):
            by_level[code, [place[token] for token in self.tokens(level) if token in place]] = 1
        by_level[-1] = np.nan
        vectors: Floats = by_level[column.data]
        return vectors


class _JaccardComparer(_TokenComparer):
    @cached_property
    def sizes(self) -> Floats:
        return self.postings.by_document(np.ones(len(self.postings.documents)))

    def compare(self, tokens: list[str]) -> Floats:
        shared = np.zeros(self.postings.size)
        for token in set(tokens):
            shared[self.postings.documents[self.postings.entries(token)]] += 1
        return shared / np.maximum(self.sizes + len(set(tokens)) - shared, 1)


class _TfIdfComparer(_TokenComparer):
    def rarity(self, cases_with: Floats | float) -> Floats:
        return np.asarray(np.log((1 + self.column.counts.sum()) / (1 + cases_with)) + 1)

    @cached_property
    def unit_weights(self) -> Floats:
        postings = self.postings
        weights = postings.counts * self.rarity(self.cases_with)[postings.tokens]
        unit: Floats = weights / np.sqrt(postings.by_document(weights**2))[postings.documents]
        return unit

    def compare(self, tokens: list[str]) -> Floats:
        postings = self.postings
        products, squares = np.zeros(postings.size), 0.0
        for token, count in sorted(Counter(tokens).items()):
            number, entries = postings.number_of.get(token), postings.entries(token)
            weight = count * float(self.rarity(0 if number is None else self.cases_with[number]))
            products[postings.documents[entries]] += weight * self.unit_weights[entries]
            squares += weight**2
        return products / (float(np.sqrt(squares)) or 1)


@dataclass(frozen=True)
class Jaccard:
    """The shared members, or words, over those that either has."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        return _JaccardComparer(table, attribute)


@dataclass(frozen=True)
class TfIdf:
    """The cosine between word counts, with rare words weighing more."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        return _TfIdfComparer(table, attribute)


MEASURES = {"jaccard": Jaccard, "tfidf": TfIdf}
