"""Importing files and DataFrames."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from casebases.conventions import settle_cells
from casebases.editing import apply_schema, drop_unused_media, save_schema
from casebases.errors import CaseBaseError
from casebases.extending import Names, Wishes, decide_schema, under_known_names
from casebases.fingerprints import table_digest
from casebases.items import HeldItems, Item
from casebases.merging import Merge, merge
from casebases.raw import RawTable
from casebases.readers import read_table, read_tables
from casebases.readers.options import DEFAULTS
from casebases.readers.options import ReadOptions as ReadOptions
from casebases.removed import removed_rows
from casebases.review import review
from casebases.schema import Attribute, Role, Schema
from casebases.snapshot import load_table
from casebases.store import Store
from casebases.table import Table
from cbr.impute.marks import refuse_imputed
from cbr.ingest.concept_checks import concept_checks
from cbr.ingest.media import load_media, store_media, with_recordings
from cbr.progress import Progress, silent

_FILES = "files"


@dataclass(frozen=True)
class ColumnReport:
    attribute: Attribute
    #: The share of cases that have a value.
    completeness: float
    checks: list[str]

    def to_dict(self) -> dict[str, Any]:
        return self.attribute.to_dict() | {"completeness": self.completeness, "checks": self.checks}


@dataclass(frozen=True)
class ImportReport:
    files: list[Merge]
    columns: list[ColumnReport]
    cases: int

    def to_dict(self) -> dict[str, Any]:
        files, columns = map(asdict, self.files), (column.to_dict() for column in self.columns)
        return {"cases": self.cases, "files": list(files), "columns": list(columns)}


def column_reports(table: Table, checks: dict[str, list[str]] | None = None) -> list[ColumnReport]:
    found, concepts = review(table), concept_checks(table)
    return [
        ColumnReport(
            a,
            float(table[a.name].known.sum() / max(len(table), 1)),
            (checks or {}).get(a.name, []) + found.get(a.name, []) + concepts.get(a.name, []),
        )
        for a in table.schema
    ]


def as_raw(source: Any, options: ReadOptions = DEFAULTS) -> RawTable:
    """A file's path, a DataFrame or a `RawTable`, as a `RawTable`."""
    if isinstance(source, RawTable):
        return source
    if isinstance(source, str | Path):
        return read_table(source, options)
    from casebases.frames import as_frame, raw_from_frame

    return raw_from_frame(as_frame(source))


def folder_of(source: Any) -> Path:
    """Where the files that a table's cells name are looked for."""
    return Path(source).parent if isinstance(source, str | Path) else Path()


def import_cases(
    base: str | Path,
    *sources: Any,
    outcome: Names = (),
    id: str | None = None,
    patient: str | None = None,
    time: str | None = None,
    ignore: Names = (),
    later: Names = (),
    treatment: Names = (),
    identifier: Names = (),
    feature: Names = (),
    kinds: Mapping[str, str] | None = None,
    convert: Sequence[str] = (),
    schema: Schema | None = None,
    options: ReadOptions = DEFAULTS,
    restore: bool = False,
    progress: Progress = silent,
) -> ImportReport:
    """Bring files or DataFrames into a case base, which is made if need be. All or nothing.

    `outcome` to `feature` name the columns in each role; a name may be a span, `FIRST..LAST`.
    `kinds`, `convert` and `schema` state what would otherwise be inferred, and `options` how to
    read the files. Only with `restore` do cases that were deleted or erased come back.
    """
    if not sources:
        raise CaseBaseError("Give at least one file to import.")
    # A later entry wins, so an outcome may lie inside a span of later columns.
    roles: dict[Role, Names] = {
        "later": later,
        "ignored": ignore,
        "feature": feature,
        "treatment": treatment,
        "identifier": identifier,
        "time": time or (),
        "patient": patient or (),
        "id": id or (),
        "outcome": outcome,
    }
    wishes = Wishes(roles, kinds or {}, convert, schema)
    progress("Reading", 0, 1)
    archive = _archive_among(sources)
    tables = [] if archive else _read(sources, options)
    is_new = not Path(base).exists()
    with Store(base, create=True) as store:
        try:
            with store.change("import"):
                if archive:
                    return _restore(store, archive)
                return _import(store, tables, wishes, options, restore, progress)
        except BaseException:
            if is_new:
                with suppress(CaseBaseError):
                    store.discard_if_unused()
            raise


def _archive_among(sources: Sequence[Any]) -> Path | None:
    if len(sources) > 1 or not isinstance(sources[0], str | Path):
        return None
    if (path := Path(sources[0])).suffix.lower() != ".zip":
        return None
    from casebases.archive import is_archive

    return path if is_archive(path) else None


def _restore(store: Store, archive: Path) -> ImportReport:
    from casebases.archive import restore_archive

    restore_archive(store, archive)
    table = load_table(store)
    return ImportReport([Merge(archive.name, len(table))], column_reports(table), len(table))


def _read(sources: Sequence[Any], options: ReadOptions) -> list[tuple[Path, RawTable]]:
    paths = [source for source in sources if isinstance(source, str | Path)]
    tables = read_tables(paths, options) if paths else []
    tables += [(Path(), as_raw(s)) for s in sources if not isinstance(s, str | Path)]
    if not all(len(raw) for _, raw in tables):
        raise CaseBaseError("The table holds no cases.")
    return tables


def _import(
    store: Store,
    tables: list[tuple[Path, RawTable]],
    wishes: Wishes,
    options: ReadOptions,
    restore: bool,
    progress: Progress,
) -> ImportReport:
    from cbr.ingest.settle import settle

    cases, old = load_table(store), store.schema
    refuse_imputed([raw for _, raw in tables], old)
    raws = under_known_names([with_recordings(raw, folder) for folder, raw in tables], old)
    decided = decide_schema(raws, wishes, options, cases)
    schema = decided.schema
    is_reread = schema.attributes[: len(old)] != old.attributes
    if is_reread or (len(cases) and schema.name_of("id") != old.name_of("id")):
        cases = apply_schema(store, schema)
    else:
        save_schema(store, schema)
    merges = []
    for done, ((folder, _), raw) in enumerate(zip(tables, raws, strict=True)):
        progress("Storing", done, len(raws))
        raw = settle_cells(raw, replace(cases, schema=schema), options)
        merges.append(replace(_take(store, raw, folder, restore, progress), notes=raw.notes))
    table = load_table(store)
    drop_unused_media(store, table)
    if schema != old or any(file.added or file.changed for file in merges):
        settle(store, table)
    return ImportReport(merges, column_reports(table, decided.checks), len(table))


def _take(store: Store, raw: RawTable, folder: Path, restore: bool, progress: Progress) -> Merge:
    """Merge one table, without the cases that were removed, and not twice if it has no id."""
    removed = removed_rows(store, raw, forget=restore)
    wanted = np.full(len(raw), True) if restore else ~removed
    digest = "" if store.schema.name_of("id") else table_digest(raw)
    items, part = HeldItems(store), raw if wanted.all() else raw.take(np.flatnonzero(wanted))
    part = load_media(part, store.schema, folder, items, progress)
    # The same names in another folder may be other photos, and so other cases.
    fresh = {key for collection, key in items.held if store.item(collection, key) is None}
    if digest and store.item(_FILES, digest) is not None:
        if restore and removed.any():
            part = part.take(np.flatnonzero(removed))
        elif not fresh:
            return Merge(
                raw.source, unchanged=len(part), repeated=True, removed=len(raw) - len(part)
            )
    if digest:
        store.put(_FILES, digest, Item())
    store_media(store, items)
    return replace(merge(store, part), removed=int((~wanted).sum()))
