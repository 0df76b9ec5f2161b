"""The tissues that a base knows, and how masks spell them.

A *label* is a tissue's place in the base's list, after the background's 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from casebases.errors import CaseBaseError, suggest
from casebases.items import Item
from casebases.readers.images import COLOUR, Photo, Pixels, read_mask
from casebases.store import Store
from casebases.values import match_key

SETTINGS = "wound settings"
BACKGROUND, UNKNOWN, UNLABELLED = 0, 254, 255
MOST_TISSUES = 30
#: By default these lie around the open wound, and are no part of its area.
_AROUND = ("callus", "maceration", "periwound", "skin", "scar")
#: A mask's value or colour, such as 2, "red", "#ff0000" or "255,0,0", and the tissue's name.
Legend = Mapping[Any, str]


@dataclass(frozen=True)
class Tissue:
    name: str
    #: What stands for it in masks: a number, or a colour as `read_mask` codes it.
    value: int
    is_open: bool = True

    @property
    def spelling(self) -> str:
        return spell(self.value)


def spell(value: int) -> str:
    return f"#{value - COLOUR:06x}" if value >= COLOUR else str(value)


def _read_value(given: Any) -> int:
    text = ",".join(map(str, given)) if isinstance(given, tuple) else str(given).strip()
    if text.isdecimal() and int(text) < 2**16:
        return int(text)
    try:
        red, green, blue = ImageColor.getrgb(f"rgb({text})" if "," in text else text)[:3]
    except ValueError:
        raise CaseBaseError(
            f"{text!r} is not a mask value. Give a number, or a colour: red, #ff0000 or 255,0,0."
        ) from None
    return COLOUR | red << 16 | green << 8 | blue


class Tissues:
    def __init__(self, listed: Sequence[Tissue] = (Tissue("background", 0, False),)) -> None:
        self.listed = list(listed)

    @classmethod
    def load(cls, store: Store) -> "Tissues":
        item = store.item(SETTINGS, "tissues")
        return cls([Tissue(**tissue) for tissue in item.meta["listed"]]) if item else cls()

    def save(self, store: Store) -> None:
        store.put(SETTINGS, "tissues", Item({"listed": [asdict(t) for t in self.listed]}))

    @property
    def names(self) -> list[str]:
        return [tissue.name for tissue in self.listed]

    def name(self, label: int) -> str:
        return "unknown" if label == UNKNOWN else self.listed[label].name

    def label(self, name: str, new: bool = False, value: int = 0) -> int:
        """A tissue's label. With `new`, one that is not listed is added."""
        name, keys = name.strip(), [match_key(known) for known in self.names]
        if match_key(name) in keys:
            return keys.index(match_key(name))
        if not new:
            raise CaseBaseError(f"There is no tissue {name!r}. {suggest(name, self.names)}")
        if match_key(name) in ("", "unknown", "ignore"):
            raise CaseBaseError(f"A tissue cannot be called {name!r}.")
        if len(self.listed) > MOST_TISSUES:
            raise CaseBaseError(f"A base holds at most {MOST_TISSUES} tissues.")
        taken = {0, *(tissue.value for tissue in self.listed)}
        value = min(set(range(256)) - taken) if value in taken else value
        self.listed.append(Tissue(name, value, not any(w in match_key(name) for w in _AROUND)))
        return len(self.listed) - 1

    def set_around(self, names: Sequence[str]) -> None:
        around = {BACKGROUND, *(self.label(name) for name in names if name != "none")}
        self.listed = [replace(t, is_open=i not in around) for i, t in enumerate(self.listed)]

    def is_open(self, labels: Any) -> Any:
        """Whether each label counts in the wound's area. What is unknown does."""
        return np.isin(labels, [UNKNOWN, *(i for i, t in enumerate(self.listed) if t.is_open)])

    def read_legend(self, legend: Legend | None) -> dict[int, int]:
        """Mask values to labels, adding any new tissue. Without a legend, the base's values."""
        labels = {0: BACKGROUND, COLOUR: BACKGROUND}
        if not legend:
            return labels | {tissue.value: label for label, tissue in enumerate(self.listed)}
        for given, name in legend.items():
            value, is_ignored = _read_value(given), match_key(name) == "ignore"
            labels[value] = UNLABELLED if is_ignored else self.label(name, new=True, value=value)
            if value == 0 and labels[value] not in (BACKGROUND, UNLABELLED):
                raise CaseBaseError(f"The mask value 0 is the background; it cannot be {name}.")
            if labels[value] == BACKGROUND and value > COLOUR:
                self.listed[0] = replace(self.listed[0], value=value)
        return labels

    def to_mask(self, labels: Pixels) -> Image.Image:
        """Labels in the values that were learned. Unknown is written as background."""
        values = np.full(256, self.listed[0].value)
        values[: len(self.listed)] = [tissue.value for tissue in self.listed]
        if values.max() < COLOUR:
            return Image.fromarray(values.astype(np.min_scalar_type(values.max()))[labels])
        colours = np.where(values < COLOUR, values * 0x010101, values)[:, None] >> [16, 8, 0]
        return Image.fromarray(colours.astype(np.uint8)[labels])


def _twin(value: int) -> int:
    """A grey level as a colour, and a grey colour as its level: masks are saved either way."""
    if value < 256:
        return COLOUR | value * 0x010101
    return value & 255 if value - COLOUR == (value & 255) * 0x010101 else -1


def read_labels(path: Path, photo: Photo, legend: dict[int, int]) -> Pixels:
    """A mask file as labels, at the size of the photo's kept pixels."""
    values, palette = read_mask(path)
    (width, height), (rows, columns) = photo.size, values.shape
    if abs(columns * height / (rows * width) - 1) > 0.02:
        raise CaseBaseError(
            f"{path} is {columns} x {rows} but its photo, upright, is {width} x {height}."
        )
    kept = Image.fromarray(values).resize(photo.pixels.shape[1::-1], Image.Resampling.NEAREST)
    distinct, codes = np.unique(np.asarray(kept), return_inverse=True)
    # Smoothed edges leave thin lines of in-between values; a tissue fills patches.
    inner = values[1:-1, 1:-1]
    sides = values[:-2, 1:-1], values[2:, 1:-1], values[1:-1, :-2], values[1:-1, 2:]
    solid = inner[np.logical_and.reduce([inner == side for side in sides])]
    # A palette's mask is read by colour if the legend names its colours, and else by index.
    named = {value for value, label in legend.items() if label != BACKGROUND}
    by_colour = any(palette.get(value) in named for value in distinct.tolist())
    spellings = [palette[value] if by_colour else value for value in distinct.tolist()]
    labels = [legend.get(value, legend.get(_twin(value), -1)) for value in spellings]
    unnamed = np.intersect1d(distinct[np.array(labels) < 0], solid[~np.isin(solid, list(legend))])
    if len(unnamed):
        listed = [spell(value) for value in unnamed[:8].tolist()]
        raise CaseBaseError(
            f"{path} has values without a tissue: {', '.join(listed)}. Name each, as in "
            f"--tissue '{listed[0]}=slough'; the names background and ignore are understood."
        )
    labelled: Pixels = np.array([UNLABELLED if n < 0 else n for n in labels], np.uint8)[codes]
    return labelled
