"""Measuring a lesion in a box, by its grey levels alone."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from casebases.errors import CaseBaseError
from casebases.readers.images import as_photo
from cbr.wound.frame import Frame
from cbr.wound.photos import WoundPhoto
from cbr.wound.size import Size, measure
from signals.edges import edge_strength, otsu, thinned
from signals.grid import Array


@dataclass(frozen=True, eq=False)
class Lesion:
    #: The box's grey levels, thinned edges, and pixels of the lesion.
    grey: Array
    edges: Array
    region: Array
    threshold: int
    #: The lesion lies at or below the threshold, rather than above it.
    is_dark: bool
    #: In the photo's pixels as taken.
    pixels: int
    size: Size
    #: How many of the box's pixels have each grey level.
    histogram: Array
    notes: list[str]

    @property
    def mean_grey(self) -> float | None:
        return float(self.grey[self.region].mean()) if self.region.any() else None

    def steps(self) -> Image.Image:
        """The box, its edges and the lesion, side by side."""
        panels = [self.grey, self.edges * np.uint8(255), self.region * np.uint8(255)]
        return Image.fromarray(np.hstack([np.pad(p, 1, constant_values=128) for p in panels]))

    def to_dict(self) -> dict[str, Any]:
        size = {name: value for name, value in asdict(self.size).items() if name != "area_error"}
        return size | {
            "pixels": self.pixels,
            "threshold": self.threshold,
            "dark": self.is_dark,
            "mean_grey": self.mean_grey,
            "edge_pixels": int(self.edges.sum()),
            "histogram": self.histogram.tolist(),
            "notes": self.notes,
        }


def measure_lesion(
    source: Any,
    box: Any = None,
    *,
    threshold: int | None = None,
    dark: bool | None = None,
    pixels_per_cm: float | None = None,
) -> Lesion:
    """The largest patch on one side of a threshold, with its holes filled.

    By default the threshold is Otsu's, and the lesion is the side that the box's border is not.
    """
    if threshold is not None and not 0 <= threshold <= 255:
        raise CaseBaseError(f"The threshold is a grey level from 0 to 255, not {threshold}.")
    record = WoundPhoto(as_photo(source)).changed(box=box, pixels_per_cm=pixels_per_cm)
    photo, whole = record.photo, Image.fromarray(record.photo.pixels).convert("L")
    step = np.tile(np.divide(photo.size, whole.size), 2)
    corners = np.rint((record.details.box or (0, 0, *photo.size)) / step).astype(int)
    grey = np.asarray(whole.crop(tuple(corners.tolist())))
    if min(grey.shape) < 4:
        raise CaseBaseError("The box is too small to measure in.")
    frame = Frame(photo.size, tuple((corners * step).tolist()), grey.shape)
    strength = edge_strength(grey)
    levels = (strength * (255 / max(strength.max(), 1))).astype(np.uint8)
    edges = thinned(levels > otsu(np.bincount(levels.ravel(), minlength=256)))
    # A median takes out speckle and leaves a clean edge where it was.
    smooth = ndimage.median_filter(grey, 3)
    if threshold is None:
        threshold = otsu(np.bincount(smooth.ravel(), minlength=256))
    low, border = (
        smooth <= threshold,
        np.pad(np.zeros(np.subtract(grey.shape, 2), np.bool_), 1, constant_values=True),
    )
    is_dark = bool(low[border].mean() < 0.5) if dark is None else dark
    patches = ndimage.label(low == is_dark)[0]
    largest = np.bincount(patches.ravel(), patches.ravel() > 0).argmax()
    region = ndimage.binary_fill_holes((patches == largest) & (patches > 0))
    size = measure(region, frame)[0]
    notes = {
        "Nothing in the box stands out from its border.": not region.any(),
        "The lesion reaches the box's edge: widen the box, or set the threshold.": region[
            border
        ].any(),
        "There is no scale: sizes are in pixels.": pixels_per_cm is None,
    }
    return Lesion(
        grey,
        edges,
        region,
        threshold,
        is_dark,
        round(size.area),
        size.scaled(pixels_per_cm),
        np.bincount(grey.ravel(), minlength=256),
        [note for note, applies in notes.items() if applies],
    )
