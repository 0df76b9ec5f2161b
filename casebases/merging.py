"""Bringing a file's cases into a base that may hold some of them already."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import repeat
from json.encoder import encode_basestring

import numpy as np

from casebases.editing import encode_cells, id_keys
from casebases.raw import RawTable
from casebases.schema import Attribute
from casebases.snapshot import decode_cells, load_table, save_snapshot, with_changes
from casebases.store import Store
from casebases.table import WITHHELD, Table
from casebases.values import NO_MEASUREMENT, code_key, match_key, value_reader

_BATCH = 512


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
    #: Rows that were left out because their cases had been deleted or erased.
    removed: int = 0
    #: What the reader left out or assumed.
    notes: list[str] = field(default_factory=list)


def merge(store: Store, raw: RawTable) -> Merge:
    """Add or update the cases of `raw`, whose columns the stored schema must have."""
    with store.change("import") as change:
        schema, before = store.schema, load_table(store)
        table, result = Table.parse(raw, schema), Merge(raw.source)
        keys, first = id_keys(table, raw), store.next_row
        has_ids = bool(len(before) and schema.name_of("id"))
        rows = dict(store.all("SELECT id, row FROM cases")) if has_ids else {}
        fresh: list[int] = []
        held: list[tuple[int, str]] = []

        def additions() -> Iterator[tuple[int, str | None, str, int]]:
            for position, (key, cells) in enumerate(zip(keys, _encoded(raw, store), strict=True)):
                if key in rows:
                    held.append((position, cells))
                else:
                    yield first + len(fresh), key, cells, change.revision
                    fresh.append(position)

        store.db.executemany("INSERT INTO cases VALUES (?, ?, ?, NULL, ?)", additions())
        update, updated = _Updater(store, table, change.revision, result.conflicts), {}
        for position, cells in held:
            if (ours := update(rows[keys[position]], position, cells)) is not None:
                updated[rows[keys[position]]] = ours
        order = sorted(updated)
        altered = Table.parse(RawTable.from_rows(schema.names, [updated[r] for r in order]), schema)
        after = with_changes(before, replace(altered, rows=np.array(order, np.int64)))
        added = table if len(fresh) == len(table) else table.take(fresh)
        added = replace(added, rows=np.arange(first, first + len(fresh)))
        save_snapshot(store, after.joined(added) if len(after) else added)
        result.added, result.changed = len(fresh), len(updated)
        result.unchanged = len(raw) - len(fresh) - len(updated)
        change.cases += result.added + result.changed
    return result


def _encoded(raw: RawTable, store: Store) -> Iterator[str]:
    """Each row as `encode_cells` would write it, with each distinct text encoded once."""
    columns = [raw.columns.get(name) for name in store.schema.names]
    texts = [np.array([*map(encode_basestring, c.texts)] if c else [], object) for c in columns]
    for start in range(0, len(raw), _BATCH):
        cells = [
            known[column.codes[start : start + _BATCH]].tolist() if column else repeat('""')
            for known, column in zip(texts, columns, strict=True)
        ]
        yield from map("[{}]".format, map(",".join, zip(*cells, strict=False)))


class _Updater:
    """A three-way merge of a stored case, the file's row, and that row as last imported."""

    def __init__(self, store: Store, table: Table, revision: int, conflicts: list[Conflict]):
        self.store, self.table, self.revision, self.conflicts = store, table, revision, conflicts
        self.offered = [
            (place, attribute, _meaning(attribute))
            for place, attribute in enumerate(table.schema)
            if attribute.name in table.columns
        ]

    def __call__(self, row: int, position: int, offered: str) -> list[str] | None:
        """Update a case, and give its cells if they changed."""
        select = "SELECT cells, coalesce(imported, cells) FROM cases WHERE row = ?"
        stored = self.store.db.execute(select, (row,)).fetchone()
        if stored[1] == offered:
            return None
        ours, last, theirs = (decode_cells(c, len(self.table.schema)) for c in (*stored, offered))
        was = list(ours), list(last)
        for place, attribute, meaning in self.offered:
            if theirs[place] == last[place] or meaning(theirs[place]) == meaning(last[place]):
                continue
            if meaning(ours[place]) == meaning(last[place]):
                ours[place] = theirs[place]
            elif meaning(ours[place]) != meaning(theirs[place]):
                values = [WITHHELD] * 2 if attribute.is_private else [ours[place], theirs[place]]
                self.conflicts.append(Conflict(self.table.id(position), attribute.name, *values))
            last[place] = theirs[place]
        if (ours, last) != was:
            self.store.db.execute(
                "UPDATE cases SET cells = ?, imported = ?, revision = ? WHERE row = ?",
                (
                    encode_cells(ours),
                    None if ours == last else encode_cells(last),
                    self.revision,
                    row,
                ),
            )
        return None if ours == was[0] else ours


def _meaning(attribute: Attribute) -> Callable[[str], object]:
    read = value_reader(attribute)

    @cache
    def meaning(text: str) -> object:
        try:
            value = read(text)
        except ValueError:  # As last imported, it may not suit today's schema.
            return text
        if isinstance(value, float):
            return value, [sign for sign in "<>≤≥" if sign in text]
        if value is None:  # A code for unknown is kept, since another schema may read it.
            return None if code_key(text) in NO_MEASUREMENT else code_key(text)
        return value if attribute.match_case else match_key(value)

    return meaning
