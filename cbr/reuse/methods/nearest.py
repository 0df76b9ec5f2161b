"""IB1 and the plain vote of the k nearest, on the engine's scan."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from casebases.outcomes import Outcomes
from casebases.schema import Attribute, Schema
from casebases.table import Column, Table
from cbr.retrieve.index import Index
from cbr.retrieve.ties import neighbourhoods
from cbr.reuse.methods.protocol import Floats, Method, labels_of

_UNIT = {"name": "linear", "range": 1.0}


def _targets(outcomes: Outcomes) -> Floats:
    labels = labels_of(outcomes)
    return np.eye(len(outcomes.classes))[labels] if outcomes.classes else labels


@dataclass
class Ib1(Method):
    """Copies the nearest case. A gap, on either side, costs the largest possible difference."""

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        features = [a for a in table.schema.features if table[a.name].known.any()]
        self._others = [a for a in features if not a.is_numeric]
        self._ranges = {
            a.name: (np.nanmin(table[a.name].data), np.nanmax(table[a.name].data))
            for a in features
            if a.is_numeric and np.nanmin(table[a.name].data) < np.nanmax(table[a.name].data)
        }
        self._index = Index(self._scaled(table, stored=True), power=2, gaps="largest")
        self._targets = _targets(outcomes)

    def _scaled(self, table: Table, stored: bool) -> Table:
        """Numbers in 0 to 1, each with a twin that is asked only when the query lacks it.

        The scan leaves out what a query lacks; the twin holds what IB1 charges instead.
        """
        attributes, columns = list(self._others), {a.name: table[a.name] for a in self._others}
        for name, (low, high) in self._ranges.items():
            values = (table[name].data - low) / (high - low)
            gaps = np.isnan(values)
            farthest = np.where(gaps, 1, np.maximum(values, 1 - values))
            twin = farthest if stored else np.where(gaps, 0, np.nan)
            for label, data in ((name, values), (f"{name}\0gap", twin)):
                attributes.append(Attribute(label, "number", measure=_UNIT))
                columns[label] = Column(data)
        return replace(table, schema=Schema(tuple(attributes)), columns=columns)

    def predict(self, table: Table) -> Floats:
        nearest: Floats = self._targets[np.maximum(self.retrieve(table, 1)[:, 0], 0)]
        return nearest

    def retrieve(self, table: Table, k: int) -> NDArray[np.int64]:
        return self._index.nearest(self._scaled(table, stored=False), k).positions


@dataclass
class Vote(Method):
    """The similarity-weighted vote of the k nearest under equal weights: a base before learning."""

    k: PositiveInt = 10

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        self._index, self._targets = Index(table), _targets(outcomes)

    def predict(self, table: Table) -> Floats:
        answers = []
        for _, batch in self._index.batches(table):
            for near in neighbourhoods(self._index, batch, self._index.prepare(batch), self.k):
                if near.similarities.sum() > 0:
                    voters = self._targets[near.positions]
                    answers.append(np.average(voters, 0, near.similarities))
                else:
                    answers.append(self._targets.mean(axis=0))
        return np.array(answers).reshape(len(table), *self._targets.shape[1:])

    def retrieve(self, table: Table, k: int) -> NDArray[np.int64]:
        return self._index.nearest(table, k).positions
