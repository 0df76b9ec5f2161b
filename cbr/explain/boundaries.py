"""Conditional decision boundaries: where each case's label changes along one attribute."""

from collections.abc import Callable
from typing import Any

import numpy as np

from casebases.table import Column, Table
from cbr.explain.taylor import Crossings, is_smooth, network_crossings
from cbr.explain.variants import Floats

Predict = Callable[[Table], Floats]
_HALVINGS = 10
_MOST_AT_ONCE = 20_000


def predict_along(predict: Predict, cases: Table, name: str, values: Column) -> Floats:
    """[case, value, class]: every case with one attribute set to each of some values."""
    count, parts = len(values.data), []
    step = max(_MOST_AT_ONCE // count, 1)
    for some in np.split(np.arange(len(cases)), range(step, len(cases), step)):
        column = Column(np.tile(values.data, len(some)), values.levels)
        parts.append(predict(cases.take(np.repeat(some, count)).with_column(name, column)))
    return np.concatenate(parts).reshape(len(cases), count, -1)


def searched_crossings(
    predict: Predict, cases: Table, name: str, grid: Floats, labels: Any, own_labels: Any
) -> Crossings:
    """Bisect each change in `labels`, [case, value of `grid`]. A narrow region can be missed,
    though never the one that the case itself lies in."""
    values = np.column_stack([np.tile(grid, (len(cases), 1)), cases[name].data])
    order = np.argsort(values, axis=1, kind="stable")
    values = np.take_along_axis(values, order, 1)
    labels = np.take_along_axis(np.column_stack([labels, own_labels]), order, 1)
    case, place = np.nonzero(labels[:, 1:] != labels[:, :-1])
    low, high, before = values[case, place], values[case, place + 1], labels[case, place]
    crossing = cases.take(case)
    for _ in range(_HALVINGS if len(case) else 0):
        middle = (low + high) / 2
        same = predict(crossing.with_column(name, Column(middle))).argmax(axis=1) == before
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return Crossings(labels[:, 0], case, (low + high) / 2, before, labels[case, place + 1])


def taylor_crossings(method: Any, cases: Table, name: str, grid: Floats) -> Crossings | None:
    """The boundaries from a network's weights; None for any other method."""
    if not hasattr(method, "vectoriser") or not hasattr(method, "network"):
        return None
    if not is_smooth(method.network) or name not in method.vectoriser.owners:
        return None
    # The input rises with the value, in a straight line but for wild values.
    column = method.vectoriser.owners.index(name)
    values = np.unique(np.linspace(grid[:-1], grid[1:], 32))
    ladder = cases.take(np.zeros(len(values), np.int64)).with_column(name, Column(values))
    inputs = method.vectoriser(ladder)[:, column]
    if inputs[0] == inputs[-1]:
        return None
    found = network_crossings(method.network, method.vectoriser(cases), column, *inputs[[0, -1]])
    return found._replace(values=np.interp(found.values, inputs, values))
