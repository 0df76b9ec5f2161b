"""Importing files and DataFrames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from casebases.editing import apply_schema, save_schema
from casebases.errors import CaseBaseError, closest
from casebases.infer import columns_between, infer_schema, with_role
from casebases.items import HeldItems
from casebases.merging import Merge, merge
from casebases.raw import RawColumn, RawTable
from casebases.readers import read_table
from casebases.review import review
from casebases.schema import Attribute, Role, Schema
from casebases.snapshot import load_table, read_raw
from casebases.store import Store
from casebases.table import Table
from cbr.ingest.media import load_media, store_media
from cbr.ingest.settle import settle
from cbr.progress import Progress, silent

Names = str | Sequence[str]


@dataclass(frozen=True)
class ColumnReport:
    attribute: Attribute
    #: The share of cases that have a value.
    completeness: float
    checks: list[str]


@dataclass(frozen=True)
class ImportReport:
    files: list[Merge]
    columns: list[ColumnReport]
    cases: int


def column_reports(table: Table, checks: dict[str, list[str]] | None = None) -> list[ColumnReport]:
    found = review(table)
    return [
        ColumnReport(
            a,
            float(table[a.name].known.sum() / max(len(table), 1)),
            (checks or {}).get(a.name, []) + found.get(a.name, []),
        )
        for a in table.schema
    ]


def as_raw(source: Any) -> RawTable:
    """A file's path, a DataFrame or a `RawTable`, as a `RawTable`."""
    if isinstance(source, RawTable):
        return source
    if isinstance(source, str | Path):
        return read_table(source)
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
    schema: Schema | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """Bring files or DataFrames into a case base, which is made if need be. All or nothing.

    Each keyword names the columns in that role; a name may be a span, `FIRST..LAST`. `schema`
    states attributes that would otherwise be inferred.
    """
    if not sources:
        raise CaseBaseError("Give at least one file to import.")
    # A later entry wins, so an outcome may lie inside a span of later columns.
    stated: dict[Role, Names] = {
        "later": later,
        "ignored": ignore,
        "treatment": treatment,
        "identifier": identifier,
        "time": time or (),
        "patient": patient or (),
        "id": id or (),
        "outcome": outcome,
    }
    raws = []
    for done, source in enumerate(sources):
        progress("Reading", done, len(sources))
        raws.append(as_raw(source))
    is_new = not Path(base).exists()
    try:
        with Store(base, create=True) as store, store.change("import") as change:
            raws = [_under_stored_names(raw, store.schema) for raw in raws]
            old = store.schema
            checks = _extend_schema(store, raws, stated, schema)
            merges = []
            for done, (raw, source) in enumerate(zip(raws, sources, strict=True)):
                progress("Storing", done, len(raws))
                items = HeldItems(store)
                raw = load_media(raw, store.schema, folder_of(source), items, progress)
                store_media(store, items)
                merges.append(merge(store, raw))
            table = load_table(store)
            if change.cases or store.schema != old:
                settle(store, table)
            return ImportReport(merges, column_reports(table, checks), len(table))
    except BaseException:
        if is_new:
            Path(base).unlink(missing_ok=True)
        raise


def _under_stored_names(raw: RawTable, schema: Schema) -> RawTable:
    columns = {}
    absent = [name for name in schema.names if name not in raw.columns]
    for name, column in raw.columns.items():
        attribute = schema.find(name)
        if attribute is None and (near := closest(name, absent)):
            raise CaseBaseError(
                f"{raw.source} has a new column {name!r} and lacks {near[0]!r}. If they are the "
                "same, rename it in the file; if not, add the other as an empty column."
            )
        columns[attribute.name if attribute and attribute.name in absent else name] = column
    return replace(raw, columns=columns)


def _extend_schema(
    store: Store, raws: list[RawTable], stated: dict[Role, Names], given: Schema | None
) -> dict[str, list[str]]:
    """Infer the columns that are new to the base, and give the old ones any stated role."""
    old = store.schema
    names = list(dict.fromkeys([*old.names, *(name for raw in raws for name in raw.columns)]))
    roles = {
        name: role
        for role, spans in stated.items()
        for span in ([spans] if isinstance(spans, str) else spans)
        for name in columns_between(names, span)
    }
    declared = {name: a for raw in raws for name, a in raw.declared.items()}
    declared |= {attribute.name: attribute for attribute in given or ()}
    fresh = {name: _pooled(raws, name) for name in names[len(old) :]}
    held = {a.name: a.role for a in old} | roles
    inferred = infer_schema(RawTable(fresh, declared=declared), held)
    recast = [a.name for a in old if roles.get(a.name, a.role) != a.role]
    cells = read_raw(store).columns if recast else {}
    kept = [with_role(a, roles[a.name], cells[a.name]) if a.name in recast else a for a in old]
    simulated = old.simulated or bool(given and given.simulated)
    schema = Schema((*kept, *inferred.schema), simulated)
    if recast or (len(old) and schema.name_of("id") != old.name_of("id")):
        apply_schema(store, schema)
    else:
        save_schema(store, schema)
    return inferred.checks


def _pooled(raws: list[RawTable], name: str) -> RawColumn:
    columns = [raw.columns[name] for raw in raws if name in raw.columns]
    if len(columns) == 1:
        return columns[0]
    return RawColumn.of([cell for column in columns for cell in column.cells()])
