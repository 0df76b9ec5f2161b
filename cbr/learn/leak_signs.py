"""The signs that a column gives the outcome away.

A high score alone proves nothing, as some outcomes are simply easy. What marks a leak is how the
score comes about:

- a column is filled in, or left empty, according to the outcome;
- a column restates the outcome, where the other columns could not; or
- a minority of columns settles the outcome, while the rest predict it as modestly as real
  prognostic data do. Where the rest also settle it, it is easy; where they say nothing, it is a
  rule; and where one decisive test among related ones settles it, it is a diagnosis.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from casebases.table import Column, Table
from cbr.learn.probing import Probe
from cbr.progress import Progress
from cbr.retrieve.outcomes import Outcomes

_COPY = "nearly a copy of it"
_FEWEST_CASES, _FEWEST_FOR_A_MODEL = 10, 40
#: AUCs: of columns that say something, that real prognostic data stay
#: under, that is too high beside a plain leak, and that settle an outcome.
_TELLING, _MODEST, _SUSPECT, _SETTLED = 0.62, 0.87, 0.92, 0.96
_SLIGHT = 0.01


def suspects_of(
    table: Table, outcomes: Outcomes, names: list[str], progress: Progress
) -> dict[str, str]:
    """The suspects among `names`, with the reason for each. Every case must count."""
    events, values = _events(outcomes), outcomes.values
    found: dict[str, str] = {}
    whole = [name for name in names if outcomes.classes and _restates(table[name], values)]
    if not events and len(outcomes.classes) > 6 and len(table) >= 10 * len(outcomes.classes):
        found = dict.fromkeys(whole, _COPY)
    if events and not outcomes.classes:
        found = _rescalings(table, values, events[0], names)
    for done, event in enumerate(events):
        progress("Looking for leaks", done, len(events))
        rest = [name for name in names if name not in found]
        copies = [
            n for n in rest if outcomes.classes and (n in whole or _restates(table[n], event))
        ]
        found |= _against(table, event, rest, copies, bool(found))
    return found


def _rescalings(
    table: Table, values: NDArray[Any], event: NDArray[np.bool_], names: list[str]
) -> dict[str, str]:
    """A number in other units, beside columns that make a prognosis of it."""
    copies = [name for name in names if _rank_correlation(table[name], Column(values))[0] > 0.995]
    rest = [name for name in names if name not in copies]
    if not copies or not _is_prognosis(Probe(table, event, names), rest):
        return {}
    return dict.fromkeys(copies, _COPY)


def _is_prognosis(probe: Probe, names: list[str]) -> bool:
    return bool(_TELLING + probe.fewest**-0.5 <= probe.auc(names) < _SETTLED)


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
        found |= dict.fromkeys(copies, _COPY)
    leaking = leaking or bool(found)
    if probe.fewest < _FEWEST_FOR_A_MODEL or probe.auc(rest) < (_SUSPECT if leaking else _SETTLED):
        return found
    leaking = leaking or max(by_gaps.values()) >= 0.25
    suspects = _peel(probe, rest, (0.6 if leaking else 0.4) * len(rest))
    others = [name for name in rest if name not in suspects]
    if not suspects or not (leaking or _stand_apart(probe, table, event, suspects, others)):
        return found
    # Honest predictors were peeled too. They add little, and are usually the earlier columns.
    early = True
    for name in [name for name in table.schema.names if name in suspects or name in found]:
        before = probe.auc(others)
        limit = min(before + ((1 - before) / 3 if early else _SLIGHT), _SUSPECT)
        if name not in found and len(suspects) > 1 and probe.auc([*others, name]) < limit:
            others.append(name)
            suspects.remove(name)
        else:
            early = False
    found = dict.fromkeys(suspects, "together they settle it, which the rest cannot") | found
    beside = _beside(probe, table, list(found), others)
    return found | dict.fromkeys(beside, "telling more than the table's first columns do")


def _beside(probe: Probe, table: Table, leaks: list[str], others: list[str]) -> list[str]:
    """The weaker leaks of a table whose many plain ones all come after its first columns."""
    names = table.schema.names
    first = min(*map(names.index, leaks), len(names) // 4)
    outside = [name for name in others if names.index(name) < first]
    if len(leaks) < 5 or first < len(names) // 5 or not _is_prognosis(probe, outside):
        return []
    usual, rest = probe.auc(outside), list(others)
    while len(rest) > len(outside) and probe.auc(rest) > usual + 2 * _SLIGHT:
        if not (name := probe.strongest(rest, outside)):
            break
        rest.remove(name)
    return [name for name in others if name not in rest]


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
    if not _is_prognosis(probe, others) or probe.auc(suspects) < _SETTLED:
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
    found = (_rank_correlation(table[name], table[other]) for other in others)
    return any(size > 0.1 + 2 / cases**0.5 for size, cases in found)


def _rank_correlation(first: Column, second: Column) -> tuple[float, int]:
    """Its size, or 0 where there is none to speak of, and the cases that it rests on."""
    both = first.known & second.known
    pair = first.data[both], second.data[both]
    if not (first.is_numeric and second.is_numeric and both.sum() > 20 and all(map(np.ptp, pair))):
        return 0, 1
    return abs(float(spearmanr(*pair)[0])), int(both.sum())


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
