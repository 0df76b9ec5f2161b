"""The experiment that compares imputers: hide known values, fill them, and measure the error."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.snapshot import load_table
from casebases.table import Column, Table
from cbr.impute.filled import Fill, sampled
from cbr.impute.imputation import opened
from cbr.impute.methods import DEFAULT, fillable, fit_imputer, parse_method
from cbr.progress import Progress, silent

SHARES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35)
COMPARED = (DEFAULT, "mean", "knn:5", "knn:10", "ls-rows", "em", "norm:5", "auto", "rem")


@dataclass(frozen=True)
class Trial:
    """One method at one share of hidden values, averaged over the repeats."""

    share: float
    #: The root mean square error of the numbers, in their columns' standard deviations.
    error: float | None
    standard_error: float | None
    #: The share of hidden categories that were filled wrongly.
    wrong_categories: float | None
    #: The share of hidden numbers inside their 90% intervals.
    within_interval: float | None


@dataclass(frozen=True)
class Comparison:
    cases: int
    cases_in_base: int
    repeats: int
    simulated: bool
    methods: dict[str, list[Trial]]
    #: Why a method lacks some figures.
    failures: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def compare_imputers(
    base: Any,
    methods: Sequence[str] = COMPARED,
    *,
    shares: Sequence[float] = SHARES,
    repeats: int = 20,
    sample: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Every method fills the same hidden values, in at most `sample` of the cases."""
    for method in methods:
        parse_method(method)
    if repeats < 1 or sample < 10 or not all(0 < share < 1 for share in shares):
        raise CaseBaseError("Give 1 or more repeats, 10 or more cases, and shares from 0 to 1.")
    with opened(base) as store:
        whole = load_table(store)
    table = whole.take(sampled(len(whole), sample, seed))
    if len(table) < 10 or not fillable(table):
        raise CaseBaseError("A comparison needs at least 10 cases with known values.")
    trials: dict[str, list[Trial]] = {method: [] for method in methods}
    failures: dict[str, str] = {}
    for step, share in enumerate(shares):
        scores = {method: np.full((repeats, 3), np.nan) for method in methods}
        failed = set()
        for repeat in range(repeats):
            progress(f"Hiding {share:.0%}", step * repeats + repeat, len(shares) * repeats)
            masked = hide(table, share, np.random.default_rng([seed, step, repeat]))
            for method in (method for method in methods if method not in failed):
                try:
                    fills = fit_imputer(masked, method, seed).fill(masked, masked.groups)
                    scores[method][repeat] = score(table, fills)
                except CaseBaseError as error:
                    # The repeats that it did manage would be the easy ones.
                    scores[method][:] = np.nan
                    failed.add(method)
                    failures.setdefault(method, f"With {share:.0%} hidden: {error}")
        for method, found in scores.items():
            errors, wrong, within = (some[~np.isnan(some)] for some in found.T)
            spread = float(errors.std(ddof=1) / len(errors) ** 0.5) if len(errors) > 1 else None
            trials[method].append(Trial(share, _mean(errors), spread, _mean(wrong), _mean(within)))
    return Comparison(len(table), len(whole), repeats, table.schema.simulated, trials, failures)


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def hide(table: Table, share: float, random: np.random.Generator) -> Table:
    """Without a share of each feature's known values, chosen at random. One always stays."""
    for name in fillable(table):
        column = table[name]
        known, data = random.permutation(np.flatnonzero(column.known)), column.data.copy()
        count = min(int(share * len(known) + random.random()), len(known) - 1)
        data[known[:count]] = np.nan if column.is_numeric else -1
        table = table.with_column(name, Column(data, column.levels))
    return table


def score(truth: Table, fills: dict[str, Fill]) -> list[float]:
    """The error of the numbers, the categories that are wrong, and the intervals that hold."""
    squares: list[float] = []
    wrong: list[bool] = []
    within: list[bool] = []
    for name, fill in fills.items():
        column = truth[name]
        hidden = column.known[fill.positions]
        true = column.data[fill.positions[hidden]]
        if not column.is_numeric:
            wrong.extend(np.array(column.levels, object)[true] != fill.values[hidden])
        elif np.nanmax(column.data) > np.nanmin(column.data):
            squares.extend(((fill.values[hidden] - true) / np.nanstd(column.data)) ** 2)
            if not np.isnan(fill.low).any():
                within.extend((fill.low[hidden] <= true) & (true <= fill.high[hidden]))
    square, *shares = (np.mean(found) if found else np.nan for found in (squares, wrong, within))
    return [float(np.sqrt(square)), *map(float, shares)]
