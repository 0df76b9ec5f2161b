"""Who takes part in an evaluation, and who does not."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.evaluation.folds import Plan
from cbr.evaluation.results import Cohort
from cbr.retrieve.outcomes import KNOWN, STATUSES, Outcomes

Flow = list[tuple[str, int, int]]


def _step(words: str, table: Table, cases: Any) -> tuple[str, int, int]:
    groups = table.groups[cases]
    return words, len(groups), len(np.unique(groups))


def counted_cases(
    table: Table, outcomes: Outcomes, passing: NDArray[np.bool_], where: str | None
) -> tuple[Table, Outcomes, Flow]:
    """The cases that pass the filter and count, with only the classes that they have."""
    steps = {
        "In the base": table.rows > 0,
        "In the second file": table.rows < 0,
        f"Left out: not {where}": ~passing,
    }
    for status, word in enumerate(STATUSES):
        if status != KNOWN:
            steps[f"Left out: outcome {word}"] = passing & (outcomes.status == status)
    steps["With a known outcome"] = kept = passing & outcomes.counted
    flow = [_step(words, table, cases) for words, cases in steps.items() if cases.any()]
    outcomes = outcomes.take(kept)
    values, codes = np.unique_inverse(outcomes.values)
    if len(values) < 2:
        found = "only one value" if len(values) else "no known value"
        among = " among the cases that pass the filter" if where else ""
        raise CaseBaseError(f"{outcomes.name} has {found}{among}, so there is nothing to predict.")
    if outcomes.classes:
        classes = [outcomes.classes[int(value)] for value in values]
        outcomes = replace(outcomes, classes=classes, values=codes.astype(np.float64))
    return table.take(kept), outcomes, flow


def describe_cohort(
    table: Table, outcomes: Outcomes, flow: Flow, plan: Plan
) -> tuple[Cohort, list[str]]:
    """Also refuses a plan with an empty side, and says what it dropped."""
    trained, tested, validated, dropped = np.zeros((4, len(table)), np.bool_)
    for fold in plan.folds:
        train = fold.train(table.groups)
        if not len(train) or not len(fold.test):
            side = "test on" if len(train) else "train on, apart from the test patients' own"
            raise CaseBaseError(f"Evaluating by {plan.description} leaves no case to {side}.")
        trained[train] = tested[fold.test] = validated[fold.validation] = True
        if fold.allowed is not None:
            dropped[np.setdiff1d(fold.allowed, np.r_[train, fold.held])] = True
    if not tested.any():
        raise CaseBaseError(f"Evaluating by {plan.description} tests no case.")
    steps = {"Left out by the split": ~(trained | tested | validated), "Trained on": trained}
    steps |= {"Validated on": validated, "Tested on": tested}
    flow = flow + [_step(words, table, cases) for words, cases in steps.items() if cases.any()]
    counts = np.bincount(outcomes.values.astype(np.int64)).tolist() if outcomes.classes else []
    missing = {a.name: 1 - float(table[a.name].known.mean()) for a in table.schema.features}
    note = f"{dropped.sum():,} cases were kept out of training, as their patient was being tested."
    cohort = Cohort(flow, dict(zip(outcomes.classes, counts, strict=True)), missing)
    return cohort, [note] if dropped.any() else []
