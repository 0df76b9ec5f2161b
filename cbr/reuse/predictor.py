"""A model's predictions for many queries, as an array."""

import numpy as np
from numpy.typing import NDArray

from casebases.outcomes import Outcomes
from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats
from cbr.reuse.model import Model


class Predictor:
    """A model together with the cases that it reuses. Build it once, and ask it often."""

    def __init__(
        self, model: Model, table: Table, outcomes: Outcomes, index: Index | None = None
    ) -> None:
        self.model, self.outcomes, self.index = model, outcomes, index or model.index(table)

    def predict(self, queries: Table, own: NDArray[np.int32] | None = None) -> Floats:
        """[query, class] probabilities, or [query] numbers. It never abstains.

        `own` holds each query's patient among `table.groups`, or -1; their outcomes are not used.
        """
        found = self.index.nearest(queries, 10, self.outcomes.counted, own)
        weights = np.where(found.positions >= 0, 1.001 - found.distances, 0)
        weights /= weights.sum(axis=1, keepdims=True)
        values = np.nan_to_num(self.outcomes.values[found.positions])
        if not self.outcomes.classes:
            return np.asarray((weights * values).sum(axis=1))
        votes = values[:, :, None] == np.arange(len(self.outcomes.classes))
        return np.asarray((weights[:, :, None] * votes).sum(axis=1))
