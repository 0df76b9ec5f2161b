"""Finished tasks on disk, so that an interrupted run resumes. They hold no id and no value."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from casebases.files import new_file
from cbr.errors import USER_ERRORS
from cbr.evaluation.study import Study
from cbr.evaluation.tasks import Arrays

SUFFIX = ".resume"
#: What an abandoned run left behind goes once the base has changed, or after so many seconds.
_STALE = 7 * 24 * 3600


class Checkpoints:
    """Where the folder is None or cannot be written, a run goes on without them."""

    def __init__(
        self, folder: Path | None, study: Study, revision: int, versions: dict[str, str]
    ) -> None:
        self.folder, self.resumed, self._prefix = folder, 0, f"{revision}-"
        self._used: list[Path] = []
        table = study.table
        columns = {name: (column.data, column.levels) for name, column in table.columns.items()}
        rest = repr((table.schema, study.knowledge, versions))
        plain = {k: v for k, v in vars(study).items() if k not in ("table", "knowledge")}
        self._study = folder and joblib.hash((columns, table.rows, table.resources, rest, plain))

    def path(self, task: Any) -> Path | None:
        if self.folder is None or not task.resumable:
            return None
        digest = hashlib.sha256(f"{self._study}{joblib.hash(task)}".encode()).hexdigest()
        self._used.append(self.folder / f"{self._prefix}{digest[:32]}.npz")
        return self._used[-1]

    def load(self, path: Path | None) -> Arrays | None:
        if path is None or not path.is_file():
            return None
        with np.load(path, allow_pickle=False) as stored:
            self.resumed += 1
            return dict(stored)

    def save(self, path: Path | None, arrays: Arrays) -> None:
        if path is not None:
            with suppress(*USER_ERRORS):
                path.parent.mkdir(0o700, exist_ok=True)
                with new_file(path, overwrite=True) as temporary:
                    np.savez(temporary, allow_pickle=False, **arrays)

    def clear(self) -> None:
        if self.folder is not None:
            with suppress(OSError):
                old = time.time() - _STALE
                stale = [
                    path
                    for path in self.folder.glob("*.npz")
                    if not path.name.startswith(self._prefix) or path.stat().st_mtime < old
                ]
                for path in self._used + stale:
                    path.unlink(missing_ok=True)
                self.folder.rmdir()
