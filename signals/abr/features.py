"""Features of traces, batched: samples run along the last axis.

Each ratio is of a baseline to a response window, so the nearer to 0, the likelier a response.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from signals.abr.filtering import resampler
from signals.abr.waveform import Floats
from signals.errors import SignalError
from signals.wavelets import detail_matrix

#: At this rate, 256 samples last 12.8 ms and the fourth detail, D4, holds 625 to 1,250 Hz.
WAVELET_RATE_HZ, WAVELET_SAMPLES, WAVELET_LEVEL = 20_000, 256, 4
BAND_EDGES_HZ = (100, 350, 700, 1500)


def at_wavelet_rate(traces: Floats, rate_hz: float) -> Floats:
    """The first 12.8 ms, or as many whole D4 coefficients' worth as there are, at 20 kHz."""
    block = 2**WAVELET_LEVEL
    size = min(
        round(traces.shape[-1] * WAVELET_RATE_HZ / rate_hz) // block * block, WAVELET_SAMPLES
    )
    if not size:
        raise SignalError("The wavelet features need at least 0.8 ms of samples.")
    if rate_hz == WAVELET_RATE_HZ:
        return traces[..., :size]
    traces = traces[..., : int(size * rate_hz / WAVELET_RATE_HZ) + block]
    grid = (0, size, 1000 / WAVELET_RATE_HZ)
    analysis, synthesis = resampler(traces.shape[-1], rate_hz, 0, grid, (0, np.inf))
    return traces @ analysis @ synthesis + traces.mean(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def d4_size(traces: ArrayLike, rate_hz: float = WAVELET_RATE_HZ, wavelet: str = "db4") -> Floats:
    """The mean absolute D4 coefficient."""
    samples = at_wavelet_rate(np.asarray(traces, np.float64), rate_hz)
    details = samples @ detail_matrix(samples.shape[-1], wavelet, WAVELET_LEVEL)
    sizes = np.abs(details, out=details) @ np.full(details.shape[-1], 1 / details.shape[-1])
    # A constant trace leaves only rounding error.
    return np.where(sizes > 1e-12 * np.abs(samples[..., 0]), sizes, 0)


def _ratio(above: Floats, below: Floats) -> Floats:
    """NaN where either is 0: a flat window is padding, not a quiet baseline."""
    return np.where((above > 1e-24) & (below > 1e-24), above / np.maximum(below, 1e-24), np.nan)


def wavelet_ratio(
    before: ArrayLike, after: ArrayLike, rate_hz: float = WAVELET_RATE_HZ, wavelet: str = "db4"
) -> Floats:
    """Summed absolute D4 coefficients, before the stimulus over after it.

    Windows of unequal length are compared by their means.
    """
    return _ratio(d4_size(before, rate_hz, wavelet), d4_size(after, rate_hz, wavelet))


def power_ratio(before: ArrayLike, after: ArrayLike) -> Floats:
    return _ratio(np.var(np.asarray(before), axis=-1), np.var(np.asarray(after), axis=-1))


def band_powers(traces: ArrayLike, rate_hz: float) -> Floats:
    """[..., band]: the power between neighbouring `BAND_EDGES_HZ`."""
    samples = np.asarray(traces, np.float64)
    size, padded = samples.shape[-1], max(samples.shape[-1], int(rate_hz / 50))
    spectrum = np.abs(np.fft.rfft(samples - samples.mean(axis=-1, keepdims=True), padded)) ** 2
    hertz = np.fft.rfftfreq(padded, 1 / rate_hz)
    bands = np.array([(hertz >= low) & (hertz < high) for low, high in pairwise(BAND_EDGES_HZ)])
    return spectrum @ bands.T * (2 / (size * padded))  # type: ignore[no-any-return]


def band_ratios(before: ArrayLike, after: ArrayLike, rate_hz: float) -> Floats:
    return _ratio(band_powers(before, rate_hz), band_powers(after, rate_hz))


def half_correlation(first: ArrayLike, second: ArrayLike) -> Floats:
    """Pearson's correlation of two half-averages."""
    a, b = (np.asarray(x) - np.mean(np.asarray(x), -1, keepdims=True) for x in (first, second))
    spread = np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))
    return (a * b).sum(axis=-1) / np.where(spread > 0, spread, np.nan)  # type: ignore[no-any-return]


def residual_noise(first: ArrayLike, second: ArrayLike) -> Floats:
    """The RMS noise in the mean of two half-averages."""
    return np.std(np.subtract(first, second), axis=-1) / 2  # type: ignore[no-any-return]
