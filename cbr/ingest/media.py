"""Photos and recordings: a cell names a file, and the base keeps what is in it.

The module of each kind has `load(path, attribute) -> (media, features)`: two items, the second
small enough to read for every case when a query needs it. Both are stored under one key, which
takes the file's name's place in the cell.
"""

import hashlib
import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import FEATURES as FEATURES
from casebases.items import MEDIA as MEDIA
from casebases.items import HeldItems, pack_arrays
from casebases.raw import RawColumn, RawTable
from casebases.schema import MEDIA_KINDS, Schema
from casebases.store import Store
from casebases.values import MISSING_SPELLINGS, code_key, value_reader
from cbr.errors import USER_ERRORS
from cbr.progress import Progress, silent

_LOADERS = {"image": "cbr.wound.attribute", "waveform": "cbr.abr.attribute"}


def load_media(
    raw: RawTable, schema: Schema, folder: Path, items: HeldItems, progress: Progress = silent
) -> RawTable:
    """Read the files that media cells name into `items`, and put their keys in the cells."""
    columns = dict(raw.columns)
    for name, column in raw.columns.items():
        attribute = schema[name]
        if attribute.kind not in MEDIA_KINDS:
            continue
        read, keys = value_reader(attribute), list(column.texts)
        for code, text in enumerate(column.texts):
            if read(text) is None or items.item(FEATURES, text) is not None:
                continue
            progress(f"Reading {name}", code, len(keys))
            try:
                loader = import_module(_LOADERS[attribute.kind])
                media, features = loader.load(folder / text.strip(), attribute)
            except USER_ERRORS as error:
                place = raw.place(int(np.argmax(column.codes == code)))
                raise CaseBaseError(f"{place}{name}: {error}") from error
            digest = hashlib.sha256(pack_arrays(media.arrays)).hexdigest()
            key = keys[code] = f"{attribute.kind}-{digest[:16]}"
            items.held[MEDIA, key], items.held[FEATURES, key] = media, features
        columns[name] = RawColumn(keys, column.codes)
    return replace(raw, columns=columns)


def with_recordings(raw: RawTable, folder: Path) -> RawTable:
    """The table, with each column whose cells name recordings described as a waveform."""
    described = dict(raw.described)
    for name, column in raw.columns.items():
        cells = [
            text.strip() for text in column.texts[:4] if code_key(text) not in MISSING_SPELLINGS
        ]
        paths = [folder / cell for cell in cells]
        if name in raw.declared or name in described or not cells:
            continue
        # A folder named 1 or M beside the table is more likely a coincidence.
        if all(len(cell) > 2 for cell in cells) and all(map(os.path.exists, paths)):
            from cbr.abr.readers import is_recording

            if all(path.suffix.lower() in (".csv", ".tsv") or is_recording(path) for path in paths):
                described[name] = {"kind": "waveform"}
    return replace(raw, described=described)


def store_media(store: Store, items: HeldItems) -> None:
    for (collection, key), item in items.held.items():
        store.put(collection, key, item)
