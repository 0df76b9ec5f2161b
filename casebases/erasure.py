"""Removing a patient from everything that the base holds."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from casebases.editing import delete, save_schema
from casebases.errors import CaseBaseError
from casebases.raw import RawColumn
from casebases.removed import FORMER, PATIENT, is_remembered, remember
from casebases.removed import was_erased as was_erased
from casebases.schema import Attribute
from casebases.snapshot import load_table, read_raw, save_snapshot
from casebases.store import Store
from casebases.table import Table
from casebases.values import code_key, id_key, members, read_number, without_point

BEYOND_REACH = (
    "Source files, exports and backups are beyond the reach of this command: "
    "erase the patient from those yourself."
)


@dataclass(frozen=True)
class Erasure:
    """What was, or would be, removed."""

    cases: int
    #: Notes, constraints, photos and the like, by collection.
    items: dict[str, int] = field(default_factory=dict)
    notice: str = BEYOND_REACH


def find_patient(store: Store, patient: str, by: str | None = None) -> tuple[list[int], list[int]]:
    """The rows of a patient's cases, and the keys of the items that name the patient.

    The patient is looked for in the column `by`, or else the patient column, or else the id.
    """
    with store.reading():
        table, key = load_table(store), patient.strip()
        if not key:
            raise CaseBaseError("Say which patient to erase.")
        named = store.all(
            "SELECT items.key, named.value FROM items, json_each(meta, '$.patients') AS named "
            "WHERE instr(meta, '\"patients\": [')"
        )
        name = by or table.schema.name_of("patient") or table.schema.name_of("id")
        found = _having(table, name, key) if name else _numbered(table, without_point(key))
        keys, person = {key}, table.schema.person
        if by and (column := table.schema.name_of("patient")):
            found = np.isin(table.groups, table.groups[found])
            keys = {table.text(column, int(p)) for p in np.flatnonzero(found)}
        keys = {id_key(person, text) for text in keys}
        items = sorted({item for item, value in named if id_key(person, str(value)) in keys})
        notes = [table.schema[by].name] if by else [PATIENT, FORMER]
        if not (found.any() or items or any(is_remembered(store, n, patient) for n in notes)):
            keyed = table.schema.with_role("patient", "id", "identifier", "ignored")
            other = next((a.name for a in keyed if _having(table, a.name, key).any()), None)
            hint = f"It is in {other}; to erase by that, add: --by {other}" if other else ""
            raise CaseBaseError(f"No case has {name or 'the number'} {patient!r}. {hint}".strip())
        return table.rows[found].tolist(), items


def _having(table: Table, name: str, value: str) -> np.ndarray:
    column, attribute = table[name], table.schema[name]
    key = id_key(attribute, value)
    if column.is_numeric:
        number = read_number(key) if attribute.kind == "number" else None
        return np.isin(column.data, [] if number is None else [number])
    return np.isin(
        column.data, [c for c, text in enumerate(column.levels) if id_key(attribute, text) == key]
    )


def _numbered(table: Table, key: str) -> np.ndarray:
    """The case with that number, unless a column that looks like an id gives it to another."""
    found: np.ndarray = table.rows == (int(key) if key.isdecimal() and len(key) < 18 else 0)
    for attribute in table.schema.with_role("ignored", "identifier"):
        column = table[attribute.name]
        if len(np.unique(column.data[column.known])) == column.known.sum():
            other = _having(table, attribute.name, key)
            if other.any() and (other != found).any():
                raise CaseBaseError(
                    f"This base names no patient column, and {key!r} is in {attribute.name}. "
                    f"If that is the patient meant, add: --by {attribute.name}"
                )
    return found


def erase_patient(store: Store, patient: str, by: str | None = None) -> Erasure:
    """Remove the cases and all that is kept about them. The caller refits what was fitted."""
    with store.change("erase"):
        (rows, items), schema = find_patient(store, patient, by), store.schema
        table, held = load_table(store), _item_counts(store)
        gone = np.flatnonzero(np.isin(table.rows, rows))
        column = schema.name_of("patient") or schema.name_of("id")
        for value in {table.text(column, int(p)) for p in gone} - {""} if column else ():
            remember(store, PATIENT, value)
        if by or column or items:
            remember(store, schema[by].name if by else PATIENT, patient)
        store.db.executemany("DELETE FROM items WHERE key = ?", [(key,) for key in items])
        delete(store, rows)
        if len(schema):
            # Read from text again, since a level may have been spelt as this patient's cell was.
            raw = read_raw(store)
            left = replace(Table.parse(raw, schema), rows=np.array(raw.row_numbers, np.int64))
            kept = (_without_traces(a, raw.columns[a.name], table, left) for a in schema)
            save_schema(store, replace(schema, attributes=tuple(kept)))
            save_snapshot(store, left)
        return Erasure(len(rows), dict(held - _item_counts(store)))


def _item_counts(store: Store) -> Counter[str]:
    return Counter(dict(store.all("SELECT collection, count(*) FROM items GROUP BY 1")))


def _without_traces(
    attribute: Attribute, cells: RawColumn, before: Table, after: Table
) -> Attribute:
    """The attribute without the words that it took from cases that are gone."""
    name, unknown, labels = attribute.name, attribute.unknown, attribute.value_labels
    if unknown and attribute.kind in ("number", "date"):
        used = set(map(code_key, cells.texts))
        unknown = [text for text in unknown if code_key(text) in used or _is_code(text)]
    if labels:
        gone = labels.keys() - _members(after, name)
        if attribute.kind != "concept":
            # A dictionary's codes were labelled before any case had them.
            gone = {code for code in gone & _members(before, name) if not _is_code(code)}
        labels = {code: label for code, label in labels.items() if code not in gone}
    return replace(attribute, unknown=unknown, value_labels=labels)


def _members(table: Table, name: str) -> set[str]:
    return {member for level in table[name].levels for member in members(level)}


def _is_code(text: str) -> bool:
    """A code such as 999 must go on meaning "unknown", and tells nothing of anyone."""
    return len(text) <= 5 and (len(text) == 1 or text.lstrip("-.").replace(".", "").isdigit())
