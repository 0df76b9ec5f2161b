"""Body surface maps from files: beats, or a table with a row for each subject."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError, suggest
from casebases.readers import read_table
from casebases.readers.text import read_text
from casebases.values import MISSING_SPELLINGS, match_key
from cbr.abr.readers.fields import matrix, named_columns, positive
from signals.leads import Floats

MOST_LEADS = 1024
_NOT_A_LEAD = re.compile(r"(time|t|ms|sample|index|id)(\W.*)?|", re.IGNORECASE)


@dataclass(frozen=True)
class Maps:
    """The input of lead selection."""

    #: [map, lead] for each record: a beat's samples, or a subject's features.
    records: list[Floats]
    names: list[str] | None = None
    #: For diagnosis: [record, lead, feature], and each record's class.
    features: Floats | None = None
    classes: NDArray[Any] | None = None
    #: Records of one patient stay on one side of every split.
    patients: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        widths = {record.shape[1] if record.ndim == 2 else 0 for record in self.records}
        if len(widths) != 1 or not 2 <= min(widths) <= MOST_LEADS:
            raise CaseBaseError(
                f"Every record needs the same 2 to {MOST_LEADS:,} leads, a column each; "
                f"these have {', '.join(map(str, sorted(widths))) or 'none'}."
            )
        if not all(np.isfinite(record).all() for record in self.records):
            raise CaseBaseError("A map has a missing value. Leave out that lead, or that map.")


def _wfdb(path: Path) -> tuple[Floats, list[str]]:
    lines = [
        line.split() for line in read_text(path).splitlines() if line.strip() and line[0] != "#"
    ]
    specs = lines[1:]
    if not specs or any(len(spec) < 3 or spec[1] != "16" for spec in specs):
        raise CaseBaseError("Only WFDB records of one segment, in format 16, are read.")
    names: list[str] = []
    columns = []
    for file in dict.fromkeys(spec[0] for spec in specs):
        own = [spec for spec in specs if spec[0] == file]
        counts = np.fromfile(path.parent / Path(file).name, "<i2")
        stated = int(lines[0][3]) if lines[0][3:] and lines[0][3].isdecimal() else 0
        if len(counts) % len(own) or len(counts) < stated * len(own) or (counts == -32768).any():
            raise CaseBaseError(f"{Path(file).name} is cut short, or has invalid samples.")
        for spec, column in zip(own, counts.reshape(-1, len(own)).T, strict=True):
            columns.append(column / positive(re.split("[(/]", spec[2])[0], "A gain"))
            names.append(" ".join(spec[8:]) or str(len(names) + 1))
    size = min(map(len, columns))
    return np.column_stack([column[:size] for column in columns]), names


def read_beat(path: Path) -> tuple[Floats, list[str]]:
    """[sample, lead] and the leads' names, from a table with or without a header, or WFDB."""
    try:
        if path.suffix.lower() == ".hea":
            return _wfdb(path)
        names, values = named_columns(read_text(path))
        names = names if any(names) else [str(lead + 1) for lead in range(len(names))]
        kept = [place for place, name in enumerate(names) if not _NOT_A_LEAD.fullmatch(name)]
        return values[kept].T, [names[place] for place in kept]
    except CaseBaseError as error:
        raise CaseBaseError(f"{path.name}: {error}") from error


def read_beats(paths: list[Path]) -> Maps:
    beats = [read_beat(path) for path in paths]
    for path, (_, names) in zip(paths, beats, strict=True):
        if sorted(names) != sorted(beats[0][1]):
            raise CaseBaseError(f"{path.name} has other leads than {paths[0].name}.")
    order = beats[0][1]
    if len(set(order)) < len(order):
        raise CaseBaseError(f"{paths[0].name} has two leads of one name.")
    return Maps([values[:, [names.index(n) for n in order]] for values, names in beats], order)


def read_labelled(path: Path, outcome: str, patient: str | None = None, spans: int = 3) -> Maps:
    """A row for each record. Either a column `file` names its beat, whose features are the means
    over `spans` equal parts; or the other columns are features, named `LEAD` or `LEAD:FEATURE`."""
    raw = read_table(path)
    by_key = {match_key(name): name for name in raw.columns}

    def take(name: str) -> Any:
        if match_key(name) not in by_key:
            raise CaseBaseError(f"{path.name} has no column {name!r}. {suggest(name, raw.columns)}")
        return np.array([cell.strip() for cell in raw.columns[by_key.pop(match_key(name))].cells()])

    classes = np.array([match_key(cell) for cell in take(outcome)])
    known = ~np.isin(classes, list(MISSING_SPELLINGS))
    patient = patient or next((n for n in ("patient", "subject") if n in by_key), None)
    patients = take(patient)[known] if patient else None
    if "file" in by_key:
        beats = read_beats([path.parent / name for name in take("file")[known]])
        if not 1 <= spans <= min(map(len, beats.records)):
            raise CaseBaseError(
                f"spans must be from 1 to the shortest beat's samples, not {spans}."
            )
        means = [[part.mean(axis=0) for part in np.array_split(b, spans)] for b in beats.records]
        return Maps(
            beats.records, beats.names, np.array(means).swapaxes(1, 2), classes[known], patients
        )
    leads: dict[str, dict[str, list[str]]] = {}
    for name in [name for name in by_key.values() if not _NOT_A_LEAD.fullmatch(name)]:
        lead, _, feature = name.partition(":")
        leads.setdefault(lead, {})[feature] = take(name)[known].tolist()
    if len({frozenset(features) for features in leads.values()}) != 1:
        raise CaseBaseError("Every lead needs the same features, in columns named LEAD:FEATURE.")
    columns = [features[name] for features in leads.values() for name in sorted(features)]
    values = matrix(list(zip(*columns, strict=True)), len(columns))
    features = values.T.reshape(known.sum(), len(leads), -1)
    return Maps([record.T for record in features], list(leads), features, classes[known], patients)
