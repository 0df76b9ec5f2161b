"""What every reuse method can do."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes

Floats = NDArray[np.float64]


class Method(ABC):
    """Learns an outcome from a table's features, of whatever kinds."""

    name = "the method"
    #: Whether it can predict a number as well as a class.
    predicts_numbers: ClassVar[bool] = True

    def fit(self, table: Table, outcomes: Outcomes) -> Self:
        """Learn from the cases whose outcome counts."""
        self.check_outcome(is_number=not outcomes.classes)
        counted = outcomes.counted
        if not counted.any():
            raise CaseBaseError(f"No case has a known {outcomes.name} to learn from.")
        if not counted.all():
            table, outcomes = table.take(counted), outcomes.take(counted)
        self.classes = outcomes.classes
        self.learn(table, outcomes)
        return self

    def check_outcome(self, is_number: bool) -> None:
        if is_number and not self.predicts_numbers:
            raise CaseBaseError(
                f"{self.name} predicts classes, and this outcome is a number. "
                "Choose another method, such as linear, forest or cbr."
            )

    @abstractmethod
    def learn(self, table: Table, outcomes: Outcomes) -> None:
        """As `fit`, given only cases that count."""

    @abstractmethod
    def predict(self, table: Table) -> Floats:
        """Probabilities, [cases, classes] in the order of `classes`; for a number, [cases]."""

    def answers(self, table: Table) -> Floats:
        """`predict`, checked, as the method may be a user's."""
        found, size = np.asarray(self.predict(table), np.float64), len(table)
        shape = (size, len(self.classes)) if self.classes else (size,)
        if found.shape != shape or not np.isfinite(found).all():
            raise CaseBaseError(f"{self.name} did not give finite numbers shaped {shape}.")
        if self.classes and ((found < -1e-6).any() or (abs(found.sum(axis=1) - 1) > 1e-3).any()):
            raise CaseBaseError(f"{self.name} did not give probabilities that add up to 1.")
        return found

    def retrieve(self, table: Table, k: int) -> NDArray[Any] | None:
        """For a method that retrieves: each case's k nearest, as positions among those learned."""
        return None


def labels_of(outcomes: Outcomes) -> NDArray[Any]:
    """Each case's index among the classes, or its number."""
    return outcomes.values.astype(np.int64) if outcomes.classes else outcomes.values


def patient_folds(groups: NDArray[Any], count: int, seed: int) -> NDArray[np.int64]:
    """A random fold for each case, the same for all of a patient's records."""
    patients, patient_of = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(patients))[patient_of] % count


def softmax(scores: NDArray[Any]) -> NDArray[Any]:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: NDArray[Any] = powers / powers.sum(axis=1, keepdims=True)
    return shares
