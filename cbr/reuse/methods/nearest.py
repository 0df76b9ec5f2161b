"""IB1 and the plain vote of the k nearest, on the engine's scan."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from casebases.schema import Attribute, Schema
from casebases.table import Column, Table
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.ties import neighbourhoods
from cbr.reuse.methods.protocol import Floats, Method, labels_of
from cbr.reuse.vote import tally

_UNIT = {"name": "linear", "range": 1.0}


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
        labels = labels_of(outcomes)
        self._targets = np.eye(len(self.classes))[labels] if self.classes else labels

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
    """The vote of the k nearest, with all attributes weighing alike: a base before learning."""

    k: PositiveInt = 10
    #: Whether a case counts by its similarity.
    weighted: bool = True

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        self._index, self._outcomes = self.index_of(table, outcomes), outcomes

    def index_of(self, table: Table, outcomes: Outcomes) -> Index:
        return Index(table)

    def predict(self, table: Table) -> Floats:
        answers = [
            tally(self._outcomes, near, self.weighted)
            for _, batch in self._index.batches(table)
            for near in neighbourhoods(self._index, batch, self._index.prepare(batch), self.k)
        ]
        return np.array(answers) if self.classes else np.ravel(answers)

    def retrieve(self, table: Table, k: int) -> NDArray[np.int64]:
        return self._index.nearest(table, k).positions
