"""One patient with some values changed, answered just as the patient was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.table import Column, Table
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question

Floats = NDArray[np.float64]
Reuse = Callable[[Question], list[Prediction]]

_LARGE = 2_000


@dataclass(frozen=True)
class Replies:
    """The answers to some variants."""

    #: Objects: a class, a number, or None for an abstention.
    outcomes: NDArray[Any]
    #: The probability of the class in focus, or the predicted number; NaN without one.
    scores: Floats
    #: How far the probability of the patient's own answer is ahead of any other class's.
    leads: Floats

    def take(self, places: Any) -> "Replies":
        return Replies(*(part[places] for part in vars(self).values()))

    def joined(self, other: "Replies") -> "Replies":
        return Replies(*map(np.append, vars(self).values(), vars(other).values()))


class Asker:
    """Puts variants of a query to its model, cases and reuse step, leaving out its patient."""

    def __init__(
        self, question: Question, query: int, prediction: Prediction, reuse: Reuse
    ) -> None:
        self.question, self.reuse = replace(question, brief=True), reuse
        self.own = question.own[query]
        self.patient, self.cases = question.queries.take([query]), question.index.table
        self.outcome, self.has_classes = prediction.outcome, bool(question.outcomes.classes)
        self.focus = (prediction.focus or str(self.outcome)) if self.has_classes else None
        self.own_reply = self._replies([prediction])
        self.score = float(self.own_reply.scores[0])
        is_learned = question.model.learned is not None and bool(prediction.steps)
        is_partial = np.isnan(question.probes.gaps[query]).any()
        is_filtered = (question.voters != question.outcomes.counted).any()
        #: A learned answer then costs ten times as much. It is smooth, so fewer variants do.
        self.thrifty = is_learned and len(self.cases) > _LARGE and (is_partial or is_filtered)

    def _replies(self, predictions: list[Prediction]) -> Replies:
        outcomes = np.array([prediction.outcome for prediction in predictions], object)
        if not self.has_classes:
            return Replies(outcomes, outcomes.astype(np.float64), np.zeros(len(outcomes)))
        others = [dict(prediction.probabilities) for prediction in predictions]
        scores = np.array([shares.get(str(self.focus), np.nan) for shares in others])
        own = np.array([shares.pop(str(self.outcome), np.nan) for shares in others])
        rivals = np.array([max(shares.values(), default=0) for shares in others])
        return Replies(outcomes, scores, np.nan_to_num(own - rivals))

    def ask(self, variants: Table) -> Replies:
        index, predictions = self.question.index, []
        for _, batch in index.batches(variants) if len(variants) else ():
            own = np.full(len(batch), self.own, np.int32)
            asked = replace(self.question, queries=batch, probes=index.prepare(batch), own=own)
            predictions += self.reuse(asked)
        return self._replies(predictions)

    def copies(self, count: int) -> Table:
        """The patient, again and again; columns carry no levels but the patient's own."""
        columns = {name: column.compacted() for name, column in self.patient.columns.items()}
        return replace(self.patient, columns=columns).take(np.zeros(count, np.int64))

    def one_at_a_time(self, values: dict[str, Sequence[Any] | Floats]) -> dict[str, Replies]:
        """Each attribute set to each of its `values`, with the others as they are."""
        ends = np.cumsum([0, *map(len, values.values())]).tolist()
        parts = dict(zip(values, map(slice, ends, ends[1:]), strict=True))
        variants = self.copies(ends[-1])
        for name, others in values.items():
            column = variants[name]
            data, levels = column.data.copy(), column.levels
            if column.is_numeric:
                data[parts[name]] = others
            else:
                levels = list(dict.fromkeys([*levels, *others]))
                data[parts[name]] = [levels.index(other) for other in others]
            variants = variants.with_column(name, Column(data, levels))
        found = self.ask(variants)
        return {name: found.take(at) for name, at in parts.items()}
