"""Attributes ranked within each case, and Friedman's test of whether the ranks differ."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from cbr.explain.variants import Floats


@dataclass(frozen=True)
class Friedman:
    statistic: float
    freedom: int
    p: float
    #: Two mean ranks further apart than this differ, by Nemenyi's test at 5%.
    critical_difference: float


def rank_within_cases(powers: Floats) -> Floats:
    """[case, attribute]: 1 for the largest. Ties, rounding error aside, share their mean."""
    return np.asarray(stats.rankdata(-powers.round(12), axis=1), np.float64)


def friedman(ranks: Floats) -> Friedman | None:
    """None where there is nothing to compare: one attribute, or only ties."""
    cases, width = ranks.shape
    spread = (ranks**2).sum() - cases * width * (width + 1) ** 2 / 4
    if spread < 1e-9:
        return None
    statistic = (width - 1) * ((ranks.sum(axis=0) - cases * (width + 1) / 2) ** 2).sum() / spread
    reach = stats.studentized_range.ppf(0.95, width, np.inf)
    return Friedman(
        float(statistic),
        width - 1,
        float(stats.chi2.sf(statistic, width - 1)),
        float(reach * np.sqrt(width * (width + 1) / (12 * cases))),
    )
