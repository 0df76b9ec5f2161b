"""Changes to single cases, and to the schema."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.raw import RawTable
from casebases.schema import Schema
from casebases.snapshot import load_table, parse_cases, save_snapshot
from casebases.store import Store
from casebases.table import Table
from casebases.values import MISSING_SPELLINGS, code_key, match_key, to_text

encode_cells = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def find_row(store: Store, case_id: str | int) -> int:
    key = code_key(str(case_id))
    column = "id" if store.schema.name_of("id") else "row"
    row = store.one(f"SELECT row FROM cases WHERE {column} = ?", key)
    if row is None:
        raise CaseBaseError(f"There is no case with id {str(case_id)!r}.")
    return int(row)


def cells_of(store: Store, row: int) -> dict[str, str]:
    """A case's cells as they were written."""
    cells = json.loads(store.one("SELECT cells FROM cases WHERE row = ?", row))
    return {**dict.fromkeys(store.schema.names, ""), **dict(zip(store.schema.names, cells))}  # noqa: B905


def _checked(schema: Schema, values: Mapping[str, Any]) -> dict[str, str]:
    if not values:
        raise CaseBaseError("Give at least one NAME=VALUE.")
    Table.parse(RawTable.from_records([values]), schema)
    return {schema[name].name: to_text(value) for name, value in values.items()}


def retain(store: Store, values: Mapping[str, Any]) -> tuple[int, str]:
    """Add a case, and give its row and id. One that lacks an id is given a new one."""
    with store.change("retain") as change:
        schema = store.schema
        cells = _checked(schema, values)
        row = (store.one("SELECT seq FROM sqlite_sequence WHERE name = 'cases'") or 0) + 1
        case_id, key = str(row), None
        if id_name := schema.name_of("id"):
            if match_key(cells.get(id_name, "")) in MISSING_SPELLINGS:
                # A plain number could be the id that the registry's next export gives another case.
                cells[id_name] = f"new-{row}"
            case_id, key = cells[id_name].strip(), code_key(cells[id_name])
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
        if id_name in new and match_key(new[id_name]) != match_key(old[id_name]):
            raise CaseBaseError("A case's id cannot be changed; retain a new case instead.")
        store.db.execute(
            "UPDATE cases SET imported = coalesce(imported, cells), cells = ?, revision = ? "
            "WHERE row = ?",
            (encode_cells(list((old | new).values())), change.revision, row),
        )
        change.cases += 1
        change.detail.update(row=row, columns=list(new))
    return {name: old[name] for name in new}


def delete(store: Store, rows: Iterable[int]) -> None:
    """Remove cases, and every item that is about one of them."""
    listed = [int(row) for row in rows]
    with store.change("delete", rows=listed) as change:
        table = load_table(store)
        keys = [(row,) for row in listed]
        store.db.executemany(
            "DELETE FROM items WHERE key IN (SELECT item FROM item_cases WHERE row = ?)", keys
        )
        store.db.executemany("DELETE FROM cases WHERE row = ?", keys)
        save_snapshot(store, table.take(~np.isin(table.rows, listed)))
        change.cases += len(listed)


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
        if schema.name_of("id") != old.name_of("id"):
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
    if not column.known.all():
        raise CaseBaseError(f"{source.place(int(column.known.argmin()))}{name}: the id is missing.")
    if (column.counts > 1).any():
        position = int(np.flatnonzero(column.data == (column.counts > 1).argmax())[1])
        raise CaseBaseError(
            f"{source.place(position)}{name}: the id {column.value(position)!r} occurs twice. "
            "If it names the patient rather than the record, use --patient."
        )
    keys = list(column.code_of)
    return [keys[code] for code in column.data.tolist()]
