"""What all the steps of one fit share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.learn.settings import Settings
from cbr.learn.targets import Targets
from cbr.progress import Progress
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.protocol import patient_folds
from cbr.similarity.scales import Scale

FOLDS = 5


@dataclass
class Study:
    #: The cases that count.
    table: Table
    outcomes: Outcomes
    #: The features to learn from, sorted.
    names: list[str]
    scales: dict[str, Scale]
    settings: Settings
    seed: int
    progress: Progress

    def index_of(self, table: Table, weights: Mapping[str, float] | None = None) -> Index:
        unused = {a.name: 0.0 for a in table.schema.features if a.name not in self.names}
        return Index(table, {**unused, **(weights or {})}, self.scales)

    @cached_property
    def index(self) -> Index:
        return self.index_of(self.table)

    @cached_property
    def fold_of(self) -> NDArray[np.int64]:
        """Dealt without a look at the outcomes, so that a patient's own cannot move the others."""
        return patient_folds(self.table.groups, FOLDS, self.seed)

    @cached_property
    def classes(self) -> list[str]:
        """Those that some case has."""
        named = self.outcomes.classes
        return [named[int(code)] for code in np.unique(self.outcomes.values)] if named else []

    @cached_property
    def spread(self) -> list[float]:
        """A number's mean, standard deviation, least and greatest value.

        A lone wild value, such as a slip of the keyboard, is drawn in, or it would rule the fit.
        """
        if self.classes:
            return []
        values = np.sort(self.outcomes.values)
        low, high = values[1 + len(values) // 500], values[-2 - len(values) // 500]
        if high > low and len(values) >= 30:
            values = values.clip(low - (high - low), high + (high - low))
        return [float(measure(values)) for measure in (np.mean, np.std, np.min, np.max)]

    @cached_property
    def targets(self) -> Targets:
        values = self.outcomes.values
        if self.classes:
            codes = np.unique(values, return_inverse=True)[1]
            return Targets(codes.astype(np.float64), len(self.classes))
        return Targets(
            (values.clip(self.spread[2], self.spread[3]) - self.spread[0]) / self.spread[1], 0
        )
