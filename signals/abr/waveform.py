"""One recording, and the series that recordings at several levels form."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from signals.errors import SignalError

Floats = NDArray[np.float64]
Reference = Literal["nHL", "SPL", "unstated"]
LOWEST_RATE, HIGHEST_RATE = 4_000, 500_000
#: No average of brain activity comes near this; a wrong unit does.
LARGEST_MICROVOLTS = 5_000
#: This many equal samples at an end of a trace are padding, not signal.
_PADDING_RUN = 8


@dataclass(frozen=True)
class Conditions:
    """What the recordings of one series have in common. Empty or None means unstated."""

    ear: str = ""
    channel: str = ""
    #: "click", "chirp", "tone" or the device's own word.
    stimulus: str = ""
    frequency_hz: float | None = None
    stimuli_per_second: float | None = None
    masking: str = ""
    reference: Reference = "unstated"
    device: str = ""

    def __str__(self) -> str:
        parts = [
            f"{self.ear} ear" if self.ear else "",
            f"{self.frequency_hz / 1000:g} kHz" if self.frequency_hz else self.stimulus,
            f"{self.stimuli_per_second:g}/s" if self.stimuli_per_second else "",
            f"channel {self.channel}" if self.channel else "",
            f"masking {self.masking}" if self.masking else "",
            self.device,
        ]
        return ", ".join(filter(None, parts))

    def decibels(self, level: float | None) -> str:
        unit = "dB" if self.reference == "unstated" else f"dB {self.reference}"
        return "level unstated" if level is None else f"{level:g} {unit}"


@dataclass(frozen=True, eq=False)
class Waveform:
    """An averaged response, in microvolts, with the vertex-positive direction up."""

    microvolts: Floats
    rate_hz: float
    #: The time of the first sample; the stimulus is at 0.
    start_ms: float = 0.0
    level_db: float | None = None
    conditions: Conditions = Conditions()
    sweep_count: int | None = None
    #: [2, sample]: averages of alternate sweeps.
    halves: Floats | None = None
    #: [sweep, sample]
    sweeps: Floats | None = None
    #: Tells people apart while files are grouped. It is never shown or stored.
    subject: str = field(default="", repr=False)
    source: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not LOWEST_RATE <= self.rate_hz <= HIGHEST_RATE:
            raise SignalError(
                f"The sampling rate is {self.rate_hz:g} Hz, but an ABR needs {LOWEST_RATE:,} to "
                f"{HIGHEST_RATE:,} samples a second."
            )
        if self.microvolts.ndim != 1 or len(self.microvolts) < 16:
            raise SignalError("A recording needs a row of at least 16 samples.")
        for part in (self.microvolts, self.halves, self.sweeps, self.start_ms, self.level_db):
            if part is not None and not np.isfinite(part).all():
                raise SignalError("A recording holds a value that is missing or not finite.")
        if np.abs(self.microvolts).max() > LARGEST_MICROVOLTS:
            raise SignalError(f"The average exceeds {LARGEST_MICROVOLTS:,} µV. Check its unit.")

    @classmethod
    def of_sweeps(cls, sweeps: Floats, rate_hz: float, **more: Any) -> "Waveform":
        if sweeps.ndim != 2 or len(sweeps) < 2:
            raise SignalError("Sweeps must be an array of at least two rows, one for each sweep.")
        halves = np.array([sweeps[::2].mean(axis=0), sweeps[1::2].mean(axis=0)])
        average = sweeps.mean(axis=0)
        return cls(average, rate_hz, sweep_count=len(sweeps), halves=halves, sweeps=sweeps, **more)

    @property
    def times_ms(self) -> Floats:
        return self.start_ms + np.arange(len(self.microvolts)) * 1000 / self.rate_hz

    @property
    def end_ms(self) -> float:
        return self.start_ms + (len(self.microvolts) - 1) * 1000 / self.rate_hz

    def cut(self, first: int, stop: int | None = None) -> "Waveform":
        return replace(
            self,
            microvolts=self.microvolts[first:stop],
            start_ms=self.start_ms + first * 1000 / self.rate_hz,
            halves=None if self.halves is None else self.halves[:, first:stop],
            sweeps=None if self.sweeps is None else self.sweeps[:, first:stop],
        )

    def without_padding(self) -> "Waveform":
        """Without constant ends, and without half-averages that are empty or copies."""
        changes, size = np.flatnonzero(np.diff(self.microvolts)), len(self.microvolts)
        kept = self
        if len(changes):
            first, stop = int(changes[0]) + 1, int(changes[-1]) + 1
            first = first if first >= _PADDING_RUN else 0
            stop = stop if size - stop >= _PADDING_RUN else size
            kept = self.cut(first, stop) if stop - first >= 16 else self
        if kept.halves is not None:
            spreads = np.ptp([*kept.halves, kept.halves[0] - kept.halves[1]], axis=1)
            if spreads.min() <= 1e-6 * spreads.max():
                return replace(kept, halves=None)
        return kept


@dataclass(frozen=True)
class Series:
    """Recordings of one subject under one set of conditions."""

    waveforms: tuple[Waveform, ...]

    def __post_init__(self) -> None:
        if len({(w.conditions, w.level_db is None) for w in self.waveforms}) != 1:
            raise SignalError("A series needs recordings that differ in nothing but their level.")

    @property
    def conditions(self) -> Conditions:
        return self.waveforms[0].conditions

    @property
    def sources(self) -> list[str]:
        return sorted({w.source for w in self.waveforms if w.source})

    def by_level(self) -> dict[float | None, list[Waveform]]:
        """The loudest first."""
        levels: dict[float | None, list[Waveform]] = {}
        for waveform in sorted(self.waveforms, key=lambda w: -(w.level_db or 0)):
            levels.setdefault(waveform.level_db, []).append(waveform)
        return levels


def group_series(waveforms: Iterable[Waveform]) -> list[Series]:
    """Series in order of first appearance. A recording given twice counts once."""
    groups: dict[Any, dict[Any, Waveform]] = {}
    for waveform in waveforms:
        # Without a level, nothing says that two files hold the same measurement.
        alone = waveform.source if waveform.level_db is None else None
        group = groups.setdefault((waveform.subject, waveform.conditions, alone), {})
        group.setdefault((waveform.level_db, waveform.microvolts.tobytes()), waveform)
    return [Series(tuple(group.values())) for group in groups.values()]
