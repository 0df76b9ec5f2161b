"""Wound photos as a base keeps them: each with its patient, wound, date, scale and labels."""

import datetime
import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.readers.images import Photo, Pixels, decode_png, encode_png
from casebases.store import Store
from cbr.wound.frame import Box, Frame, Point, checked_box, content_box
from cbr.wound.tissues import SETTINGS

PHOTOS, LOOKS, MODEL = "wound photos", "wound looks", "wound model"


@dataclass(frozen=True)
class Details:
    """All that is said about a photo. Coordinates are in its pixels as taken."""

    #: W1, W2 and so on; empty for a photo that is not stored.
    name: str = ""
    patient: str = ""
    wound: str = ""
    date: datetime.date | None = None
    pixels_per_cm: float | None = None
    box: Box | None = None
    outline: list[Point] | None = None
    #: The file's name, kept only for a photo without a patient: it may spell a person's name.
    file: str = ""
    has_mask: bool = False
    has_corrections: bool = False
    digest: str = ""
    #: The base's revision when this was last written.
    revision: int = 0

    @property
    def teaches(self) -> bool:
        return self.has_mask or self.has_corrections

    @property
    def title(self) -> str:
        parts = self.name, self.file, self.patient, self.wound, self.date
        return " ".join(str(part) for part in parts if part)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"date": self.date and self.date.isoformat()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Details":
        known = {name: stored[name] for name in vars(cls())}
        known["date"] = known["date"] and datetime.date.fromisoformat(known["date"])
        return cls(**known)


@dataclass(frozen=True, eq=False)
class WoundPhoto:
    photo: Photo
    details: Details = field(default_factory=Details)
    #: Labels at the size of the photo's pixels: a clinician's "mask", and single "corrections".
    layers: dict[str, Pixels] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return self.details.digest or hashlib.sha256(self.photo.pixels.tobytes()).hexdigest()[:24]

    def changed(self, **details: Any) -> "WoundPhoto":
        """With other details, which are checked. An empty box, outline or scale clears it."""
        size = self.photo.size
        for name in ("box", "outline"):
            if details.get(name) is not None and not len(details[name]):
                details[name] = None
        if details.get("box") is not None:
            details["box"] = checked_box(details["box"], size)
        if details.get("outline") is not None:
            details["outline"] = _checked_outline(details["outline"], size)
        if (scale := details.get("pixels_per_cm")) is not None:
            # From a field of view of 10 m down to one of 1 mm.
            if not max(size) / 1000 <= scale <= max(size) * 10:
                raise CaseBaseError(
                    f"A scale of {scale:g} pixels per cm cannot be right for a photo of "
                    f"{size[0]} x {size[1]} pixels."
                )
            details["pixels_per_cm"] = float(scale)
        return replace(self, details=replace(self.details, **details))

    @property
    def guide(self) -> Box | None:
        """The box that the clinician drew, or that holds their outline."""
        if self.details.outline:
            corners = np.array(self.details.outline)
            return checked_box([*corners.min(axis=0), *corners.max(axis=0)], self.photo.size)
        return self.details.box

    def frame(self, side: int, extent: float) -> Frame:
        """The whole photo or, given a guide, enough around it for the wound to span `extent`."""
        size, box = self.photo.size, content_box(self.photo)
        if self.guide:
            low, high = np.reshape(self.guide, (2, 2))
            span = max((high - low).max() / min(extent, 0.8), 64 * max(size) / 1024, 48)
            if span < 0.7 * max(size):
                corner = np.clip((low + high - span) / 2, 0, np.maximum(np.array(size) - span, 0))
                box = checked_box([*corner, *(corner + span)], size)
            elif (low < box[:2]).any() or (high > box[2:]).any():
                box = (0, 0, *size)
        return Frame.over(size, box, side)


def _checked_outline(points: Any, size: tuple[int, int]) -> list[Point]:
    corners = np.asarray(points, float)
    if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3:
        raise CaseBaseError("An outline is three or more points, each x,y.")
    if not ((corners >= 0) & (corners <= size)).all():
        raise CaseBaseError(f"The outline leaves the photo, which is {size[0]} x {size[1]} pixels.")
    if np.linalg.svd(corners - corners.mean(axis=0), compute_uv=False)[1] < 2:
        raise CaseBaseError("The outline encloses nothing: its points lie on a line.")
    return [(x, y) for x, y in corners.tolist()]


def owners(*details: Details) -> dict[str, list[str]]:
    """The part of an item's JSON by which erasing a patient finds it."""
    return {"patients": sorted({one.patient for one in details if one.patient})}


def list_photos(store: Store) -> list[Details]:
    listed = [Details.from_dict(meta) for meta in store.listing(PHOTOS).values()]
    return sorted(listed, key=lambda details: int(details.name[1:]))


def load_photo(store: Store, name: str) -> WoundPhoto:
    item = store.item(PHOTOS, name)
    if item is None:
        raise CaseBaseError(f"There is no stored photo {name}. List them with: cbr wound list")
    layers = {layer: decode_png(png) for layer, png in item.arrays.items() if layer != "png"}
    return WoundPhoto(Photo.from_item(item), Details.from_dict(item.meta), layers)


def pack_photo(record: WoundPhoto) -> tuple[Details, Item]:
    """The slow part of saving, which is done before the base is locked."""
    details = replace(
        record.details,
        file="" if record.details.patient else record.details.file,
        has_mask="mask" in record.layers,
        has_corrections="corrections" in record.layers,
        digest=record.digest,
    )
    item = record.photo.to_item()
    item.arrays.update({layer: encode_png(labels) for layer, labels in record.layers.items()})
    return details, item


def save_photo(store: Store, details: Details, item: Item, looks: dict[str, Any]) -> Details:
    """Store a packed photo, and the features by which similar wounds are found."""
    with store.change("wound photo") as change:
        if details.name:
            before = load_photo(store, details.name).details
            if before.revision != details.revision:
                raise CaseBaseError(f"{details.name} was changed meanwhile; try again.")
            if before.teaches and before.patient != details.patient:
                store.remove(MODEL)
        else:
            # A counter never gives a removed photo's name to another.
            last = store.item(SETTINGS, "count")
            number = 1 + (last.meta["photos"] if last else 0)
            store.put(SETTINGS, "count", Item({"photos": number}))
            details = replace(details, name=f"W{number}")
        details = replace(details, revision=change.revision)
        meta = item.meta | details.to_dict() | owners(details)
        store.put(PHOTOS, details.name, Item(meta, item.arrays))
        store.put(LOOKS, details.name, Item(owners(details), looks))
    return details
