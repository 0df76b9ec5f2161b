"""NORM: multiple imputation by data augmentation, and Rubin's rules for pooling."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from cbr.impute.filled import Filled, Floats
from cbr.impute.normal import Batch, Normal, fit_em, floored, gap_batches


class MultipleImputer:
    """Draws `completions` normal models from their posterior, `spacing` steps apart."""

    def __init__(
        self, values: Floats, completions: int = 20, spacing: int = 10, seed: int = 0
    ) -> None:
        size, width = values.shape
        if completions < 2:
            raise CaseBaseError(f"Pooling needs 2 or more completions, not {completions}.")
        if size <= width + 1:
            raise CaseBaseError(
                f"NORM needs at least {width + 2} cases for {width} columns, and has {size}. "
                "Use the default method."
            )
        self.seed, self.models = seed, []
        random, batches = np.random.default_rng(seed), gap_batches(values)
        normal = fit_em(values, tolerance=1e-3)
        for _ in range(completions):
            for _ in range(spacing):
                normal = _posterior_draw(_drawn(normal, values, batches, random), random)
            self.models.append(normal)

    def complete(self, values: Floats) -> Floats:
        """[completion, row, column]"""
        random, batches = np.random.default_rng([self.seed, 1]), gap_batches(values)
        return np.array([_drawn(normal, values, batches, random) for normal in self.models])

    def fill(self, values: Floats) -> Filled:
        """What the draws average to, and their spread, without the noise of drawing."""
        each = [normal.fill(values) for normal in self.models]
        variances = np.array([np.square(filled.spread) for filled in each])  # type: ignore[arg-type]
        pooled = pool([filled.values for filled in each], variances)
        return Filled(np.where(np.isnan(values), pooled.estimate, values), pooled.standard_error)


def _drawn(normal: Normal, values: Floats, batches: list[Batch], random: Any) -> Floats:
    complete = values.copy()
    for batch, means, covariances in normal.conditionals(values, batches):
        roots = np.linalg.cholesky((covariances + covariances.swapaxes(1, 2)) / 2)
        noise = roots[batch.pattern_of] @ random.standard_normal((*means.shape, 1))
        complete[batch.cells] = means + noise[:, :, 0]
    return complete


def _posterior_draw(complete: Floats, random: Any) -> Normal:
    from scipy.stats import invwishart

    size, sample = len(complete), Normal.of(complete)
    drawn = invwishart.rvs(size - 1, sample.covariance * size, random_state=random)
    covariance = floored(np.atleast_2d(drawn))
    mean = random.multivariate_normal(sample.mean, covariance / size, method="cholesky")
    return Normal(mean, covariance)


@dataclass(frozen=True)
class Pooled:
    """One estimate, or an array of them, from several completions."""

    estimate: Any
    within: Any
    between: Any
    completions: int

    @property
    def variance(self) -> Any:
        return self.within + (1 + 1 / self.completions) * self.between

    @property
    def standard_error(self) -> Any:
        return np.sqrt(self.variance)

    @property
    def missing_information(self) -> Any:
        """The share of the variance that is owed to the gaps."""
        return (self.variance - self.within) / np.maximum(self.variance, 1e-300)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        from scipy.special import stdtrit

        freedom = (self.completions - 1) / np.maximum(self.missing_information, 1e-6) ** 2
        reach = stdtrit(freedom, (1 + level) / 2) * self.standard_error
        return self.estimate - reach, self.estimate + reach


def pool(estimates: Any, variances: Any) -> Pooled:
    """Combine an analysis of each completion: its estimates and their squared standard errors."""
    estimates, variances = np.asarray(estimates, np.float64), np.asarray(variances, np.float64)
    if estimates.shape != variances.shape or estimates.ndim == 0 or len(estimates) < 2:
        raise CaseBaseError("Give an estimate and a variance for each of 2 or more completions.")
    between = estimates.var(axis=0, ddof=1)
    return Pooled(estimates.mean(axis=0), variances.mean(axis=0), between, len(estimates))
