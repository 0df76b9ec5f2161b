"""A region's outline and size, and a photo's scale."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import contourpy
import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from casebases.errors import CaseBaseError
from casebases.readers.images import as_photo
from cbr.wound.frame import Frame, Point
from signals.colour import to_lab
from signals.grid import Array


@dataclass(frozen=True)
class Size:
    """Area and perimeter are of all the parts; length and width are of the largest."""

    area: float
    perimeter: float
    #: The longest distance across, and the extent at right angles to it.
    length: float
    width: float
    #: How far the area of another photo of the same wound may be from this one.
    area_error: float = 0.0
    #: "cm", or "pixels" of the photo as taken.
    unit: str = "pixels"

    def scaled(self, pixels_per_cm: float | None) -> "Size":
        if pixels_per_cm is None:
            return self
        lengths = {n: getattr(self, n) / pixels_per_cm for n in ("perimeter", "length", "width")}
        areas = {n: getattr(self, n) / pixels_per_cm**2 for n in ("area", "area_error")}
        return replace(self, **lengths, **areas, unit="cm")


def _enclosed(line: Array) -> float:
    x, y = line.T
    return abs(float(x[:-1] @ y[1:] - y[:-1] @ x[1:])) / 2


def outlines(region: Array, frame: Frame) -> list[Array]:
    """Closed lines around a frame's region, in the photo's pixels, the largest first."""
    padded = np.pad(region, 3).astype(np.float32)
    # Smoothing takes the staircase out of the perimeter; the pixels keep thin parts from vanishing.
    height = 0.9 * ndimage.gaussian_filter(padded, 1) + 0.1 * padded
    lines: Any = contourpy.contour_generator(z=height).lines(0.5)
    return sorted((frame.to_photo(line - 2.5) for line in lines), key=_enclosed, reverse=True)


def measure(region: Array, frame: Frame) -> tuple[Size, list[Array]]:
    lines, area = outlines(region, frame), float(region.sum() * np.prod(frame.step))
    if not lines:
        return Size(area, 0, 0, 0), []
    perimeter = sum(float(np.hypot(*np.diff(line, axis=0).T).sum()) for line in lines)
    hull = lines[0][ConvexHull(lines[0], qhull_options="QJ").vertices]
    chords = (hull[:, None] - hull).reshape(-1, 2)
    longest = chords[np.hypot(*chords.T).argmax()]
    length = float(np.hypot(*longest))
    width = float(np.ptp(hull @ [-longest[1], longest[0]])) / length
    return Size(area, perimeter, length, width), lines


def polygon_region(corners: Any, frame: Frame) -> Array:
    """The frame's pixels inside a polygon of the photo."""
    # Drawn finer and reduced, as drawing includes the pixels under the line itself.
    image = Image.new("L", (frame.shape[1] * 4, frame.shape[0] * 4))
    ImageDraw.Draw(image).polygon((frame.to_working(corners) * 4).ravel().tolist(), 255)
    return np.asarray(image.reduce(4)) > 150


def ruler_scale(first: Point, second: Point, cm: float) -> float:
    """Pixels per cm, from two points on a ruler and the distance between them."""
    pixels = float(np.hypot(first[0] - second[0], first[1] - second[1]))
    if not (cm > 0 and 5 <= pixels < np.inf):
        raise CaseBaseError(
            "A ruler needs two points at least 5 pixels apart, and a length over 0."
        )
    return pixels / cm


def marker_scale(source: Any, point: Point, cm: float) -> float:
    """Pixels per cm, from a point on a plain disc, ring or square that is `cm` across."""
    photo = as_photo(source)
    if not cm > 0:
        raise CaseBaseError("A marker's size must be over 0 cm.")
    frame = Frame.over(photo.size, (0, 0, *photo.size), min(max(photo.size), 1024))
    frame.cell_at(point)
    x, y = frame.to_working(point).astype(int)
    lab = ndimage.uniform_filter(to_lab(frame.cut(photo.pixels)), (1, 3, 3))
    # Shade changes a marker's lightness, and its a and b in step.
    colours = np.dstack([0.4 * lab[0], *(lab[1:] * 66 / (lab[0] + 26))])
    own = np.median(colours[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4], axis=(0, 1))
    difference = np.linalg.norm(colours - own, axis=2)
    # Only a size that holds over a range of tolerances is the marker's own edge.
    sizes = [_marker_across(difference <= limit, x, y, frame) for limit in range(6, 40, 2)]
    steady = [(a + b) / 2 for a, b in pairwise(sizes) if a and abs(b / a - 1) < 0.02]
    if not steady:
        raise CaseBaseError(
            f"There is no plain disc, ring or square at {point[0]:g},{point[1]:g} that stands out, "
            "lies whole in the photo and faces the camera. Give two points on it, as on a ruler."
        )
    return float(np.median(steady)) / cm


def _marker_across(alike: Array, x: int, y: int, frame: Frame) -> float:
    """The longer side of the patch at a point, or 0 if it has no marker's shape."""
    # Closing bridges a line or a stitch that crosses the marker.
    alike = ndimage.minimum_filter(ndimage.maximum_filter(ndimage.binary_opening(alike), 5), 5)
    patches = ndimage.label(alike)[0]
    patch = patches == patches[y, x]
    if not alike[y, x] or patch.sum() < 100 or patch[[0, -1]].any() or patch[:, [0, -1]].any():
        return 0
    points = frame.to_photo(np.argwhere(patch & ~ndimage.binary_erosion(patch))[:, ::-1])
    hull = ConvexHull(points, qhull_options="QJ")
    turns = np.linspace(0, np.pi, 180, endpoint=False)
    spans = np.ptp(points[hull.vertices] @ [np.cos(turns), np.sin(turns)], axis=0)
    tightest = int((spans * np.roll(spans, 90)).argmin())
    short, long = sorted([spans[tightest], spans[tightest - 90]])
    filled = hull.volume / (short * long)
    if short < 0.8 * long or not (0.76 < filled < 0.81 or filled > 0.94):
        return 0
    # Tilt shortens one side only.
    return float(long if filled > 0.94 else spans.max()) + frame.step[0]
