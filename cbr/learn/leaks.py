"""Columns that give the outcome away.

A high score alone proves nothing, as some outcomes are simply easy. What marks a leak is how the
score comes about:

- a column is filled in, or left empty, according to the outcome;
- a column restates the outcome, where the other columns could not; or
- a minority of columns settles the outcome, while the rest predict it as modestly as real
  prognostic data do. Where the rest also settle it, it is easy; where they say nothing, it is a
  rule; and where one decisive test among related ones settles it, it is a diagnosis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.outcomes import Outcomes
from casebases.store import Store
from casebases.table import Column, Table
from cbr.learn.knowledge import KNOWLEDGE
from cbr.learn.probing import Probe
from cbr.progress import Progress, silent

_CONFIRMED = "known in time"
_FEWEST_CASES, _FEWEST_FOR_A_MODEL = 10, 40
#: AUCs: of columns that say something, that real prognostic data stay
#: under, that is too high beside a plain leak, and that settle an outcome.
_TELLING, _MODEST, _SUSPECT, _SETTLED = 0.62, 0.87, 0.92, 0.96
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
    found: dict[str, str] = {}
    events = _events(outcomes) if names else []
    classes = outcomes.classes and events
    whole = {name for name in names if classes and _restates(table[name], outcomes.values)}
    if len(outcomes.classes) > 6 and not events and len(table) >= 10 * len(outcomes.classes):
        copies = [name for name in names if _restates(table[name], outcomes.values)]
        found = dict.fromkeys(copies, "nearly a copy of it")
    for done, event in enumerate(events):
        progress("Looking for leaks", done, len(events))
        rest = [name for name in names if name not in found]
        copies = [
            name for name in rest if name in whole or (classes and _restates(table[name], event))
        ]
        found |= _against(table, event, rest, copies, bool(found))
    return [Leak(name, found[name]) for name in table.schema.names if name in found]


def _events(outcomes: Outcomes) -> list[NDArray[np.bool_]]:
    """Each common class against the rest, or the upper half of a number."""
    values = outcomes.values
    if not len(values):
        return []
    if outcomes.classes:
        counts = np.bincount(values.astype(np.int64))
        ranked = np.argsort(-counts, kind="stable")[: (counts > 0).sum()]
        few = len(ranked) <= 6
        common = [code for code in ranked if few or counts[code] >= 0.15 * len(values)]
        events = [values == code for code in (ranked[1:] if len(ranked) == 2 else common)]
    else:
        events = [values > np.median(values)]
    return [event for event in events if min(event.sum(), (~event).sum()) >= _FEWEST_CASES]


def _against(
    table: Table, event: NDArray[np.bool_], names: list[str], copies: list[str], leaking: bool
) -> dict[str, str]:
    """The leaks of one event. `leaking` says that the table is already known to have some."""
    by_gaps = {name: _shared(table[name].known, event)[0] for name in names}
    found = {n: "filled in or left empty according to it" for n in names if by_gaps[n] >= 0.5}
    rest = [name for name in names if name not in found and name not in copies]
    if not rest:
        return found
    probe = Probe(table, event, names)
    if leaking or found or len(copies) > 1 or (copies and probe.auc(rest) < _SETTLED):
        found |= dict.fromkeys(copies, "nearly a copy of it")
    leaking = leaking or bool(found)
    if probe.fewest < _FEWEST_FOR_A_MODEL or probe.auc(rest) < (_SUSPECT if leaking else _SETTLED):
        return found
    leaking = leaking or max(by_gaps.values()) >= 0.25
    suspects = _peel(probe, rest, (0.6 if leaking else 0.4) * len(rest))
    others = [name for name in rest if name not in suspects]
    if not suspects or not (leaking or _stand_apart(probe, table, event, suspects, others)):
        return found
    # Honest predictors were peeled too. They add little, and are usually the earlier columns.
    for name in [name for name in table.schema.names if name in suspects]:
        before, after = probe.auc(others), probe.auc([*others, name])
        if len(suspects) > 1 and after < min(before + (1 - before) / 3, _SUSPECT):
            others.append(name)
            suspects.remove(name)
    return dict.fromkeys(suspects, "together they settle it, which the rest cannot") | found


def _peel(probe: Probe, names: list[str], most: float) -> list[str]:
    """The strongest columns, taken away until the rest are modest; none if that takes `most`."""
    peeled: list[str] = []
    while probe.auc(rest := [name for name in names if name not in peeled]) >= _MODEST:
        if len(peeled) >= max(most, 1):
            return []
        peeled.append(probe.strongest(rest))
    return peeled


def _stand_apart(
    probe: Probe, table: Table, event: NDArray[np.bool_], suspects: list[str], others: list[str]
) -> bool:
    """Whether the suspects need nothing else, and the others still make a prognosis."""
    usual = probe.auc(others)
    if usual < _TELLING + 1 / np.sqrt(probe.fewest) or probe.auc(suspects) < _SETTLED:
        return False
    measured = [name for name in suspects if _is_measurement(table[name])]
    if probe.auc(measured) < _SETTLED - 0.01:
        return True
    best = max(probe.auc([name]) for name in measured)
    if len(measured) == 1:
        return best >= 0.98 and not _in_a_panel(
            table.take(event == (event.mean() > 0.5)), measured[0], others
        )
    # A diagnosis has one decisive test. Follow-up has many weak witnesses.
    return len(measured) > 2 and best < _SETTLED - 0.01 and usual < _MODEST - 0.04


def _in_a_panel(table: Table, name: str, others: list[str]) -> bool:
    """Whether, among cases of one outcome, a measurement goes with another, as lab tests do."""
    for other in others:
        both = table[name].known & table[other].known
        if table[other].is_numeric and both.sum() > 20:
            pair = table[name].data[both], table[other].data[both]
            if all(map(np.ptp, pair)) and abs(spearmanr(*pair)[0]) > 0.1 + 2 / both.sum() ** 0.5:
                return True
    return False


def _is_measurement(column: Column) -> bool:
    """A number with many values and no heap on one, as a time to an event has at its limit."""
    counts = np.unique(column.data[column.known], return_counts=True)[1]
    return column.is_numeric and len(counts) > 5 and counts.max() < 0.4 * counts.sum()


def _restates(column: Column, outcome: NDArray[Any]) -> bool:
    of_outcome, of_column = _shared(column.data, outcome)
    return of_outcome >= (0.8 if len(outcome) >= 200 else 0.95) and of_column >= 0.75


def _shared(values: NDArray[Any], outcome: NDArray[Any]) -> tuple[float, float]:
    """Their mutual information, as a share of the outcome's entropy and of the values'."""

    def entropy(codes: NDArray[np.int64]) -> float:
        shares = np.unique(codes, return_counts=True)[1] / len(codes)
        return float(-(shares * np.log(shares)).sum())

    ours, theirs = (np.unique(some, return_inverse=True)[1] for some in (outcome, values))
    shared = entropy(ours) + entropy(theirs) - entropy(theirs * (ours.max() + 1) + ours)
    return shared / (entropy(ours) or 1), shared / (entropy(theirs) or 1)
