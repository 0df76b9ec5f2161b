"""From the folds' predictions to each method's results."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from cbr.evaluation import curves
from cbr.evaluation.case_method import method_for, settings_of
from cbr.evaluation.conformal import conformal_sets
from cbr.evaluation.folds import Fold, Ints
from cbr.evaluation.metrics import Draws, class_figures, forecasts, number_figures
from cbr.evaluation.proportions import Measured, proportion
from cbr.evaluation.quality import classifier_quality
from cbr.evaluation.resampling import LEVEL, Resamples, draw_patients, measured
from cbr.evaluation.results import Comparison, Figures, MethodResult
from cbr.evaluation.study import Study
from cbr.evaluation.tasks import HISTORY, Arrays
from cbr.evaluation.variants import BASELINE, Variant
from cbr.reuse.methods.protocol import Floats, labels_of

_COMPARED = ("accuracy", "auc", "log_loss", "mae", "rmse")
#: A class is rare with fewer cases than this in the average fold.
_RARE_IN_A_FOLD = 3


def _gathered(parts: list[Arrays], key: str) -> NDArray[Any]:
    return np.concatenate([part[key] for part in parts])


class Scorer:
    """Scores every method on the same resamples, so that their differences are paired."""

    def __init__(self, study: Study, folds: list[Fold], positive: int | None) -> None:
        self.study, self.positive, self.classes = study, positive, study.outcomes.classes
        held = np.concatenate([fold.held for fold in folds])
        self._is_test = np.concatenate([np.arange(len(f.held)) < len(f.test) for f in folds])
        self.tested, self._validated = held[self._is_test], held[~self._is_test]
        self._truth = labels_of(study.outcomes)
        patients = np.unique(study.table.groups[held])
        self._patient = patients.searchsorted(study.table.groups)
        self.times = draw_patients(len(patients), len(self.classes), study.seed)
        self._draws: dict[str, Draws] = {}
        numbers = np.repeat(np.arange(len(folds)), [len(fold.held) for fold in folds])
        self.folds, self._validated_folds = numbers[self._is_test], numbers[~self._is_test]
        self._rare, self._unlearned = np.zeros((2, len(self.classes)), np.bool_)
        if self.classes:
            sizes = np.bincount(self._truth[self.tested], minlength=len(self.classes))
            self._unlearned = sizes > 0
            for fold in folds:
                trained = self._truth[fold.train(study.table.groups)]
                self._unlearned[np.intersect1d(trained, self._truth[fold.test])] = False
            # Folds of one patient hold no two to compare.
            if any(np.ptp(study.table.groups[fold.test]) for fold in folds):
                self._rare = sizes < _RARE_IN_A_FOLD * len(folds)
                self._rare |= len(self.classes) == 2 and self._rare.any()

    @property
    def notes(self) -> list[str]:
        if not (names := [self.classes[place] for place in np.flatnonzero(self._unlearned)]):
            return []
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")
        return [
            f"No training case had {self.study.outcomes.name} = {listed} when that was tested, so "
            "no method could predict it."
        ]

    def _resamples(self, positions: Ints, folds: Any = 0) -> Resamples:
        return Resamples(self.times, self._patient[positions], folds)

    def draws(self, label: str, positions: Ints, folds: Ints, predicted: Floats) -> Draws:
        resamples, truth = self._resamples(positions, folds), self._truth[positions]
        with np.errstate(divide="ignore", invalid="ignore"):
            if not self.classes:
                return number_figures(resamples, truth, predicted)
            ranks = label != BASELINE
            return class_figures(resamples, truth, predicted, self.positive, ranks, self._rare)

    def figures(self, label: str, positions: Ints, folds: Ints, predicted: Floats) -> Figures:
        return self._measured(self.draws(label, positions, folds, predicted), positions, predicted)

    def _measured(self, draws: Draws, positions: Ints, predicted: Floats) -> Figures:
        figures = {name: measured(values) for name, values in draws.items()}
        if not self.classes:
            return figures
        # Every resample of a flawless result is flawless, so there Wilson's interval is used.
        among = {"accuracy": np.ones(len(positions), np.bool_)}
        if self.positive is not None:
            events, called = self._truth[positions], predicted.argmax(axis=1)
            among |= {"recall": events == self.positive, "specificity": events != self.positive}
            among["precision"] = called == self.positive
        for name, cases in among.items():
            if (figure := figures[name]) and figure.value in (0, 1):
                patients = len(np.unique(self._patient[positions[cases]]))
                figures[name] = proportion(figure.value * patients, patients, LEVEL)
        return figures

    def result(self, variant: Variant, parts: list[Arrays], level: float) -> MethodResult:
        """`parts` holds each fold's arrays. Score the baseline first."""
        label, everything = variant.label, _gathered(parts, "predicted")
        predicted = everything[self._is_test]
        draws = self._draws[label] = self.draws(label, self.tested, self.folds, predicted)
        with np.errstate(invalid="ignore"):
            for name in ("precision_at_k", "ndcg"):
                if name in parts[0]:
                    draws[name] = self._resamples(self.tested).mean(_gathered(parts, name))
            figures = self._measured(draws, self.tested, predicted)
            result = MethodResult(variant, figures, self._beats_baseline(draws), predicted)
        if variant.is_built_in:
            result.settings = settings_of(method_for(variant.reuse))
        if len(self._validated):
            result.validation = self.figures(
                label, self._validated, self._validated_folds, everything[~self._is_test]
            )
        history = {k.removeprefix(HISTORY): v for k, v in parts[0].items() if k.startswith(HISTORY)}
        if history:
            result.curves["learning"] = {name: values.tolist() for name, values in history.items()}
        if self.classes and not variant.varies:
            self._describe_classifier(result, level)
        if "probed" in parts[0]:
            result.sensitivity = self._sensitivity(parts)
        for place, (name, grid) in enumerate(self.study.grids.items()):
            if f"response_{place}" in parts[0]:
                shown = self.study.table.with_column(name, grid)
                result.response[name] = {
                    "values": [shown.shown(name, at) for at in range(len(grid.data))],
                    "positions": grid.data.tolist() if grid.is_numeric else [],
                    "predictions": _gathered(parts, f"response_{place}").mean(axis=0).tolist(),
                }
        return result

    def _beats_baseline(self, draws: Draws) -> bool:
        baseline = self._draws[BASELINE]
        if not self.classes:
            gains = [baseline["rmse"] - draws["rmse"]]
        else:
            # The class that is commonest in training may not be so among the cases tested.
            truth = self._truth[self.tested]
            commonest = self._resamples(self.tested).mean(truth == np.bincount(truth).argmax())
            gains = [draws["accuracy"] - other for other in (baseline["accuracy"], commonest)]
        return all((gain := measured(values)) and gain.low > 0 for values in gains)

    def _describe_classifier(self, result: MethodResult, level: float) -> None:
        truth, predicted, count = self._truth[self.tested], result.predicted, len(self.classes)
        labels, groups = predicted.argmax(axis=1), self._patient[self.tested]
        cells = np.bincount(truth * count + labels, minlength=count**2)
        result.confusion = cells.reshape(count, count).tolist()
        if result.variant.label == BASELINE:
            return
        risks, events = forecasts(truth, predicted, self.positive)
        result.curves["calibration"] = curves.calibration_curve(risks, events)
        if self.positive is not None:
            result.curves["roc"] = curves.roc_curve(risks, events)
            result.curves["decision"] = curves.decision_curve(risks, events)
        seed, classes = self.study.seed, self.classes
        result.quality = classifier_quality(truth, labels, classes, predicted, groups, LEVEL, seed)
        result.conformal = conformal_sets(truth, predicted, classes, groups, level, seed)

    def _sensitivity(self, parts: list[Arrays]) -> dict[str, Measured]:
        resamples = self._resamples(_gathered(parts, "probed"))
        intact, *changed = (resamples.sums(e)[0] for e in _gathered(parts, "probed_errors").T)
        # The floor keeps the ratio finite for a method that makes no error.
        floor = 1e-6 * max(errors[0] for errors in changed) or 1.0
        ratios = {
            attribute.name: ratio
            for attribute, errors in zip(self.study.table.schema.features, changed, strict=True)
            if (ratio := measured((errors + floor) / (intact + floor)))
        }
        return dict(sorted(ratios.items(), key=lambda pair: -pair[1].value))

    def comparisons(self, labels: list[str]) -> list[Comparison]:
        found = defaultdict(list)
        for first, second in combinations(labels, 2):
            ours, theirs = self._draws[first], self._draws[second]
            for name in _COMPARED:
                if name in ours and (difference := measured(ours[name] - theirs[name])):
                    found[name].append((first, second, name, difference))
        return [
            Comparison(*pair, p)
            for pairs in found.values()
            for pair, p in zip(pairs, _holm([_p_value(pair[3]) for pair in pairs]), strict=True)
        ]


def _p_value(difference: Measured) -> float:
    if difference.standard_error < 1e-12:
        return float(abs(difference.value) < 1e-12)
    return float(2 * ndtr(-abs(difference.value) / difference.standard_error))


def _holm(values: list[float]) -> list[float]:
    order = np.argsort(values)
    raised = np.maximum.accumulate(np.array(values)[order] * np.arange(len(values), 0, -1))
    return list(np.minimum(raised, 1)[np.argsort(order)].tolist())
