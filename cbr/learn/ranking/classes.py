"""The cases that count, each with a class."""

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.retrieve.outcomes import Outcomes

Ints = NDArray[np.int64]
#: An outcome that is a number is cut into this many classes of about equal size.
BANDS = 5


def classed(table: Table, outcomes: Outcomes) -> tuple[Table, Ints]:
    """The cases that count, and their classes numbered from 0 without a hole."""
    counted = outcomes.counted
    if not counted.any():
        raise CaseBaseError(f"No case has a known {outcomes.name}, so there is nothing to go by.")
    values = outcomes.values[counted]
    if not outcomes.classes and len(np.unique(values)) > BANDS:
        cuts = np.quantile(values, np.arange(1, BANDS) / BANDS)
        # A value that many cases share, such as 0 days, is a class apart from both sides.
        crowded = cuts[1:][np.diff(cuts) == 0]
        values = np.searchsorted(cuts, values) + np.searchsorted(crowded, values, "right") * 1.0
    return table if counted.all() else table.take(counted), np.unique_inverse(values)[1]


def sampled(size: int, most: int | None, seed: int = 0) -> Ints:
    """Every position, or a seeded sample of `most` of them, in order."""
    if most is not None and most < 1:
        raise CaseBaseError(f"The sample must be 1 case or more, not {most}.")
    if most is None or size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(seed).choice(size, most, replace=False))
