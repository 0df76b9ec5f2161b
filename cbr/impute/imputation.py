"""A base's gaps and what might stand in them. The base itself is never changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.export import exported_cells, write_table
from casebases.raw import RawColumn, RawTable
from casebases.snapshot import load_table
from casebases.store import Store
from casebases.table import Table
from casebases.values import show_value, write_value
from cbr.impute.filled import Fill, Floats, decimals
from cbr.impute.marks import FILLED, MARK, RECORDED, UNRELIABLE
from cbr.impute.methods import DEFAULT, NumbersImputer, fit_imputer
from cbr.impute.multiple import Pooled, pool
from cbr.progress import Progress, silent


@dataclass(frozen=True)
class ImputedValue:
    case: str
    attribute: str
    value: str
    #: A number's 90% interval, where the method gives one.
    low: str | None
    high: str | None
    #: The chance that a category is the right one.
    probability: float | None
    #: Cases like this one do not record it, or the method predicts its pattern of gaps poorly.
    unreliable: bool
    imputed: bool = True


@dataclass(frozen=True)
class Imputation:
    method: str
    #: The cases as they were recorded.
    table: Table
    recorded: dict[str, RawColumn]
    fills: dict[str, Fill]
    #: The draws of a multiple imputation.
    completions: list[dict[str, Fill]]

    @property
    def unfilled(self) -> list[str]:
        """The features that have gaps which this method leaves."""
        names = [a.name for a in self.table.schema.features if a.name not in self.fills]
        return [name for name in names if not self.table[name].known.all()]

    def values(self) -> Iterator[ImputedValue]:
        """Every imputed value, case by case."""
        cells = [
            (position, column, at)
            for column, fill in enumerate(self.fills.values())
            for at, position in enumerate(fill.positions.tolist())
        ]
        names = list(self.fills)
        return (self.value(names[column], at) for _, column, at in sorted(cells))

    def value(self, name: str, at: int) -> ImputedValue:
        fill, attribute = self.fills[name], self.table.schema[name]
        value, low, high, chance = (_plain(part[at]) for part in _parts(fill))
        return ImputedValue(
            self.table.id(fill.positions[at]),
            name,
            show_value(attribute, value),
            show_value(attribute, low) or None,
            show_value(attribute, high) or None,
            chance,
            bool(fill.poor[at]),
        )

    def pooled_means(self) -> dict[str, Pooled]:
        """Each filled number's mean over all cases, by Rubin's rules. Empty without draws."""
        pooled, size = {}, len(self.table)
        patients = np.unique(self.table.groups, return_inverse=True)[1]
        for name in self.fills if self.completions and size > 1 else ():
            if self.table.schema[name].kind == "number":
                drawn = np.tile(self.table[name].data, (len(self.completions), 1))
                drawn[:, self.fills[name].positions] = [c[name].values for c in self.completions]
                sums = np.array([np.bincount(patients, one - one.mean()) for one in drawn])
                pooled[name] = pool(drawn.mean(axis=1), (sums**2).sum(axis=1) / size / (size - 1))
        return pooled

    def to_dict(self) -> dict[str, Any]:
        pooled = {
            name: {"mean": p.estimate, "standard_error": p.standard_error, "interval": p.interval()}
            for name, p in self.pooled_means().items()
        }
        return {
            "method": self.method,
            "simulated": self.table.schema.simulated,
            "values": [vars(value) for value in self.values()],
            "unfilled": self.unfilled,
            "pooled_means": pooled,
        }

    def to_raw(self) -> RawTable:
        """The completed cases without their identifiers. `NAME_imputed` marks each filled cell.

        A multiple imputation gives every completion in turn, numbered in `imputation`.
        """
        parts = [self._cells(fills) for fills in self.completions or [self.fills]]
        columns = {name: [cell for part in parts for cell in part[name]] for name in parts[0]}
        if self.completions:
            numbers = np.repeat(np.arange(1, len(parts) + 1), len(self.table))
            columns = {self._free("imputation"): numbers.astype(str).tolist()} | columns
        return RawTable({name: RawColumn.of(cells) for name, cells in columns.items()})

    def _free(self, name: str) -> str:
        if name in self.table.schema:
            raise CaseBaseError(f"The base has a column {name}, which the marks need. Rename it.")
        return name

    def _cells(self, fills: dict[str, Fill]) -> dict[str, list[str]]:
        table, columns = self.table, {}
        for name, column in self.recorded.items():
            cells, added = np.array(column.cells(), object), {}
            if fill := fills.get(name):
                attribute = table.schema[name]
                values, *figures = (list(map(_plain, part)) for part in _parts(fill))
                cells[fill.positions] = [write_value(attribute, value) for value in values]
                added[MARK] = np.full(len(table), RECORDED, object)
                added[MARK][fill.positions] = np.where(fill.poor, UNRELIABLE, FILLED)
                for suffix, figure in zip(("low", "high", "probability"), figures, strict=True):
                    if figure[0] is not None:
                        added[suffix] = np.full(len(table), "", object)
                        added[suffix][fill.positions] = [
                            f"{one:.3f}" if suffix == "probability" else write_value(attribute, one)
                            for one in figure
                        ]
            columns[name] = cells.tolist()
            columns |= {self._free(f"{name}_{end}"): more.tolist() for end, more in added.items()}
        return columns

    def write(self, path: str | Path, overwrite: bool = False) -> None:
        numbers = [a.name for a in self.table.schema if a.kind == "number"]
        numbers += [f"{name}_{end}" for name in numbers for end in ("low", "high")]
        numbers += [f"{name}_probability" for name in self.fills]
        raw = self.to_raw()
        write_table(raw, path, overwrite=overwrite, numbers=raw.columns.keys() & numbers)


def _parts(fill: Fill) -> tuple[Any, ...]:
    return fill.values, fill.low, fill.high, fill.probability


def _plain(value: Any) -> Any:
    return value if isinstance(value, str) else None if np.isnan(value) else float(value)


@contextmanager
def opened(base: Any) -> Iterator[Store]:
    """The store of a file, or of a case base that is open already."""
    with Store(base) if isinstance(base, str | Path) else nullcontext(base.store) as store:
        yield store


def impute_cases(
    base: Any,
    method: str = DEFAULT,
    *,
    cases: Sequence[str | int] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Imputation:
    """Estimate the features that are missing from a base, or from the `cases` with these ids."""
    with opened(base) as store, store.reading():
        table, cells = load_table(store), exported_cells(store)
    chosen: Any = list(dict.fromkeys(map(table.position, cases))) or slice(None)
    asked = table.take(chosen)
    progress("Fitting", 0, 1)
    imputer = fit_imputer(table, method, seed)
    fills = imputer.fill(asked, table.groups[chosen], progress)
    drawn = imputer.completions(asked) if isinstance(imputer, NumbersImputer) else []

    def written(found: dict[str, Fill], bounded: bool) -> dict[str, Fill]:
        names = [name for name in table.schema.names if name in found]
        return {name: _as_recorded(found[name], table, name, bounded) for name in names}

    # Draws are not held to the recorded range, which would bias what is pooled from them.
    completions = [written(draw, False) for draw in drawn]
    recorded = {name: replace(c, codes=c.codes[chosen]) for name, c in cells.columns.items()}
    return Imputation(method, asked, recorded, written(fills, True), completions)


def _as_recorded(fill: Fill, table: Table, name: str, bounded: bool) -> Fill:
    """Numbers as the column writes them: with its decimals, and within its range."""
    if not table[name].is_numeric:
        return fill
    known = table[name].data[table[name].known]
    places, attribute = decimals(known), table.schema[name]
    bounded |= attribute.kind == "ordinal"
    low, high = (known.min(), known.max()) if bounded else (-np.inf, np.inf)

    def tidy(numbers: Floats) -> Floats:
        numbers = np.clip(numbers, low, high)
        return (numbers if places is None else numbers.round(places)) + 0.0

    return replace(fill, values=tidy(fill.values), low=tidy(fill.low), high=tidy(fill.high))
