"""Information gain, with MDL cuts for numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.schema import Attribute
from casebases.table import Table
from cbr.learn.ranking.classes import Ints, classed
from cbr.retrieve.outcomes import Outcomes
from cbr.similarity.comparers import Floats
from cbr.similarity.cuts import bits, cross_counts, mdl_cuts
from cbr.similarity.registry import bind


def _gain(codes: NDArray[Any], classes: Ints) -> float:
    """In bits for each case; one whose value is unknown (-1) gains nothing."""
    counts = cross_counts(codes[codes >= 0], classes[codes >= 0])
    return max(float(bits(counts.sum(axis=0)) - bits(counts).sum()) / len(codes), 0.0)


def _cut_gain(values: Floats, classes: Ints) -> float:
    bins = np.searchsorted(mdl_cuts(values, classes, among_distinct=True), values)
    return _gain(np.where(np.isnan(values), -1, bins), classes)


def _attribute_gain(table: Table, attribute: Attribute, classes: Ints) -> float:
    column = table[attribute.name]
    if not column.known.any():
        return 0.0
    if attribute.is_numeric:
        return _cut_gain(column.data, classes)
    if attribute.kind == "category":
        return _gain(column.data, classes)
    # Nearly every note, set or photo is unique, and as a category would seem to tell everything.
    parts = bind(table, attribute).vectors(table).T
    return max((_cut_gain(part, classes) for part in parts), default=0.0)


def info_gain(table: Table, outcomes: Outcomes) -> dict[str, float]:
    """The bits that each feature, alone, tells of the outcome.

    A set, a text, a concept or a signal scores as its most telling member, word or feature.
    """
    table, classes = classed(table, outcomes)
    return {a.name: _attribute_gain(table, a, classes) for a in table.schema.features}
