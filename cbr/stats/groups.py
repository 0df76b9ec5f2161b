"""Dividing cases into groups that a report may name."""

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Table, natural_key
from casebases.values import NO, YES, match_key, members, show_value
from cbr.retrieve.outcomes import Outcomes

Mask = NDArray[np.bool_]
_EVENTS = YES | {"positive", "present", "dead", "died"}
_NON_EVENTS = NO | {"negative", "absent", "alive", "none"}

#: A number with more values than this is cut at its quartiles.
_FEW_VALUES = 10


def is_reportable(attribute: Attribute) -> bool:
    """Whether its values may appear in a report."""
    is_key = attribute.role in ("id", "patient")
    return not (is_key or attribute.is_private or attribute.kind in ("text", "image", "waveform"))


def reportable(table: Table, name: str) -> Attribute:
    if not is_reportable(attribute := table.schema[name]):
        raise CaseBaseError(f"{attribute.name} could identify a patient, so it is not reported on.")
    return attribute


def groups_by(table: Table, name: str, most: int = 20, codes: bool = False) -> dict[str, Mask]:
    """The cases with each value, quartile or member; beyond `most`, the smallest are pooled.

    With `codes`, whole numbers name groups, as a site's number does.
    """
    attribute, column = reportable(table, name), table[name]
    values, sizes = np.unique_counts(column.data[column.known])
    is_code = attribute.kind == "ordinal" or (codes and not (values % 1).any())
    groups: dict[str, Mask] = {}
    if column.is_numeric and len(values) > _FEW_VALUES and not is_code:
        edges = np.nanquantile(column.data, [0.25, 0.5, 0.75], method="lower")
        quarters = np.where(column.known, edges.searchsorted(column.data), -1)
        for quarter in np.unique(quarters[column.known]):
            inside = column.data[cases := quarters == quarter]
            low, high = (show_value(attribute, float(v)) for v in (inside.min(), inside.max()))
            groups[f"{low} to {high}"] = cases
    elif attribute.kind in ("set", "concept"):
        holders: dict[str, list[int]] = {}
        for code in values.tolist():
            for member in members(column.levels[code]):
                holders.setdefault(member, []).append(code)
        for member in sorted(holders, key=lambda m: (-column.counts[holders[m]].sum(), m))[:most]:
            groups[show_value(attribute, member)] = np.isin(column.data, holders[member])
    else:
        kept = np.sort(values[np.argsort(-sizes, kind="stable")[:most]])
        for value in kept:
            cases = column.data == value
            groups[table.shown(attribute.name, int(cases.argmax()))] = cases
        if not column.is_numeric:
            groups = {label: groups[label] for label in sorted(groups, key=natural_key)}
        groups[f"({len(values) - most:,} others)"] = column.known & ~np.isin(column.data, kept)
    groups["(unknown)"] = ~column.known
    return {label: cases for label, cases in groups.items() if cases.any()}


def positive_class(outcomes: Outcomes, attribute: Attribute, named: str | None) -> int | None:
    """The class named; else, of two, the one that means "yes" or is the rarer; else None."""
    classes = outcomes.classes
    keys = [match_key(name) for name in classes]
    words = [match_key(attribute.value_labels.get(name, name)) for name in classes]
    if named is not None:
        for spellings in (keys, words):
            if match_key(named) in spellings:
                return spellings.index(match_key(named))
        raise CaseBaseError(f"{outcomes.name} has no class {named!r}. {suggest(named, classes)}")
    if len(classes) != 2:
        return None
    if attribute.no_event and match_key(attribute.no_event) in keys:
        return 1 - keys.index(match_key(attribute.no_event))
    # "F" beside "M" is not "false".
    for place in (0, 1):
        if words[place] in _EVENTS and words[1 - place] in _NON_EVENTS:
            return place
    return int(outcomes.values.mean() <= 0.5)
