"""A model's predictions for many queries, as an array."""

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Floats
from cbr.retrieve.ties import neighbourhoods
from cbr.reuse.estimating import Asked, Estimator
from cbr.reuse.model import Model
from cbr.reuse.vote import tally

_VOTERS = 10


class Predictor:
    """A model together with the cases that it reuses. Build it once, and ask it often."""

    def __init__(
        self, model: Model, table: Table, outcomes: Outcomes, index: Index | None = None
    ) -> None:
        self.model, self.outcomes, self.index = model, outcomes, index or model.index(table)
        self.estimator = Estimator(model.learned, self.index, outcomes) if model.learned else None

    def predict(self, queries: Table, own: NDArray[np.int32] | None = None) -> Floats:
        """[query, class] probabilities, or [query] numbers. It never abstains.

        `own` holds each query's patient among `table.groups`, or -1; their outcomes are not used.
        """
        own = np.full(len(queries), -1, np.int32) if own is None else own
        classes = len(self.outcomes.classes)
        out = np.empty((len(queries), max(classes, 1)))
        for part, batch in self.index.batches(queries) if len(queries) else ():
            probes = self.index.prepare(batch)
            if self.estimator:
                asked = self.estimator.ask(batch, probes, own[part])
                out[part] = self.in_outcome_terms(self.estimator.estimate(asked), asked).T
            else:
                counted = self.outcomes.counted
                found = neighbourhoods(self.index, batch, probes, _VOTERS, counted, own[part])
                out[part] = [tally(self.outcomes, near) for near in found]
        return out if classes else out[:, 0]

    def in_outcome_terms(self, estimates: Floats, asked: Asked) -> Floats:
        """A number in its own units, or a probability for each class that there now is."""
        assert self.estimator is not None
        estimator, learned, outcomes = self.estimator, self.estimator.learned, self.outcomes
        if not learned.classes:
            mean, deviation, least, greatest = learned.spread
            return np.clip(mean + deviation * estimates, least, greatest)
        place = {name: number for number, name in enumerate(learned.classes)}
        padded = np.vstack([estimates, np.zeros(estimates.shape[1])])
        shares = padded[[place.get(name, -1) for name in outcomes.classes]] + 1e-12
        shares /= shares.sum(axis=0)
        # A class that has appeared since learning gets its share of the vote.
        if (fresh := estimator.counted & ~estimator.voters).any():
            codes, members = (
                outcomes.values[fresh].astype(np.int64),
                estimator.members_for(asked.own),
            )
            for query, number in enumerate(members):
                rates, one = learned.members[number].rates, np.array([query])
                weights = estimator.vote.weights(
                    asked.probes, one, rates, estimator.counted, asked.own
                )[0]
                voted = np.bincount(codes, weights[fresh], len(shares)) / (
                    weights.sum(dtype=float) or 1
                )
                shares[:, query] = shares[:, query] * (1 - voted.sum()) + voted
        return np.asarray(shares)
