"""Outcomes as the fits see them, and the loss that they all minimise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cbr.retrieve.scan import Floats
from cbr.reuse.effects import log_odds, probabilities


@dataclass(frozen=True)
class Targets:
    #: Each case's class, or its number in standard deviations from the mean.
    values: Floats
    #: 0 for a number.
    classes: int

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: Any) -> "Targets":
        return replace(self, values=self.values[positions])

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    def matrix(self) -> Floats:
        """[class, case] of ones and zeros, or [1, case] of the numbers."""
        if not self.classes:
            return self.values[None, :]
        ones: Floats = (np.arange(self.classes)[:, None] == self.values).astype(np.float64)
        return ones

    def mean(self) -> Floats:
        """Each class's share, never quite 0, or the mean."""
        if not self.classes:
            return np.array([self.values.mean()])
        counts = np.bincount(self.values.astype(np.int64), minlength=self.classes) + 0.5
        return np.asarray(counts / counts.sum())

    def base_scores(self) -> Floats:
        """[output, 1]: the scores of a model that knows only the mean."""
        return log_odds(self.mean()[:, None]) if self.classes else self.mean()[:, None]

    def judge(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each case's log-loss or half squared error; its slope and curvature, [output, case]."""
        if not self.classes:
            errors = scores - self.values
            return errors[0] ** 2 / 2, errors, np.ones_like(errors)
        shares, truth = probabilities(scores), (self.values.astype(np.int64), np.arange(len(self)))
        losses = -np.log(shares[truth] + 1e-15)
        curvature = (shares * (1 - shares))[-self.outputs :]
        shares[truth] -= 1
        return losses, shares[-self.outputs :], curvature
