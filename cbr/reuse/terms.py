"""Attributes as adaptation reads them: each value falls in one bin of each of its terms."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import match_key, members
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats

Bins = NDArray[np.uint16]
UNKNOWN = 0
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Term:
    """A number, a category, one word of a set or text, or one feature of a photo or waveform.

    Bin 0 is unknown. Then come: the stretches between `cuts`; or any other value, and each of
    `levels`; or the word absent, and present.
    """

    attribute: str
    kind: Literal["curve", "levels", "word"]
    cuts: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    #: For a curve: which of the attribute's features.
    feature: int = 0

    @property
    def size(self) -> int:
        return 2 + len(self.cuts) + len(self.levels)


def words_of(attribute: Attribute, value: str) -> set[str]:
    key = match_key(value)
    return set(_WORD.findall(key) if attribute.kind == "text" else members(key))


def numbers_of(name: str, table: Table, index: Index) -> Floats:
    """[case, feature]: a number itself, or the features that a photo or waveform is compared by."""
    if table[name].is_numeric:
        return table[name].data[:, None]
    if name not in index.names or not table[name].known.any():
        return np.empty((len(table), 0))
    return index.comparers[index.names.index(name)].vectors(table)


class Binner:
    """The bins of a table's cases. Each level is read once, when a case first needs it."""

    def __init__(self, terms: list[Term], table: Table, index: Index) -> None:
        self.table, self.index, self.size = table, index, len(terms)
        grouped = groupby(terms, lambda term: term.attribute)
        self._terms = [(name, list(own)) for name, own in grouped]
        #: By attribute: [term, level] bins, and which levels are filled in. Unknown comes last.
        self._by_level: dict[str, tuple[Bins, NDArray[np.bool_]]] = {}

    def at(self, positions: NDArray[np.int64] | slice) -> Bins:
        """[case, term]: the bin that each value falls in."""
        bins, first = np.zeros((self.size, len(self.table.rows[positions])), np.uint16), 0
        for name, terms in self._terms:
            theirs = bins[first : (first := first + len(terms))]
            if (column := self.table.columns.get(name)) is None:
                continue
            if terms[0].kind != "curve":
                theirs[:] = self._of_levels(name, terms, column.data[positions])
                continue
            if column.is_numeric:
                numbers = column.data[positions, None]
            else:
                numbers = numbers_of(name, self.table.take(positions), self.index)
            for row, term in zip(theirs, terms, strict=True):
                if term.feature < numbers.shape[1]:
                    values = numbers[:, term.feature]
                    row[:] = (np.searchsorted(term.cuts, values) + 1) * (values == values)
        return np.array(bins.T, order="C")

    def _of_levels(self, name: str, terms: list[Term], codes: NDArray[np.int32]) -> Bins:
        levels = self.table[name].levels
        if name not in self._by_level:
            blank = np.ones((len(terms), len(levels) + 1), np.uint16)
            blank[:, -1] = UNKNOWN
            self._by_level[name] = blank, blank[0] == UNKNOWN
        by_level, read = self._by_level[name]
        if len(unread := codes[~read[codes]]):
            fresh = np.flatnonzero(np.bincount(unread)).tolist()
            if terms[0].kind == "levels":
                bin_of = {level: place for place, level in enumerate(terms[0].levels, 2)}
                by_level[0, fresh] = [bin_of.get(match_key(levels[code]), 1) for code in fresh]
            else:
                term_of = {term.levels[0]: place for place, term in enumerate(terms)}
                for code in fresh:
                    words = words_of(self.table.schema[name], levels[code]) & term_of.keys()
                    by_level[[term_of[word] for word in words], code] = 2
            read[fresh] = True
        return by_level.take(codes, axis=1)


def bin_table(terms: list[Term], table: Table, index: Index) -> Bins:
    return Binner(terms, table, index).at(slice(None))


def term_starts(terms: list[Term]) -> NDArray[np.int64]:
    """Where each term's bins start when all are laid end to end, and where the last ends."""
    return np.cumsum([0, *(term.size for term in terms)], dtype=np.int64)
