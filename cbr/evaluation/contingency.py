"""The figures of a contingency table, which is kept as its filled cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Contingency:
    """`counts[i]` cases of class `truths[i]` got the label `labels[i]`; -1 is an abstention."""

    classes: int
    truths: NDArray[np.int64]
    labels: NDArray[np.int64]
    counts: Floats

    def by_truth(self, cells: Any = True) -> Floats:
        return np.bincount(self.truths, self.counts * cells, self.classes).astype(np.float64)

    @property
    def answered(self) -> Floats:
        return self.by_truth(self.labels >= 0)

    @property
    def right(self) -> Floats:
        return self.by_truth(self.labels == self.truths)

    @property
    def given(self) -> Floats:
        """How often each label was given."""
        return np.bincount(self.labels + 1, self.counts, self.classes + 1)[1:].astype(np.float64)

    def shares(self) -> dict[str, tuple[Any, Any]]:
        """Each figure that is a proportion, as its count and its total."""
        cases, answered, right = self.by_truth(), self.answered, self.right
        return {
            "coverage": (answered.sum(), cases.sum()),
            "correctness": (right.sum(), answered.sum()),
            "class_coverage": (answered, cases),
            "class_correctness": (right, answered),
            "class_predictive_value": (right, self.given),
        }

    def figures(self) -> dict[str, Any]:
        """Every figure, NaN where it is undefined. Those named `class_...` are arrays."""
        with np.errstate(divide="ignore", invalid="ignore"):
            found = {name: count / total for name, (count, total) in self.shares().items()}
            total = self.answered.sum()
            rows, columns = self.answered / total, self.given / total
            chance = rows @ columns
            errors, spread = self.answered - self.right, self._dispersions()
            return found | {
                "kappa": (found["correctness"] - chance) / (1 - chance),
                "class_kappa": (found["class_correctness"] - columns) / (1 - columns),
                "bias": np.abs(columns - rows).sum() / 2,
                "class_bias": columns - rows,
                "dispersion": errors @ np.where(errors > 0, spread, 0) / errors.sum(),
                "class_dispersion": spread,
            }

    def _dispersions(self) -> Floats:
        if self.classes < 3:
            return np.full(self.classes, np.nan)
        wrong = (self.labels >= 0) & (self.labels != self.truths) & (self.counts > 0)
        errors = self.by_truth(wrong)
        surprise = np.where(wrong, np.log(errors[self.truths] / self.counts), 0)
        spread: Floats = self.by_truth(surprise) / errors / np.log(self.classes - 1)
        return spread

    def kappa_error(self, kappa: float) -> float:
        """The large-sample standard error of Fleiss, Cohen and Everitt."""
        total, kept = self.answered.sum(), self.labels >= 0
        rows, columns = self.answered / total, self.given / total
        truths, labels, chance = self.truths[kept], self.labels[kept], rows @ columns
        terms = (truths == labels) - (columns[truths] + rows[labels]) * (1 - kappa)
        variance = self.counts[kept] @ terms**2 / total - (kappa - chance * (1 - kappa)) ** 2
        return float(np.sqrt(max(variance, 0) / total) / (1 - chance))

    def stuart_maxwell(self, covariance: Floats | None = None) -> tuple[float, int]:
        """The statistic for "each label is given as often as it is true", and its freedom.

        `covariance` is that of the differences in counts, where cases are not independent.
        """
        if covariance is None:
            kept = self.labels >= 0
            swaps = np.zeros((self.classes, self.classes))
            swaps[self.truths[kept], self.labels[kept]] = self.counts[kept]
            swaps += swaps.T
            covariance = np.diag(swaps.sum(axis=1)) - swaps
        sizes, directions = np.linalg.eigh(covariance)
        varies = sizes > 1e-9 * max(sizes.max(), 1)
        along = (self.given - self.answered) @ directions[:, varies]
        return float((along**2 / sizes[varies]).sum()), int(varies.sum())
