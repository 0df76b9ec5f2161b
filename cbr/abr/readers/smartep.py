"""Intelligent Hearing Systems' SmartEP text: six columns for each recording."""

from pathlib import Path

import numpy as np

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import cells, count, matrix, number, optional, positive
from cbr.abr.readers.settings import ear_of, reference_in, unnamed_subject
from signals.abr.waveform import Conditions, Floats, Waveform

_COLUMNS, _SAMPLES = 6, 1024


def read_smartep(text: str, path: Path) -> list[Waveform]:
    rows = cells(text)
    keys = [row[0].casefold().rstrip(":") for row in rows]
    if "data pnt" not in keys:
        raise CaseBaseError("It has no row that begins with 'Data Pnt:'.")
    start = keys.index("data pnt")
    recordings = (len(rows[start]) - 1) // _COLUMNS
    columns = matrix(rows[start + 1 :], 1 + _COLUMNS * recordings)
    if not np.array_equal(columns[0], np.arange(1, _SAMPLES + 1)):
        raise CaseBaseError(f"Its samples should be numbered 1 to {_SAMPLES}. Is it cut short?")
    waveforms = []
    for first in range(1, len(columns), _COLUMNS):
        header = {
            k: row[first] for k, row in zip(keys[:start], rows, strict=False) if len(row) > first
        }
        levels = len(set(rows[keys.index("intensity")][1::_COLUMNS])) if "intensity" in keys else 0
        subject = header.get("identifier") or unnamed_subject(path, levels)
        waveforms.append(_recording(header, columns[first + 1 : first + _COLUMNS : 2], subject))
    return waveforms


def _recording(header: dict[str, str], traces: Floats, subject: str) -> Waveform:
    rate = 1e6 / positive(header.get("smp. period"), "Smp. Period")
    frequency, per_second = optional(header.get("stim. freq.")), optional(header.get("stim. rate"))
    code, masking = header.get("stimulus", ""), header.get("masking", "")
    level = header.get("intensity", "")
    conditions = Conditions(
        ear=ear_of(header.get("ear", "")),
        channel=header.get("channel", ""),
        stimulus="tone" if frequency else "click" if code == "1" else f"stimulus {code}".strip(),
        frequency_hz=frequency,
        stimuli_per_second=per_second,
        masking="" if masking == "0" else masking,
        reference=reference_in(level),
        device="IHS SmartEP",
    )
    waveform = Waveform(
        traces[0],
        rate,
        (1 - number(header.get("zero position"), "Zero Position")) * 1000 / rate,
        number(level.casefold().partition("db")[0], "Intensity"),
        conditions,
        count(header.get("sweeps")),
        traces[1:],
        subject=subject,
    )
    # A sweep lasts until the next stimulus. The buffer before that is padding, into which the
    # device's filter spreads a faint copy of the signal.
    padding = _SAMPLES - round(rate / per_second) if per_second else 0
    return waveform.cut(min(max(padding, 0), max(int(-waveform.start_ms * rate / 1000), 0)))
