"""The default reuse step."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from cbr.retrieve.scan import Floats
from cbr.retrieve.ties import Neighbourhood
from cbr.reuse.abstain import reasons_to_abstain
from cbr.reuse.account import Account
from cbr.reuse.prediction import Deferred, Prediction, Step, Suggestion, focus_of
from cbr.reuse.predictor import Predictor
from cbr.reuse.question import Question
from cbr.reuse.vote import base_rates, tally, vote
from cbr.reuse.wilson import wilson

#: A prediction was not calibrated for a filter that takes more of the similar cases than this.
_SLIGHT = 0.05
#: Accounts are bulky. In a larger batch, one is drawn up again if its steps are read.
_ACCOUNTS_KEPT = 1024


def predict(question: Question) -> list[Prediction]:
    """A prediction for each query, by the model in use."""
    if question.model.learned is None:
        return vote(question)
    predictor, found = _predictor(question), question.nearest
    assert predictor.estimator is not None
    estimator, reasons = predictor.estimator, reasons_to_abstain(question, found)
    asked = estimator.ask(question.queries, question.probes, question.own)
    classes, learned = question.outcomes.classes, estimator.learned
    members = estimator.members_for(question.own)

    @lru_cache(_ACCOUNTS_KEPT)
    def account_of(query: int) -> Account:
        alone, member = asked.take(np.array([query])), learned.members[members[query]]
        return Account(estimator, alone, member, question.voters, found[query])

    def suggestions(query: int) -> list[Suggestion]:
        return account_of(query).suggestions(1 if learned.classes else learned.spread[1])

    if question.brief:
        estimates = estimator.estimate(asked)
        if (estimator.voters & ~question.voters).any():
            for query in (query for query, reason in enumerate(reasons) if not reason):
                estimates[:, query] = account_of(query).estimate
        results = zip(reasons, predictor.in_outcome_terms(estimates, asked).T, strict=True)
        return [Prediction(None, reason=why) if why else _bare(classes, x) for why, x in results]
    predictions = []
    for query, rate in enumerate(base_rates(question)):
        ask_next = Deferred(partial(suggestions, query)) if len(found[query].positions) else []
        prediction = Prediction(None, base_rate=rate, reason=reasons[query], ask_next=ask_next)
        if not reasons[query]:
            prediction = _explained(prediction, predictor, partial(account_of, query), found[query])
        predictions.append(prediction)
    return predictions


def _bare(classes: list[str], result: Floats) -> Prediction:
    if not classes:
        return Prediction(float(result[0]))
    return Prediction(classes[result.argmax()], dict(zip(classes, result.tolist(), strict=True)))


def _predictor(question: Question) -> Predictor:
    """Kept on the index, which stands for one revision of the base, and gone with it."""
    kept: Predictor | None = vars(question.index).get("predictor")
    if kept is None or kept.model is not question.model or kept.outcomes is not question.outcomes:
        kept = Predictor(question.model, question.index.table, question.outcomes, question.index)
        vars(question.index)["predictor"] = kept
    return kept


def _explained(
    prediction: Prediction,
    predictor: Predictor,
    fetch_account: Callable[[], Account],
    nearest: Neighbourhood,
) -> Prediction:
    account, outcomes, size = fetch_account(), predictor.outcomes, len(nearest.positions)
    learned = account.learned
    result = predictor.in_outcome_terms(account.estimate[:, None], account.asked)[:, 0]
    kind = "outcomes, adapted to this patient" if learned.terms else "vote"
    prediction = replace(
        prediction,
        method=f"the similar cases' {kind}",
        support=round(account.support, 1),
        calibrated=account.filtered <= _SLIGHT,
    )
    among_nearest = tally(outcomes, nearest, weighted=False)
    if learned.classes:
        prediction = _with_probabilities(prediction, outcomes.classes, result, account)
        if prediction.focus not in learned.classes:
            return replace(prediction, calibrated=False)
        output, place = (
            learned.classes.index(prediction.focus),
            outcomes.classes.index(prediction.focus),
        )
        mean, unit, final, shown = 0.0, 1.0, result[place], among_nearest[place]
    else:
        low, high = predictor.in_outcome_terms(account.intervals(), account.asked)[:, 0].tolist()
        output, mean, unit, final, shown = 0, *learned.spread[:2], result[0], among_nearest[0]
        interval = min(low, float(final)), max(high, float(final))
        prediction = replace(prediction, outcome=float(final), interval=interval)
    voted = float(mean + unit * account.vote[output])
    start = [
        Step("nearest", f"the {size:,} nearest", float(shown), cases=size),
        Step("vote", "all similar cases", voted),
    ]
    steps = Deferred(lambda: start + fetch_account().steps(output, unit, float(final) - voted))
    return replace(prediction, steps=steps)


def _with_probabilities(
    prediction: Prediction, classes: list[str], shares: Floats, account: Account
) -> Prediction:
    probabilities = dict(zip(classes, shares.tolist(), strict=True))
    # A class that has appeared since learning has only its votes to go by.
    bounds = dict(zip(classes, wilson(shares, account.support).T.tolist(), strict=True))
    bounds |= zip(account.learned.classes, account.intervals().T.tolist(), strict=True)
    intervals = {c: (min(bounds[c][0], p), max(bounds[c][1], p)) for c, p in probabilities.items()}
    focus = focus_of(probabilities, prediction.base_rate)
    return replace(
        prediction,
        outcome=classes[shares.argmax()],
        probabilities=probabilities,
        focus=focus,
        interval=intervals[focus],
        intervals=intervals,
    )
