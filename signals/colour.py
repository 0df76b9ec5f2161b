"""Colour spaces, exposure, and the colour of each cell. Planes are [channel, y, x]."""

import numpy as np

from signals.grid import Array, binned, cell_histograms, cell_statistics

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
#: Linear sRGB to XYZ, relative to the D65 white.
_XYZ = (
    np.array(
        [
            [0.412453, 0.357580, 0.180423],
            [0.212671, 0.715160, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ]
    )
    / [[0.95047], [1], [1.08883]]
).astype(np.float32)
#: The range and number of bins of L, a, b, hue and saturation. Hue is turned to put red mid-way.
_BINS = ((0, 100, 6), (-5, 55, 6), (-10, 50, 6), (0.38, 0.7, 8), (0, 1, 5))


def to_lab(pixels: Array) -> Array:
    """CIE L*a*b* planes of sRGB bytes [y, x, channel]."""
    linear = _LINEAR.astype(np.float32).take(np.moveaxis(pixels, -1, 0))
    xyz = (_XYZ @ linear.reshape(3, -1)).reshape(linear.shape)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def to_hsv(pixels: Array) -> Array:
    """Hue, saturation and value planes, each from 0 to 1."""
    red, green, blue = np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = np.where(value == red, green - blue, sixths) / (6 * np.maximum(chroma, 1))
    return np.stack([hue + (hue < 0), chroma / np.maximum(value, 1), value / 255])


def relit(pixels: Array, gains: Array | float, gamma: float = 1.0) -> Array:
    """The same scene with the light in each channel multiplied, and then raised to a power."""
    light = np.minimum(np.broadcast_to(gains, 3)[:, None] * _LINEAR, 1) ** gamma
    tables = np.rint(np.interp(light, _LINEAR, np.arange(256))).astype(np.uint8)
    return np.stack([table.take(pixels[..., c]) for c, table in enumerate(tables)], axis=-1)


def centre_sample(image: Array) -> Array:
    """Some of the pixels or cells of the middle, where the subject is: [sample, channel]."""
    height, width = image.shape[:2]
    step = max(max(height, width) // 64, 1)
    middle = image[
        height // 8 : height - height // 8 : step, width // 8 : width - width // 8 : step
    ]
    return middle.reshape(-1, image.shape[2])


def steadied(pixels: Array) -> Array:
    """The photo at a standard exposure, judged by its brighter parts."""
    bright = np.quantile(_LINEAR[centre_sample(pixels).max(axis=1)], 0.85)
    return relit(pixels, float(np.clip(0.62 / max(bright, 1e-3), 0.5, 6)))


def colour_features(lab: Array, hsv: Array, cell: int) -> tuple[Array, Array, Array]:
    """Each cell's means and deviations of L, a, b, hue, saturation and value, and histograms."""
    turned = np.where(hsv[0] < 0.5, hsv[0] + 0.5, hsv[0] - 0.5)
    planes = np.stack([*lab, turned, *hsv[1:]])
    histograms = [
        cell_histograms(binned(plane, low, high, bins), bins, cell)
        for plane, (low, high, bins) in zip(planes, _BINS, strict=False)
    ]
    return *cell_statistics(planes, cell), np.concatenate(histograms, axis=-1)
