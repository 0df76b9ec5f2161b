"""The features of a photo's cells, and of a whole image."""

from itertools import pairwise

import numpy as np
from PIL import Image

from signals.colour import centre_sample, colour_features, steadied, to_hsv, to_lab
from signals.grid import Array, binned, blurred, cell_histograms, cell_means, enclosure
from signals.texture import cooccurrence_features, pattern_features, wavelet_energies

#: Widths of the context around a cell, in cells.
CONTEXT = (1.0, 2.0, 4.0, 8.0)
#: How many of a cell's features, the first ones, are of its own pixels and not its context.
OWN_FEATURES = 70
#: A whole image is described at this many pixels square, in 4 x 4 parts.
DESCRIBED_SIDE = 192
_PARTS = 4


def _detail(plane: Array, cell: int, levels: int) -> Array:
    """Log wavelet energies, with horizontal and vertical added: a photo has no upright."""
    energies = wavelet_energies(plane, cell, levels)
    bands: Array = np.dstack([energies[..., 0] + energies[..., 1], energies[..., 2]])
    return np.log(bands + 0.1, out=bands)


def cell_features(pixels: Array, cell: int = 8) -> Array:
    """[row, column, feature]: colour, texture and context. The first three are mean L, a and b."""
    pixels = steadied(pixels)
    lab = to_lab(pixels)
    means, deviations, histograms = colour_features(lab, to_hsv(pixels), cell)
    light, red, yellow = np.moveaxis(means[..., :3], -1, 0)
    # Shade scales a and b with L + 16; these ratios do not change with it.
    shadeless = np.dstack([red, yellow]) / (light[..., None] + 16) * 60
    detail, redness = _detail(lab[0], cell, 3), _detail(lab[1], cell, 3)[..., :3]
    deviations = np.log(deviations + np.array([0.5, 0.5, 0.5, 0.005, 0.005, 0.005], np.float32))
    core = np.dstack([means[..., :3], shadeless, means[..., 4], detail[..., 1], redness[..., 1]])
    # Against the photo's usual colour, mostly skin, a cast of the light cancels out.
    usual = centre_sample(core)
    low, middle, high = np.quantile(usual, [0.25, 0.5, 0.75], axis=0).astype(np.float32)
    relative = core - middle
    scales = [relative, *(blurred(relative, sigma) for sigma in CONTEXT)]
    rings = [inner - outer for inner, outer in pairwise(scales[1:])]
    variety = [
        np.log(np.maximum(blurred(relative[..., :3] ** 2, sigma) - mean[..., :3] ** 2, 0) + 1)
        for sigma, mean in zip(CONTEXT[:3], scales[1:], strict=False)
    ]
    smooth = scales[1][..., :5]
    texture = cooccurrence_features(binned(lab[0], 0, 100, 12), 12, cell)
    texture[..., 0] = np.log1p(texture[..., 0])
    rows, columns = (np.linspace(-1, 1, size, dtype=np.float32) for size in light.shape)
    features = [
        means,
        shadeless,
        deviations,
        np.sqrt(histograms),
        texture,
        pattern_features(lab[0], cell),
        detail,
        redness,
        relative,
        np.arcsinh(relative / (high - low + 0.05 * usual.std(axis=0) + 1e-3))[..., :5],
        relative - scales[1],
        *rings,
        scales[-1],
        *variety,
        enclosure(smooth) - smooth,
        enclosure(-smooth) + smooth,
        np.hypot(rows[:, None], columns),
    ]
    return np.dstack(features).astype(np.float32)


def image_features(pixels: Array) -> dict[str, Array]:
    """A whole image's colour, co-occurrence, patterns and wavelet energies, by family.

    Each is given for the whole and for the middle. Texture also has its spread over the parts.
    """
    square = Image.fromarray(pixels).resize((DESCRIBED_SIDE,) * 2, Image.Resampling.BILINEAR)
    pixels, part = np.asarray(square), DESCRIBED_SIDE // _PARTS
    lab = to_lab(pixels)
    grey = (lab[0] - lab[0].mean()) / (lab[0].std() + 1)
    is_colour = np.ptp(pixels, axis=2).mean() > 2
    even = steadied(pixels) if is_colour else pixels
    means, deviations, histograms = colour_features(to_lab(even), to_hsv(even), part)
    tones = cell_histograms(binned(grey, -2, 2, 8), 8, part)
    codes = binned(grey, -2.5, 2.5, 16)
    pyramid = {step: cell_means(grey, step) for step in (1, 2, 4, 8)}
    families = {
        "colour": np.dstack([means, deviations, np.sqrt(histograms), np.sqrt(tones)]),
        "co-occurrence": np.dstack([cooccurrence_features(codes, 16, part, d) for d in (1, 3, 8)]),
        "patterns": np.dstack([pattern_features(p, part // step) for step, p in pyramid.items()]),
        "wavelets": np.log(wavelet_energies(grey, part, 4) + 1e-4).reshape(_PARTS, _PARTS, -1),
    }
    described = {}
    for name, grid in families.items():
        summaries = [grid.mean(axis=(0, 1)), grid[1:-1, 1:-1].mean(axis=(0, 1))]
        summaries += [] if name == "colour" else [grid.std(axis=(0, 1))]
        described[name] = np.concatenate(summaries).astype(np.float32)
    return described
