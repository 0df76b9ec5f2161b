"""A measured figure with its standard error and interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from casebases.errors import CaseBaseError
from cbr.reuse.wilson import wilson


@dataclass(frozen=True)
class Measured:
    value: float
    standard_error: float
    low: float
    high: float


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise CaseBaseError(f"The level must lie between 0 and 1, such as 0.9, not {level:g}.")


def two_sided_z(level: float) -> float:
    check_level(level)
    return NormalDist().inv_cdf((1 + level) / 2)


def proportion(
    count: float, total: float, level: float = 0.95, least_error: float = 0.0
) -> Measured | None:
    """`count` of `total`, with Wilson's interval; None of nothing.

    A `least_error` above the binomial one, as from a patient's repeated records, shrinks the
    number of cases that the interval takes to be independent.
    """
    if not total:
        return None
    share, z = float(count / total), two_sided_z(level)
    variance = share * (1 - share)
    if variance and least_error**2 > variance / total:
        total = variance / least_error**2
    low, high = wilson(np.array([share]), total, z)[:, 0].tolist()
    return Measured(share, math.sqrt(variance / total), low, high)
