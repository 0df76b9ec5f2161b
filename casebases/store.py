"""The SQLite file: its format, its transactions, its audit trail and its items."""

import getpass
import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from casebases.errors import CaseBaseError
from casebases.files import APPLICATION_ID, FileTakenError, new_file
from casebases.items import Item, pack_arrays, unpack_arrays
from casebases.schema import Schema

FORMAT_VERSION = 1
#: How long to wait for another program's change to finish.
PATIENCE_SECONDS: float = 120
# Without cache spills, a long change keeps readers out only while it commits.
_SETTINGS = """
PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;
PRAGMA trusted_schema = OFF; PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY;
"""
_CAUSES = {
    "SQLITE_NOTADB": "is not a case base.",
    "SQLITE_CORRUPT": "is damaged or truncated. Restore it from a backup.",
    "SQLITE_BUSY": "is busy with another program's change. Nothing was changed; try again.",
    "SQLITE_FULL": "cannot grow: the disk is full. Nothing was changed.",
    "SQLITE_IOERR": "could not be read or written; the disk may be full. Nothing was changed.",
    "SQLITE_READONLY": "is read-only, or its folder is. Nothing was changed.",
    "SQLITE_CANTOPEN": "cannot be opened. Check its permissions, and its folder's.",
}
_TABLES = f"""
BEGIN;
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE audit (
    revision INTEGER PRIMARY KEY, time TEXT NOT NULL, author TEXT NOT NULL,
    action TEXT NOT NULL, cases INTEGER NOT NULL, detail TEXT NOT NULL);
CREATE TABLE cases (
    row INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, cells TEXT NOT NULL,
    imported TEXT, revision INTEGER NOT NULL);
CREATE INDEX cases_by_revision ON cases (revision);
CREATE TABLE items (
    key INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT NOT NULL, name TEXT NOT NULL,
    meta TEXT NOT NULL, array_names TEXT NOT NULL, arrays BLOB NOT NULL,
    UNIQUE (collection, name));
CREATE TABLE item_cases (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE, row INTEGER NOT NULL,
    PRIMARY KEY (item, row)) WITHOUT ROWID;
CREATE INDEX items_by_case ON item_cases (row);
COMMIT;
"""


@dataclass
class Change:
    """One entry of the audit trail. It names rows and columns, never a patient's values."""

    revision: int
    time: str
    author: str
    action: str
    #: How many cases it added, altered or removed.
    cases: int = 0
    detail: dict[str, Any] = field(default_factory=dict)


class Store:
    """An open case base. Threads may share it; processes may share its file."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = Path(path)
        self._lock = threading.RLock()
        self._change: Change | None = None
        self._schema: tuple[str | None, Schema] = None, Schema()
        with self._plain_errors():
            if create and not self.path.exists():
                _create(self.path)
            if not self.path.is_file():
                raise CaseBaseError(
                    f"There is no case base at {self.path}. Make one with: cbr import"
                )
            self.db = sqlite3.connect(
                self.path, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self.db.executescript(_SETTINGS)
                self._check_format()
            except BaseException:
                self.db.close()
                raise

    def _check_format(self) -> None:
        with self.reading():
            if self.one("PRAGMA application_id") != int.from_bytes(APPLICATION_ID):
                raise CaseBaseError(f"{self.path} is not a case base.")
            if self.one("PRAGMA user_version") > FORMAT_VERSION:
                raise CaseBaseError(f"{self.path} is from a newer version; upgrade clinical-cbr.")
            # SQLite itself does not notice that the last page is cut short.
            size = self.one("PRAGMA page_count") * self.one("PRAGMA page_size")
            if self.path.stat().st_size < size:
                raise CaseBaseError(f"{self.path} {_CAUSES['SQLITE_CORRUPT']}")

    def close(self) -> None:
        with self._lock:
            self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            cause = _CAUSES.get(code, f"cannot be used: {error}.")
            raise CaseBaseError(f"{self.path} {cause}") from error
        except UnicodeEncodeError as error:
            raise CaseBaseError("A value holds bytes that are not text.") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock, self._plain_errors():
            if self.db.in_transaction:
                yield
                return
            self.db.execute(begin)
            with self.db:
                yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see one state of the file."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def change(self, action: str, **detail: Any) -> Iterator[Change]:
        """One transaction and its audit entry. A change made inside another joins it."""
        with self._transaction("BEGIN IMMEDIATE"):
            if self._change:
                yield self._change
                return
            now = datetime.now(UTC).isoformat(timespec="seconds")
            change = self._change = Change(self.revision + 1, now, author(), action, 0, detail)
            try:
                yield change
            finally:
                self._change = None
            self.db.execute(
                "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)",
                (change.revision, now, change.author, action, change.cases, json.dumps(detail)),
            )

    def all(self, sql: str, *parameters: Any) -> list[Any]:
        with self._lock, self._plain_errors():
            return self.db.execute(sql, parameters).fetchall()

    def one(self, sql: str, *parameters: Any) -> Any:
        """The first value that a statement gives, or None."""
        rows = self.all(sql, *parameters)
        return rows[0][0] if rows else None

    @property
    def revision(self) -> int:
        """Grows by one with each change."""
        return int(self.one("SELECT coalesce(max(revision), 0) FROM audit"))

    def audit(self) -> list[Change]:
        entries = self.all("SELECT * FROM audit ORDER BY revision")
        return [Change(r, t, who, what, n, json.loads(d)) for r, t, who, what, n, d in entries]

    def cases_changed_since(self, revision: int) -> int:
        return int(self.one("SELECT total(cases) FROM audit WHERE revision > ?", revision))

    @property
    def schema(self) -> Schema:
        with self._lock:
            text = self.one("SELECT meta FROM items WHERE collection='settings' AND name='schema'")
            if text != self._schema[0]:
                self._schema = text, Schema.from_dict(json.loads(text)) if text else Schema()
            return self._schema[1]

    @property
    def next_row(self) -> int:
        """The row that the next case takes. No row is used twice."""
        return int(self.one("SELECT seq FROM sqlite_sequence WHERE name = 'cases'") or 0) + 1

    def compact(self) -> None:
        """Write the file anew, so that no byte of what was removed lingers in it."""
        self.all("VACUUM")

    def discard_if_unused(self) -> None:
        """Remove the file, unless anything was ever stored in it."""
        with self._transaction("BEGIN IMMEDIATE"):
            if not self.revision:
                self.path.unlink()

    def item(self, collection: str, name: str) -> Item | None:
        found = self.all(
            "SELECT meta, array_names, arrays FROM items WHERE collection = ? AND name = ?",
            collection,
            name,
        )
        for meta, array_names, arrays in found:
            try:
                return Item(json.loads(meta), unpack_arrays(json.loads(array_names), arrays))
            except (ValueError, EOFError) as error:
                raise CaseBaseError(f"{self.path} {_CAUSES['SQLITE_CORRUPT']}") from error
        return None

    def listing(self, collection: str) -> dict[str, dict[str, Any]]:
        """The names and JSON of a collection's items, oldest first, without their arrays."""
        found = self.all(
            "SELECT name, meta FROM items WHERE collection = ? ORDER BY key", collection
        )
        return {name: json.loads(meta) for name, meta in found}

    def collections(self) -> list[str]:
        return [name for (name,) in self.all("SELECT DISTINCT collection FROM items ORDER BY 1")]

    def put(self, collection: str, name: str, item: Item, about: Iterable[int] = ()) -> None:
        """Add or replace an item. It is removed with any of the case rows that it is `about`."""
        with self.change(f"put {collection}"):
            self.remove(collection, name)
            names, arrays = json.dumps(list(item.arrays)), pack_arrays(item.arrays)
            key = self.db.execute(
                "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?)",
                (collection, name, json.dumps(item.meta, ensure_ascii=False), names, arrays),
            ).lastrowid
            self.db.executemany(
                "INSERT OR IGNORE INTO item_cases VALUES (?, ?)", ((key, int(r)) for r in about)
            )

    def remove(self, collection: str, name: str | None = None) -> None:
        """Remove one item, or a whole collection."""
        with self.change(f"remove {collection}"):
            if name is None:
                self.db.execute("DELETE FROM items WHERE collection = ?", (collection,))
            else:
                self.db.execute(
                    "DELETE FROM items WHERE collection = ? AND name = ?", (collection, name)
                )


def _create(path: Path) -> None:
    # Another program may make it first, and that one will do as well.
    with (
        suppress(FileTakenError),
        new_file(path, over_base=True) as temporary,
        closing(sqlite3.connect(temporary)) as db,
    ):
        db.executescript(_TABLES)


def author() -> str:
    """Who is making a change: `CBR_AUTHOR`, or else the login name."""
    try:
        return os.environ.get("CBR_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
