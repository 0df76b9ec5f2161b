"""Edges, thinning and thresholds of a grey image."""

import numpy as np
from scipy import ndimage

from signals.grid import Array

#: The eight neighbours, anticlockwise from the east.
_AROUND = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def edge_strength(grey: Array, sigma: float = 1.0) -> Array:
    """Sobel's gradient of the smoothed image, in grey levels per pixel."""
    smooth = ndimage.gaussian_filter(grey.astype(np.float32), sigma)
    strength: Array = np.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1)) / 8
    return strength


def otsu(histogram: Array) -> int:
    """The bin up to which the lower of the two most distinct classes runs."""
    below = np.cumsum(histogram, dtype=np.float64)
    sums = np.cumsum(histogram * np.arange(len(histogram)), dtype=np.float64)
    between = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(
        below * (below[-1] - below), 1
    )
    return int(between.argmax())


def _removable() -> tuple[Array, Array]:
    """For each pattern of neighbours, whether each of Guo and Hall's two passes clears a pixel."""
    bits = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.bool_)
    sides, corners = bits[:, 0::2], bits[:, 1::2]
    crossings = (~sides & (corners | np.roll(sides, -1, axis=1))).sum(axis=1)
    pairs = np.minimum((corners | sides).sum(axis=1), (corners | np.roll(sides, -1, 1)).sum(axis=1))
    simple = (crossings == 1) & (pairs >= 2) & (pairs <= 3)
    first, second = (
        simple & ~((turned[:, 1] | turned[:, 2] | ~turned[:, 7]) & turned[:, 0])
        for turned in (bits, np.roll(bits, 4, axis=1))
    )
    return first, second


def thinned(marks: Array) -> Array:
    """Lines one pixel wide, connected as the marks were."""
    weights = np.zeros((3, 3), np.uint8)
    for bit, (down, across) in enumerate(_AROUND):
        weights[1 + down, 1 + across] = 1 << bit
    lines, before, passes = marks.astype(np.bool_), -1, _removable()
    while lines.sum() != before:
        before = lines.sum()
        for removable in passes:
            lines &= ~removable[ndimage.correlate(lines.view(np.uint8), weights, mode="constant")]
    return lines
