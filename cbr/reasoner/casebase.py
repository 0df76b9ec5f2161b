"""Keeping a case base: its cases and its schema."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from casebases import editing
from casebases.items import HeldItems
from casebases.raw import RawTable
from casebases.schema import Schema
from casebases.snapshot import load_table
from casebases.store import Store
from casebases.table import Table
from cbr.ingest.concept_checks import refuse_invalid
from cbr.ingest.media import load_media, store_media
from cbr.retrieve.filters import select


class CaseBase:
    """An open case base. It sees the changes that other programs make to the file."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: tuple[int, Table] | None = None

    @classmethod
    def open(cls, path: str | Path) -> Self:
        return cls(Store(path))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def schema(self) -> Schema:
        return self.store.schema

    @property
    def table(self) -> Table:
        """Every case, as it now is."""
        with self.store.reading():
            revision = self.store.revision
            if self._loaded is None or self._loaded[0] != revision:
                self._loaded = revision, load_table(self.store)
            return self._loaded[1]

    def case(self, case_id: str | int) -> dict[str, str]:
        """A case's values as they were written."""
        with self.store.reading():
            return editing.cells_of(self.store, editing.find_row(self.store, case_id))

    def retain(self, values: Mapping[str, Any]) -> str:
        """Add a case, which is retrievable at once, and give its id."""
        with self.store.change("retain"):
            row, case_id = editing.retain(self.store, self._with_media(values))
            refuse_invalid(self.store, editing.cells_of(self.store, row))
            return case_id

    def revise(self, case_id: str | int, values: Mapping[str, Any]) -> dict[str, str]:
        """Change some of a case's values, and give what they were."""
        with self.store.change("revise"):
            old = editing.revise(self.store, case_id, self._with_media(values))
            cells = self.case(case_id)
            refuse_invalid(self.store, cells, before=cells | old)
            return old

    def delete(self, case_id: str | int) -> None:
        with self.store.change("delete"):
            editing.delete(self.store, [editing.find_row(self.store, case_id)])

    def _with_media(self, values: Mapping[str, Any]) -> dict[str, str]:
        items = HeldItems(self.store)
        raw = load_media(RawTable.from_records([values]), self.schema, Path(), items)
        store_media(self.store, items)
        return {name: column.cells()[0] for name, column in raw.columns.items()}

    def schema_toml(self) -> str:
        from casebases.schema_toml import to_toml

        return to_toml(self.schema)

    def set_schema(self, schema: Schema | str) -> None:
        """Read every value again under another schema, given as an object or as TOML."""
        from casebases.schema_toml import from_toml
        from cbr.ingest.settle import settle

        with self.store.change("schema"):
            schema = from_toml(schema, self.schema) if isinstance(schema, str) else schema
            standing = {"", *(attribute.eligible for attribute in self.schema)}
            table = editing.apply_schema(self.store, schema)
            # Only a new filter is checked for slips: an old one's last case may have gone.
            for eligible in sorted({attribute.eligible for attribute in schema} - standing):
                select(table, eligible)
            settle(self.store, table)

    def export(
        self, path: str | Path, *, identifiers: bool = False, overwrite: bool = False
    ) -> int:
        """Write the cases to a file, and give their number."""
        from casebases.export import export_cases

        return export_cases(self.store, path, identifiers=identifiers, overwrite=overwrite)
