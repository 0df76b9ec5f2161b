"""Classifiers trained on readers' calls: a neural network, a decision tree and retrieval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.files import is_case_base
from casebases.readers import read_table
from casebases.schema import Attribute, Schema
from casebases.snapshot import load_table
from casebases.store import Store
from casebases.table import Column, Table
from cbr.abr.files import analyse_abr
from cbr.abr.measures import COMMON_FEATURES
from cbr.abr.readers.fields import number
from cbr.abr.results import CORRECTED, Analysis, Level
from cbr.abr.stored import Recordings
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import outcomes_of
from cbr.reuse.methods.protocol import Method, patient_folds
from cbr.reuse.methods.registry import make_method
from signals.abr.waveform import Floats

METHODS = ("mlp", "c45", "knn")
_FOLDS = 10
_CALLS = dict.fromkeys(("1", "yes", "y", "true", "present"), True)
_CALLS |= dict.fromkeys(("0", "no", "n", "false", "absent"), False)
_NO_CALL = ("", "na", "n/a", "inconclusive")
_SCHEMA = Schema(
    (*(Attribute(name, "number") for name in COMMON_FEATURES), Attribute("present", role="outcome"))
)


@dataclass(frozen=True)
class Score:
    """Of calls made without the person's own recordings."""

    accuracy: float
    sensitivity: float
    specificity: float


def _table(levels: Sequence[Level], calls: Sequence[bool] = ()) -> Table:
    columns = {}
    for name in COMMON_FEATURES:
        values = np.array([level.features[name] for level in levels])
        columns[name] = Column(values if name == "half_correlation" else np.log10(values))
    if calls:
        columns["present"] = Column(np.array(calls, np.int32), ["absent", "present"])
    return Table(_SCHEMA, columns, np.arange(1, len(levels) + 1))


def _chances(method: Method, table: Table) -> Floats:
    if "present" not in method.classes:
        return np.zeros(len(table))
    return method.predict(table)[:, list(method.classes).index("present")]


class LabelledLevels:
    """Levels, each with its person and a reader's call."""

    def __init__(self, examples: Sequence[tuple[str, Level, bool]]) -> None:
        self.calls = np.array([call for _, _, call in examples])
        if len(set(self.calls.tolist())) < 2:
            raise CaseBaseError("Training needs levels called present and levels called absent.")
        self.people = np.unique([person for person, _, _ in examples], return_inverse=True)[1]
        self.table = _table([level for _, level, _ in examples], self.calls.tolist())

    @classmethod
    def read(
        cls, path: str | Path, progress: Progress = silent, **settings: Any
    ) -> "LabelledLevels":
        """From the calls kept in a case base, or from a table with the columns `file`, `subject`,
        `present` and, for files of several levels, `level_db`."""
        path = Path(path)
        return cls(_kept_calls(path) if is_case_base(path) else _listed(path, progress, settings))

    def fit(self, method: Any, among: Any = slice(None)) -> Method:
        table = self.table.take(among)
        return make_method(method).fit(table, outcomes_of(table, _SCHEMA["present"]))

    def compare(self, methods: Sequence[Any] = METHODS) -> dict[str, Score]:
        """Cross-validate by person, beside always giving the commoner call."""
        if not self.people.max():
            raise CaseBaseError("A fair test needs the recordings of at least two people.")
        folds, scores = patient_folds(self.people, _FOLDS, seed=0), {}
        for method in (*methods, "majority"):
            right = np.empty(len(folds), np.bool_)
            for fold in np.unique(folds):
                held = folds == fold
                chances = _chances(self.fit(method, ~held), self.table.take(held))
                right[held] = (chances > 0.5) == self.calls[held]
            shares = right.mean(), right[self.calls].mean(), right[~self.calls].mean()
            scores[str(method)] = Score(*map(float, shares))
        return scores

    def opinions(
        self, analyses: Sequence[Analysis], methods: Sequence[Any] = METHODS
    ) -> list[dict[str, list[float]]]:
        """For each series and method, the chance of a response at each level."""
        fitted = {str(method): self.fit(method) for method in methods}
        return [
            {name: _chances(model, _table(a.levels)).tolist() for name, model in fitted.items()}
            for a in analyses
        ]


def _listed(path: Path, progress: Progress, settings: Any) -> list[tuple[str, Level, bool]]:
    raw = read_table(path)
    columns = {name.casefold(): column.cells() for name, column in raw.columns.items()}
    people = columns.get("subject") or columns.get("person") or columns.get("patient")
    if not people or not {"file", "present"} <= columns.keys():
        raise CaseBaseError(f"{path.name} needs the columns file, subject and present.")
    analysed = cache(lambda name: analyse_abr(path.parent / name, **settings))
    stated = columns.get("level_db", [""] * len(raw))
    examples = []
    for row, name in enumerate(columns["file"]):
        progress("Reading the labelled recordings", row, len(raw))
        if (word := columns["present"][row].strip().casefold()) in _NO_CALL:
            continue
        if word not in _CALLS or not people[row].strip():
            raise CaseBaseError(f"{raw.place(row)}give the subject, and present as yes or no.")
        levels = [level for analysis in analysed(name.strip()) for level in analysis.levels]
        if stated[row].strip():
            wanted = number(stated[row], f"{raw.place(row)}level_db")
            levels = [level for level in levels if level.level_db in (wanted, None)]
        if len(levels) != 1:
            raise CaseBaseError(
                f"{raw.place(row)}file and level_db fit {len(levels)} levels, not 1."
            )
        examples.append((people[row].strip().casefold(), levels[0], _CALLS[word]))
    return examples


@dataclass
class _Opened:
    store: Store
    table: Table


def _kept_calls(path: Path) -> list[tuple[str, Level, bool]]:
    with Store(path) as store, store.reading():
        table = load_table(store)
        recordings = Recordings(_Opened(store, table))
        return [
            (str(table.groups[table.position(entry.case_id)]), level, level.present)
            for entry in recordings.listing()
            if entry.corrected
            for level in recordings.analyse(entry.case_id, entry.attribute).levels
            if level.call.reason == CORRECTED and level.present is not None
        ]
