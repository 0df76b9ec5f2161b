"""How a fitted method responds to each attribute: sensitivity, and response curves."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Column, Table
from cbr.evaluation.folds import Ints
from cbr.evaluation.study import Study
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.protocol import Floats, Method, labels_of

#: Over all folds, about this many test cases are probed.
_SENSITIVITY_CASES, _RESPONSE_CASES = 2000, 300
_GRID_POINTS = 12


def response_grid(table: Table, name: str) -> Column:
    """Even steps over the middle 96% of a number's values, or a category's commonest levels."""
    attribute, column = table.schema[name], table[name]
    can_vary = attribute.is_numeric or attribute.kind in ("category", "set", "concept")
    if attribute.role != "feature" or not can_vary or not column.known.any():
        raise CaseBaseError(f"{attribute.name} is not a feature with values to draw a curve over.")
    if not column.is_numeric:
        common = np.argsort(-column.counts, kind="stable")[:_GRID_POINTS]
        return Column(np.sort(common).astype(np.int32), column.levels)
    values = np.unique(column.data[column.known])
    if len(values) > _GRID_POINTS:
        low, high = np.nanquantile(column.data, [0.02, 0.98])
        low, high = (low, high) if low < high else (values[0], values[-1])
        steps = np.linspace(low, high, _GRID_POINTS)
        digits = 1 - math.floor(math.log10(steps[1] - steps[0]))
        values = np.unique(steps.round(digits if (values % 1).any() else 0))
    return Column(values)


def squared_errors(predicted: Floats, truth: Outcomes) -> Floats:
    labels = labels_of(truth)
    errors = predicted - (np.eye(len(truth.classes))[labels] if truth.classes else labels)
    return np.asarray((errors**2).reshape(len(labels), -1).sum(axis=1))


def probe(
    method: Method, study: Study, train: Ints, test: Ints, fold: int
) -> dict[str, NDArray[Any]]:
    table = study.table
    found: dict[str, NDArray[Any]] = {}
    random = np.random.default_rng((study.seed, fold))

    def sample(most: int) -> Ints:
        """This fold's part of so many cases; in a small base each comes several times."""
        share = most * len(test) / study.predictions
        size = math.ceil(share) if share < len(test) else int(share // len(test)) * len(test)
        return np.resize(random.permutation(test), size)

    if study.sensitivity:
        # Each attribute in turn takes the value of a random training case.
        probed = sample(_SENSITIVITY_CASES)
        cases, truth = table.take(probed), study.outcomes.take(probed)
        donors = table.take(random.choice(train, len(probed)))
        changed = (cases.with_column(a.name, donors[a.name]) for a in table.schema.features)
        errors = [squared_errors(method.predict(some), truth) for some in (cases, *changed)]
        found |= {"probed": probed, "probed_errors": np.array(errors).T}
    some = sample(_RESPONSE_CASES)
    for place, (name, grid) in enumerate(study.grids.items()):
        cases = table.take(np.tile(some, len(grid.data)))
        cases = cases.with_column(name, Column(np.repeat(grid.data, len(some)), grid.levels))
        answers = method.predict(cases).reshape(len(grid.data), len(some), -1)
        found[f"response_{place}"] = answers.swapaxes(0, 1)
    return found
