"""Changes to single cases, and to the schema."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.items import FEATURES, MEDIA, Item
from casebases.raw import RawTable
from casebases.removed import FORMER, WHOLE_CASE, remember, whole_case
from casebases.schema import MEDIA_KINDS, Schema
from casebases.snapshot import compacted, decode_cells, load_table, parse_cases, save_snapshot
from casebases.store import Store
from casebases.table import WITHHELD, Table
from casebases.values import id_key, to_text, value_reader

encode_cells = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def find_row(store: Store, case_id: str | int) -> int:
    name = store.schema.name_of("id")
    key = id_key(store.schema[name] if name else None, str(case_id))
    column = "id" if name else "row"
    row = store.one(f"SELECT row FROM cases WHERE {column} = ?", key)
    if row is None:
        raise CaseBaseError(f"There is no case with id {str(case_id)!r}.")
    return int(row)


def cells_of(store: Store, row: int) -> dict[str, str]:
    """A case's cells as they were written."""
    names, cells = store.schema.names, store.one("SELECT cells FROM cases WHERE row = ?", row)
    return dict(zip(names, decode_cells(cells, len(names)), strict=True))


def _checked(schema: Schema, values: Mapping[str, Any]) -> dict[str, str]:
    if not values:
        raise CaseBaseError("Give at least one NAME=VALUE.")
    Table.parse(RawTable.from_records([values]), schema)
    cells = {schema[name].name: to_text(value) for name, value in values.items()}
    for name, text in cells.items():
        limits.check_cell(len(text), name)
    return cells


def retain(store: Store, values: Mapping[str, Any]) -> tuple[int, str]:
    """Add a case, and give its row and id. One that lacks an id is given a new one."""
    with store.change("retain") as change:
        schema = store.schema
        cells = _checked(schema, values)
        row = store.next_row
        case_id, key = str(row), None
        if id_name := schema.name_of("id"):
            if value_reader(schema[id_name])(cells.get(id_name, "")) is None:
                # A plain number could be the id that the registry's next export gives another case.
                cells[id_name] = f"new-{row}"
            case_id, key = cells[id_name].strip(), id_key(schema[id_name], cells[id_name])
            if store.one("SELECT 1 FROM cases WHERE id = ?", key):
                raise CaseBaseError(f"Case {case_id} exists already; change it with: cbr revise")
        listed = encode_cells([cells.get(name, "") for name in schema.names])
        store.db.execute(
            "INSERT INTO cases VALUES (?, ?, ?, '[]', ?)", (row, key, listed, change.revision)
        )
        change.cases += 1
        change.detail["row"] = row
    return row, case_id


def revise(store: Store, case_id: str | int, values: Mapping[str, Any]) -> dict[str, str]:
    """Change some of a case's values, and give what they were."""
    with store.change("revise") as change:
        schema, row = store.schema, find_row(store, case_id)
        new, old = _checked(schema, values), cells_of(store, row)
        id_name = schema.name_of("id")
        if id_name in new and len({id_key(schema[id_name], c[id_name]) for c in (new, old)}) > 1:
            raise CaseBaseError("A case's id cannot be changed; retain a new case instead.")
        store.db.execute(
            "UPDATE cases SET imported = coalesce(imported, cells), cells = ?, revision = ? "
            "WHERE row = ?",
            (encode_cells(list((old | new).values())), change.revision, row),
        )
        change.cases += 1
        change.detail.update(row=row, columns=list(new))
        if any(schema[name].kind in MEDIA_KINDS and old[name] for name in new):
            drop_unused_media(store, load_table(store))
    return {name: old[name] for name in new}


def delete(store: Store, rows: Iterable[int]) -> None:
    """Remove cases, their media, and every item that is about one of them."""
    listed = [int(row) for row in rows]
    with store.change("delete", rows=listed) as change:
        table, schema = load_table(store), store.schema
        id_name = schema.name_of("id")
        patient_name = schema.name_of("patient") or id_name
        for row in listed:
            cells = cells_of(store, row)
            remember(store, FORMER, cells[patient_name] if patient_name else str(row))
            if id_name:
                remember(store, id_name, cells[id_name])
            else:
                last = store.one("SELECT coalesce(imported, cells) FROM cases WHERE row = ?", row)
                cells = dict(zip(schema.names, json.loads(last), strict=False))
                remember(store, WHOLE_CASE, whole_case(schema, cells))
        keys = [(row,) for row in listed]
        store.db.executemany(
            "DELETE FROM items WHERE key IN (SELECT item FROM item_cases WHERE row = ?)", keys
        )
        store.db.executemany("DELETE FROM cases WHERE row = ?", keys)
        left = compacted(table.take(~np.isin(table.rows, listed)))
        save_snapshot(store, left)
        drop_unused_media(store, left)
        change.cases += len(listed)


def drop_unused_media(store: Store, table: Table) -> None:
    """Remove the photos and recordings that no case in `table`, the whole base, names."""
    held = store.all("SELECT DISTINCT name FROM items WHERE collection IN (?, ?)", MEDIA, FEATURES)
    # In any column, since a schema may give a media column another kind for a while.
    unused = {key for (key,) in held}
    for column in table.columns.values() if unused else ():
        unused.difference_update(column.compacted().levels)
    for key in unused:
        store.remove(MEDIA, key)
        store.remove(FEATURES, key)


def save_schema(store: Store, schema: Schema) -> None:
    store.put("settings", "schema", Item(schema.to_dict()))


def apply_schema(store: Store, schema: Schema) -> Table:
    """Read every case again, as first written, under another schema for the same columns."""
    with store.change("schema"):
        old = store.schema
        if schema.names[: len(old)] != old.names:
            raise CaseBaseError("A schema keeps the base's columns, in their order.")
        save_schema(store, schema)
        table = parse_cases(store)
        if schema.with_role("id") != old.with_role("id"):
            keys = id_keys(table, RawTable({}, store.path.name, table.rows.tolist()))
            store.db.execute("UPDATE cases SET id = NULL")
            store.db.executemany(
                "UPDATE cases SET id = ? WHERE row = ?", zip(keys, table.rows.tolist(), strict=True)
            )
        save_snapshot(store, table)
    return table


def id_keys(table: Table, source: RawTable) -> Sequence[str | None]:
    """Each case's id as the file indexes it. A missing or repeated id is refused."""
    if (name := table.schema.name_of("id")) is None:
        return [None] * len(table)
    column = table[name]
    if len(table) and name not in table.columns:
        raise CaseBaseError(f"{source.source} lacks {name}, the column that names each case.")
    if not column.known.all():
        raise CaseBaseError(f"{source.place(int(column.known.argmin()))}{name}: the id is missing.")
    if (column.counts > 1).any():
        position = int(np.flatnonzero(column.data == (column.counts > 1).argmax())[1])
        value = WITHHELD if table.schema[name].is_private else repr(column.value(position))
        raise CaseBaseError(
            f"{source.place(position)}{name}: the id {value} occurs twice. "
            "If it names the patient rather than the record, use --patient."
        )
    keys = list(column.code_of)
    return [keys[code] for code in column.data.tolist()]
