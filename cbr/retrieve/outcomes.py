"""Each case's outcome, and whether it counts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Positions, Table, natural_key
from casebases.values import match_key
from cbr.retrieve.filters import judge

STATUSES = ("known", "pending", "censored", "ineligible")
KNOWN, PENDING, CENSORED, INELIGIBLE = range(4)
_NO_EVENT = ("0", "no", "n", "false", "none", "alive", "negative")


@dataclass(frozen=True)
class Outcomes:
    """One outcome over a table. Only cases that count may vote, train or score."""

    name: str
    #: The classes in their order; empty when the outcome is a number.
    classes: list[str]
    #: The number, or the index into `classes`; NaN where the case does not count.
    values: NDArray[np.float64]
    #: Indexes `STATUSES`.
    status: NDArray[np.int8]

    @property
    def counted(self) -> NDArray[np.bool_]:
        counted: NDArray[np.bool_] = self.status == KNOWN
        return counted

    def take(self, positions: Positions) -> "Outcomes":
        return replace(self, values=self.values[positions], status=self.status[positions])

    def value(self, position: int) -> str | float | None:
        if self.status[position] != KNOWN:
            return None
        stored = float(self.values[position])
        return self.classes[int(stored)] if self.classes else stored


def outcomes_of(table: Table, attribute: Attribute) -> Outcomes:
    """The outcome as judged at its horizon, for the cases that are eligible."""
    column = table[attribute.name]
    classes, values = list(attribute.levels), column.data.astype(np.float64)
    if not attribute.is_numeric:
        classes = sorted(column.levels, key=natural_key)
        place = {level: index for index, level in enumerate(classes)}
        values = np.array([*(place[level] for level in column.levels), np.nan])[column.data]
    status = np.where(column.known, KNOWN, PENDING).astype(np.int8)
    if attribute.horizon is not None and classes:
        _judge_at_horizon(table, attribute, classes, values, status)
    if attribute.eligible:
        status[~judge(table, attribute.eligible).holds] = INELIGIBLE
    values[status != KNOWN] = np.nan
    return Outcomes(attribute.name, classes, values, status)


def _judge_at_horizon(
    table: Table,
    attribute: Attribute,
    classes: list[str],
    values: NDArray[np.float64],
    status: NDArray[Any],
) -> None:
    keys = [match_key(name) for name in classes]
    wanted = [match_key(attribute.no_event)] if attribute.no_event else _NO_EVENT
    no_event = next((keys.index(key) for key in wanted if key in keys), None)
    if no_event is None:
        raise CaseBaseError(
            f"{attribute.name}: set no_event to the class that means nothing has happened. "
            + suggest(attribute.no_event, classes)
        )
    time = table[attribute.follow_up].data
    # An event after the horizon had not happened at the horizon.
    values[(time > attribute.horizon) & (status == KNOWN)] = no_event
    lost_early = (values == no_event) & (time < attribute.horizon)
    status[(status == KNOWN) & (lost_early | np.isnan(time))] = CENSORED
