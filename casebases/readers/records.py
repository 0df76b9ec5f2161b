"""JSON and JSON Lines: an object for each case."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from casebases import limits
from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.readers.text import read_text
from casebases.values import to_text


def read_documents(path: Path) -> Iterator[Any]:
    """The JSON values in a file, be it one or one to a line. Numbers stay as they are written."""
    text = read_text(path)
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_object)
    end = 0
    try:
        while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
            document, end = decoder.raw_decode(text, start)
            yield document
    except json.JSONDecodeError as error:
        raise CaseBaseError(
            f"{path.name}, line {error.lineno}, column {error.colno}: not JSON ({error.msg})."
        ) from error
    except RecursionError as error:
        raise _too_deep(path.name) from error
    except KeyError as error:
        raise CaseBaseError(f"{path.name}: an object has two keys named {error}.") from error


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value:
            raise KeyError(key)
    return found


def _too_deep(source: str) -> CaseBaseError:
    return CaseBaseError(f"{source} is nested more than {limits.NESTING} deep, which is the limit.")


def read_records(documents: list[Any], source: str) -> RawTable:
    records = _records(documents[0]) if len(documents) == 1 else documents
    if not records:
        raise CaseBaseError(f"{source} holds no cases.")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise CaseBaseError(f'{source}, row {number}: a case is an object, as in {{"age": 7}}.')
    return table_of((flattened(record, source) for record in records), source)


def _records(document: Any) -> list[Any]:
    """The cases in a list, in a wrapper such as {"patients": [...]}, or in pandas' layouts."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(type(r) is list for r in data):
        return [dict(zip(map(to_text, names), row, strict=False)) for row in data]
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    parts = list(document.values())
    if len(parts) > 1 and all(isinstance(p, list) and len(p) == len(parts[0]) for p in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(p, dict) and p and all(map(str.isdigit, p)) for p in parts):
        rows = dict.fromkeys(row for part in parts for row in part)
        return [{name: part.get(row) for name, part in document.items()} for row in rows]
    if len(parts) > 1 and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        return [{"key": key, **part} for key, part in document.items()]
    return [document]


def flattened(record: dict[str, Any], source: str) -> dict[str, Any]:
    """An inner object's keys as `outer.inner`. A list is a set, and a list of objects several."""
    found: dict[str, list[Any]] = {}

    def visit(value: Any, name: str, depth: int) -> None:
        if depth > limits.NESTING:
            raise _too_deep(source)
        if isinstance(value, dict):
            for key, inner in value.items():
                visit(inner, f"{name}.{key}" if name else str(key).strip(), depth + 1)
        elif isinstance(value, list):
            if not value:
                found.setdefault(name, [])
            for inner in value:
                visit(inner, name, depth + 1)
        else:
            found.setdefault(name, []).append(value)

    visit(record, "", 0)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def table_of(records: Iterable[dict[str, Any]], source: str, **details: Any) -> RawTable:
    listed = list(records)
    limits.check_cells(len(listed), len({name for record in listed for name in record}), source)
    return RawTable.from_records(listed, source=source, **details)
