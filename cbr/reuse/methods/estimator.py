"""Any scikit-learn estimator as a reuse method."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from casebases.errors import CaseBaseError
from casebases.frames import to_frame
from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.encoding import Vectoriser
from cbr.reuse.methods.protocol import Floats, Method, labels_of, patient_folds

#: Beyond this many cases, some methods give up a little precision for speed.
LARGE_BASE = 5000
_CALIBRATION_FOLDS = 3
#: Once so many cases have been scored, the other folds are not needed.
_CALIBRATION_CASES = 3000
ClassWeights = Literal["none", "balanced"]


def weighting(setting: ClassWeights) -> str | None:
    return None if setting == "none" else setting


class EstimatorMethod(Method):
    """Gives an estimator vectors without gaps, and turns its scores into probabilities."""

    seed: int
    #: Whether the estimator measures distances, so that no attribute may swamp the others.
    balanced: ClassVar[bool] = False
    #: The type of its inputs in a large base.
    large_dtype: ClassVar[Any] = np.float64

    @abstractmethod
    def build(self, cases: int) -> Any:
        """An unfitted classifier when there are `classes`, and otherwise a regressor."""

    def inputs(self, table: Table) -> Any:
        return self.vectoriser(table)

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        dtype = self.large_dtype if len(table) > LARGE_BASE else np.float64
        self.vectoriser = Vectoriser(table, balanced=self.balanced, dtype=dtype)
        inputs, labels = self.inputs(table), labels_of(outcomes)
        self._calibration, self._seen = None, np.unique(labels)
        if len(self._seen) == 1:
            return
        if self.classes:
            labels = np.searchsorted(self._seen, labels)
        self.estimator = self._fitted(inputs, labels)
        has_scores = hasattr(self.estimator, "decision_function")
        if self.classes and has_scores and not hasattr(self.estimator, "predict_proba"):
            scores, labels = self._unseen_scores(inputs, labels, table.groups)
            # Stretched, so that the penalty on the slope is a tenth of the usual one.
            self._score_scale = (scores.std() or 1.0) / np.sqrt(10)
            calibration = LogisticRegression(max_iter=300)
            self._calibration = _fit_quietly(calibration, scores / self._score_scale, labels)

    def _fitted(self, inputs: Any, labels: NDArray[Any]) -> Any:
        estimator = self.build(len(labels))
        if hasattr(estimator, "get_params"):
            unseeded = [
                name
                for name, value in estimator.get_params().items()
                if name.endswith("random_state") and value is None
            ]
            estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        try:
            return _fit_quietly(estimator, inputs, labels)
        except ValueError as error:
            raise CaseBaseError(f"{self.name} could not be fitted: {error}") from error

    def _scores(self, estimator: Any, inputs: Any) -> Floats:
        return np.asarray(estimator.decision_function(inputs), np.float64).reshape(len(inputs), -1)

    def _unseen_scores(
        self, inputs: Any, labels: NDArray[Any], groups: NDArray[Any]
    ) -> tuple[Floats, NDArray[Any]]:
        """Scores by fits without their own patients, who would flatter them; and their labels."""
        folds = patient_folds(groups, _CALIBRATION_FOLDS, self.seed)
        scores = self._scores(self.estimator, inputs)
        for fold in np.unique(folds):
            held, present = folds == fold, np.unique(labels[folds != fold])
            if len(present) < 2:
                continue
            unseen = self._scores(self._fitted(inputs[~held], labels[~held]), inputs[held])
            if len(present) == len(self._seen):
                scores[held] = unseen
            elif len(present) > 2:
                scores[np.ix_(held, present)] = unseen
            done = folds <= fold
            if done.sum() >= _CALIBRATION_CASES and len(np.unique(labels[done])) == len(self._seen):
                return scores[done], labels[done]
        return scores, labels

    def predict(self, table: Table) -> Floats:
        if not self.classes:
            if len(self._seen) == 1:
                return np.full(len(table), self._seen[0])
            return np.asarray(self.estimator.predict(self.inputs(table)), np.float64).ravel()
        probabilities = np.zeros((len(table), len(self.classes)))
        probabilities[:, self._seen] = 1 if len(self._seen) == 1 else self._shares(table)
        return probabilities

    def _shares(self, table: Table) -> Any:
        inputs = self.inputs(table)
        if self._calibration:
            scores = self._scores(self.estimator, inputs)
            return self._calibration.predict_proba(scores / self._score_scale)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(inputs)
        return np.eye(len(self._seen))[np.ravel(self.estimator.predict(inputs)).astype(np.int64)]


def _fit_quietly(estimator: Any, inputs: Any, labels: NDArray[Any]) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(inputs, labels)
    return estimator


@dataclass
class PlugIn(EstimatorMethod):
    """A user's estimator. With `raw`, it gets a DataFrame of the features, text and gaps intact."""

    template: Any
    raw: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self.name = type(self.template).__name__

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        with self._blamed("be fitted"):
            super().learn(table, outcomes)

    def predict(self, table: Table) -> Floats:
        with self._blamed("predict"):
            return super().predict(table)

    @contextmanager
    def _blamed(self, doing: str) -> Iterator[None]:
        """Whatever the user's code raises is the user's to mend; it stays as the cause."""
        try:
            yield
        except CaseBaseError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise CaseBaseError(f"{self.name} could not {doing}: {cause}") from error

    def inputs(self, table: Table) -> Any:
        if self.raw:
            return to_frame(table, [attribute.name for attribute in table.schema.features])
        return super().inputs(table)

    def build(self, cases: int) -> Any:
        is_wrong = is_regressor if self.classes else is_classifier
        if hasattr(self.template, "__sklearn_tags__") and is_wrong(self.template):
            needed = "classifier" if self.classes else "regressor"
            raise CaseBaseError(f"This outcome needs a {needed}, which {self.name} is not.")
        return clone(self.template, safe=False)
