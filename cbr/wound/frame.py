"""The part of a photo that is analysed, at the working resolution, under a grid of cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from casebases.errors import CaseBaseError
from casebases.readers.images import Photo, Pixels

#: A cell's side, in working pixels.
CELL = 8
#: Left, top, right and bottom, in the photo's pixels as taken.
Box = tuple[float, float, float, float]
Point = tuple[float, float]
#: Borders no brighter than this are padding.
_PADDING = 6


def checked_box(box: Any, size: tuple[int, int]) -> Box:
    """Two opposite corners in any order, cut to the photo."""
    if len(box) != 4 or not np.isfinite(box).all():
        raise CaseBaseError("A box is four numbers: left, top, right, bottom.")
    left, right = np.clip(sorted(box[0::2]), 0, size[0]).tolist()
    top, bottom = np.clip(sorted(box[1::2]), 0, size[1]).tolist()
    if min(right - left, bottom - top) < 4:
        raise CaseBaseError(
            f"The box must cover at least 4 x 4 of the photo's {size[0]} x {size[1]} pixels. "
            "Give it as left, top, right, bottom."
        )
    return left, top, right, bottom


def content_box(photo: Photo) -> Box:
    """The photo without any black padding."""
    lit = photo.pixels[..., 0] > _PADDING
    lit |= photo.pixels[..., 2] > _PADDING
    columns, rows = (np.flatnonzero(lit.mean(axis) > 0.02) for axis in (0, 1))
    if min(len(columns), len(rows)) < 2 * CELL:
        return 0, 0, *photo.size
    across, down = photo.size[0] / lit.shape[1], photo.size[1] / lit.shape[0]
    left, top, right, bottom = map(int, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
    return left * across, top * down, right * across, bottom * down


@dataclass(frozen=True)
class Frame:
    #: The whole photo's width and height.
    size: tuple[int, int]
    box: Box
    #: Rows and columns of working pixels.
    shape: tuple[int, int]

    @classmethod
    def over(cls, size: tuple[int, int], box: Box, side: int) -> "Frame":
        """A frame whose longer side is `side` working pixels."""
        extent = box[3] - box[1], box[2] - box[0]
        rows, columns = (max(round(side / CELL * part / max(extent)), 2) for part in extent)
        return cls(size, box, (rows * CELL, columns * CELL))

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of cells."""
        return self.shape[0] // CELL, self.shape[1] // CELL

    @property
    def step(self) -> Point:
        """A working pixel's width and height, in the photo's pixels."""
        left, top, right, bottom = self.box
        return (right - left) / self.shape[1], (bottom - top) / self.shape[0]

    def cut(self, whole: Pixels) -> Pixels:
        """The frame's part of the photo (RGB) or of its labels, given at any resolution."""
        ratio = np.tile([whole.shape[1] / self.size[0], whole.shape[0] / self.size[1]], 2)
        box = np.minimum(self.box * ratio, whole.shape[1::-1] * 2)
        method = Image.Resampling.BICUBIC if whole.ndim == 3 else Image.Resampling.NEAREST
        return np.asarray(Image.fromarray(whole).resize(self.shape[::-1], method, tuple(box)))

    def spread(self, labels: Pixels, shape: tuple[int, ...], fill: int = 0) -> Pixels:
        """The frame's labels, placed in an array of `shape` that covers the whole photo."""
        low = self.to_working(np.array([[0, 0], self.size])).ravel()
        placed = Image.fromarray(labels).transform(
            (shape[1], shape[0]), Image.Transform.EXTENT, tuple(low), fillcolor=fill
        )
        return np.array(placed)

    def to_working(self, points: Any) -> NDArray[np.float64]:
        placed: NDArray[np.float64] = (np.asarray(points, float) - self.box[:2]) / self.step
        return placed

    def to_photo(self, points: Any) -> NDArray[np.float64]:
        placed: NDArray[np.float64] = np.asarray(points, float) * self.step + self.box[:2]
        return placed

    def cell_at(self, point: Point) -> tuple[int, int]:
        """The row and column of the cell under a point of the photo."""
        column, row = self.to_working(point) // CELL
        if not (0 <= row < self.grid[0] and 0 <= column < self.grid[1]):
            left, top, right, bottom = self.box
            raise CaseBaseError(
                f"The point {point[0]:g},{point[1]:g} is outside the part that was assessed: "
                f"x from {left:.0f} to {right:.0f}, y from {top:.0f} to {bottom:.0f}."
            )
        return int(row), int(column)
