"""Reading queries against the base that they are put to."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from casebases.conventions import settle_cells
from casebases.errors import CaseBaseError, closest, suggest
from casebases.items import HeldItems
from casebases.raw import RawTable
from casebases.schema import Schema
from casebases.table import Table
from casebases.values import write_value
from cbr.ingest.media import load_media
from cbr.retrieve.index import Index

#: A category with no more levels than this is taken to have shown them all.
_CLOSED_LEVELS = 20


def read_queries(raw: RawTable, cases: Table, folder: Path = Path()) -> Table:
    items = HeldItems(cases.resources)
    raw = settle_cells(raw, cases) if raw.source else raw
    raw = load_media(raw, cases.schema, folder, items)
    return replace(Table.parse(raw, cases.schema), resources=items)


def known_columns(raw: RawTable, schema: Schema) -> tuple[RawTable, list[str]]:
    """A file without the columns that the base lacks, and a note of them.

    One that looks like a misspelling stays, to be refused: dropping it would change the answer.
    """
    absent = [name for name in schema.names if name not in raw.columns]
    strange = [n for n in raw.columns if schema.find(n) is None and not closest(n, absent)]
    if not strange or len(strange) == len(raw.columns):
        return raw, []
    kept = {name: column for name, column in raw.columns.items() if name not in strange}
    return replace(raw, columns=kept), [f"Not in the base, so left out: {', '.join(strange)}."]


def own_groups(queries: Table, cases: Table) -> NDArray[np.int32]:
    """Each query's patient among `cases.groups`, found by its id or patient column; else -1."""
    own = np.full(len(queries), -1, np.int32)
    for role in ("id", "patient"):
        name = cases.schema.name_of(role)
        if name in queries.columns and len(cases):
            stored = cases[name]
            group_of = np.full(len(stored.levels) + 1, -1, np.int32)
            group_of[stored.data[stored.known]] = cases.groups[stored.known]
            found = group_of[queries[name].codes_in(stored, unseen=-1)]
            own = np.where(found >= 0, found, own)
    return own


def query_notes(queries: Table, index: Index, typed: bool) -> list[list[str]]:
    """For each query, what its user should know. A typed misspelling is refused instead."""
    notes: list[list[str]] = [[] for _ in range(len(queries))]
    for comparer in index.categories:
        name, stored = comparer.attribute.name, comparer.column
        if name not in queries.columns:
            continue
        labels = [*stored.levels, *comparer.attribute.value_labels.values()]
        for query in np.flatnonzero(comparer.prepare(queries) == -2).tolist():
            value = queries.text(name, query)
            is_closed = len(stored.levels) <= _CLOSED_LEVELS
            is_misspelt = not any(map(str.isdigit, value)) and closest(value, labels)
            note = f"No case has {name} = {value!r}."
            note += f" {suggest(value, labels)}" if is_closed or is_misspelt else ""
            if typed and (is_closed or is_misspelt):
                raise CaseBaseError(note)
            notes[query].append(note)
    for number in index.numbers:
        attribute, asked = number.attribute, queries[number.attribute.name].data
        if attribute.name not in queries.columns or attribute.kind != "number":
            continue
        low, high = number.extremes
        # The ratio catches a wrong unit, such as mmol/L for mg/dL, on a scale that starts near 0.
        far = (asked < low - (high - low) / 2) | (asked > high + (high - low) / 2)
        for query in np.flatnonzero(far | ((asked < low / 2) & (low > 0))).tolist():
            notes[query].append(
                f"{attribute.name} = {queries.text(attribute.name, query)} is far outside the "
                f"base's range, {write_value(attribute, low)} to {write_value(attribute, high)}"
                f"{f' {attribute.unit}' if attribute.unit else ''}. Is it in the same unit?"
            )
    if typed:
        for name, column in queries.columns.items():
            role = queries.schema[name].role
            if role not in ("feature", "id", "patient") and column.known.any():
                notes[0].append(f"{name} is not matched on: its role is {role}.")
    return notes
