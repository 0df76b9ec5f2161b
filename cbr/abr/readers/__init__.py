"""Devices' exports as waveforms. A text file is known by what is in it, not by its name."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from casebases.errors import CaseBaseError
from casebases.readers.text import read_text
from cbr.abr.readers.arrays import read_arrays
from cbr.abr.readers.biosig import read_biosig
from cbr.abr.readers.eclipse import read_eclipse
from cbr.abr.readers.edf import read_edf
from cbr.abr.readers.epl import read_cfts, read_fast
from cbr.abr.readers.fields import MOST_RECORDINGS
from cbr.abr.readers.plain import read_plain
from cbr.abr.readers.settings import Settings
from cbr.abr.readers.smartep import read_smartep
from cbr.progress import Progress, silent
from signals.abr.waveform import Series, Waveform, group_series
from signals.errors import SignalError

MOST_BYTES, MOST_TEXT_BYTES = 400_000_000, 100_000_000
_BINARY = {".npy": read_arrays, ".npz": read_arrays, ".edf": read_edf}
_BY_MARK: dict[str, Callable[[str, Path], list[Waveform]]] = {
    "epxxwaveforms": read_eclipse,
    "[fast abr]": read_fast,
    ":levels:": read_cfts,
    "abr group header": read_biosig,
    "smp. period": read_smartep,
}
_MARK_WITHIN = 200_000


def _device_reader(text: str) -> Callable[[str, Path], list[Waveform]] | None:
    opening = text[:_MARK_WITHIN].casefold()
    return next((reader for mark, reader in _BY_MARK.items() if mark in opening), None)


def is_recording(path: Path) -> bool:
    """Whether a file, or a file in a folder, is evidently a device's export or an array."""
    if path.is_dir():
        return any(is_recording(file) for file in _files_in(path))
    if not path.is_file() or path.suffix.lower() in _BINARY:
        return path.is_file()
    with path.open("rb") as file:
        opening = file.read(_MARK_WITHIN).replace(b"\0", b"").decode("latin-1")
    return _device_reader(opening) is not None


def read_waveforms(path: str | Path, settings: Settings | None = None) -> list[Waveform]:
    """Every recording in one file, without padding."""
    path, settings = Path(path), settings or Settings()
    if not path.is_file():
        raise CaseBaseError(f"There is no file {path}.")
    binary = _BINARY.get(path.suffix.lower())
    if path.stat().st_size > (limit := MOST_BYTES if binary else MOST_TEXT_BYTES):
        raise CaseBaseError(f"{path.name} is larger than the limit, {limit // 10**6} MB.")
    text = "" if binary else read_text(path).replace("\xa0", " ")
    try:
        if binary:
            waveforms = binary(path, settings)
        elif reader := _device_reader(text):
            waveforms = reader(text, path)
        else:
            waveforms = read_plain(text, path, settings)
        if not 0 < len(waveforms) <= MOST_RECORDINGS:
            raise CaseBaseError(
                f"It holds {len(waveforms):,} recordings, not 1 to {MOST_RECORDINGS:,}."
            )
        return [
            replace(settings.complete(w), source=str(path)).without_padding() for w in waveforms
        ]
    except (CaseBaseError, SignalError) as error:
        raise CaseBaseError(f"{path.name}: {error}") from error


def _files_in(folder: Path) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith("."))


def _recordings_in(folder: Path) -> list[Path]:
    """A folder's exports; if it has none, its plain tables."""
    files = _files_in(folder)
    found = [file for file in files if is_recording(file)]
    found = found or [file for file in files if file.suffix.lower() in (".csv", ".tsv", ".txt")]
    if not found:
        raise CaseBaseError(f"There is no recording in the folder {folder}.")
    return found


def read_series(
    paths: str | Path | Iterable[str | Path],
    settings: Settings | None = None,
    progress: Progress = silent,
) -> list[Series]:
    """Files and folders, grouped by their subject and conditions."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    files = [file for path in given for file in (_recordings_in(path) if path.is_dir() else [path])]
    waveforms = []
    for done, file in enumerate({file.resolve(): file for file in files}.values()):
        progress("Reading", done, len(files))
        waveforms += read_waveforms(file, settings)
    return group_series(waveforms)
