"""EDF and EDF+: short signals are averages; a long one is cut into sweeps at its annotations."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError, require_extra
from cbr.abr.readers.fields import check_size
from cbr.abr.readers.plain import scale_of
from cbr.abr.readers.settings import Settings, conditions_in, level_in, unnamed_subject
from signals.abr.waveform import Waveform

_LONGEST_AVERAGE_S = 0.25
#: A sweep runs this long from its stimulus, or to the next one.
_SWEEP_S = 0.02


def read_edf(path: Path, settings: Settings) -> list[Waveform]:
    edfio = require_extra("edfio", "edf")
    try:
        with warnings.catch_warnings():
            # The library only warns of a file that is cut short.
            warnings.simplefilter("error", UserWarning)
            recording = edfio.read_edf(path)
            marks, duration = recording.annotations, recording.duration
            is_whole = recording.is_continuous
            signals = [
                s
                for s in recording.signals
                if s.physical_dimension.endswith(("V", "v")) or not s.physical_dimension
            ]
            size = sum(s.sampling_frequency for s in signals) * duration
    except (ValueError, LookupError, ArithmeticError, UserWarning, UnboundLocalError) as error:
        raise CaseBaseError("It is not a whole EDF file.") from error
    check_size(int(size), 1)
    if not is_whole:
        raise CaseBaseError("It has gaps (EDF+D). Export it as one continuous recording.")
    is_average = duration <= _LONGEST_AVERAGE_S
    if not is_average and not marks:
        raise CaseBaseError("It is a continuous recording, but no annotation marks a stimulus.")
    named = {level_in(text) for text in [s.label for s in signals] + [m.text for m in marks]}
    subject = unnamed_subject(path, len(named - {None}))
    file_level = level_in(path.stem) if "db" in path.stem.casefold() else None
    waveforms = []
    for signal in signals:
        values = signal.data * scale_of(signal.data, signal.physical_dimension, settings)
        rate, own_level = signal.sampling_frequency, level_in(signal.label)
        channel = signal.label if own_level is None else ""
        if is_average:
            start = -1000 * marks[0].onset if len(marks) == 1 else settings.start_ms or 0.0
            level = file_level if own_level is None else own_level
            conditions = conditions_in(signal.label, path.stem, channel=channel)
            waveforms.append(Waveform(values, rate, start, level, conditions, subject=subject))
            continue
        for text, sweeps in _sweeps(values, rate, marks).items():
            level = file_level if level_in(text) is None else level_in(text)
            conditions = conditions_in(text, signal.label, path.stem, channel=channel)
            known = {"level_db": level, "conditions": conditions, "subject": subject}
            waveforms.append(Waveform.of_sweeps(sweeps, rate, **known))
    return waveforms


def _sweeps(values: Any, rate: float, marks: Any) -> dict[str, Any]:
    """By annotation. One that is not repeated is a remark, not a stimulus."""
    onsets: dict[str, list[float]] = {}
    for mark in marks:
        onsets.setdefault(mark.text, []).append(mark.onset)
    stimuli = {
        text: np.round(np.array(at) * rate).astype(int)
        for text, at in onsets.items()
        if len(at) > 16
    }
    if not stimuli:
        raise CaseBaseError("No annotation is repeated often enough to mark a stimulus.")
    if sum(level_in(text) is None for text in stimuli) > (len(stimuli) == 1):
        raise CaseBaseError("Name each kind of stimulus annotation by its level, such as '60 dB'.")
    gap = np.median(np.diff(np.unique(np.concatenate(list(stimuli.values())))))
    size = int(np.fmin(_SWEEP_S * rate, gap))
    check_size(len(marks), size)
    return {
        text: values[starts[(starts >= 0) & (starts + size <= len(values)), None] + np.arange(size)]
        for text, starts in stimuli.items()
    }
