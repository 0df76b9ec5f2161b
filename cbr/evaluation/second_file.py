"""Testing on cases from outside the base."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from casebases.conventions import settle_cells
from casebases.errors import CaseBaseError, closest
from casebases.items import HeldItems
from casebases.raw import RawTable
from casebases.table import Column, Table
from cbr.evaluation.folds import Fold, Plan
from cbr.ingest.media import load_media

#: Where a smaller share of the base's cases have a twin, a test case's twin is the same record.
_RARE_TWINS = 0.05


def with_outsiders(
    table: Table, raw: RawTable, folder: Path, outcome: str
) -> tuple[Table, list[str]]:
    """The base's cases and then the file's, which get negative rows; and what to tell the user."""
    schema, source = table.schema, raw.source or "The test table"
    given = {a.name: column for name, column in raw.columns.items() if (a := schema.find(name))}
    extra = [name for name in raw.columns if schema.find(name) is None]
    absent = [attribute.name for attribute in schema.features if attribute.name not in given]
    if outcome not in given:
        raise CaseBaseError(f"{source} has no column {outcome!r}, so nothing can be scored.")
    if len(absent) == len(schema.features):
        raise CaseBaseError(f"{source} has none of the base's features.")
    for name in extra:
        if near := closest(name, absent):
            raise CaseBaseError(f"{source} has {name!r} and lacks {near[0]!r}. Rename it.")
    items = HeldItems(table.resources)
    raw = settle_cells(replace(raw, columns=given), table)
    outsiders = Table.parse(load_media(raw, schema, folder, items), schema)
    if _is_foreign(theirs := outsiders[outcome], ours := table[outcome], 1) and theirs.levels:
        raise CaseBaseError(
            f"{source} codes {outcome} as {', '.join(theirs.levels[:5])}, and the base as "
            f"{', '.join(ours.levels[:5])}. Use the same words in both."
        )
    notes = [f"{source} lacks {', '.join(absent)}, taken as unknown."] if absent else []
    foreign = [
        a.name
        for a in schema.features
        if (a.is_numeric or a.kind == "category") and _is_foreign(outsiders[a.name], table[a.name])
    ]
    if foreign:
        notes.append(
            f"In {source}, most values of {', '.join(foreign)} are unlike any in the base. "
            "Check the units and codes."
        )
    joined = table.joined(replace(outsiders, rows=-outsiders.rows))
    return replace(joined, resources=items), notes


def _is_foreign(theirs: Column, ours: Column, share: float = 0.6) -> bool:
    """Whether this share of their values are out of our range, or not among our levels."""
    if not (theirs.known.any() and ours.known.any()):
        return False
    if ours.is_numeric:
        odd = (theirs.data < np.nanmin(ours.data)) | (theirs.data > np.nanmax(ours.data))
    else:
        odd = theirs.codes_in(ours) < 0
    return bool(odd[theirs.known].mean() >= share)


def against_outsiders(table: Table, source: str) -> Plan:
    outside = table.rows < 0
    values = np.nan_to_num([table[a.name].data for a in table.schema.features], nan=np.inf).T
    twin = np.unique(values, axis=0, return_inverse=True)[1]
    has_twin_inside = np.bincount(twin[~outside], minlength=len(twin))[twin] > 1
    if (has_twin_inside & ~outside).sum() >= _RARE_TWINS * (~outside).sum():
        name = table.schema.name_of("id")
        twin = twin * (len(twin) + 1) + table[name].data if name else np.arange(len(twin))
    copied = ~outside & np.isin(twin, twin[outside])
    note = f"{copied.sum():,} cases of the base are also in {source}, and are not trained on."
    fold = Fold(np.flatnonzero(outside), np.flatnonzero(~outside & ~copied))
    return Plan(
        [fold], f"training on the base and testing on {source}", [note] if copied.any() else []
    )
