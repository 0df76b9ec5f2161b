"""The similarity-weighted vote."""

import numpy as np

from cbr.retrieve.ties import Neighbourhood, neighbourhoods
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question


def base_rates(question: Question) -> list[dict[str, float] | float | None]:
    """For each query, the outcome among the cases that count, without its own patient's."""
    outcomes, groups = question.outcomes, question.index.table.groups
    counted = np.flatnonzero(outcomes.counted)
    values, groups = outcomes.values[counted], groups[counted]

    def totals(some: np.ndarray) -> np.ndarray:
        if outcomes.classes:
            return np.bincount(some.astype(np.int64), minlength=len(outcomes.classes))
        return np.array([some.sum()])

    overall = totals(values)
    rates: dict[int, dict[str, float] | float | None] = {}
    for group in set(question.own.tolist()):
        mine = values[groups == group] if group >= 0 else values[:0]
        if len(mine) == len(values):
            rates[group] = None
            continue
        means = ((overall - totals(mine)) / (len(values) - len(mine))).tolist()
        rates[group] = (
            dict(zip(outcomes.classes, means, strict=True)) if outcomes.classes else means[0]
        )
    return [rates[group] for group in question.own.tolist()]


def weighted_vote(question: Question) -> list[Prediction]:
    """The k nearest cases that count vote, with all that tie with the kth."""
    found = neighbourhoods(
        question.index, question.queries, question.probes, question.k, question.voters, question.own
    )
    return [_vote(question, *pair) for pair in zip(found, base_rates(question), strict=True)]


def _vote(
    question: Question, voters: Neighbourhood, base_rate: dict[str, float] | float | None
) -> Prediction:
    classes, weights = question.outcomes.classes, voters.similarities
    if not len(weights):
        return Prediction(None, base_rate=base_rate, reason="no case with a known outcome is left")
    if weights.sum() == 0:
        return Prediction(None, base_rate=base_rate, reason="no case is at all like this one")
    values = question.outcomes.values[voters.positions]
    method = f"a weighted vote of the {len(weights):,} nearest cases with a known outcome"
    if not classes:
        mean = float(np.average(values, weights=weights))
        return Prediction(mean, {}, base_rate, method.replace("vote", "mean"), len(weights))
    shares = np.bincount(values.astype(np.int64), weights, len(classes)) / weights.sum()
    probabilities = dict(zip(classes, shares.tolist(), strict=True))
    return Prediction(classes[shares.argmax()], probabilities, base_rate, method, len(weights))
