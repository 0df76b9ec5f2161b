"""What a user should check in a table that has just been read."""

import numpy as np

from casebases.identifiers import is_record_number
from casebases.numbers import is_unit, unit_key
from casebases.schema import Attribute
from casebases.table import Column, Table
from casebases.values import match_key

_UNKNOWN_NUMBERS = (-9999, -999, -99, -9, -1, 0, 9, 99, 999, 9999)
_UNKNOWN_WORDS = ("unknown", "unk", "not known", "not recorded", "unknown/invalid")
#: The share of the majority guess's errors that one column must remove to be suspect.
_GIVES_AWAY = 0.9


def review(table: Table) -> dict[str, list[str]]:
    """For each column, likely codes for unknown, and outcomes that it all but gives away."""
    checks: dict[str, list[str]] = {}
    outcomes = {a.name: _bins(table[a.name], 10) for a in table.schema.with_role("outcome")}
    for attribute in table.schema.with_role("feature", "outcome"):
        column = table[attribute.name]
        found = checks[attribute.name] = [
            f"{code} may be a code for unknown" for code in _unknown_codes(attribute, column)
        ]
        units = {unit_key(level) for level in column.levels[:20]}
        if len(units) > 1 and all(is_unit(unit) and len(unit) > 1 for unit in units):
            found.append("several units: the column that they belong to is not converted")
        if attribute.role == "feature" and outcomes:
            bins = _bins(column, 32)
            found += [
                f"all but gives {name} away; if it is recorded later, mark it so"
                for name, classes in outcomes.items()
                if _gives_away(bins, classes)
            ]
    for attribute in (
        () if table.schema.name_of("patient") else table.schema.with_role("identifier")
    ):
        known = table[attribute.name].data[table[attribute.name].known]
        if is_record_number(attribute.name) and len(np.unique(known)) < len(known):
            checks[attribute.name] = [
                "repeats: keep each patient's records together with --patient"
            ]
    return checks


def _unknown_codes(attribute: Attribute, column: Column) -> list[str]:
    if attribute.kind == "category":
        return [repr(level) for level in column.levels if match_key(level) in _UNKNOWN_WORDS]
    if attribute.kind != "number" or len(distinct := np.unique(column.data[column.known])) < 4:
        return []
    usual_step = np.median(np.diff(distinct))
    ends = ((distinct[0], distinct[1]), (distinct[-1], distinct[-2]))
    return [
        f"{end:g}"
        for end, beside in ends
        if end in _UNKNOWN_NUMBERS and abs(end - beside) > (8 if end == 0 else 3) * usual_step
    ]


def _bins(column: Column, most: int) -> np.ndarray:
    """A small whole number for each case, 0 for unknown."""
    if not column.is_numeric:
        return column.data.astype(np.int64) + 1
    known = column.data[column.known]
    edges = np.unique(np.quantile(known, np.linspace(0, 1, most + 1))) if len(known) else known
    return np.where(column.known, np.searchsorted(edges, column.data) + 1, 0)


def _gives_away(bins: np.ndarray, classes: np.ndarray) -> bool:
    """Whether a lookup learned on every other case predicts the rest nearly without error."""
    bins, classes = bins[classes > 0], classes[classes > 0]
    if len(classes) < 20 or (bins.max() + 1) * (classes.max() + 1) > 10_000_000:
        return False
    taught = np.random.default_rng(0).random(len(classes)) < 0.5
    width = classes.max() + 1
    counts = np.bincount((bins * width + classes)[taught], minlength=(bins.max() + 1) * width)
    counts = counts.reshape(-1, width)
    overall = counts.sum(axis=0)
    guesses = (counts + overall / (overall.sum() + 1)).argmax(axis=1)
    errors = (guesses[bins] != classes)[~taught].sum()
    return bool(errors < (1 - _GIVES_AWAY) * (classes != overall.argmax())[~taught].sum())
