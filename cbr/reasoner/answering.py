"""From queries to answers: retrieve, then reuse."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.explain.explanation import Explanation
from cbr.reasoner.answer import Answer, Match, describe_matches
from cbr.reasoner.ruling import Ruling, without_ruled_out
from cbr.reasoner.view import View
from cbr.retrieve.scan import asked_weight
from cbr.retrieve.ties import neighbourhoods
from cbr.reuse.plug_in import predict_with
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question

_NOTHING_TO_MATCH = Prediction(None, reason="the query has no value that cases are matched on")
_NO_OUTCOME = Prediction(None, reason="the base has no outcome")


@dataclass(frozen=True)
class Request:
    """How queries are to be answered."""

    k: int
    #: The cases that pass the filter.
    allowed: NDArray[np.bool_]
    reuse: Any = "cbr"
    fit_on: Literal["base", "retrieved"] = "base"
    explain: bool = False

    def __post_init__(self) -> None:
        if self.k < 1:
            raise CaseBaseError(f"k must be 1 or more, not {self.k}.")


def answers(
    view: View, request: Request, queries: Table, own: NDArray[np.int32], notes: list[list[str]]
) -> Iterator[Answer]:
    """An answer for each query, in order. `own` and `notes` have an entry for each."""
    for part, batch in view.index.batches(queries):
        work = partial(_batch, view, request, batch, own[part], notes[part])
        for answer in view.rules.answer(batch, own[part], request.allowed, request.k, work):
            yield replace(answer, explanation=answer.explain()) if request.explain else answer


def _batch(
    view: View,
    request: Request,
    queries: Table,
    own: NDArray[np.int32],
    notes: list[list[str]],
    chosen: NDArray[np.int64],
    allowed: NDArray[np.bool_],
    rulings: list[Ruling],
) -> Iterator[Answer]:
    """Answers for the `chosen` queries, to which the filter and the rules leave `allowed`."""
    if len(chosen) < len(queries):
        queries, own, notes = queries.take(chosen), own[chosen], [notes[q] for q in chosen]
    index, outcomes, k = view.index, view.outcomes, request.k
    nobody = ["No case passes the filter."] * (not request.allowed.any())
    probes = index.prepare(queries)
    question, predictions = None, [_NO_OUTCOME] * len(queries)
    if outcomes:
        voters = allowed & outcomes.counted
        question = Question(view.model, index, outcomes, queries, probes, k, voters, own)
        predictions = predict_with(question, request.reuse, request.fit_on)
    if question and np.array_equal(question.voters, allowed):
        found = question.nearest
    else:
        found = neighbourhoods(index, queries, probes, k, allowed, own)
    asked = asked_weight(index.cases, probes) / (index.cases.weights.sum() or 1)
    for query, near in enumerate(found):
        shown = k if asked[query] else 0
        positions, similarities = near.positions[:shown], near.similarities[:shown]
        ruling = rulings[query]
        prediction = without_ruled_out(predictions[query], ruling) if shown else _NOTHING_TO_MATCH
        yield Answer(
            cases=describe_matches(
                index, outcomes, queries, probes, query, positions, similarities
            ),
            prediction=prediction,
            outcome_name=outcomes.name if outcomes else None,
            tied=len(near.positions) - len(positions) if shown else 0,
            asked=min(float(asked[query]), 1),
            model_version=view.model.version,
            changed_since=view.changed_since,
            simulated=index.table.schema.simulated,
            notes=notes[query] + nobody + ruling.notes,
            rules=ruling.effects,
            ruled_out=ruling.ruled_out,
            _query=partial(queries.take, [query]),
            _contrast=partial(_contrast, question, query, prediction),
            _explain=partial(_explain, view, request, question, query, prediction),
        )


def _explain(
    view: View, request: Request, question: Question | None, query: int, prediction: Prediction
) -> Explanation:
    from cbr.explain.patient import explain_prediction

    reuse = partial(predict_with, reuse=request.reuse, on=request.fit_on)
    ruled = partial(view.rules.predict, allowed=request.allowed, reuse=reuse)
    return explain_prediction(question, query, prediction, ruled)


def _contrast(question: Question | None, query: int, prediction: Prediction) -> Match | None:
    if question is None or not isinstance(prediction.outcome, str):
        return None
    index, outcomes, alone = question.index, question.outcomes, question.queries.take([query])
    others = question.voters & (outcomes.values != outcomes.classes.index(prediction.outcome))
    probes = index.prepare(alone)
    (near,) = neighbourhoods(index, alone, probes, 1, others, question.own[[query]])
    matches = describe_matches(
        index, outcomes, alone, probes, 0, near.positions[:1], near.similarities
    )
    return matches[0] if matches else None
