"""Correlation between numbers, ordinals and two-valued categories."""

from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from casebases.errors import CaseBaseError
from casebases.table import Table, natural_key
from casebases.values import show_value
from cbr.stats.groups import is_reportable, reportable
from cbr.stats.sheet import Sheet, finite, p_value

_WIDEST_MATRIX, _MOST_PAIRS = 10, 20


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    r: float
    #: The cases that have both values.
    cases: int
    #: Not corrected for the number of pairs. It counts patients, not their repeated records.
    p: float | None


@dataclass(frozen=True)
class Correlation:
    method: str
    names: list[str]
    matrix: list[list[float | None]]
    #: The strongest first.
    pairs: list[Pair]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sheets(self) -> list[Sheet]:
        title = f"{self.method.title()}'s correlation"
        rows = [
            [pair.first, pair.second, f"{pair.r:+.3f}", f"{pair.cases:,}", p_value(pair.p)]
            for pair in self.pairs[:_MOST_PAIRS]
        ]
        note = f"The p-values are not corrected for there being {len(self.pairs):,} pairs."
        sheets = [
            Sheet(f"{title}: the strongest pairs", ["Of", "With", "r", "Cases", "p"], rows, note)
        ]
        if len(self.names) <= _WIDEST_MATRIX:
            cells = [["-" if r is None else f"{r:+.2f}" for r in row] for row in self.matrix]
            rows = [[name, *row] for name, row in zip(self.names, cells, strict=True)]
            sheets.insert(0, Sheet(title, ["", *self.names], rows))
        return sheets


def _as_numbers(table: Table, name: str) -> dict[str, Any]:
    column = table[name].compacted()
    if column.is_numeric:
        return {name: column.data}
    if len(column.levels) != 2 or table.schema[name].kind != "category":
        return {}
    level = max(column.levels, key=natural_key)
    flags = np.where(column.known, column.data == column.levels.index(level), np.nan)
    return {f"{name} = {show_value(table.schema[name], level)}": flags}


def correlate(table: Table, names: list[str] | None = None, method: str = "pearson") -> Correlation:
    """Each pair over the cases that have both values."""
    if method not in ("pearson", "spearman"):
        raise CaseBaseError(f"A correlation is pearson or spearman, not {method!r}.")
    usual = [a for a in table.schema if is_reportable(a) and a.role != "ignored"]
    columns: dict[str, Any] = {}
    for attribute in [reportable(table, name) for name in names] if names else usual:
        if not (found := _as_numbers(table, attribute.name)) and names:
            raise CaseBaseError(f"{attribute.name} has no order, so it has no correlation.")
        columns |= found
    if len(columns) < 2:
        raise CaseBaseError("A correlation needs two numbers, ordinals or two-valued categories.")
    frame, labels = pd.DataFrame(columns), list(columns)
    matrix = frame.corr("pearson" if method == "pearson" else "spearman", 3).to_numpy()
    known = frame.notna().to_numpy(np.float64)
    cases = known.T @ known
    patients = known.T @ (known / np.bincount(table.groups)[table.groups, None])
    with np.errstate(all="ignore"):
        freedom = patients - 2
        p = 2 * stdtr(freedom, -np.abs(matrix) * np.sqrt(freedom / np.maximum(1 - matrix**2, 0)))
    pairs = [
        Pair(labels[i], labels[j], float(matrix[i, j]), int(cases[i, j]), finite(p[i, j]))
        for i, j in combinations(range(len(labels)), 2)
        if np.isfinite(matrix[i, j])
    ]
    cells = [list(map(finite, row)) for row in matrix]
    return Correlation(method, labels, cells, sorted(pairs, key=lambda pair: -abs(pair.r)))
