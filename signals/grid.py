"""Sums, histograms and neighbourhoods of all the cells of an image at once.

An image's sides are whole multiples of `cell`. Results are [row, column, ...] over the cells.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signals.errors import SignalError

Array = NDArray[Any]


def as_cells(plane: Array, cell: int) -> Array:
    """A view [row, y, column, x]."""
    height, width = plane.shape
    if height % cell or width % cell:
        raise SignalError(f"{width} x {height} pixels do not divide into cells of {cell}.")
    return plane.reshape(height // cell, cell, width // cell, cell)


def cell_means(plane: Array, cell: int) -> Array:
    strips = as_cells(plane, cell).sum(axis=1, dtype=np.float32)
    means: Array = strips @ np.full(cell, 1 / cell**2, np.float32)
    return means


def cell_statistics(planes: Array, cell: int) -> tuple[Array, Array]:
    """The mean and standard deviation of each of [plane, y, x]."""
    means = np.stack([cell_means(plane, cell) for plane in planes], axis=-1)
    squares = np.stack([cell_means(plane * plane, cell) for plane in planes], axis=-1)
    return means, np.sqrt(np.maximum(squares - means * means, 0))


def count_codes(cells: Array, bins: int) -> Array:
    """How often each whole number below `bins` occurs in each of [row, y, column, x]."""
    rows, _, columns, _ = cells.shape
    starts = bins * np.arange(rows * columns).reshape(rows, 1, columns, 1)
    counts = np.bincount((cells + starts).ravel(), minlength=rows * columns * bins)
    return counts.reshape(rows, columns, bins).astype(np.float32)


def cell_histograms(codes: Array, bins: int, cell: int) -> Array:
    """The share of each cell's pixels that has each code."""
    return count_codes(as_cells(codes, cell), bins) / cell**2


def binned(plane: Array, low: float, high: float, bins: int) -> Array:
    """Equal bins from `low` to `high`; the outer ones take what lies beyond."""
    codes: Array = np.clip((plane - low) * (bins / (high - low)), 0, bins - 1).astype(np.uint8)
    return codes


@lru_cache(maxsize=64)
def _gaussian(size: int, sigma: float) -> Array:
    steps = np.arange(size)
    weights = np.exp(-0.5 * ((steps[:, None] - steps) / sigma) ** 2)
    weights[weights < 1e-6] = 0
    matrix: Array = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return matrix


def blurred(grid: Array, sigma: float) -> Array:
    """The Gaussian-weighted mean around each of [row, column, feature]."""
    rows, columns, _ = grid.shape
    down = (_gaussian(rows, sigma) @ grid.reshape(rows, -1)).reshape(grid.shape)
    smooth: Array = _gaussian(columns, sigma) @ down
    return smooth


def resampled(grid: Array, shape: tuple[int, ...]) -> Array:
    """[row, column, feature] interpolated linearly to another number of rows and columns."""
    for axis, size in enumerate(shape[:2]):
        last = grid.shape[axis] - 1
        places = np.clip((np.arange(size) + 0.5) * ((last + 1) / size) - 0.5, 0, last)
        below = places.astype(np.intp)
        part = np.expand_dims((places - below).astype(np.float32), (1 - axis, 2))
        grid = (
            grid.take(below, axis) * (1 - part)
            + grid.take(np.minimum(below + 1, last), axis) * part
        )
    return grid


def enclosure(grid: Array) -> Array:
    """The least of the greatest values to the left, right, above and below: high inside a ring."""
    sides = [np.maximum.accumulate(grid, axis) for axis in (0, 1)]
    sides += [np.flip(np.maximum.accumulate(np.flip(grid, axis), axis), axis) for axis in (0, 1)]
    enclosed: Array = np.minimum.reduce(sides)
    return enclosed
