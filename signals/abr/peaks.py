"""Waves I to V: named at the loudest level with a response, then followed down."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from signals.abr.filtering import delayed
from signals.abr.noise import Noise
from signals.abr.presets import WAVES, Preset
from signals.abr.waveform import Floats

#: In standard deviations of the noise: the fall that a wave needs to be named, the fall that it
#: needs where the level above shows it, and the ripple that is ignored.
_TO_NAME, _TO_FOLLOW, _RIPPLE = 3.0, 1.25, 0.75
#: Beside a large wave, the filter itself makes a bump of up to this share of it.
_LEAST_SHARE = 0.12
#: A wave that noise hid at the loudest level can still be named within this many levels.
_NAMING_LEVELS = 3
_EARLY_SPREAD_MS = 0.25
#: Where a trace has no more power than this over the noise's, the level above counts as much.
_FAINT_RATIO = 3.0


@dataclass(frozen=True)
class Peak:
    latency_ms: float
    trough_ms: float
    #: From the peak to the trough after it.
    amplitude_uv: float
    corrected: bool = False


def _turns(trace: Floats, noise: Noise) -> list[int]:
    """Alternating peaks and troughs, from a peak on, without the ripples that noise explains."""
    turns = (np.flatnonzero(np.diff(np.diff(trace) > 0)) + 1).tolist()
    turns = [0, *turns, len(trace) - 1]
    # Settled first: once ripples are gone, the first peak left may lie below the first sample.
    first_peak = 1 if trace[1] > trace[0] else 2
    while len(turns) > 3:
        inner = np.array(turns[1:-1])
        heights = np.abs(np.diff(trace[inner])) / _spread(noise, np.diff(inner))
        if heights.min() >= _RIPPLE:
            break
        del turns[int(heights.argmin()) + 1 : int(heights.argmin()) + 3]
    return turns[first_peak:]


def _spread(noise: Noise, lags: Floats | int) -> Floats:
    """The standard deviation of the difference between samples that lie `lags` apart."""
    spread: Floats = np.sqrt(2 * (noise.covariance[0] - noise.covariance[np.int64(lags)]) + 1e-18)
    return spread


def _time_of(trace: Floats, times_ms: Floats, place: int) -> float:
    """Between samples, by a parabola."""
    if not 0 < place < len(trace) - 1:
        return float(times_ms[place])
    before, at, after = trace[place - 1 : place + 2]
    offset = np.clip((before - after) / (2 * (before - 2 * at + after) or 1), -0.5, 0.5)
    return float(times_ms[place] + offset * (times_ms[1] - times_ms[0]))


def _candidates(
    trace: Floats, times_ms: Floats, noise: Noise, preset: Preset
) -> tuple[list[Peak], Floats]:
    """Every peak after the stimulus artefact, and how far its fall stands out from the noise."""
    peaks, clarity, foot = [], [], 0
    reach = round(preset.trough_within_ms / preset.step_ms)
    for top, turn in list(pairwise(_turns(trace, noise)))[::2]:
        if preset.blank_ms[1] + 0.2 < times_ms[top] < preset.window_ms[1]:
            bottom = min(turn, top + reach)
            fall = float(trace[top] - trace[bottom])
            latency, trough = (_time_of(trace, times_ms, at) for at in (top, bottom))
            peaks.append(Peak(latency, trough, fall))
            # The start of a fall is no peak unless the trace has risen to it.
            foot = max(foot, top - reach)
            rise = (trace[top] - trace[foot:top].min()) / _spread(noise, top - foot)
            clarity.append(min(fall / _spread(noise, bottom - top), 3 * rise))
        foot = turn
    return peaks, np.array(clarity)


def _best_order(gains: Floats) -> tuple[float, dict[int, int]]:
    """From [wave, candidate]: the pairs, in order of time, with the greatest total gain."""
    best: list[tuple[float, dict[int, int]]] = [(0.0, {})] * (gains.shape[1] + 1)
    for wave, row in enumerate(gains.tolist()):
        extended = best[:1]
        for place, gain in enumerate(row):
            choice = max(extended[-1], best[place + 1], key=lambda option: option[0])
            if best[place][0] + gain > choice[0]:
                choice = best[place][0] + gain, best[place][1] | {wave: place}
            extended.append(choice)
        best = extended
    return best[-1]


def _name_waves(peaks: list[Peak], clarity: Floats, preset: Preset) -> dict[int, int]:
    """Try each common delay, and keep the naming in which large waves are where they belong."""
    latencies = np.array([peak.latency_ms for peak in peaks])
    falls = np.array([peak.amplitude_uv for peak in peaks])
    usual, spreads, sizes = (
        np.array(values)[:, None]
        for values in (preset.latencies_ms, preset.spreads_ms, preset.sizes)
    )
    is_wave = (clarity >= _TO_NAME) & (falls >= _LEAST_SHARE * falls.max())
    shares = falls / falls.max()
    worth = np.where(is_wave, np.minimum(sizes, shares) * shares + 0.1, 0)
    best: tuple[float, dict[int, int]] = (0.0, {})
    for delay in np.linspace(-0.1, 1, 23) * preset.latest_ms:
        # Disease makes a wave late, never early.
        late = latencies - usual - delay
        distances = late / np.where(late > 0, spreads, np.minimum(spreads, _EARLY_SPREAD_MS))
        gain, named = _best_order(worth * (np.abs(distances) < 3.5) / (1 + distances**2 / 6))
        gain *= 1 - 0.35 * abs(delay) / preset.latest_ms
        best = max(best, (gain, named), key=lambda option: option[0])
    return best[1]


def _steadied(
    trace: Floats, above: Floats, step_db: float, noise: Noise, window: slice, preset: Preset
) -> Floats:
    """A faint trace, averaged with the level above at the delay and size that fit it best."""
    most_ms = min(preset.delay_ms_per_db * (step_db + 2.5), preset.latest_ms)
    shapes = delayed(above, np.arange(-1, most_ms / preset.step_ms + 0.5, 0.5))
    fits, powers = shapes[:, window] @ trace[window], (shapes[:, window] ** 2).sum(axis=1) + 1e-30
    best = (fits / np.sqrt(powers)).argmax()
    weight = min(_FAINT_RATIO * noise.rms**2 / (np.mean(trace[window] ** 2) + 1e-30), 1)
    fitted: Floats = shapes[best] * max(fits[best], 0) / powers[best]
    return trace + (fitted - trace) * float(weight / (1 + weight))


def _own_candidates(
    trace: Floats, steadied: Floats, times_ms: Floats, noise: Noise, preset: Preset
) -> tuple[list[Peak], Floats]:
    """The steadied trace's peaks at which the level's own trace falls too, with that fall."""
    peaks, clarity = _candidates(steadied, times_ms, noise, preset)
    ends = np.array([(peak.latency_ms, peak.trough_ms) for peak in peaks]).reshape(-1, 2)
    falls = -np.diff(np.interp(ends, times_ms, trace))[:, 0]
    own = np.flatnonzero(falls > _RIPPLE * _spread(noise, np.diff(ends)[:, 0] / preset.step_ms))
    return [replace(peaks[at], amplitude_uv=float(falls[at])) for at in own], clarity[own]


def follow_waves(
    traces: list[Floats],
    levels_db: list[float],
    noises: list[Noise],
    times_ms: Floats,
    preset: Preset,
) -> list[dict[str, Peak]]:
    """The waves of levels that have a response, loudest first. A wave not seen is left out."""
    found: list[dict[str, Peak]] = []
    #: For each wave, where it was last seen: its latency, the level and the place in the series.
    seen: dict[int, tuple[float, float, int]] = {}
    window = slice(*times_ms.searchsorted(preset.window_ms))
    for place, (trace, level, noise) in enumerate(zip(traces, levels_db, noises, strict=True)):
        if not place:
            steadied = trace
        else:
            step_db = levels_db[place - 1] - level
            steadied = _steadied(trace, steadied, step_db, noise, window, preset)
        peaks, clarity = _own_candidates(trace, steadied, times_ms, noise, preset)
        seen = {wave: last for wave, last in seen.items() if place - last[2] <= 2}
        named: dict[int, int] = {}
        if peaks and not seen:
            named = _name_waves(peaks, clarity, preset)
        elif peaks:
            latencies = np.array([peak.latency_ms for peak in peaks])
            falls = np.array([peak.amplitude_uv for peak in peaks])
            gains = np.zeros((len(WAVES), len(peaks)))
            for wave, (latency, last_level, last_place) in seen.items():
                most = preset.delay_ms_per_db * (last_level - level)
                slack = preset.spreads_ms[wave]
                delays = latencies - latency
                clear = clarity >= (_TO_FOLLOW if last_place == place - 1 else _TO_NAME)
                clear &= falls >= min(preset.smallest_uv, falls.max() / 2)
                fits = clear & (delays > -slack) & (delays < most + slack)
                worth = preset.sizes[wave] * falls / falls.max() + 0.1
                gains[wave] = fits * worth / (1 + ((delays - most / 3) / (slack + most / 3)) ** 2)
            named = _best_order(gains)[1]
            if place < _NAMING_LEVELS:
                afresh = _name_waves(peaks, clarity, preset)
                named = afresh if named and named.items() < afresh.items() else named
        seen |= {wave: (peaks[at].latency_ms, level, place) for wave, at in named.items()}
        found.append({WAVES[wave]: peaks[at] for wave, at in sorted(named.items())})
    return found


def peak_at(trace: Floats, times_ms: Floats, latency_ms: float, preset: Preset) -> Peak:
    """A peak where a person put it, measured to the next trough."""
    top = int(np.abs(times_ms - latency_ms).argmin())
    after = trace[top : top + round(preset.trough_within_ms / preset.step_ms) + 1]
    troughs = np.flatnonzero((np.diff(after)[:-1] < 0) & (np.diff(after)[1:] >= 0)) + 1
    bottom = top + int(troughs[0] if len(troughs) else after.argmin())
    fall = float(np.interp(latency_ms, times_ms, trace) - trace[bottom])
    return Peak(latency_ms, _time_of(trace, times_ms, bottom), fall, corrected=True)
