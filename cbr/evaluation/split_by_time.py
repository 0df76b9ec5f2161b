"""Training on the past and testing on the future."""

from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import read_number, show_value, to_text, value_reader
from cbr.evaluation.experiment import Experiment
from cbr.evaluation.folds import Fold, Plan, dealt
from cbr.retrieve.outcomes import Outcomes

_DAYS = {"hour": 1 / 24, "day": 1, "d": 1, "week": 7, "month": 30.4375, "year": 365.25}
#: With a smaller share of new patients after the cutoff, patients are divided at random too.
_FEWEST_NEW = 0.1


def by_time(table: Table, outcomes: Outcomes, experiment: Experiment) -> Plan:
    name = experiment.by or table.schema.name_of("time")
    if name is None or not table.schema[name].is_numeric or not table[name].known.any():
        raise CaseBaseError("A split by time needs a column of dates or numbers: give --by COL.")
    clock, times, groups = table.schema[name], table[name].data, table.groups
    cutoff = _cutoff(clock, times, experiment.cutoff)
    known_at = _known_at(table, clock, table.schema[outcomes.name], experiment.known_after)
    early, late = times < cutoff, times >= cutoff
    train, notes = early & (known_at <= cutoff), []
    if waiting := int((early & ~train).sum()):
        notes.append(f"{waiting:,} earlier cases are left out: their outcome was not yet known.")
    # Dropping a returning patient's past instead would choose the training cases by the future.
    test = late & ~np.isin(groups, groups[train])
    if test.sum() < _FEWEST_NEW * late.sum():
        test = late & (tested := dealt(groups, outcomes, 3, experiment.seed) == 0)
        train &= ~tested
        notes.append(
            "Few patients are new after the cutoff, so a random third of all patients is tested "
            "on their later cases, and the others' earlier cases are trained on."
        )
    elif returning := int((late & ~test).sum()):
        notes.append(f"{returning:,} later cases are not tested: their patients were trained on.")
    words = f"training on outcomes known by {clock.name} = {show_value(clock, cutoff)}"
    fold = Fold(np.flatnonzero(test), np.flatnonzero(train))
    return Plan([fold], f"{words}, and testing from then on", notes)


def _cutoff(clock: Attribute, times: Any, given: Any) -> float:
    if given is None:
        return float(np.nanquantile(times, 0.7, method="higher"))
    try:
        cutoff = value_reader(clock)(to_text(given))
    except ValueError as error:
        raise CaseBaseError(f"The cutoff is not a value of {clock.name}: {error}.") from error
    if cutoff is None:
        raise CaseBaseError(f"The cutoff is not a value of {clock.name}.")
    return float(cutoff)


def _known_at(table: Table, clock: Attribute, outcome: Attribute, after: float | str | None) -> Any:
    """When each case's outcome became known, on the clock."""
    times = table[clock.name].data
    if isinstance(after, str) and after not in table.schema and read_number(after) is not None:
        after = read_number(after)
    if isinstance(after, str):
        attribute = table.schema[after]
        if attribute.kind == clock.kind == "date":
            return table[after].data
        if attribute.kind != "number":
            raise CaseBaseError(f"{attribute.name} must hold lengths of time, or dates.")
        return times + table[after].data * (_steps(attribute, clock) or 1)
    if after is not None:
        if after < 0:
            raise CaseBaseError("An outcome cannot be known before its case.")
        return times + after
    # Even an early event waits for the horizon, or recent training cases would all be events.
    if outcome.horizon is not None and (steps := _steps(table.schema[outcome.follow_up], clock)):
        return times + outcome.horizon * steps
    unit = "days" if clock.kind == "date" else f"the units of {clock.name}"
    raise CaseBaseError(
        f"When is {outcome.name} known? Give --known-after: a length of time in {unit} (0 if it "
        "is known at once), or a column with that length or date."
    )


def _steps(length: Attribute, clock: Attribute) -> float | None:
    """Steps of the clock in one unit of `length`, where both units are stated."""
    ours = _DAYS.get(length.unit.lower().removesuffix("s"))
    theirs = 1 if clock.kind == "date" else _DAYS.get(clock.unit.lower().removesuffix("s"))
    return ours / theirs if ours and theirs else None
