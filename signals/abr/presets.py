"""What is expected of a species' response."""

from dataclasses import dataclass, replace

from signals.abr.waveform import Conditions
from signals.errors import SignalError

WAVES = ("I", "II", "III", "IV", "V")
_ANIMAL_DEVICES = ("EPL CFTS", "FAST ABR", "TDT BioSig")


@dataclass(frozen=True)
class Preset:
    name: str
    band_hz: tuple[float, float]
    #: Every recording is put on a grid of this step.
    step_ms: float
    #: The stimulus artefact's span, which is bridged before filtering.
    blank_ms: tuple[float, float]
    #: Where a response is looked for.
    window_ms: tuple[float, float]
    #: A recording that ends sooner cannot show that a response is absent.
    shortest_ms: float
    #: The most that a response is delayed by each decibel less.
    delay_ms_per_db: float
    #: A smaller response, peak to trough, is not accepted however quiet the recording.
    smallest_uv: float
    #: With more residual noise (RMS), finding nothing is inconclusive.
    quiet_uv: float
    #: A response is too faint to read if it has less power than this, over the noise's, and
    #: the louder levels' shape explains under half of the trace.
    readable_ratio: float
    #: Waves I to V for a loud click, their spread about a common delay, and their usual sizes.
    latencies_ms: tuple[float, ...]
    spreads_ms: tuple[float, ...]
    sizes: tuple[float, ...]
    #: The most that all waves are delayed together, by a quiet stimulus or a hearing loss.
    latest_ms: float
    #: A wave's trough is within this time of its peak.
    trough_within_ms: float


HUMAN = Preset(
    name="human",
    band_hz=(100, 1500),
    step_ms=0.05,
    blank_ms=(-0.3, 0.8),
    window_ms=(1.2, 13.0),
    shortest_ms=9.0,
    delay_ms_per_db=0.08,
    smallest_uv=0.04,
    quiet_uv=0.04,
    readable_ratio=0.0,
    latencies_ms=(1.65, 2.75, 3.8, 4.95, 5.65),
    spreads_ms=(0.25, 0.25, 0.3, 0.3, 0.45),
    sizes=(0.5, 0.2, 0.5, 0.15, 1.0),
    latest_ms=4.5,
    trough_within_ms=3.0,
)
RODENT = Preset(
    name="rodent",
    band_hz=(300, 3000),
    step_ms=0.04,
    blank_ms=(0.0, 0.4),
    window_ms=(0.9, 6.8),
    shortest_ms=6.0,
    delay_ms_per_db=0.035,
    smallest_uv=0.1,
    quiet_uv=0.15,
    readable_ratio=3.0,
    latencies_ms=(1.35, 2.2, 3.0, 4.0, 5.1),
    spreads_ms=(0.15, 0.2, 0.25, 0.3, 0.45),
    sizes=(1.0, 0.8, 0.8, 0.7, 0.4),
    latest_ms=2.0,
    trough_within_ms=1.0,
)
PRESETS = {preset.name: preset for preset in (HUMAN, RODENT)}


def choose_preset(conditions: Conditions, name: str | None = None) -> Preset:
    """The named preset; else rodent for a laboratory's device or a tone above 8 kHz."""
    frequency = conditions.frequency_hz
    if name is None:
        is_animal = conditions.device in _ANIMAL_DEVICES or (frequency or 0) > 8000
        name = "rodent" if is_animal else "human"
    if name not in PRESETS:
        raise SignalError(f"preset must be {' or '.join(PRESETS)}, not {name!r}.")
    preset = PRESETS[name]
    if preset is HUMAN and frequency:
        # A tone's response comes later, the farther along the cochlea its place is.
        delay = min(2.0 * (1000 / frequency) ** 0.8, 6.0)
        return replace(
            preset,
            window_ms=(preset.window_ms[0] + delay, preset.window_ms[1] + delay),
            shortest_ms=preset.shortest_ms + delay,
            latencies_ms=tuple(latency + delay for latency in preset.latencies_ms),
        )
    if preset is RODENT and conditions.stimulus not in ("", "click", "tone"):
        # A chirp or a sound file may reach its loudest well after time zero.
        return replace(preset, latest_ms=4.0)
    return preset
