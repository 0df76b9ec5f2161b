"""The cases' encoded columns, kept in the file so that opening it parses nothing again.

The `cases` table, with each cell as first written, is the truth. The snapshot is derived from it,
and only the cases changed since are read from text.
"""

import json
from dataclasses import replace

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.raw import RawTable, gather_columns
from casebases.store import Store
from casebases.table import Column, Table

#: The collections that can be made again from the cases.
DERIVED = ("snapshot", "columns")


def read_raw(store: Store, since: int = 0) -> RawTable:
    """The cells of the cases changed after a revision, as written. Row numbers are their rows."""
    names = store.schema.names
    found = sorted(store.all("SELECT row, cells FROM cases WHERE revision > ?", since))
    columns = gather_columns((decode_cells(cells, len(names)) for _, cells in found), len(names))
    return RawTable(dict(zip(names, columns, strict=True)), store.path.name, [r for r, _ in found])


def decode_cells(cells: str, width: int) -> list[str]:
    """A stored case's cells. It has none for the columns that were added after it."""
    listed: list[str] = json.loads(cells)
    if len(listed) > width:
        raise CaseBaseError("A stored case has more cells than the schema has columns.")
    return listed + [""] * (width - len(listed))


def parse_cases(store: Store, since: int = 0) -> Table:
    raw = read_raw(store, since)
    rows = np.array(raw.row_numbers, dtype=np.int64)
    return replace(Table.parse(raw, store.schema), rows=rows, resources=store)


def load_table(store: Store) -> Table:
    """Every case, in the order of their rows."""
    with store.reading():
        head = store.item("snapshot", "rows")
        if head is None:
            return parse_cases(store)
        schema, columns = store.schema, {}
        for attribute in schema:
            if stored := store.item("columns", attribute.name):
                data = stored.arrays["data"].astype(
                    np.float64 if attribute.is_numeric else np.int32
                )
                columns[attribute.name] = Column(data, stored.meta["levels"], attribute.match_case)
        table = Table(schema, columns, head.arrays["rows"], store)
        return with_changes(table, parse_cases(store, head.meta["revision"]))


def with_changes(table: Table, changed: Table) -> Table:
    """The table with these cases added, or put in place of their older selves."""
    if not len(changed):
        return table
    if not len(table) or changed.rows[0] > table.rows[-1]:
        return table.joined(changed)
    merged = table.take(~np.isin(table.rows, changed.rows)).joined(changed)
    return compacted(merged.take(np.argsort(merged.rows)))


def compacted(table: Table) -> Table:
    return replace(table, columns={name: c.compacted() for name, c in table.columns.items()})


def save_snapshot(store: Store, table: Table) -> None:
    """Store `table`, which must hold every case as it now is."""
    with store.change("snapshot") as change:
        store.remove("columns")
        for name, column in compacted(table).columns.items():
            data = column.data
            if not column.is_numeric:
                data = data.astype(np.min_scalar_type(-len(column.levels) - 1))
            store.put("columns", name, Item({"levels": column.levels}, {"data": data}))
        store.put("snapshot", "rows", Item({"revision": change.revision}, {"rows": table.rows}))
