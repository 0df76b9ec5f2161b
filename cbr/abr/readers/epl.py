"""Eaton-Peabody Laboratories' formats: CFTS and FAST ABR. Each file is one series."""

import re
from pathlib import Path, PureWindowsPath

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import count, is_number, matrix, number, optional, positive
from cbr.abr.readers.settings import ear_of
from signals.abr.waveform import Conditions, Waveform


def _stated(pattern: str, header: str) -> str:
    found = re.search(pattern + r" *([^\t\r\n]*)", header, re.IGNORECASE)
    return found[1].strip() if found else ""


def _listed(text: str) -> list[str]:
    return [part for part in text.split(";") if part.strip()]


def _sweep_counts(each: str, usual: str, levels: int) -> list[int | None]:
    counts = _listed(each)
    return [count(text) for text in (counts if len(counts) == levels else [usual] * levels)]


def _sound(text: str) -> tuple[str, float | None]:
    """From a frequency in kHz, `clicks`, or a sound file, whose folder may name a person."""
    if is_number(text):
        kilohertz = optional(text)
        return ("tone", kilohertz * 1000) if kilohertz else ("click", None)
    return "click" if "click" in text.casefold() else PureWindowsPath(text).stem, None


def read_cfts(text: str, path: Path) -> list[Waveform]:
    header, *data = re.split(r":DATA", text, maxsplit=1)
    if _stated(":Vary signal level:", header).upper().startswith("FALSE"):
        raise CaseBaseError("Its levels are a masker's, not the stimulus's.")
    levels = [number(level, "A level") for level in _listed(_stated(":LEVELS:", header))]
    if not levels or not data:
        raise CaseBaseError("It needs a :LEVELS: line and a :DATA line.")
    columns = matrix([line.split() for line in data[0].splitlines() if line.strip()], len(levels))
    masker = optional(_stated("MASKER dB:", header))
    conditions = Conditions(
        ear_of(_stated("SW EAR:", header)),
        "",
        *_sound(_stated("SW FREQ:", header)),
        optional(_stated(r"REP RATE \(/sec\):", header)),
        f"{masker:g} dB" if masker else "",
        "SPL",
        "EPL CFTS",
    )
    rate = 1e6 / positive(_stated(r"SAMPLE \(.{1,3}sec\):", header), "SAMPLE")
    counts = _sweep_counts(_stated(":Avgs:", header), _stated("# AVERAGES:", header), len(levels))
    # The second half of the rows is another measurement, and no estimate of noise.
    responses, subject = columns[:, : columns.shape[1] // 2], str(path.resolve())
    return [
        Waveform(trace, rate, 0.0, level, conditions, sweeps, subject=subject)
        for trace, level, sweeps in zip(responses, levels, counts, strict=True)
    ]


def read_fast(text: str, path: Path) -> list[Waveform]:
    header, _, data = text.partition("[DATA]")
    # The first sample can share the line of the column names.
    names = list(re.finditer(r"\b([A-Za-z]+)_(-?\d+(?:[.,]\d+)?)", data))
    if not any(name[1] == "Neural" for name in names):
        raise CaseBaseError("It has no Neural columns under [DATA].")
    rows = [line.split() for line in data[names[-1].end() :].splitlines() if line.strip()]
    times, *columns = matrix(rows, 1 + len(names))
    if times[-1] <= times[0]:
        raise CaseBaseError("Its times should increase.")
    conditions = Conditions(
        ear_of(_stated(r"Stimulus\.Destination=", header)),
        "",
        *_sound(_stated(r"Frequency \(kHz\)=", header)),
        optional(_stated(r"Rep rate \(/sec\)=", header)),
        "",
        "SPL",
        "FAST ABR",
    )
    neural = [(n[2], trace) for n, trace in zip(names, columns, strict=True) if n[1] == "Neural"]
    counts = _sweep_counts(_stated(r"\bAvgs=", header), _stated("Averages=", header), len(neural))
    rate, subject = 1000 * (len(times) - 1) / (times[-1] - times[0]), str(path.resolve())
    return [
        Waveform(
            trace,
            rate,
            float(times[0]),
            number(level, "A level"),
            conditions,
            sweeps,
            subject=subject,
        )
        for (level, trace), sweeps in zip(neural, counts, strict=True)
    ]
