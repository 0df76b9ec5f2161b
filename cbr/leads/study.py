"""The best leads for rebuilding a map, the best for a diagnosis, and how far they agree."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from cbr.leads.diagnosis import Diagnoser
from cbr.leads.reading import Maps, read_beats, read_labelled
from cbr.progress import Progress, silent
from cbr.reuse.methods.protocol import patient_folds
from signals.leads import Floats, MapStatistics, map_errors

FOLDS = 5


@dataclass(frozen=True)
class Step:
    """A lead, and the held-out results of choosing that many leads in that way."""

    lead: str
    rms_error: float
    map_correlation: float | None
    accuracy: float | None


@dataclass(frozen=True)
class Agreement:
    shared: list[str]
    expected_by_chance: float
    #: The chance that two random choices share as many.
    p_value: float


@dataclass(frozen=True)
class LeadStudy:
    leads: int
    #: What each fold leaves out.
    held_out: str
    #: Of the maps themselves, for scale.
    rms: float
    reconstruction: list[Step]
    diagnosis: list[Step] | None = None
    agreement: Agreement | None = None
    all_leads_accuracy: float | None = None
    majority_accuracy: float | None = None


def study_leads(
    source: Maps | str | Path | Iterable[str | Path],
    count: int = 12,
    *,
    outcome: str | None = None,
    patient: str | None = None,
    spans: int = 3,
    progress: Progress = silent,
) -> LeadStudy:
    """Choose up to `count` leads from beats or, with `outcome`, from a table of labelled records.

    The leads listed are chosen on everything. The figures come from choosing again in each fold.
    """
    maps = source if isinstance(source, Maps) else _read(source, outcome, patient, spans)
    leads = maps.records[0].shape[1]
    if count < 1:
        raise CaseBaseError(f"The number of leads must be 1 or more, not {count}.")
    count = min(count, leads)
    patients = _patient_codes(maps)
    rows = np.concatenate(maps.records)
    if len(rows) < 2 * FOLDS or not np.ptp(rows, axis=0).any():
        raise CaseBaseError(f"Lead selection needs at least {2 * FOLDS} maps that differ.")
    folds = patient_folds(patients, FOLDS, seed=0)
    row_folds = np.repeat(folds, [len(record) for record in maps.records])
    if not patients.max():
        row_folds = np.arange(len(rows)) * FOLDS // len(rows)
    labels = _class_codes(maps, patients)

    def choose(fold: int) -> tuple[MapStatistics, Diagnoser | None, list[list[int]]]:
        progress("Choosing leads", fold, FOLDS + 1)
        statistics = MapStatistics.of(rows[row_folds != fold])
        if maps.features is None or labels is None:
            return statistics, None, [statistics.select(count)]
        diagnoser = Diagnoser(*(a[folds != fold] for a in (maps.features, labels, patients)))
        return statistics, diagnoser, [statistics.select(count), diagnoser.select(count)]

    # [way of choosing, leads used]: squared errors, correlations, maps that have one, right calls.
    sums, baselines = np.zeros((2, count, 4)), np.zeros(2)
    for fold in np.unique(row_folds).tolist():
        statistics, diagnoser, orders = choose(fold)
        for way, order in enumerate(orders):
            for size in range(count):
                sums[way, size, :3] += _rebuilt(
                    statistics, order[: size + 1], rows[row_folds == fold]
                )
        if diagnoser and maps.features is not None and labels is not None:
            asked, truth = maps.features[folds == fold], labels[folds == fold]
            for way, order in enumerate(orders):
                calls = [diagnoser.predict(asked, order[: size + 1]) for size in range(count)]
                sums[way, :, 3] += (calls == truth).sum(axis=1)
            guesses = (
                diagnoser.predict(asked, range(leads)),
                np.bincount(diagnoser.classes).argmax(),
            )
            baselines += [(guess == truth).sum() / len(labels) for guess in guesses]
    names, orders = maps.names or [str(lead + 1) for lead in range(leads)], choose(FOLDS)[2]
    steps = [
        [
            Step(
                names[lead],
                float(np.sqrt(squares / len(rows))),
                correlations / counted if counted else None,
                None if labels is None else right / len(labels),
            )
            for lead, (squares, correlations, counted, right) in zip(order, way, strict=False)
        ]
        for order, way in zip(orders, sums.tolist(), strict=False)
    ]
    held_out = "a fifth of the time" if not patients.max() else "whole records"
    held_out = "whole patients" if patients.max() and maps.patients is not None else held_out
    rms = float(np.sqrt(np.mean(rows**2)))
    if labels is None:
        return LeadStudy(leads, held_out, rms, steps[0])
    agreement = _agreement(orders[0], orders[1], names)
    return LeadStudy(leads, held_out, rms, steps[0], steps[1], agreement, *baselines.tolist())


def _read(source: Any, outcome: str | None, patient: str | None, spans: int) -> Maps:
    paths = [Path(path) for path in ([source] if isinstance(source, str | Path) else source)]
    if (outcome or patient) and not (outcome and len(paths) == 1):
        raise CaseBaseError("For diagnosis, give one table of records, and its outcome column.")
    if not paths:
        raise CaseBaseError("Give at least one file of maps.")
    return read_labelled(paths[0], outcome, patient, spans) if outcome else read_beats(paths)


def _patient_codes(maps: Maps) -> NDArray[Any]:
    stated = np.arange(len(maps.records)) if maps.patients is None else maps.patients
    return np.unique(stated, return_inverse=True)[1]


def _class_codes(maps: Maps, patients: NDArray[Any]) -> NDArray[Any] | None:
    if maps.classes is None or maps.features is None:
        return None
    names, codes = np.unique(maps.classes, return_inverse=True)
    if not 2 <= len(names) <= len(codes) / 2 or patients.max() + 1 < 2 * FOLDS:
        raise CaseBaseError(
            f"Diagnosis needs {2 * FOLDS} or more patients in a few classes, not "
            f"{patients.max() + 1} in {len(names)}."
        )
    return codes


def _rebuilt(statistics: MapStatistics, leads: list[int], maps: Floats) -> list[float]:
    errors, correlations = map_errors(maps, statistics.reconstruct(leads, maps[:, leads]))
    return [errors.sum(), np.nansum(correlations), float((~np.isnan(correlations)).sum())]


def _agreement(first: list[int], second: list[int], names: list[str]) -> Agreement:
    shared, total = [names[lead] for lead in first if lead in second], len(names)
    ways = sum(
        comb(len(first), common) * comb(total - len(first), len(second) - common)
        for common in range(len(shared), len(second) + 1)
    )
    return Agreement(shared, len(first) * len(second) / total, ways / comb(total, len(second)))
