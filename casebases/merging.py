"""Bringing a file's cases into a base that may hold some of them already."""

import hashlib
import json
from dataclasses import dataclass, field, replace

import numpy as np

from casebases.editing import encode_cells, id_keys
from casebases.items import Item
from casebases.raw import RawTable
from casebases.snapshot import load_table, save_snapshot, with_changes
from casebases.store import Store
from casebases.table import Table
from casebases.values import match_key


@dataclass(frozen=True)
class Conflict:
    """The file and a user both changed this value. The user's edit stands."""

    case_id: str
    attribute: str
    kept: str
    offered: str


@dataclass
class Merge:
    """What one file did to the base."""

    source: str
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    conflicts: list[Conflict] = field(default_factory=list)
    #: The base has no id column, and took these very rows before.
    repeated: bool = False


def merge(store: Store, raw: RawTable) -> Merge:
    """Add or update the cases of `raw`, whose columns the stored schema must have."""
    with store.change("import") as change:
        schema, before = store.schema, load_table(store)
        table, result = Table.parse(raw, schema), Merge(raw.source)
        keys, rows = id_keys(table, raw), raw.rows(schema.names)
        texts = [encode_cells(cells) for cells in rows]
        if schema.name_of("id") is None and _taken_before(store, raw):
            return replace(result, unchanged=len(raw), repeated=True)
        stored = {}
        if schema.name_of("id"):
            found = store.all("SELECT id, row, cells, imported FROM cases")
            stored = {key: rest for key, *rest in found}
        fresh = [position for position, key in enumerate(keys) if key not in stored]
        first = (store.one("SELECT seq FROM sqlite_sequence WHERE name = 'cases'") or 0) + 1
        store.db.executemany(
            "INSERT INTO cases VALUES (?, ?, ?, NULL, ?)",
            ((first + i, keys[p], texts[p], change.revision) for i, p in enumerate(fresh)),
        )
        offered = [place for place, name in enumerate(schema.names) if name in raw.columns]
        updated = {}
        for position, key in enumerate(keys):
            if key not in stored or stored[key][1:] == [texts[position], None]:
                continue
            row, cells, imported = stored[key]
            ours, last = _padded(cells, len(schema)), _padded(imported or cells, len(schema))
            was = list(ours)
            for place in _take_changes(ours, last, rows[position], offered):
                name, theirs = schema.names[place], rows[position][place]
                result.conflicts.append(Conflict(table.id(position), name, ours[place], theirs))
            store.db.execute(
                "UPDATE cases SET cells = ?, imported = ?, revision = ? WHERE row = ?",
                (
                    encode_cells(ours),
                    None if ours == last else encode_cells(last),
                    change.revision,
                    row,
                ),
            )
            if ours != was:
                updated[row] = ours
        altered = Table.parse(RawTable.from_rows(schema.names, list(updated.values())), schema)
        after = with_changes(before, replace(altered, rows=np.array(list(updated), np.int64)))
        added = replace(table.take(fresh), rows=np.arange(first, first + len(fresh)))
        save_snapshot(store, after.joined(added) if len(after) else added)
        result.added, result.changed = len(fresh), len(updated)
        result.unchanged = len(raw) - len(fresh) - len(updated)
        change.cases += result.added + result.changed
    return result


def _padded(cells: str, width: int) -> list[str]:
    listed: list[str] = json.loads(cells)
    return listed + [""] * (width - len(listed))


def _take_changes(
    ours: list[str], last: list[str], theirs: tuple[str, ...], offered: list[int]
) -> list[int]:
    """A three-way merge into `ours`, against the last import. Gives the places in conflict."""
    conflicts = []
    for place in offered:
        mine, old, new = (match_key(cells[place]) for cells in (ours, last, theirs))
        if new == old:
            continue
        if mine == old:
            ours[place] = theirs[place]
        elif mine != new:
            conflicts.append(place)
        last[place] = theirs[place]
    return conflicts


def _taken_before(store: Store, raw: RawTable) -> bool:
    """Whether the same cells came in before, whatever the file's name or order; notes them."""
    names = sorted(raw.columns)
    lines = sorted("\x1e".join(cells) for cells in raw.rows(names))
    digest = hashlib.sha256("\n".join([*names, *lines]).encode()).hexdigest()
    seen = store.item("files", digest) is not None
    store.put("files", digest, Item())
    return seen
