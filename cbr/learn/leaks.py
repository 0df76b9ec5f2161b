"""The check for columns that give the outcome away, and the confirmations that settle it."""

from dataclasses import dataclass

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.store import Store
from casebases.table import Table
from cbr.learn.knowledge import KNOWLEDGE
from cbr.learn.leak_signs import suspects_of
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import Outcomes

_CONFIRMED = "known in time"
_MOST_CASES = 20_000


@dataclass(frozen=True)
class Leak:
    column: str
    reason: str


class LeakError(CaseBaseError):
    """Some features look as if they were recorded after the outcome."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns


def confirmed_columns(store: Store, outcome: str) -> list[str]:
    return list((store.item(KNOWLEDGE, _CONFIRMED) or Item()).meta.get(outcome, []))


def confirm_columns(store: Store, outcome: str, columns: list[str], known: bool = True) -> None:
    """Record that these are known before the outcome is, or withdraw that."""
    names = {store.schema[column].name for column in columns}
    with store.change("confirm" if known else "unconfirm", outcome=outcome, columns=sorted(names)):
        before = set(confirmed_columns(store, outcome))
        stated = (store.item(KNOWLEDGE, _CONFIRMED) or Item()).meta
        stated[outcome] = sorted(before | names if known else before - names)
        store.put(KNOWLEDGE, _CONFIRMED, Item(stated))


def check_leaks(
    store: Store, table: Table, outcomes: Outcomes, progress: Progress = silent
) -> None:
    """Raise `LeakError` until each suspect column is marked as later or confirmed."""
    leaks = find_leaks(table, outcomes, confirmed_columns(store, outcomes.name), progress)
    if not leaks:
        return
    by_reason: dict[str, list[str]] = {}
    for leak in leaks:
        by_reason.setdefault(leak.reason, []).append(leak.column)
    lines = [
        f"These columns may leak {outcomes.name}: they look as if recorded after it was known.",
        *(f"  {reason.capitalize()}: {', '.join(names)}" for reason, names in by_reason.items()),
        "Mark each as later, with all that was recorded at the same time:",
        "  cbr leaks BASE --later COL (or FIRST..LAST)",
        "or confirm that it is known when the prediction is made:",
        "  cbr leaks BASE --confirm COL",
    ]
    raise LeakError("\n".join(lines), [leak.column for leak in leaks])


def find_leaks(
    table: Table,
    outcomes: Outcomes,
    confirmed: list[str] | None = None,
    progress: Progress = silent,
) -> list[Leak]:
    """The suspect features, in the order of the columns."""
    cases = np.flatnonzero(outcomes.counted)
    cases = np.sort(np.random.default_rng(0).permutation(cases)[:_MOST_CASES])
    table, outcomes = table.take(cases), outcomes.take(cases)
    names = sorted({a.name for a in table.schema.features} - set(confirmed or ()))
    names = [name for name in names if table[name].known.any()]
    found = suspects_of(table, outcomes, names, progress) if names else {}
    return [Leak(name, found[name]) for name in table.schema.names if name in found]
