"""A whole base as a zip of JSON and NumPy arrays, which imports again to an equal base."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from casebases.editing import encode_cells
from casebases.errors import CaseBaseError
from casebases.export import pseudonyms
from casebases.files import new_file
from casebases.items import Item, unpack_arrays
from casebases.readers.text import open_zip, reading_as
from casebases.schema import Attribute
from casebases.snapshot import DERIVED, parse_cases, read_raw, save_snapshot
from casebases.store import FORMAT_VERSION, Store
from casebases.values import id_key

_FORMAT = "clinical-cbr"


def write_archive(store: Store, path: Path, *, identifiers: bool, overwrite: bool) -> int:
    """Write everything, and give the number of cases."""
    with (
        new_file(path, overwrite) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        store.reading(),
    ):
        stand_ins = {} if identifiers else _stand_ins(store)
        patient_column = store.schema.name_of("patient") or store.schema.name_of("id") or ""
        person = store.schema.person
        numbers = {id_key(person, text): n for text, n in stand_ins.get(patient_column, {}).items()}
        items = []
        for key, collection, name, meta, names in store.all(
            "SELECT key, collection, name, meta, array_names FROM items ORDER BY key"
        ):
            if collection in DERIVED:
                continue
            about = [row for (row,) in store.all("SELECT row FROM item_cases WHERE item = ?", key)]
            item = {"collection": collection, "name": name, "meta": json.loads(meta)}
            if patient_column in stand_ins and "patients" in item["meta"]:
                _rename_patients(item["meta"], numbers, person)
            items.append(item | {"arrays": json.loads(names), "about": about})
            if items[-1]["arrays"]:
                packed = store.one("SELECT arrays FROM items WHERE key = ?", key)
                archive.writestr(f"arrays/{len(items)}.npy", packed)
        with archive.open("cases.jsonl", "w", force_zip64=True) as file:
            file.writelines(f"{encode_cells(case)}\n".encode() for case in _cases(store, stand_ins))
        audit = store.all("SELECT * FROM audit ORDER BY revision")
        head = {"format": _FORMAT, "version": FORMAT_VERSION, "next_row": store.next_row}
        archive.writestr("base.json", json.dumps(head | {"items": items, "audit": audit}))
        return int(store.one("SELECT count(*) FROM cases"))


def _stand_ins(store: Store) -> dict[str, dict[str, str]]:
    """For each private column, what takes the place of each text. The rest become empty."""
    private = [attribute for attribute in store.schema if attribute.is_private]
    found: dict[str, dict[str, str]] = {attribute.name: {} for attribute in private}
    if keys := [attribute for attribute in private if attribute.role in ("id", "patient")]:
        raw = read_raw(store)
        for key in keys:
            cells, numbered = raw.columns[key.name].cells(), pseudonyms(key, raw).cells()
            found[key.name] = dict(zip(cells, numbered, strict=True))
    return found


def _rename_patients(
    meta: dict[str, Any], numbers: dict[str, str], person: Attribute | None
) -> None:
    def number(patient: str) -> str:
        return numbers.setdefault(id_key(person, patient), f"other-{len(numbers)}")

    meta["patients"] = list(map(number, meta["patients"]))
    if meta.get("patient"):
        meta["patient"] = number(meta["patient"])


def _cases(store: Store, stand_ins: dict[str, dict[str, str]]) -> Iterator[dict[str, Any]]:
    names, id_name = store.schema.names, store.schema.name_of("id")
    hidden = {names.index(name): texts for name, texts in stand_ins.items()}

    def withheld(listed: str) -> list[str]:
        cells: list[str] = json.loads(listed)
        for place, texts in hidden.items():
            if place < len(cells):
                cells[place] = texts.get(cells[place], "")
        return cells

    for row, key, cells, imported, revision in store.db.execute("SELECT * FROM cases"):
        case = {"row": row, "id": key, "cells": withheld(cells), "revision": revision}
        if id_name in stand_ins:
            case["id"] = case["cells"][names.index(id_name)]
        yield case | {"imported": None if imported is None else withheld(imported)}


def is_archive(path: Path) -> bool:
    if path.suffix.lower() != ".zip":
        return False
    with reading_as("a zip file", path.name), open_zip(path) as archive:
        return "base.json" in archive.namelist()


def restore_archive(store: Store, path: Path) -> None:
    """Fill an empty base from a full export."""
    with store.change("import") as change:
        if store.revision:
            raise CaseBaseError(f"{path.name} is a whole case base. Import it under a new name.")
        with reading_as("a full export", path.name), open_zip(path) as archive:
            head = json.loads(archive.read("base.json"))
            if head["format"] != _FORMAT or head["version"] > FORMAT_VERSION:
                raise CaseBaseError(f"{path.name} is from a newer version; upgrade clinical-cbr.")
            _restore_cases(store, archive, head["next_row"])
            for number, stored in enumerate(head["items"], 1):
                packed = archive.read(f"arrays/{number}.npy") if stored["arrays"] else b""
                item = Item(stored["meta"], unpack_arrays(stored["arrays"], packed))
                store.put(stored["collection"], stored["name"], item, stored["about"])
            store.db.executemany("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", head["audit"])
            change.revision = store.revision + 1
            save_snapshot(store, parse_cases(store))


def _restore_cases(store: Store, archive: zipfile.ZipFile, next_row: int) -> None:
    store.db.execute("INSERT INTO sqlite_sequence VALUES ('cases', ?)", (next_row - 1,))
    with archive.open("cases.jsonl") as lines:
        for case in map(json.loads, lines):
            case["cells"] = encode_cells(case["cells"])
            if case["imported"] is not None:
                case["imported"] = encode_cells(case["imported"])
            store.db.execute(
                "INSERT INTO cases VALUES (:row, :id, :cells, :imported, :revision)", case
            )
