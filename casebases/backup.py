"""Copying a base while others use it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from casebases.errors import CaseBaseError
from casebases.files import new_file
from casebases.store import Store


def back_up(base: str | Path, copy: str | Path, *, overwrite: bool = False) -> int:
    """Write the base as it is at one moment, and give that revision."""
    with Store(base) as store:
        if Path(copy).exists() and Path(copy).samefile(base):
            raise CaseBaseError(f"{copy} is the base itself. Choose another name.")
        if Path(f"{copy}-journal").exists():
            raise CaseBaseError(f"{copy} is in the middle of a change. Choose another name.")
        with new_file(copy, overwrite, over_base=True) as temporary, store.reading():
            revision = store.revision
            try:
                with closing(sqlite3.connect(temporary)) as target:
                    store.db.backup(target)
                    verdict = target.execute("PRAGMA quick_check(1)").fetchone()[0]
            except sqlite3.OperationalError as error:
                raise CaseBaseError(f"Cannot write {copy}: {error}.") from error
            if verdict != "ok":
                raise CaseBaseError(f"{base} is damaged, so no copy was made. Run: cbr check")
    return revision
