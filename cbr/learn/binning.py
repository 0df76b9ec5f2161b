"""Choosing the terms of adaptation. No outcome is looked at."""

from collections import Counter

import numpy as np

from casebases.schema import MEDIA_KINDS, Attribute
from casebases.table import Column, Table
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats
from cbr.reuse.terms import Term, numbers_of, words_of

#: A number with up to twice so many values keeps them all apart, as a test's cut-off needs.
_CUTS = 192
_MOST_LEVELS = 2000
#: A value that fewer cases have teaches nothing, and should not be copied into a model.
_FEWEST_CASES = 3


def choose_terms(
    table: Table, index: Index, most_words: int = 256
) -> tuple[list[Term], list[Floats]]:
    """The terms of the index's attributes in order of name, and each curve's bins' mean values."""
    terms, centres = [], []
    for name in sorted(index.names):
        attribute, column = table.schema[name], table[name]
        if attribute.is_numeric or attribute.kind in MEDIA_KINDS:
            for feature, values in enumerate(numbers_of(name, table, index).T):
                cuts, means = _cut(values[np.isfinite(values)])
                terms.append(Term(name, "curve", cuts=cuts.tolist(), feature=feature))
                centres.append(means)
            continue
        if attribute.kind == "category":
            counts = {key: int(column.counts[code]) for key, code in column.code_of.items()}
            added = [Term(name, "levels", levels=_commonest(counts, _MOST_LEVELS))]
        else:
            words = _commonest(_word_counts(attribute, column), most_words)
            added = [Term(name, "word", levels=[word]) for word in words]
        terms += added
        centres += [np.empty(0)] * len(added)
    return terms, centres


def _cut(values: Floats) -> tuple[Floats, Floats]:
    distinct = np.unique(values)
    cuts = distinct[:-1] + np.diff(distinct) / 2
    if len(cuts) > 2 * _CUTS:
        # Equal widths as well as equal counts, so that a long tail is not one bin.
        marks = np.quantile(values, np.linspace(0, 1, _CUTS))
        marks = np.append(marks, np.linspace(distinct[0], distinct[-1], _CUTS // 4))
        after = np.searchsorted(distinct, marks, "right") - 1
        cuts = cuts[np.unique(np.clip(after, 0, len(cuts) - 1))]
    bins, size = np.searchsorted(cuts, values), len(cuts) + 1
    return cuts, np.bincount(bins, values, size) / np.maximum(np.bincount(bins, None, size), 1)


def _word_counts(attribute: Attribute, column: Column) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for level, cases in zip(column.levels, column.counts.tolist(), strict=True):
        if cases:
            counts.update(dict.fromkeys(words_of(attribute, level), cases))
    return counts


def _commonest(counts: dict[str, int], most: int) -> list[str]:
    common = [key for key, count in counts.items() if count >= _FEWEST_CASES]
    return sorted(common, key=lambda key: (-counts[key], key))[:most]
