"""Constraints from a file or from class labels, and to a file."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from casebases.errors import CaseBaseError, closest
from casebases.raw import RawTable
from casebases.table import Table
from casebases.values import MISSING_SPELLINGS, match_key, read_number
from cbr.cluster.constraints import Constraint
from cbr.cluster.links import checked_confidence

COLUMNS = ("first", "second", "kind", "confidence", "reason", "author", "time", "origin")
_HEADINGS = {
    **{name: name for name in COLUMNS},
    **dict.fromkeys(("a", "case1", "casea", "id1", "ida"), "first"),
    **dict.fromkeys(("b", "case2", "caseb", "id2", "idb"), "second"),
    **dict.fromkeys(("type", "link", "constraint"), "kind"),
    **dict.fromkeys(("conf", "certainty", "probability", "weight"), "confidence"),
}
_KINDS = {
    **dict.fromkeys(("must", "mustlink", "ml", "same", "together", "="), True),
    **dict.fromkeys(("cannot", "cannotlink", "cl", "different", "apart", "≠", "!="), False),
}
#: A labelled case is parted from a case of up to this many other classes.
_MOST_RIVALS = 3


def _squeezed(text: str) -> str:
    return re.sub(r"[\s_\-‐‑–—]", "", text.casefold())


def is_must(kind: str) -> bool:
    if _squeezed(kind) not in _KINDS:
        raise CaseBaseError(f"A constraint is must-link or cannot-link, not {kind!r}.")
    return _KINDS[_squeezed(kind)]


def _confidence(text: str) -> float:
    if match_key(text) in MISSING_SPELLINGS or match_key(text) == "hard":
        return 1.0
    number = read_number(text.removesuffix("%").replace(",", "."))
    if number is None:
        raise CaseBaseError(f"A confidence is a number up to 1, or a percentage, not {text!r}.")
    return checked_confidence(number / 100 if text.endswith("%") else number)


def read_constraints(raw: RawTable, table: Table) -> list[Constraint]:
    """Rows of first, second and kind, and optionally the other `COLUMNS`."""
    meant: dict[str, str] = {}
    for heading in raw.columns:
        if (column := _HEADINGS.get(_squeezed(heading))) and meant.setdefault(
            column, heading
        ) != heading:
            raise CaseBaseError(f"{raw.source}: {meant[column]} and {heading} both mean {column}.")
    if lacking := [name for name in COLUMNS[:3] if name not in meant]:
        raise CaseBaseError(
            f"{raw.source} needs the columns first, second and kind, but lacks "
            f"{' and '.join(lacking)}. It has: {', '.join(raw.columns)}."
        )
    # Passing over a misspelt confidence would make every constraint hard.
    for heading in (
        h for h in raw.columns if "confidence" not in meant and h not in meant.values()
    ):
        if closest(heading, ["confidence"]):
            raise CaseBaseError(f"{raw.source}: if {heading!r} is the confidence, name it so.")
    found = []
    for position, cells in enumerate(raw.rows([meant.get(name, "") for name in COLUMNS])):
        first, second, kind, confidence, *notes = map(str.strip, cells)
        try:
            if table.position(first) == table.position(second):
                raise CaseBaseError(f"A constraint needs two cases, but both are {first}.")
            found.append(Constraint(first, second, is_must(kind), _confidence(confidence), *notes))
        except CaseBaseError as error:
            raise CaseBaseError(f"{raw.place(position).rstrip(', ')}: {error}") from error
    return found


def as_table(constraints: list[Constraint]) -> RawTable:
    stated = [constraint.to_dict() for constraint in constraints]
    return RawTable.from_rows(COLUMNS, [[str(one[name]) for name in COLUMNS] for one in stated])


def sampled_labels(table: Table, column: str, count: int, seed: int = 0) -> dict[str, str]:
    """By id, the labels of `count` cases of different patients, the classes taking turns."""
    attribute, values = table.schema[column], table[column]
    if attribute.role in ("id", "patient", "identifier") or (
        attribute.kind not in ("category", "ordinal", "concept")
    ):
        raise CaseBaseError(f"{attribute.name} does not hold classes, so it cannot give labels.")
    if count < 2:
        raise CaseBaseError(f"Constraints need the labels of 2 cases or more, not {count}.")
    cases = np.random.default_rng(seed).permutation(np.flatnonzero(values.known))
    cases = cases[np.sort(np.unique(table.groups[cases], return_index=True)[1])]
    cases = cases[np.argsort(values.data[cases], kind="stable")]
    turns = np.arange(len(cases)) - np.searchsorted(values.data[cases], values.data[cases])
    chosen = cases[np.argsort(turns, kind="stable")[:count]].tolist()
    return {table.id(case): table.text(attribute.name, case) for case in chosen}


def from_labels(
    labels: Mapping[str, str], confidence: float = 1.0, reason: str = ""
) -> list[Constraint]:
    """Must-links along each class, and cannot-links that part every class from every other."""
    classes: dict[str, list[str]] = {}
    for case, label in labels.items():
        classes.setdefault(match_key(label), []).append(case)
    groups = list(classes.values())
    pairs = [(a, b, True) for group in groups for a, b in pairwise(group)]
    for place, group in enumerate(groups):
        for apart, others in enumerate(groups[place + 1 :]):
            turns = range(max(len(group), len(others)) if apart < _MOST_RIVALS else 1)
            pairs += [(group[n % len(group)], others[n % len(others)], False) for n in turns]
    return [Constraint(*pair, confidence, reason, origin="labels") for pair in pairs]
