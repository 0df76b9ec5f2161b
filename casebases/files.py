"""Writing a file whole or not at all, for its owner only, and never over another unasked."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from casebases.errors import CaseBaseError

#: SQLite keeps this at byte 68 of a case base.
APPLICATION_ID = b"CCBR"


class FileTakenError(CaseBaseError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} exists already. Choose another name, or use --overwrite.")


def is_case_base(path: Path) -> bool:
    """Judged by its header. Closing a file drops this process's locks on it, so SQLite reads it."""
    try:
        address = f"{path.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as db:
            found: int = db.execute("PRAGMA application_id").fetchone()[0]
    except sqlite3.Error:
        return False
    return found == int.from_bytes(APPLICATION_ID)


@contextmanager
def new_file(
    path: str | Path, overwrite: bool = False, *, over_base: bool = False
) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the name `path` if no error is raised.

    `overwrite` does not reach a case base, unless `over_base` is true too.
    """
    path = Path(path)
    if os.path.lexists(path):
        if not path.is_file():
            raise CaseBaseError(f"{path} is not a file. Choose another name.")
        if not over_base and is_case_base(path):
            raise CaseBaseError(f"{path} exists already, and is a case base. Choose another name.")
        if not overwrite:
            raise FileTakenError(path)
    try:
        descriptor, name = tempfile.mkstemp(path.suffix, ".partial-", path.parent)
    except OSError as error:
        raise CaseBaseError(f"Cannot write {path}: {error.strerror}.") from error
    os.close(descriptor)
    temporary = Path(name)
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if overwrite:
            temporary.replace(path)
        else:
            _take_free_name(temporary, path)
    except OSError as error:
        raise CaseBaseError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def _take_free_name(temporary: Path, path: Path) -> None:
    try:
        path.hardlink_to(temporary)
    except OSError:  # The name is taken, or the file system has no links.
        if path.exists():
            raise FileTakenError(path) from None
        temporary.rename(path)
