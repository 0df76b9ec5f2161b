"""A named method, or any estimator, as the reuse step of a query."""

import hashlib
from dataclasses import replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from cbr.retrieve.index import Index
from cbr.reuse.abstain import reasons_to_abstain
from cbr.reuse.methods.protocol import Method, patient_folds
from cbr.reuse.methods.registry import DEFAULT, VOTES, make_method, parse_name
from cbr.reuse.predict import predict
from cbr.reuse.prediction import Prediction, focus_of
from cbr.reuse.question import Question
from cbr.reuse.vote import base_rates, vote

#: A stored patient is answered by a fit without their part of the base, one of this many, so that
#: asking about every patient takes only so many fits.
PARTS = 10
_MOST_KEPT = 2 * (PARTS + 1)
#: An index stands for one revision of a base, so its fits go when it does.
_fits: WeakKeyDictionary[Index, dict[Any, Method]] = WeakKeyDictionary()


def predict_with(
    question: Question, reuse: Any, on: Literal["base", "retrieved"] = "base"
) -> list[Prediction]:
    """A prediction for each query, by a method fitted on the whole base or on the k retrieved."""
    if on not in ("base", "retrieved"):
        raise CaseBaseError(f"A method is fitted on 'base' or 'retrieved', not {on!r}.")
    name, settings = parse_name(reuse) if isinstance(reuse, str) else ("", {})
    if name in (DEFAULT, *VOTES) and not settings:
        return predict(question) if name == DEFAULT else vote(question, VOTES[name])
    make_method(reuse)  # A bad name is refused even when no case is left to fit on.
    rates, classes = base_rates(question), question.outcomes.classes
    found = question.nearest
    reasons = reasons_to_abstain(question, found)
    predictions = [
        Prediction(None, base_rate=rate, reason=reason or "too few other patients are left")
        for rate, reason in zip(rates, reasons, strict=True)
    ]
    retrieved = [(np.array([query]), near.positions) for query, near in enumerate(found)]
    for queries, cases in retrieved if on == "retrieved" else _base(question):
        asking = np.array([query for query in queries if not reasons[query]], np.int64)
        if not len(cases) or not len(asking):
            continue
        method = (
            _fit(question, reuse, cases) if on == "retrieved" else _kept(question, reuse, cases)
        )
        source = "the {:,} nearest cases" if on == "retrieved" else "{:,} cases of the base"
        words = f"a model ({method.name}) fitted on {source.format(len(cases))}"
        answers = method.answers(question.queries.take(asking))
        for query, answer in zip(asking.tolist(), answers, strict=True):
            shares = dict(zip(classes, answer.tolist(), strict=True)) if classes else {}
            outcome = classes[answer.argmax()] if classes else float(answer)
            made = Prediction(outcome, shares, rates[query], words, len(cases))
            focus = focus_of(shares, rates[query]) if classes else made.focus
            predictions[query] = replace(made, focus=focus)
    return predictions


def _base(question: Question) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Sets of queries, each with the cases that it may learn from."""
    groups = question.index.table.groups
    parts = patient_folds(groups, PARTS, seed=0)
    part_of = np.full(groups.max(initial=0) + 2, -1)
    part_of[groups] = parts
    asked = part_of[question.own]
    return [
        (np.flatnonzero(asked == part), np.flatnonzero(question.voters & (parts != part)))
        for part in np.unique(asked)
    ]


def _fit(question: Question, reuse: Any, cases: NDArray[Any]) -> Method:
    return make_method(reuse).fit(question.index.table.take(cases), question.outcomes.take(cases))


def _kept(question: Question, reuse: Any, cases: NDArray[Any]) -> Method:
    fits = _fits.setdefault(question.index, {})
    key = fingerprint(reuse), question.outcomes.name, hashlib.sha256(cases.tobytes()).digest()
    if key not in fits:
        if len(fits) >= _MOST_KEPT:
            del fits[next(iter(fits))]
        fits[key] = _fit(question, reuse, cases)
    return fits[key]


def fingerprint(reuse: Any) -> str:
    """Equal for equal methods, and changed by a change to an estimator's parameters."""
    if isinstance(reuse, str):
        return reuse
    import cloudpickle

    return hashlib.sha256(cloudpickle.dumps(reuse)).hexdigest()
