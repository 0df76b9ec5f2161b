"""Keeping wound photos in a case base."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.readers.images import Photo, as_photo
from casebases.removed import was_erased
from casebases.snapshot import load_table
from casebases.store import Store
from casebases.values import code_key, id_key, match_key
from cbr.wound.frame import Box, Frame, content_box
from cbr.wound.intake import as_date
from cbr.wound.photos import (
    LOOKS,
    MODEL,
    PHOTOS,
    Details,
    WoundPhoto,
    list_photos,
    load_photo,
    pack_photo,
    save_photo,
)
from cbr.wound.tissues import UNLABELLED, Tissues
from signals.images import DESCRIBED_SIDE, image_features

#: A stored photo's name, a file's path, an array, or a photo already read.
Source = str | Path | np.ndarray[Any, Any] | Photo | WoundPhoto
Packed = tuple[Details, Item, dict[str, Any]]


def looks_of(record: WoundPhoto, labels: Any, frame: Frame) -> dict[str, Any]:
    """The features of the wound and its edge, or of the whole photo if it shows none."""
    found = np.argwhere((labels > 0) & (labels != UNLABELLED))[:, ::-1]
    box: Box = record.guide or content_box(record.photo)
    if len(found):
        low, high = frame.to_photo([found.min(axis=0) - 4, found.max(axis=0) + 5])
        box = tuple(np.clip([*low, *high], 0, frame.size * 2).tolist())
    return image_features(Frame.over(frame.size, box, DESCRIBED_SIDE).cut(record.photo.pixels))


class WoundPhotos:
    """The wound photos of an open case base."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @classmethod
    @contextmanager
    def open(cls, path: str | Path, create: bool = False) -> Iterator[Self]:
        """A base that this created is removed again if nothing was stored in it."""
        is_new = create and not Path(path).exists()
        with Store(path, create=create) as store:
            try:
                yield cls(store)
            finally:
                if is_new and not store.revision:
                    store.close()
                    Path(path).unlink()

    @property
    def tissues(self) -> Tissues:
        return Tissues.load(self.store)

    @property
    def patient_key(self) -> Callable[[str], str]:
        """What two spellings of one patient's id share in this base."""
        return partial(id_key, self.store.schema.person)

    def photos(self, patient: str | None = None, wound: str | None = None) -> list[Details]:
        """The stored photos, in the order in which they came."""
        key = self.patient_key
        return [
            details
            for details in list_photos(self.store)
            if (patient is None or key(details.patient) == key(patient))
            and (wound is None or match_key(details.wound) == match_key(wound))
        ]

    def series(self, patient: str | None = None) -> list[tuple[str, str]]:
        """Each patient and wound that has photos."""
        key = self.patient_key
        pairs = {
            (key(details.patient), match_key(details.wound)): (details.patient, details.wound)
            for details in reversed(self.photos(patient))
            if details.patient
        }
        return sorted(pairs.values())

    def case_photo(self, case_id: str | int) -> WoundPhoto:
        """The image that a case holds as an attribute, with the case's patient and date."""
        table = load_table(self.store)
        position, schema = table.position(case_id), table.schema
        keys = [table[a.name].value(position) for a in schema if a.kind == "image"]
        item = self.store.item("media", next((str(key) for key in keys if key), ""))
        if item is None:
            raise CaseBaseError(f"Case {case_id} has no image.")
        who, when = schema.name_of("patient"), schema.name_of("time")
        day = table.text(when, position) if when and schema[when].kind == "date" else None
        patient = table.text(who, position) if who else table.id(position)
        return self.record(Photo.from_item(item), patient=patient, date=day or None)

    def record(
        self, source: Source, among: list[Details] | None = None, **given: Any
    ) -> WoundPhoto:
        """A photo with the details given, over those stored if the base has this very photo.

        Details are `patient`, `wound`, `date`, `pixels_per_cm`, `box` and `outline`.
        """
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & {"patient", "wound"}:
            given[name] = str(given[name]).strip()
        if "date" in given:
            given["date"] = as_date(given["date"])
        if isinstance(source, WoundPhoto):
            return source.changed(**given)
        is_path = isinstance(source, str | Path)
        if is_path and re.fullmatch(r"[Ww]\d+", str(source)) and not Path(str(source)).exists():
            return load_photo(self.store, str(source).upper()).changed(**given)
        photo = as_photo(source)
        file = Path(str(source)).name if is_path else ""
        record = WoundPhoto(photo, Details(date=photo.taken, file=file))
        for stored in list_photos(self.store) if among is None else among:
            if stored.digest != record.digest:
                continue
            if _differ(stored.patient, given.get("patient"), self.patient_key):
                raise CaseBaseError(
                    f"This photo is stored already, as {stored.name}, for another patient. "
                    f"If that was a mistake: cbr wound add BASE {stored.name} --patient ID"
                )
            # One photo may show two wounds, and is then stored for each.
            if not _differ(stored.wound, given.get("wound")):
                record = load_photo(self.store, stored.name)
                if record.photo.size == photo.size:
                    return record.changed(**given)
                record = WoundPhoto(photo, Details(date=photo.taken, file=file))
        return record.changed(**given)

    def pack(self, record: WoundPhoto, labels: Any = None, frame: Frame | None = None) -> Packed:
        details = record.details
        if details.patient and not (details.date or record.layers):
            raise CaseBaseError(
                f"{details.file or 'The photo'} does not say when it was taken; give its --date."
            )
        if frame is None:
            frame = Frame.over(record.photo.size, (0, 0, *record.photo.size), 256)
            labels = (
                frame.cut(record.layers["mask"]) if "mask" in record.layers else np.zeros((1, 1))
            )
        if details.patient and was_erased(self.store, details.patient):
            raise CaseBaseError("That patient was erased from this base, so the photo is not kept.")
        return *pack_photo(record), looks_of(record, labels, frame)

    def save(self, packed: Iterable[Packed], tissues: Tissues | None = None) -> list[Details]:
        """Store photos, and the tissues that their labels refer to. All or nothing."""
        with self.store.change("wound photos"):
            if tissues:
                if (stored := self.tissues.names) != tissues.names[: len(stored)]:
                    raise CaseBaseError("The base's tissues were changed meanwhile; try again.")
                tissues.save(self.store)
            return [save_photo(self.store, *parts) for parts in packed]

    def remove(self, name: str) -> None:
        """Remove a photo, and all that was learned from it."""
        with self.store.change("remove wound photo"):
            details = load_photo(self.store, name.upper()).details
            for collection in (PHOTOS, LOOKS):
                self.store.remove(collection, details.name)
            if details.teaches:
                self.store.remove(MODEL)


def _differ(stored: str, given: str | None, key: Callable[[str], str] = code_key) -> bool:
    return bool(stored and given and key(stored) != key(given))
