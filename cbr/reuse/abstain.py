"""When no prediction should be given, and why."""

from weakref import WeakKeyDictionary

import numpy as np

from casebases.values import write_value
from cbr.retrieve import scan
from cbr.retrieve.index import Index
from cbr.retrieve.ties import Neighbourhood
from cbr.reuse.question import Question

#: Fewer cases than this do not show what is usual.
_FEWEST_CASES = 20
_REFERENCES = 256
#: Only a patient whose nearest case is at least this share as far as the average one is checked.
_SUSPECT = 0.4
#: A patient must be this many times as far from any case as the loneliest stored ones are.
_MARGIN = 1.25
_LITTLE = 0.05
_MOST_PATTERNS = 1024
#: By the attributes asked, how far the loneliest stored cases are from their nearest.
_loneliest: WeakKeyDictionary[Index, dict[bytes, float]] = WeakKeyDictionary()


def reasons_to_abstain(question: Question, found: list[Neighbourhood]) -> list[str]:
    """For each query and its nearest voters, the reason, or nothing."""
    index, gaps = question.index, question.probes.gaps
    weights = ~np.isnan(gaps) * index.cases.weights
    asked = weights.sum(axis=1)
    average = (np.nan_to_num(gaps) * weights).sum(axis=1) / np.maximum(asked, 1e-12)
    reasons = _out_of_range(question, weights)
    for query, near in enumerate(found):
        if not len(near.positions):
            reasons[query] = "no case with a known outcome is left"
        elif near.similarities[0] == 0:
            reasons[query] = "no case is at all like this one"
        elif not reasons[query]:
            reasons[query] = _too_little(question, weights[query])
            if not reasons[query] and 1 - near.similarities[0] > _SUSPECT * average[query]:
                reasons[query] = _too_far(question, query)
    return reasons


def _out_of_range(question: Question, weights: scan.Floats) -> list[str]:
    reasons = [""] * len(weights)
    if len(question.index.table) < _FEWEST_CASES:
        return reasons
    for column, number in enumerate(question.index.numbers):
        attribute, values = number.attribute, question.queries[number.attribute.name].data
        low, high = number.extremes
        beyond = np.maximum(low - values, values - high) > high - low
        if attribute.kind != "number" or low == high or not beyond.any():
            continue
        # Cases retained since the model was fitted may reach further.
        low, high = np.nanmin(number.column.data), np.nanmax(number.column.data)
        beyond = np.maximum(low - values, values - high) > high - low
        matters = weights[:, column] >= weights.sum(axis=1) / (weights > 0).sum(axis=1).clip(1) / 2
        for query in np.flatnonzero(beyond & matters).tolist():
            reasons[query] = (
                f"the patient is unlike any case: {attribute.name} is "
                f"{question.queries.text(attribute.name, query)}, and the cases' values run from "
                f"{write_value(attribute, float(low))} to {write_value(attribute, float(high))}"
            )
    return reasons


def _too_little(question: Question, weights: scan.Floats) -> str:
    learned, index = question.model.learned, question.index
    share = weights.sum() / index.cases.weights.sum()
    if learned is None or share >= 1 / len(weights):
        return ""
    if sum(learned.telling.get(index.names[c], 0) for c in np.flatnonzero(weights)) >= _LITTLE:
        return ""
    return f"too little is known: the values given carry {share:.0%} of the weight"


def _too_far(question: Question, query: int) -> str:
    """Judged against the whole base, whatever the filter, and on the attributes asked."""
    index, one = question.index, np.array([query])
    if len(index.table) < _FEWEST_CASES:
        return ""
    alone = scan.Probes._make(array[one] for array in question.probes)
    nearest = index.search(question.queries.take(one), alone, 1, None, question.own[one])
    distance = float(nearest.distances[0, 0])
    usual = _loneliest_distance(index, ~np.isnan(alone.gaps[0]))
    average = (
        np.nansum(alone.gaps[0] * index.cases.weights) / scan.asked_weight(index.cases, alone)[0]
    )
    if not max(_MARGIN * usual, _SUSPECT * average, _LITTLE) < distance < np.inf:
        return ""
    return (
        f"the patient is unlike any case: the nearest has a similarity of {1 - distance:.2f}, and "
        f"nearly every stored case has a neighbour at {1 - usual:.2f} or more"
    )


def _loneliest_distance(index: Index, asked: np.ndarray) -> float:
    known = _loneliest.setdefault(index, {})
    if (key := asked.tobytes()) not in known:
        table, names = index.table, [index.names[column] for column in np.flatnonzero(asked)]
        sample = np.random.default_rng(0).permutation(len(table))[:_REFERENCES]
        taken = table.take(sample)
        queries = type(table)(
            table.schema, {n: taken[n] for n in names}, taken.rows, table.resources
        )
        distances = index.nearest(queries, 1, own=table.groups[sample]).distances[:, 0]
        answered = np.any([taken[name].known for name in names], axis=0) & (distances < np.inf)
        if len(known) >= _MOST_PATTERNS:
            known.clear()
        known[key] = float(np.quantile(distances[answered], 0.995)) if answered.any() else 1.0
    return known[key]
