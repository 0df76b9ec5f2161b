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


def bin_table(terms: list[Term], table: Table, index: Index) -> Bins:
    """[case, term]: the bin that each value falls in."""
    bins = np.zeros((len(terms), len(table)), np.uint16)
    for name, group in groupby(enumerate(terms), lambda pair: pair[1].attribute):
        places, own = map(list, zip(*group, strict=True))
        column = table[name]
        if own[0].kind == "curve":
            numbers = numbers_of(name, table, index)
            for place, term in zip(places, own, strict=True):
                if term.feature < numbers.shape[1]:
                    values = numbers[:, term.feature]
                    bins[place] = (np.searchsorted(term.cuts, values) + 1) * (values == values)
            continue
        # A query cut from a large table keeps all of that table's levels.
        used = np.flatnonzero(column.counts).tolist()
        by_level = np.ones((len(own), len(column.levels) + 1), np.uint16)
        by_level[:, -1] = UNKNOWN
        if own[0].kind == "levels":
            bin_of = {level: place for place, level in enumerate(own[0].levels, 2)}
            by_level[0, used] = [bin_of.get(match_key(column.levels[code]), 1) for code in used]
        else:
            term_of = {term.levels[0]: place for place, term in enumerate(own)}
            for code in used:
                words = words_of(table.schema[name], column.levels[code]) & term_of.keys()
                by_level[[term_of[word] for word in words], code] = 2
        bins[places] = by_level[:, column.data]
    return np.array(bins.T, order="C")


def term_starts(terms: list[Term]) -> NDArray[np.int64]:
    """Where each term's bins start when all are laid end to end, and where the last ends."""
    return np.cumsum([0, *(term.size for term in terms)], dtype=np.int64)
