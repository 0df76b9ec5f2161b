"""The vote of the k nearest cases, plain or weighted by similarity."""

import numpy as np

from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Floats
from cbr.retrieve.ties import Neighbourhood
from cbr.reuse.abstain import reasons_to_abstain
from cbr.reuse.prediction import Prediction, focus_of
from cbr.reuse.question import Question
from cbr.reuse.wilson import wilson

#: 95% of a normal distribution is within this many standard deviations.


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


def tally(outcomes: Outcomes, voters: Neighbourhood, weighted: bool = True) -> Floats:
    """Each class's share of the vote, or the mean alone. Without voters, all cases vote."""
    positions = voters.positions if len(voters.positions) else np.flatnonzero(outcomes.counted)
    weights = voters.similarities if weighted and voters.similarities.any() else None
    values = outcomes.values[positions]
    if not outcomes.classes:
        return np.array([np.average(values, weights=weights)])
    counts = np.bincount(values.astype(np.int64), weights, len(outcomes.classes))
    return np.asarray(counts / counts.sum())


def vote(question: Question, weighted: bool = True) -> list[Prediction]:
    found = question.nearest
    each = zip(found, base_rates(question), reasons_to_abstain(question, found), strict=True)
    return [
        Prediction(None, base_rate=rate, reason=reason)
        if reason
        else _vote(question.outcomes, voters, rate, weighted)
        for voters, rate, reason in each
    ]


def _vote(
    outcomes: Outcomes,
    voters: Neighbourhood,
    base_rate: dict[str, float] | float | None,
    weighted: bool,
) -> Prediction:
    classes, size, shares = (
        outcomes.classes,
        len(voters.positions),
        tally(outcomes, voters, weighted),
    )
    kind = ("weighted " if weighted else "") + ("vote" if classes else "mean")
    method = f"a {kind} of the {size:,} nearest cases with a known outcome"
    if not classes:
        return Prediction(float(shares[0]), {}, base_rate, method, size)
    probabilities = dict(zip(classes, shares.tolist(), strict=True))
    intervals = dict(zip(classes, zip(*wilson(shares, size).tolist(), strict=True), strict=True))
    focus = focus_of(probabilities, base_rate)
    return Prediction(
        *(classes[shares.argmax()], probabilities, base_rate, method, size),
        focus=focus,
        interval=intervals[focus],
        intervals=intervals,
    )
