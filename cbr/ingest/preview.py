"""What an import would decide about a file, for a user to correct before anything is stored."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from casebases.conventions import settle_cells
from casebases.errors import CaseBaseError
from casebases.extending import decide_schema
from casebases.infer import with_role
from casebases.infer_kinds import known_counts
from casebases.schema import Kind, Role, Schema
from casebases.table import Table, natural_key
from cbr.ingest.importing import as_raw, column_reports, import_cases
from cbr.progress import Progress, silent


class Preview:
    def __init__(self, source: Path) -> None:
        self.source, self._raw = source, as_raw(source)
        inferred = decide_schema([self._raw])
        #: What the reader left out or chose, such as title rows and the sheet.
        self.notes = list(self._raw.notes)
        self._one_at_a_time = threading.Lock()
        self._checks = dict(inferred.checks)
        self._read(inferred.schema)

    def _read(self, schema: Schema) -> None:
        settled = settle_cells(self._raw, Table(schema, {}, np.empty(0, np.int64)))
        self.columns = column_reports(Table.parse(settled, schema), self._checks)
        self.schema = schema

    def __len__(self) -> int:
        return len(self._raw)

    def examples(self, name: str) -> list[str]:
        if self.schema[name].is_private:
            return []
        return [text for text in self._raw.columns[name].texts[:4] if text.strip()][:3]

    def change(self, name: str, kind: Kind, role: Role) -> None:
        """Read one column in another way. If its values do not allow it, nothing changes."""
        with self._one_at_a_time:
            self._change(name, kind, role)

    def _change(self, name: str, kind: Kind, role: Role) -> None:
        old, cells = self.schema[name], self._raw.columns[name]
        new = with_role(old, role, cells) if role != old.role else old
        if kind != old.kind:
            levels = sorted(known_counts(cells), key=natural_key) if kind == "ordinal" else []
            new = replace(new, kind=kind, levels=levels)
        self._checks.pop(name, None)
        attributes = tuple(new if attribute is old else attribute for attribute in self.schema)
        self._read(replace(self.schema, attributes=attributes))

    def create(self, base: Path, progress: Progress = silent) -> Path:
        if base.exists():
            raise CaseBaseError(f"{base} exists already; choose another name.")
        with self._one_at_a_time:
            schema = self.schema
        import_cases(base, self.source, schema=schema, progress=progress)
        return base
