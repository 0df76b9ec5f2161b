"""The evidence for a response at each level.

The loudest level is tested for more power than its noise explains. Once a level has shown a
response, its shape is looked for in the next, a little later, as an audiologist follows wave V.
Until then, the level above stands in for the shape, so two faint levels can bear each other out.
The shape comes from other recordings than the one tested, so each p-value holds on noise alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from signals.abr.filtering import delayed
from signals.abr.noise import Noise, freedom_of
from signals.abr.pooling import Average
from signals.abr.presets import Preset
from signals.abr.waveform import Floats

#: With a shape to look for, this share of the error rate is left for a response of another shape.
_POWER_SHARE = 0.02
#: And this share, while the shape is only that of a level that showed no response by itself.
_POWER_SHARE_AT_FIRST = 0.4
_AMPLE_FREEDOM = 100
_ONE_SIDED_95 = 1.645


@dataclass(frozen=True)
class Evidence:
    #: The chance of as much evidence from noise alone.
    p_value: float
    #: Power in the response window over the noise's; 1 is no response.
    power_ratio: float
    #: Peak to trough, in the response window.
    amplitude_uv: float
    #: Correlation with the louder levels' response, and the delay from it; None without one.
    match: float | None = None
    delay_ms: float | None = None
    #: The largest response of that shape, peak to trough, that the noise could be hiding.
    at_most_uv: float | None = None


def power_test(trace: Floats, noise: Noise) -> tuple[float, float]:
    """The ratio of a trace's power to the noise's, and its p-value by an F distribution."""
    matrix = noise.matrix(len(trace))
    ratio = float(trace @ trace / np.trace(matrix))
    return ratio, float(fdtrc(freedom_of(matrix), noise.freedom, ratio))


def shape_test(trace: Floats, shapes: Floats, noise: Noise) -> tuple[int, float]:
    """The best of a run of shifted shapes, and its p-value by Hotelling's tube formula."""
    matrix = noise.matrix(len(trace))
    covariance = shapes @ matrix @ shapes.T
    spreads = np.sqrt(np.diag(covariance)) + 1e-30
    scores = shapes @ trace / spreads
    best = int(scores.argmax())
    # What the shape leaves unexplained is a second measure of the noise. Where the first is
    # poor, it is added to it, as in a regression.
    freedom = noise.sweeps or noise.freedom
    if noise.freedom < _AMPLE_FREEDOM:
        shape = shapes[best]
        power = shape @ shape + 1e-30
        expected = np.trace(matrix) - covariance[best, best] / power
        left = (trace @ trace - (shape @ trace) ** 2 / power) / expected
        more = max(freedom_of(matrix) - 2, 0)
        scores /= np.sqrt((freedom + more * left) / (freedom + more))
        freedom += more
    steps = np.diag(covariance, 1) / (spreads[1:] * spreads[:-1])
    length = np.arccos(np.clip(steps, -1, 1)).sum()
    crossings = length / (2 * np.pi) * (1 + scores[best] ** 2 / freedom) ** ((1 - freedom) / 2)
    return best, min(float(stdtr(freedom, -scores[best]) + crossings), 1)


def weigh_levels(
    averages: list[Average], noises: list[Noise], window: slice, preset: Preset, alpha: float
) -> list[Evidence]:
    """For levels, loudest first."""
    found = []
    shape, shape_db, share = None, 0.0, _POWER_SHARE_AT_FIRST
    for average, noise in zip(averages, noises, strict=True):
        trace = average.trace[window]
        ratio, p_value = power_test(trace, noise)
        match = delay = at_most = None
        carried = np.zeros(len(trace))
        if shape is not None:
            most_ms = preset.delay_ms_per_db * (shape_db - (average.level_db or 0) + 2.5)
            most_ms = min(most_ms, preset.latest_ms)
            shifts = np.arange(-2, most_ms / preset.step_ms + 0.5)
            shapes = delayed(shape, shifts)
            best, p_shape = shape_test(trace, shapes, noise)
            p_value = min(p_shape / (1 - share), p_value / share, 1)
            fit, power = shapes[best] @ trace, shapes[best] @ shapes[best] + 1e-30
            match = float(fit / np.sqrt(power * (trace @ trace) + 1e-30))
            delay = float(shifts[best] * preset.step_ms)
            carried = shapes[best] * max(fit, 0) / power
            error = np.sqrt(shapes[best] @ noise.matrix(len(trace)) @ shapes[best])
            at_most = float(np.ptp(shapes[best]) * max(fit + _ONE_SIDED_95 * error, 0) / power)
        if p_value < alpha:
            share = _POWER_SHARE
            # The noisier this level, the more of the shape so far is kept.
            shape, shape_db = trace + carried * min(0.5 + 4 / ratio, 3), average.level_db or 0
        elif share == _POWER_SHARE_AT_FIRST:
            shape, shape_db = trace, average.level_db or 0
        found.append(Evidence(p_value, ratio, float(np.ptp(trace)), match, delay, at_most))
    return found
