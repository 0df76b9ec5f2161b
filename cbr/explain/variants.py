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


@dataclass(frozen=True)
class Replies:
    """The answers to some variants."""

    #: Objects: a class, a number, or None for an abstention.
    outcomes: NDArray[Any]
    #: The probability of the patient's own answer, or the predicted number; NaN without one.
    scores: Floats


class Asker:
    """Puts variants of a query to its model, cases and reuse step, leaving out its patient."""

    def __init__(
        self, question: Question, query: int, prediction: Prediction, reuse: Reuse
    ) -> None:
        self.question, self.reuse, self.own = question, reuse, question.own[query]
        self.patient, self.cases = question.queries.take([query]), question.index.table
        self.outcome, self.has_classes = prediction.outcome, bool(question.outcomes.classes)
        self.score = self._score(prediction)

    def _score(self, prediction: Prediction) -> float:
        if self.has_classes:
            return prediction.probabilities.get(str(self.outcome), np.nan)
        return np.nan if prediction.outcome is None else float(prediction.outcome)

    def ask(self, variants: Table) -> Replies:
        index, predictions = self.question.index, []
        for _, batch in index.batches(variants) if len(variants) else ():
            own = np.full(len(batch), self.own, np.int32)
            asked = replace(self.question, queries=batch, probes=index.prepare(batch), own=own)
            predictions += self.reuse(asked)
        outcomes = np.array([prediction.outcome for prediction in predictions], object)
        return Replies(outcomes, np.array([*map(self._score, predictions)], np.float64))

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
        return {name: Replies(found.outcomes[at], found.scores[at]) for name, at in parts.items()}
