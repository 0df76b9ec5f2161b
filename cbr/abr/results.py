"""What an analysis found."""

from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from typing import Any

from casebases.errors import CaseBaseError
from signals.abr.calls import Call, Threshold, find_threshold
from signals.abr.detection import Evidence
from signals.abr.peaks import Peak, peak_at
from signals.abr.presets import WAVES, Preset
from signals.abr.waveform import Conditions, Floats

CALL_WORDS = {True: "present", False: "absent", None: "inconclusive"}
CORRECTED = "set by a reader"


@dataclass(frozen=True, eq=False)
class Level:
    level_db: float | None
    call: Call
    evidence: Evidence
    #: Filtered, at the analysis's `times_ms`.
    trace: Floats
    halves: Floats | None
    noise_uv: float
    #: What the noise was measured on.
    noise_from: str
    recordings: int
    sweep_count: int | None
    #: Where the waves are, if there is a response.
    likely_peaks: dict[str, Peak]
    #: What a trained model sees; NaN where a feature cannot be had.
    features: dict[str, float]
    #: What the features' ratios take for the time before the stimulus.
    baseline_from: str

    @property
    def present(self) -> bool | None:
        return self.call.present

    @property
    def peaks(self) -> dict[str, Peak]:
        return self.likely_peaks if self.present else {}

    @property
    def word(self) -> str:
        return CALL_WORDS[self.present]

    @property
    def intervals_ms(self) -> dict[str, float]:
        pairs = combinations([wave for wave in ("I", "III", "V") if wave in self.peaks], 2)
        return {f"{a}-{b}": self.peaks[b].latency_ms - self.peaks[a].latency_ms for a, b in pairs}

    def to_dict(self) -> dict[str, Any]:
        return {
            "level_db": self.level_db,
            "present": self.present,
            "call": self.word,
            "reason": self.call.reason,
            "evidence": asdict(self.evidence),
            "noise_uv": self.noise_uv,
            "noise_from": self.noise_from,
            "recordings": self.recordings,
            "sweeps": self.sweep_count,
            "peaks": {wave: asdict(peak) for wave, peak in self.peaks.items()},
            "intervals_ms": self.intervals_ms,
            "features": {name: None if v != v else v for name, v in self.features.items()},
            "baseline_from": self.baseline_from,
        }


@dataclass(frozen=True, eq=False)
class Analysis:
    """One series."""

    conditions: Conditions
    preset: Preset
    #: The rate of false detections that the calls allow.
    alpha: float
    times_ms: Floats
    #: The loudest first.
    levels: list[Level]
    sources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def threshold(self) -> Threshold:
        calls = [level.call for level in self.levels]
        # A response that a reader has seen outweighs an automatic "absent" at a louder level.
        seen = [place for place, call in enumerate(calls) if call == Call(True, CORRECTED)]
        for place, call in enumerate(calls[: max(seen, default=0)]):
            if call.present is False and call.reason != CORRECTED:
                calls[place] = replace(call, present=None)
        return find_threshold([level.level_db for level in self.levels], calls)

    @property
    def threshold_text(self) -> str:
        return self.threshold.describe(self.conditions)

    @property
    def shown(self) -> slice:
        """The samples worth drawing."""
        first, stop = self.times_ms.searchsorted([-1, self.preset.window_ms[1] + 1.5])
        return slice(int(first), int(stop))

    def level(self, level_db: float | None) -> Level:
        for level in self.levels:
            if level.level_db == level_db:
                return level
        have = ", ".join(self.conditions.decibels(level.level_db) for level in self.levels)
        raise CaseBaseError(f"No recording has {self.conditions.decibels(level_db)}; only {have}.")

    def with_call(self, level_db: float | None, present: bool | None) -> "Analysis":
        """With a reader's call, which the threshold follows. Only a response has waves."""
        old = self.level(level_db)
        return self._with(old, replace(old, call=Call(present, CORRECTED)))

    def with_peak(self, level_db: float | None, wave: str, latency_ms: float | None) -> "Analysis":
        """With a wave put where a reader sees it, or removed by None."""
        old = self.level(level_db)
        if wave not in WAVES:
            raise CaseBaseError(f"A wave is one of {', '.join(WAVES)}, not {wave!r}.")
        peaks = {name: peak for name, peak in old.likely_peaks.items() if name != wave}
        if latency_ms is not None:
            if not old.present:
                raise CaseBaseError(f"That level is {old.word}. Call it present to mark a wave.")
            if not 0 < latency_ms < self.times_ms[-1]:
                raise CaseBaseError(f"A latency must be between 0 and {self.times_ms[-1]:.1f} ms.")
            for name, peak in list(peaks.items()):
                if (WAVES.index(name) - WAVES.index(wave)) * (peak.latency_ms - latency_ms) <= 0:
                    if peak.corrected:
                        raise CaseBaseError(f"That puts waves {name} and {wave} out of order.")
                    del peaks[name]
            peaks[wave] = peak_at(old.trace, self.times_ms, latency_ms, self.preset)
        return self._with(
            old, replace(old, likely_peaks={w: peaks[w] for w in WAVES if w in peaks})
        )

    def _with(self, old: Level, new: Level) -> "Analysis":
        return replace(self, levels=[new if level is old else level for level in self.levels])

    def to_dict(self) -> dict[str, Any]:
        threshold = self.threshold
        return {
            "files": self.sources,
            **asdict(self.conditions),
            "preset": self.preset.name,
            "alpha": self.alpha,
            "threshold_db": threshold.level_db,
            "threshold": asdict(threshold) | {"text": self.threshold_text},
            "levels": [level.to_dict() for level in self.levels],
            "notes": self.notes,
        }
