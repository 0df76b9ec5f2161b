"""Remembering who was deleted or erased, without their data, so that no import brings them back.

Each is kept as a salted hash: of an id, or of the whole case in a base that has no id.
"""

import hmac
import secrets
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from casebases.fingerprints import case_key
from casebases.items import Item
from casebases.raw import RawTable
from casebases.schema import MEDIA_KINDS, Schema
from casebases.store import Store
from casebases.values import id_key

REMOVED = "removed"
#: In place of a column's name: the hash is of a whole case, of an erased patient, or of a patient
#: who has had a case deleted and so can still be erased.
WHOLE_CASE, PATIENT, FORMER = "(case)", "(patient)", "(former)"


def _salt(store: Store) -> bytes:
    stored = store.item("settings", "salt")
    return bytes.fromhex(stored.meta["hex"]) if stored else b""


def _name(salt: bytes, schema: Schema, column: str, value: str) -> str:
    attribute = schema.find(column) if column in schema else None
    key = id_key(schema.person if column in (PATIENT, FORMER) else attribute, value)
    return hmac.digest(salt, f"{column}\0{key}".encode(), "sha256").hex()


def remember(store: Store, column: str, value: str) -> None:
    """Note that the cases with this value in this column were removed."""
    with store.change("delete"):
        if not (salt := _salt(store)):
            salt = secrets.token_bytes(16)
            store.put("settings", "salt", Item({"hex": salt.hex()}))
        name = _name(salt, store.schema, column, value)
        earlier = store.item(REMOVED, name)
        times = earlier.meta["times"] + 1 if earlier else 1
        store.put(REMOVED, name, Item({"column": column, "times": times}))


def whole_case(schema: Schema, cells: dict[str, str]) -> str:
    """Media are left out, because the base holds a key where the file had a name."""
    return case_key((n, text) for n, text in cells.items() if schema[n].kind not in MEDIA_KINDS)


def is_remembered(store: Store, column: str, value: str) -> bool:
    return store.item(REMOVED, _name(_salt(store), store.schema, column, value)) is not None


def was_erased(store: Store, patient: str) -> bool:
    return is_remembered(store, PATIENT, patient)


def removed_rows(store: Store, raw: RawTable, forget: bool = False) -> NDArray[np.bool_]:
    """Which rows were deleted or erased. With `forget`, they count as such no longer."""
    schema, salt, notes = store.schema, _salt(store), store.listing(REMOVED)
    found, matched = np.zeros(len(raw), np.bool_), Counter[str]()
    patient = schema.name_of("patient") or schema.name_of("id") or ""
    for noted in {meta["column"] for meta in notes.values()}:
        if column := raw.columns.get(patient if noted == PATIENT else noted):
            names = [_name(salt, schema, noted, text) for text in column.texts]
            found |= np.array([name in notes for name in names])[column.codes]
            matched.update(notes.keys() & names)
        elif noted == WHOLE_CASE:
            for position, cells in enumerate(raw.rows(list(raw.columns))):
                key = whole_case(schema, dict(zip(raw.columns, cells, strict=True)))
                name = _name(salt, schema, noted, key)
                # Identical rows are separate cases, so only as many stay out as were removed.
                if name in notes and matched[name] < notes[name]["times"]:
                    found[position] = True
                    matched[name] += 1
    for name in matched if forget else ():
        store.remove(REMOVED, name)
    return found
