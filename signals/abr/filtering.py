"""Filtering and resampling in one linear step, as a cosine series."""

from functools import lru_cache

import numpy as np

from signals.abr.waveform import Floats


@lru_cache(maxsize=16)
def resampler(
    size: int,
    rate_hz: float,
    start_ms: float,
    grid: tuple[int, int, float],
    band_hz: tuple[float, float],
) -> tuple[Floats, Floats]:
    """`traces @ first @ second` are the traces, band-passed without delay, at the grid's times.

    `grid` is (first, stop, step_ms): the times are `arange(first, stop) * step_ms`. The gain is
    that of a second-order Butterworth filter run both ways. Outside the recording the result is 0.
    """
    low, high = band_hz
    spacing_hz = rate_hz / (2 * size)
    top_hz = min(3 * high, 500 / grid[2])
    orders = np.arange(1, min(size, int(top_hz / spacing_hz) + 1))
    frequencies = orders * spacing_hz
    gains = 1 / ((1 + (low / frequencies) ** 4) * (1 + (frequencies / high) ** 4))
    places = (np.arange(grid[0], grid[1]) * grid[2] - start_ms) * rate_hz / 1000
    analysis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, orders)) * (2 / size * gains)
    synthesis = np.cos(np.pi / size * np.outer(orders, places + 0.5))
    return analysis, synthesis * ((places > -1) & (places < size))


def bridged(traces: Floats, times_ms: Floats, span_ms: tuple[float, float]) -> Floats:
    """With a straight line over a span, lest a filter spread an artefact from it."""
    inside = np.flatnonzero((times_ms >= span_ms[0]) & (times_ms <= span_ms[1]))
    if not len(inside) or inside[-1] + 1 == len(times_ms):
        return traces
    after = traces[..., inside[-1] + 1, None]
    before = traces[..., inside[0] - 1, None] if inside[0] else after
    traces = traces.copy()
    traces[..., inside] = before + (after - before) * np.linspace(0, 1, len(inside) + 2)[1:-1]
    return traces


def delayed(trace: Floats, shifts: Floats) -> Floats:
    """[shift, sample]: a trace moved later by each number of samples, whole or not."""
    places = np.arange(len(trace))
    return np.interp(places - shifts[:, None], places, trace, left=0, right=0)
