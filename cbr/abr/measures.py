"""The features of one level: what the trained classifiers see."""

from itertools import pairwise

import numpy as np

from signals.abr import features, sweeps
from signals.abr.noise import LATE_WINDOW, PRE_STIMULUS
from signals.abr.pooling import Average, Grid
from signals.abr.presets import Preset

_BANDS = [f"power_ratio_{low}_{high}_hz" for low, high in pairwise(features.BAND_EDGES_HZ)]
#: Every level has these, whatever its device.
COMMON_FEATURES = ("wavelet_ratio", "power_ratio", *_BANDS, "half_correlation", "noise_uv")


def level_features(
    average: Average, grid: Grid, preset: Preset, window_ms: tuple[float, float], noise_uv: float
) -> tuple[dict[str, float], str]:
    """The features, and what stood for the time before the stimulus."""
    rate, halves = 1000 / grid.step_ms, average.halves
    window = grid.span(*window_ms)
    # The wavelet ratio takes its 256 samples from the stimulus on, if no noise window is in them.
    longest = features.WAVELET_SAMPLES / features.WAVELET_RATE_HZ * 1000
    is_full = preset.name == "human" and window_ms[1] >= longest
    after = grid.span(max(window_ms[1] - longest - 0.2, 0), window_ms[1]) if is_full else window
    start = max(average.covered_ms[0], grid.first * grid.step_ms)
    if start <= -(5 if halves is None else min(window_ms[1], 10)):
        origin, before = PRE_STIMULUS, average.trace[grid.span(start, -grid.step_ms)]
    elif halves is not None:
        origin, before = "half-averages' difference", (halves[0] - halves[1])[after] / 2
    else:
        origin, before = LATE_WINDOW, average.trace[grid.span(window_ms[1], average.covered_ms[1])]
    response = average.trace[window]
    values = [
        features.wavelet_ratio(before, average.trace[after], rate),
        features.power_ratio(before, response),
        *features.band_ratios(before, response, rate),
        np.nan if halves is None else features.half_correlation(*halves[:, window]),
        noise_uv,
    ]
    found = dict(zip(COMMON_FEATURES, map(float, values), strict=True))
    if average.sweeps is not None and len(average.sweeps) >= sweeps.FEWEST_SWEEPS:
        cut = np.ascontiguousarray(average.sweeps[:, window])
        for statistic in (sweeps.fsp, sweeps.hotelling_t2):
            found[statistic.__name__] = float(statistic(cut))
            found[f"{statistic.__name__}_p"] = sweeps.bootstrap_p(statistic, cut)
    return found, origin
