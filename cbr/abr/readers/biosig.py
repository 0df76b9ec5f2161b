"""Tucker-Davis Technologies' BioSig text: groups of records, a value in volts on each line."""

import re
from dataclasses import replace
from pathlib import Path

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import count, matrix, number, optional, positive
from cbr.abr.readers.settings import reference_in, unnamed_subject
from signals.abr.waveform import Conditions, Waveform

_ENTRY = re.compile(r"^[ \t]*([A-Za-z][^:=\n]{0,40})[:=](.*)$", re.MULTILINE)


def _entries(text: str) -> dict[str, str]:
    return {key.strip().casefold(): value.strip() for key, value in _ENTRY.findall(text)}


def _quantity(entries: dict[str, str], pattern: str) -> tuple[str, str]:
    """The value and unit of the first entry whose name matches."""
    text = next((value for key, value in entries.items() if re.match(pattern, key)), "")
    value, _, unit = text.partition(" ")
    return value, unit


def read_biosig(text: str, path: Path) -> list[Waveform]:
    waveforms: list[Waveform] = []
    for group in "\n".join(text.splitlines()).split("ABR Group Header")[1:]:
        header, *records = group.split("Record Number:")
        stated = _entries(header)
        if count(stated.get("records")) not in (None, len(records)):
            raise CaseBaseError(
                f"A group states {stated['records']} records, but holds {len(records)}. "
                "Is the file cut short?"
            )
        waveforms += [_record(record, stated.get("subject id", "")) for record in records]
    nobody = unnamed_subject(path, len({waveform.level_db for waveform in waveforms}))
    return [replace(waveform, subject=waveform.subject or nobody) for waveform in waveforms]


def _record(text: str, subject: str) -> Waveform:
    lines = text.split("\n")[1:]
    values = [line.strip() for line in lines if ":" not in line and "=" not in line]
    entries = _entries("\n".join(line for line in lines if ":" in line or "=" in line))
    volts = matrix([[value] for value in values if value.strip("-")], 1)[0]
    if len(volts) != (points := positive(entries.get("no. points"), "No. Points")):
        raise CaseBaseError(f"A record has {len(volts)} values, not {points:g}. Is it cut short?")
    level, level_unit = _quantity(entries, "level")
    frequency, frequency_unit = _quantity(entries, "freq")
    hertz = (optional(frequency) or 0) * (1000 if frequency_unit.casefold() == "khz" else 1)
    conditions = Conditions(
        stimulus="tone" if hertz else "",
        frequency_hz=hertz or None,
        reference=reference_in(level_unit),
        device="TDT BioSig",
    )
    return Waveform(
        volts * 1e6,
        1000 * points / positive(_quantity(entries, "aqu. duration")[0], "Aqu. Duration"),
        number(_quantity(entries, "onset delay")[0] or "0", "Onset Delay"),
        number(level, "Level") if level else None,
        conditions,
        count(entries.get("no. averages")),
        subject=subject,
    )
