"""Self-assessment: a case with its outcome hidden, a call, and a running score."""

from dataclasses import dataclass

import numpy as np

from casebases.errors import CaseBaseError
from cbr.reasoner.answer import Answer
from cbr.reasoner.reasoner import Reasoner


@dataclass(frozen=True)
class Exercise:
    case_id: str
    #: What was known at the time, as (title, value with its unit).
    findings: list[tuple[str, str]]
    #: The calls to choose from, and the right one.
    choices: list[str]
    truth: str
    #: The precedents, and the call that they suggest; the patient's own records are left out.
    answer: Answer
    suggested: str | None


class Practice:
    """Draws cases without repeats. A number is called as above or below its median."""

    def __init__(self, reasoner: Reasoner, seed: int | None = None) -> None:
        self.reasoner, self._random = reasoner, np.random.default_rng(seed)
        self._drawn: list[int] = []
        self.calls = self.right = self.suggested_right = 0

    def draw(self) -> Exercise:
        view = self.reasoner.view()
        table, outcomes = view.index.table, view.outcomes
        if outcomes is None:
            raise CaseBaseError("Practice needs an outcome: import again with --outcome COL.")
        described = np.any([table[name].known for name in view.index.names], axis=0)
        left = np.flatnonzero(outcomes.counted & described & ~np.isin(table.rows, self._drawn))
        if not len(left):
            raise CaseBaseError("No case with a known outcome is left to practise on.")
        position = int(self._random.choice(left))
        self._drawn.append(int(table.rows[position]))
        answer = self.reasoner.query(case=table.id(position), k=5)
        findings = [
            (a.title, f"{table.shown(a.name, position)} {a.unit}".strip())
            for a in table.schema.features
            if table[a.name].known[position]
        ]
        labels = table.schema[outcomes.name].value_labels
        median = float(np.nanmedian(outcomes.values))
        halves = [f"{median:g} or less", f"more than {median:g}"]

        def call(value: str | float) -> str:
            return labels.get(value, value) if isinstance(value, str) else halves[value > median]

        truth, suggested = outcomes.value(position), answer.prediction.outcome
        assert truth is not None
        return Exercise(
            table.id(position),
            findings,
            [call(name) for name in outcomes.classes] or halves,
            call(truth),
            answer,
            None if suggested is None else call(suggested),
        )

    def score(self, exercise: Exercise, call: str) -> bool:
        self.calls += 1
        self.right += call == exercise.truth
        self.suggested_right += exercise.suggested == exercise.truth
        return call == exercise.truth
