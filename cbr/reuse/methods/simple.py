"""The majority baseline, and naive Bayes on mixed records."""

from dataclasses import dataclass

import numpy as np

from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.encoding import Codes
from cbr.reuse.methods.protocol import Floats, Method, labels_of, softmax


@dataclass
class Majority(Method):
    """Gives everyone the share of each class, or the mean."""

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        if self.classes:
            self._answer = np.bincount(labels_of(outcomes), None, len(self.classes)) / len(table)
        else:
            self._answer = outcomes.values.mean()

    def predict(self, table: Table) -> Floats:
        return np.repeat(np.array([self._answer]), len(table), axis=0)


@dataclass
class NaiveBayes(Method):
    """Normal densities for numbers, Laplace-smoothed counts for categories; gaps are skipped."""

    predicts_numbers = False

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        self._codes, labels, count = Codes(table), labels_of(outcomes), len(self.classes)
        sizes = np.bincount(labels, minlength=count)
        self._prior = np.where(sizes > 0, np.log(sizes + 1.0), -np.inf)
        self._fitted = []
        for values, levels in zip(self._codes(table), self._codes.sizes, strict=True):
            known = ~np.isnan(values)
            fit = _log_shares if levels else _normals
            self._fitted.append(fit(values[known], labels[known], count, levels))

    def predict(self, table: Table) -> Floats:
        scores = np.tile(self._prior, (len(table), 1))
        columns = zip(self._codes(table), self._codes.sizes, self._fitted, strict=True)
        for values, levels, fitted in columns:
            known = ~np.isnan(values)
            if levels:
                scores[known] += fitted[values[known].astype(np.int64)]
            else:
                means, spreads = fitted
                scores[known] -= ((values[known, None] - means) / spreads) ** 2 / 2
                scores[known] -= np.log(spreads)
        return softmax(scores)


def _log_shares(codes: Floats, labels: np.ndarray, classes: int, levels: int) -> Floats:
    cells = np.bincount(codes.astype(np.int64) * classes + labels, minlength=levels * classes)
    counts = cells.reshape(levels, classes) + 1.0
    return np.asarray(np.log(counts / counts.sum(axis=0)))


def _normals(values: Floats, labels: np.ndarray, classes: int, _: int) -> Floats:
    distinct = np.unique(values)
    if len(distinct) < 2:
        return np.ones((2, classes))
    sizes = np.bincount(labels, minlength=classes)
    means = np.bincount(labels, values, classes) / np.maximum(sizes, 1)
    squares = np.bincount(labels, (values - means[labels]) ** 2, classes)
    # A value is known only to its rounding, so no class is narrower than that.
    spreads = np.sqrt(squares / np.maximum(sizes, 1))
    spreads = np.maximum(spreads, np.median(np.diff(distinct)) / 12**0.5)
    return np.array(
        [np.where(sizes > 0, means, values.mean()), np.where(sizes > 1, spreads, values.std())]
    )
