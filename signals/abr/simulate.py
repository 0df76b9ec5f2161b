"""Simulated recordings, whose threshold and latencies are known."""

from dataclasses import dataclass

import numpy as np

from signals.abr.presets import HUMAN, WAVES, Preset
from signals.abr.waveform import Conditions, Floats, Series, Waveform

RATE_HZ = 20_000
CLICKS = Conditions("right", stimulus="click", reference="nHL", device="simulated")


@dataclass(frozen=True)
class Ear:
    threshold_db: float = 20.0
    preset: Preset = HUMAN
    #: The response's size, relative to the usual one.
    size: float = 1.0
    #: A delay of all waves, and a further one that builds up from wave I to wave V.
    delay_ms: float = 0.0
    central_delay_ms: float = 0.0
    missing: tuple[str, ...] = ()

    def latencies_ms(self, level_db: float) -> Floats:
        slowing = 0.62 * self.preset.latest_ms * np.exp(-(level_db - self.threshold_db) / 24)
        central = self.central_delay_ms * np.linspace(0, 1, len(WAVES))
        return np.array(self.preset.latencies_ms) + self.delay_ms + slowing + central  # type: ignore[no-any-return]

    def response(self, times_ms: Floats, level_db: float) -> Floats:
        """Nothing below the threshold. At it, a human shows only a small, broad wave V."""
        above = level_db - self.threshold_db
        if above < 0:
            return np.zeros(len(times_ms))
        is_human = self.preset.name == "human"
        sizes = np.array(self.preset.sizes) * [wave not in self.missing for wave in WAVES]
        width = (0.2 if is_human else 0.15) * (1 + (1 if is_human else 0.4) * np.exp(-above / 20))
        lags = times_ms - self.latencies_ms(level_db)[:, None]
        waves = _bump(lags, width) - 0.6 * _bump(lags - 2.6 * width, 1.2 * width)
        if is_human:
            sizes[:4] *= np.clip((above - 15) / 40, 0, 1)
            waves[4] = 0.5 * waves[4] + 0.4 * (_bump(lags[4] + 0.3, 0.9) - _bump(lags[4] - 1.8, 1))
            scale = 0.1 + 0.4 * (1 - np.exp(-above / 35))
        else:
            scale = 0.25 + above / 25
        return self.size * scale * (sizes @ waves)  # type: ignore[no-any-return]


def _bump(lags: Floats, width: float) -> Floats:
    return np.exp(-0.5 * (lags / width) ** 2)


def background(random: np.random.Generator, rows: int, size: int, muscle: float = 0.3) -> Floats:
    """Noise of unit power: brain activity falling with frequency, and broadband muscle activity,
    through an amplifier that passes 100 to 3,000 Hz."""
    hertz = np.fft.rfftfreq(2 * size, 1 / RATE_HZ)[1:]
    power = (200 / hertz) ** 2 + muscle / (1 + (hertz / 700) ** 2)
    gains = np.sqrt(np.r_[0, power / ((1 + (100 / hertz) ** 4) * (1 + (hertz / 3000) ** 4))])
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=(rows, 2 * size))) * gains)
    return noise[:, :size] / np.sqrt(np.mean(gains**2))  # type: ignore[no-any-return]


def simulate_series(
    ear: Ear,
    levels_db: list[float],
    random: np.random.Generator,
    *,
    sweep_uv: float = 1.5,
    sweep_counts: tuple[int, ...] = (2000,),
    span_ms: tuple[float, float] = (-12.8, 16.0),
    halves: bool = True,
    restlessness: float = 0.2,
    conditions: Conditions = CLICKS,
) -> Series:
    """A recording for each level and sweep count. `sweep_uv` is the noise of one sweep, and
    `restlessness` the spread of its logarithm from one recording to the next."""
    times = np.arange(span_ms[0], span_ms[1], 1000 / RATE_HZ)
    muscle = random.uniform(0.1, 1)
    waveforms = []
    for level in levels_db:
        response = ear.response(times, level)
        for count in sweep_counts:
            spread = sweep_uv * random.lognormal(0, restlessness) / np.sqrt(count / 2)
            pair = response + spread * background(random, 2, len(times), muscle)
            kept = pair if halves else None
            waveforms.append(
                Waveform(pair.mean(axis=0), RATE_HZ, span_ms[0], level, conditions, count, kept)
            )
    return Series(tuple(waveforms))
