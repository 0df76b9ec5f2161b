"""What a reuse step is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Probes
from cbr.retrieve.ties import Neighbourhood, neighbourhoods
from cbr.reuse.model import Model


@dataclass(frozen=True)
class Question:
    """A batch of queries, and the cases that may answer them."""

    model: Model
    index: Index
    outcomes: Outcomes
    queries: Table
    probes: Probes
    k: int
    #: The cases that count for the outcome and pass the filters and rules.
    voters: NDArray[np.bool_]
    #: Each query's patient among `index.table.groups`, or -1. Their outcomes must not be used.
    own: NDArray[np.int32]
    #: Only outcomes and probabilities are wanted, as for the variants that explain an answer.
    brief: bool = False

    @cached_property
    def nearest(self) -> list[Neighbourhood]:
        """The k nearest voters, with all that tie with the kth."""
        return neighbourhoods(self.index, self.queries, self.probes, self.k, self.voters, self.own)
