"""Co-occurrence features, local binary patterns and wavelet energies of every cell."""

import numpy as np

from signals.grid import Array, as_cells, cell_histograms, cell_means, count_codes
from signals.wavelets import dwt

HARALICK = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")
#: Rows down and columns across to the other pixel of a pair.
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
PATTERNS = 10


def cooccurrence(codes: Array, levels: int, cell: int, offsets: Array) -> Array:
    """[row, column, level, level]: symmetric shares of the pairs within each cell, pooled."""
    cells = as_cells(codes.astype(np.uint16), cell)
    counts = np.zeros((cells.shape[0], cells.shape[2], levels * levels), np.float32)
    for down, across in offsets:
        left, right = max(-across, 0), cell - max(across, 0)
        first = cells[:, : cell - down, :, left:right]
        second = cells[:, down:, :, left + across : right + across]
        counts += count_codes(first * levels + second, levels * levels)
    matrices = counts.reshape(*counts.shape[:2], levels, levels)
    shares: Array = (matrices + matrices.swapaxes(2, 3)) / (2 * counts[0, 0].sum())
    return shares


def haralick(matrices: Array) -> Array:
    """The `HARALICK` features of co-occurrence matrices, along a last axis."""
    levels = matrices.shape[-1]
    shares = matrices.reshape(-1, levels * levels)
    i, j = np.indices((levels, levels)).reshape(2, -1) - (levels - 1) / 2
    kernels = [(i - j) ** 2, abs(i - j), 1 / (1 + (i - j) ** 2), i, i * i]
    contrast, dissimilarity, homogeneity, mean, square = np.array(kernels, np.float32) @ shares.T
    variance = square - mean * mean
    correlation = 1 - contrast / (2 * np.maximum(variance, 1e-4))
    energy = np.sqrt(np.einsum("ij,ij->i", shares, shares))
    entropy = -np.einsum("ij,ij->i", shares, np.log(np.maximum(shares, 1e-12)))
    features = [contrast, dissimilarity, homogeneity, energy, correlation, entropy]
    return np.stack(features, axis=-1).reshape(*matrices.shape[:-2], -1)


def cooccurrence_features(codes: Array, levels: int, cell: int, distance: int = 1) -> Array:
    """`HARALICK` features over the four directions together, so that turning changes little."""
    return haralick(cooccurrence(codes, levels, cell, distance * np.array(DIRECTIONS)))


def _uniform_codes() -> Array:
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), PATTERNS - 1).astype(np.uint8)


def binary_patterns(plane: Array) -> Array:
    """Each pixel's rotation-invariant uniform pattern of 8 points at radius 1, from 0 to 9."""
    height, width = plane.shape
    padded = np.pad(plane.astype(np.float32), 1, mode="edge")

    def rise(down: int, across: int) -> Array:
        shifted: Array = padded[1 + down : 1 + down + height, 1 + across : 1 + across + width]
        return shifted - padded[1:-1, 1:-1]

    around = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
    rises = {offset: rise(*offset) for offset in around}
    bits = np.zeros(plane.shape, np.uint8)
    for bit, (down, across) in enumerate(around):
        value = rises[down, across]
        if down and across:
            # A diagonal point lies between four pixels; this has the sign of its interpolation.
            value = value + (2**0.5 - 1) * (rises[down, 0] + rises[0, across])
        bits += (value >= 0).view(np.uint8) * np.uint8(1 << bit)
    return _uniform_codes().take(bits)


def pattern_features(plane: Array, cell: int) -> Array:
    return cell_histograms(binary_patterns(plane), PATTERNS, cell)


def wavelet_energies(plane: Array, cell: int, levels: int = 3, wavelet: str = "haar") -> Array:
    """[row, column, level, band]: mean squared horizontal, vertical and diagonal details.

    The finest level comes first. `cell` must be a multiple of `2**levels`.
    """
    energies = []
    for level in range(1, levels + 1):
        low, high = dwt(plane, wavelet, axis=0)
        plane, vertical = dwt(low, wavelet, axis=1)
        horizontal, diagonal = dwt(high, wavelet, axis=1)
        bands = [
            cell_means(band * band, cell >> level) for band in (horizontal, vertical, diagonal)
        ]
        energies.append(np.stack(bands, axis=-1))
    return np.stack(energies, axis=2)
