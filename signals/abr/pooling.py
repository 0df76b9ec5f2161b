"""A level's recordings as one average, on a time grid that its series shares."""

from dataclasses import dataclass

import numpy as np

from signals.abr.filtering import bridged, resampler
from signals.abr.presets import Preset
from signals.abr.waveform import Floats, Waveform

#: No more than this is used on either side of the stimulus.
EARLIEST_MS, LATEST_MS = -12.8, 25.0
#: From this many recordings on, their scatter is the noise. It also shows an interference that
#: is common to the two halves of one recording.
_ENOUGH_RECORDINGS = 4


@dataclass(frozen=True)
class Grid:
    first: int
    stop: int
    step_ms: float

    @classmethod
    def covering(cls, waveforms: list[Waveform], step_ms: float) -> "Grid":
        """The span that at least half of the recordings cover."""
        start = max(float(np.median([w.start_ms for w in waveforms])), EARLIEST_MS)
        end = min(float(np.median([w.end_ms for w in waveforms])), LATEST_MS)
        return cls(int(np.ceil(start / step_ms - 1e-6)), int(end / step_ms + 1e-6) + 1, step_ms)

    @property
    def times_ms(self) -> Floats:
        return np.arange(self.first, self.stop, dtype=np.float64) * self.step_ms

    def span(self, start_ms: float, end_ms: float) -> slice:
        first = max(int(np.ceil(start_ms / self.step_ms - 1e-6)), self.first)
        stop = max(min(int(end_ms / self.step_ms + 1e-6) + 1, self.stop), first)
        return slice(first - self.first, stop - self.first)

    def place(self, waveform: Waveform, traces: Floats, preset: Preset) -> Floats:
        """Traces sampled as `waveform` is, filtered and put on the grid."""
        times = waveform.times_ms
        first, stop = np.searchsorted(times, [EARLIEST_MS - 2, LATEST_MS + 2])
        traces = bridged(traces[..., first:stop], times[first:stop], preset.blank_ms)
        grid = (self.first, self.stop, self.step_ms)
        analysis, synthesis = resampler(
            traces.shape[-1], waveform.rate_hz, float(times[first]), grid, preset.band_hz
        )
        return traces @ analysis @ synthesis


@dataclass(frozen=True)
class Average:
    """One level's pooled response."""

    level_db: float | None
    trace: Floats
    #: [part, sample]: noise alone, scaled so that the parts' variances add up to the trace's.
    #: Empty for a lone trace.
    residuals: Floats
    #: How many independent traces the residuals are worth.
    independent: float
    #: What the residuals come from.
    origin: str
    #: Two independent averages of about equal weight, where there are any.
    halves: Floats | None
    #: The filtered sweeps, where the files hold them.
    sweeps: Floats | None
    #: The times that every recording covers.
    covered_ms: tuple[float, float]
    recordings: int
    sweep_count: int | None


def pool(waveforms: list[Waveform], grid: Grid, preset: Preset) -> Average:
    """Align recordings on the stimulus, and weight each by the inverse of its noise power.

    They are not shifted to fit each other, which would make a response out of noise.
    """
    # A fixed order, so that the order of the files changes nothing.
    waveforms = sorted(waveforms, key=lambda w: (w.sweep_count or 0, w.microvolts.tobytes()))
    covered = max(w.start_ms for w in waveforms), min(w.end_ms for w in waveforms)
    span = grid.span(preset.window_ms[0], covered[1])
    counts = np.array([w.sweep_count or 1 for w in waveforms], np.float64)
    sweeps = halves = None
    if all(w.sweeps is not None for w in waveforms):
        placed = [grid.place(w, w.sweeps, preset) for w in waveforms if w.sweeps is not None]
        origin, parts = "sweeps", np.concatenate(placed)
        # A dead sweep would take all the weight.
        live = np.ptp(parts, axis=1) > 1e-9
        sweeps = parts = parts[live] if live.sum() > 1 else parts
        weights = _weights(parts[:, None, span], np.ones(len(parts)))
    elif all(w.halves is not None for w in waveforms):
        pairs = np.array(
            [grid.place(w, w.halves, preset) for w in waveforms if w.halves is not None]
        )
        weights = _weights(pairs[..., span], counts)
        halves = np.tensordot(weights, pairs, 1)
        if len(pairs) >= _ENOUGH_RECORDINGS:
            origin, parts = "repeated recordings", pairs.mean(axis=1)
        else:
            origin, parts = "half-averages", pairs.reshape(2 * len(pairs), -1)
            weights = np.repeat(weights / 2, 2)
    else:
        origin = "repeated recordings"
        parts = np.array([grid.place(w, w.microvolts, preset) for w in waveforms])
        weights = _weights(parts[:, None, span], counts)
    trace = weights @ parts
    residuals = np.empty((0, len(trace)))
    if len(parts) > 1:
        # Each part pulls the average towards itself; the root undoes that.
        residuals = (weights / np.sqrt(1 - weights))[:, None] * (parts - trace)
        if halves is None:
            sides = (slice(0, None, 2), slice(1, None, 2))
            halves = np.array([np.average(parts[side], 0, weights[side]) for side in sides])
    total = int(counts.sum()) if all(w.sweep_count for w in waveforms) else None
    independent = max(1 / float(weights @ weights) - 1, 1)
    return Average(
        waveforms[0].level_db,
        trace,
        residuals,
        independent,
        origin,
        halves,
        sweeps,
        covered,
        len(waveforms),
        total,
    )


def _weights(parts: Floats, counts: Floats) -> Floats:
    """From [recording, part, sample]: weights that add up to 1."""
    weights: Floats = counts / counts.sum()
    if len(parts) * parts.shape[1] < 3:
        return weights
    # The median, unlike the mean, does not carry one wild recording's noise into the others'.
    centre = np.median(parts.reshape(-1, parts.shape[2]), axis=0)
    powers = ((parts - centre) ** 2).mean(axis=(1, 2))
    # A power is rough. Adding to it the typical one keeps luck from earning a large weight.
    powers = powers + 0.5 * np.median(powers * counts) / counts + 1e-18
    weights = 1 / powers
    return weights / weights.sum()  # type: ignore[no-any-return]
