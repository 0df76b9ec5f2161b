"""A reader for each file format; each gives a `RawTable`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.readers import redcap
from casebases.readers.fhir import is_fhir, read_fhir
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.readers.phenopackets import is_phenopacket, read_phenopackets
from casebases.readers.records import read_documents, read_records
from casebases.readers.text import reading_as

_FHIR, _PACKETS = "FHIR R4", "phenopackets"
_JSON = (".json", ".jsonl", ".ndjson")
#: The module, loaded when needed, whose `read_MODULE(path, options)` reads each ending.
_MODULES = {
    ".arff": "arff",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".parquet": "parquet",
    ".pq": "parquet",
    **dict.fromkeys((".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), "statistical"),
}
_REMEDIES = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or .csv."),
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), "Choose its rows with --sql."),
    ".xml": "Export it as CSV or JSON.",
    ".zip": "Unpack it first.",
    ".cbr": "It is a case base; write its cases out with: cbr export",
}


def read_table(path: str | Path, options: ReadOptions = DEFAULTS) -> RawTable:
    """Read a file of cases, in the format that its name shows, or a folder of JSON files."""
    return read_tables([path], options)[0][1]


def read_tables(
    sources: Sequence[str | Path], options: ReadOptions = DEFAULTS
) -> list[tuple[Path, RawTable]]:
    """The tables in some files, each with its folder.

    FHIR files make one table together, as do phenopackets; a REDCap dictionary describes the rest.
    """
    if options.sql:
        from casebases.readers.sql import read_sql

        return [(Path(), _within_limits(read_sql(str(source), options))) for source in sources]
    if any("://" in str(source) for source in sources):
        raise CaseBaseError("Give a file, or a database's address with a query in --sql.")
    tables: list[tuple[Path, RawTable]] = []
    joint: dict[str, tuple[list[Path], list[Any]]] = {}
    for given in map(Path, sources):
        for path in _json_files(given) if given.is_dir() else [given]:
            if _ending(path) not in _JSON:
                tables.append((path, _read_file(path, options)))
                continue
            documents = list(read_documents(path))
            listed = documents[0] if len(documents) == 1 and type(documents[0]) is list else None
            first = next(iter(listed or documents), None)
            if is_fhir(first) or is_phenopacket(first):
                paths, gathered = joint.setdefault(_FHIR if is_fhir(first) else _PACKETS, ([], []))
                paths.append(given)
                gathered += listed or documents
            elif not (given.is_dir() and _FHIR in joint and path.stem in ("log", "manifest")):
                tables.append((path, read_records(documents, path.name)))
    for kind, (paths, gathered) in joint.items():
        others = len(set(paths)) - 1
        source = f"{paths[0].name} and {others:,} more" if others else paths[0].name
        with reading_as(kind, source):
            if kind == _FHIR:
                tables.append((paths[0], read_fhir(gathered, source, options.per)))
            else:
                tables.append((paths[0], read_phenopackets(gathered, source)))
    return [(path.parent, _within_limits(raw)) for path, raw in _described(tables, options)]


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _json_files(folder: Path) -> list[Path]:
    paths = sorted(p for p in folder.iterdir() if _ending(p) in _JSON and p.name[0] != ".")
    if not paths:
        raise CaseBaseError(f"{folder} is a folder without JSON files. Name the files to read.")
    return sorted(paths, key=lambda path: path.stem in ("log", "manifest"))


def _read_file(path: Path, options: ReadOptions) -> RawTable:
    if not path.exists():
        raise CaseBaseError(f"Cannot read {path}: there is no such file.")
    if remedy := _REMEDIES.get(_ending(path)):
        raise CaseBaseError(f"Cannot read {path.name}. {remedy}")
    module = _MODULES.get(_ending(path), "delimited")
    if path.suffix.lower() == ".gz" and module not in ("arff", "delimited"):
        raise CaseBaseError(f"Cannot read {path.name}. Unpack it first.")
    read = getattr(import_module(f"{__name__}.{module}"), f"read_{module}")
    raw: RawTable = read(path, options)
    return raw


def _described(
    tables: list[tuple[Path, RawTable]], options: ReadOptions
) -> list[tuple[Path, RawTable]]:
    """Each table under its REDCap dictionary: one that is named, given with it, or beside it."""
    dictionaries = [raw for _, raw in tables if redcap.is_dictionary(raw)]
    if len(dictionaries) == len(tables):
        raise CaseBaseError("A REDCap dictionary holds no cases. Give its data export too.")
    described = []
    for path, raw in tables:
        if redcap.is_dictionary(raw):
            continue
        named = Path(options.dictionary) if options.dictionary else None
        if not named and len(dictionaries) == 1:
            raw = redcap.with_dictionary(raw, dictionaries[0])
        elif found := named or redcap.dictionary_beside(path):
            dictionary = _read_file(found, DEFAULTS)
            if named or redcap.is_dictionary(dictionary):
                raw = redcap.with_dictionary(raw, dictionary)
        described.append((path, raw))
    return described


def _within_limits(raw: RawTable) -> RawTable:
    limits.check_columns(len(raw.columns), raw.source)
    if not len(raw):
        raise CaseBaseError(f"{raw.source} holds no cases.")
    for name, column in raw.columns.items():
        limits.check_cell(max(map(len, column.texts)), f"{raw.source}, {name[:80]}")
    return raw
