"""How much noise is left in each level's average, and of what colour."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from signals.abr.pooling import Average, Grid
from signals.abr.presets import Preset
from signals.abr.waveform import Floats

#: The shortest pre-stimulus window that is used, and the shortest late one.
SHORTEST_BASELINE_MS, SHORTEST_LATE_MS = 5.0, 1.7
PRE_STIMULUS, LATE_WINDOW = "pre-stimulus window", "late window"
#: Noise changes from level to level, so the others are worth at most these degrees of freedom.
_MOST_BORROWED = 16
_MANY_SWEEPS = 30


@dataclass(frozen=True)
class Noise:
    #: By lag, in samples, as if the noise were the same throughout a sweep.
    covariance: Floats
    #: The degrees of freedom behind the estimate of its power.
    freedom: float
    origin: str
    #: Where sweeps are many: their own covariance in the response window, and how many they are
    #: worth. Real noise is not the same throughout a sweep.
    observed: Floats | None = None
    sweeps: float = 0

    @property
    def rms(self) -> float:
        return float(np.sqrt(self.covariance[0]))

    def scaled(self, factor: float) -> "Noise":
        observed = None if self.observed is None else self.observed * factor
        return replace(self, covariance=self.covariance * factor, observed=observed)

    def matrix(self, size: int) -> Floats:
        """The covariance of the response window's samples."""
        return _by_lag(self.covariance, size) if self.observed is None else self.observed


def freedom_of(covariance: Floats) -> float:
    """How many independent squares the power of samples with this covariance is worth."""
    # Matching two moments gives too thin a tail for coloured noise; 0.8 mends it, by simulation.
    return 0.8 * float(np.trace(covariance) ** 2 / np.vdot(covariance, covariance))


def _by_lag(covariance: Floats, size: int) -> Floats:
    return sliding_window_view(np.r_[covariance[size - 1 : 0 : -1], covariance[:size]], size)[
        ::-1
    ].copy()


def _has_baseline(average: Average, grid: Grid) -> bool:
    return max(average.covered_ms[0], grid.first * grid.step_ms) <= -SHORTEST_BASELINE_MS


def response_window(averages: list[Average], grid: Grid, preset: Preset) -> tuple[float, float]:
    """The preset's window, cut short where a late window has to serve as the noise."""
    end = (grid.stop - 1) * grid.step_ms
    for average in averages:
        if not len(average.residuals) and not _has_baseline(average, grid):
            end = min(end, min(average.covered_ms[1], float(grid.times_ms[-1])) - SHORTEST_LATE_MS)
    return preset.window_ms[0], min(preset.window_ms[1], end)


def noise_samples(
    average: Average, grid: Grid, preset: Preset, window_ms: tuple[float, float]
) -> tuple[Floats, str]:
    """[part, sample] of noise alone, and where it is from."""
    start, end = average.covered_ms
    if len(average.residuals):
        return average.residuals[:, grid.span(window_ms[0], end)], average.origin
    if _has_baseline(average, grid):
        return average.trace[None, grid.span(start, preset.blank_ms[0])], PRE_STIMULUS
    return average.trace[None, grid.span(window_ms[1], end)], LATE_WINDOW


def estimate_noise(
    averages: list[Average], grid: Grid, preset: Preset, window_ms: tuple[float, float]
) -> list[Noise]:
    """For levels, loudest first. The colour is the whole series', as one level shows it poorly."""
    size = grid.stop - grid.first
    samples, origins = zip(
        *(noise_samples(a, grid, preset, window_ms) for a in averages), strict=True
    )
    covariances = np.array([_autocovariance(parts, size) for parts in samples])
    powers = covariances[:, 0].copy()
    colours = covariances / powers[:, None]
    lengths = np.array([s.shape[1] * a.independent for s, a in zip(samples, averages, strict=True)])
    # At loud levels a late window still holds some response, so the quiet half speaks for it.
    late = np.flatnonzero(np.array(origins) == LATE_WINDOW)
    quiet = late[-max(len(late) // 2, 4) :]
    lengths[np.setdiff1d(late, quiet)] = 0
    shared = np.average(colours, axis=0, weights=lengths)
    freedoms = np.array(
        [
            freedom_of(_by_lag(shared, s.shape[1])) * a.independent
            for s, a in zip(samples, averages, strict=True)
        ]
    )
    own_share = (freedoms / (freedoms + 200))[:, None]
    colours = own_share * colours + (1 - own_share) * shared
    if len(late) > 1:
        counts = np.array([a.sweep_count or 1 for a in averages])
        usual = np.mean((powers * counts)[quiet]) / counts
        is_usual = np.intersect1d(late, np.flatnonzero(powers < 3 * usual))
        borrowed = 1 / (1 / freedoms[quiet].sum() + 1 / _MOST_BORROWED)
        blended = (borrowed * usual + freedoms * powers) / (borrowed + freedoms)
        powers[is_usual] = blended[is_usual]
        freedoms[is_usual] += borrowed
    # A short window hides slow noise, and so looks richer in independent samples than it is.
    freedoms[late] *= 0.6
    noises = [
        Noise(colour * power, float(freedom), origin)
        for colour, power, freedom, origin in zip(colours, powers, freedoms, origins, strict=True)
    ]
    for place, average in enumerate(averages):
        if average.independent >= _MANY_SWEEPS:
            parts = average.residuals[:, grid.span(*window_ms)]
            observed = parts.T @ parts + 1e-18 * np.eye(parts.shape[1])
            noises[place] = replace(noises[place], observed=observed, sweeps=average.independent)
    return noises


def _autocovariance(parts: Floats, lags: int) -> Floats:
    """Summed over the parts, and never quite zero."""
    spectrum = (np.abs(np.fft.rfft(parts, 2 * lags)) ** 2).sum(axis=0)
    covariance: Floats = np.fft.irfft(spectrum)[:lags] / parts.shape[1]
    covariance[0] += 1e-18
    return covariance
