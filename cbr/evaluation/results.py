"""What an evaluation found."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbr.evaluation.conformal import Conformal
from cbr.evaluation.curves import Curve
from cbr.evaluation.experiment import Experiment
from cbr.evaluation.proportions import Measured
from cbr.evaluation.quality import Quality
from cbr.evaluation.variants import Variant

#: By name; None where a figure is undefined.
Figures = dict[str, Measured | None]


def figures_as_dict(figures: Figures) -> dict[str, Any]:
    values = {name: figure and figure.value for name, figure in figures.items()}
    return values | {"intervals": {name: [f.low, f.high] for name, f in figures.items() if f}}


@dataclass
class MethodResult:
    """`result["auc"]` is a figure's value, and `result.figures["auc"]` has its interval too."""

    variant: Variant
    figures: Figures
    #: Whether its accuracy (for a number, its RMSE) is better, by the paired interval.
    beats_majority: bool
    #: For each entry of the evaluation's `tested`: [class] probabilities, or the number.
    predicted: NDArray[np.float64] = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict)
    validation: Figures = field(default_factory=dict)
    #: [true class, predicted class].
    confusion: list[list[int]] = field(default_factory=list)
    #: Any of "roc", "calibration", "decision" and "learning".
    curves: dict[str, Curve] = field(default_factory=dict, repr=False)
    quality: Quality | None = field(default=None, repr=False)
    conformal: Conformal | None = field(default=None, repr=False)
    #: The squared error without each attribute over that with it, the largest first.
    sensitivity: dict[str, Measured] = field(default_factory=dict)
    #: By attribute: its "values", and the mean "predictions" at each.
    response: dict[str, Curve] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> float | None:
        figure = self.figures[name]
        return figure.value if figure else None

    def to_dict(self) -> dict[str, Any]:
        details = {
            "settings": self.settings,
            "validation": self.validation and figures_as_dict(self.validation),
            "confusion": self.confusion,
            "curves": self.curves,
            "quality": self.quality and self.quality.to_dict(),
            "conformal": self.conformal and self.conformal.to_dict(),
            "sensitivity": {name: asdict(ratio) for name, ratio in self.sensitivity.items()},
            "response": self.response,
        }
        if (variant := self.variant).varies:
            details["sweep"] = {k: getattr(variant, k) for k in ("varies", "setting", "value")}
        verdict = {"beats_majority": self.beats_majority}
        return figures_as_dict(self.figures) | verdict | {k: v for k, v in details.items() if v}


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second` on the same patients. `p` is corrected, by Holm, over all pairs."""

    first: str
    second: str
    figure: str
    difference: Measured
    p: float


@dataclass(frozen=True)
class Subgroup:
    column: str
    value: str
    cases: int
    #: Cases of the positive class, where there is one.
    events: int | None
    methods: dict[str, Figures]


@dataclass(frozen=True)
class Cohort:
    """Who was studied."""

    #: Each step from the base to the cases tested: its words, cases and patients.
    flow: list[tuple[str, int, int]]
    #: The cases in each class.
    events: dict[str, int]
    #: Each feature's share of unknown values.
    missing: dict[str, float]


@dataclass(frozen=True)
class Tested:
    """An entry for each prediction; with repeats, a case has several."""

    rows: NDArray[np.int64]
    ids: list[str] = field(repr=False)
    folds: NDArray[np.int64]
    #: The index among the classes, or the number.
    truth: NDArray[Any]


@dataclass(frozen=True)
class Evaluation:
    """`evaluation.methods["c45"]["accuracy"]`; `to_dict()` is what `--json` prints."""

    experiment: Experiment
    outcome: str
    classes: list[str]
    positive: str | None
    #: How the cases were split, in words that complete "by ...".
    validation: str
    methods: dict[str, MethodResult]
    comparisons: list[Comparison]
    subgroups: list[Subgroup]
    #: For each ranker, the attributes' mean rank over the folds, the best first.
    rankings: dict[str, dict[str, float]]
    cohort: Cohort
    tested: Tested = field(repr=False)
    notes: list[str]
    #: The base's revision, not counting the entries that evaluations themselves made.
    revision: int
    simulated: bool
    resamples: int
    versions: dict[str, str]
    #: The base's schema, as far as the run used it.
    attributes: list[dict[str, Any]] = field(repr=False)
    #: These two differ from run to run, and so stay out of `to_dict`.
    ranking_seconds: dict[str, float]
    resumed: int

    @property
    def compared(self) -> dict[str, MethodResult]:
        """The methods and the baseline, without the points of sweeps."""
        return {name: result for name, result in self.methods.items() if not result.variant.varies}

    def to_dict(self) -> dict[str, Any]:
        subgroups = [
            vars(group) | {"methods": {n: figures_as_dict(f) for n, f in group.methods.items()}}
            for group in self.subgroups
        ]
        plain = ("outcome", "classes", "positive", "validation", "rankings", "notes", "revision")
        return {
            "methods": {name: result.to_dict() for name, result in self.methods.items()},
            **{key: getattr(self, key) for key in (*plain, "simulated", "resamples", "versions")},
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "subgroups": subgroups,
            "cohort": asdict(self.cohort),
            "experiment": self.experiment.to_dict(),
        }
