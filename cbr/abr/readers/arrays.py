"""NumPy files: an average, or [sweep, sample], for each level."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import MOST_VALUES, check_size
from cbr.abr.readers.plain import rate_of, scale_of
from cbr.abr.readers.settings import Settings, conditions_in, level_in, unnamed_subject
from signals.abr.waveform import Waveform

_RATE_NAMES = ("rate_hz", "rate", "fs", "sample_rate", "sampling_rate", "sfreq")


def _load(path: Path) -> dict[str, Any]:
    try:
        if path.suffix.lower() == ".npy":
            return {"": np.load(path, mmap_mode="r", allow_pickle=False)}
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 8 * MOST_VALUES:
                raise CaseBaseError(f"It unpacks to more than {8 * MOST_VALUES // 10**6} MB.")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays}
    except CaseBaseError:
        raise
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise CaseBaseError("It is not a whole NumPy file of numbers.") from error


def read_arrays(path: Path, settings: Settings) -> list[Waveform]:
    loaded = _load(path)
    stated = {name: array.item() for name, array in loaded.items() if array.size == 1}
    numbers = {name: value for name, value in stated.items() if isinstance(value, int | float)}
    arrays = {name: array for name, array in loaded.items() if name not in stated}
    for name, array in arrays.items():
        if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or not array.size:
            raise CaseBaseError(f"The array {name!r} should be numbers, [sweep, sample].")
        if len(arrays) > 1 and level_in(name) is None:
            raise CaseBaseError(f"Name each array by its level, such as L60, not {name!r}.")
        check_size(sum(a.size for a in arrays.values()) // array.shape[-1], array.shape[-1])
    rates = [numbers[name] for name in _RATE_NAMES if name in numbers]
    if not rates and settings.rate_hz is None and not (stated.get("unit") or settings.unit):
        raise CaseBaseError(
            "It states neither its sampling rate nor its unit. Give the rate in hertz with --rate, "
            "and the unit like --unit uV or --unit 0.01uV."
        )
    rate = rates[0] if rates else rate_of(settings)
    start = float(numbers.get("start_ms", settings.start_ms or 0))
    subject, scale, waveforms = unnamed_subject(path, len(arrays)), None, []
    for name, array in arrays.items():
        values = np.atleast_2d(np.array(array, np.float64))
        scale = scale or scale_of(values, str(stated.get("unit", "")), settings)
        named = level_in(name or path.stem) if name or "db" in path.stem.casefold() else None
        known: dict[str, Any] = {
            "start_ms": start,
            "level_db": numbers.get("level_db") if named is None else named,
            "conditions": conditions_in(name, path.stem),
            "subject": subject,
        }
        if len(values) > 1:
            waveforms.append(Waveform.of_sweeps(values * scale, rate, **known))
        else:
            waveforms.append(Waveform(values[0] * scale, rate, **known))
    return waveforms
