"""Measures that compare whole values: equality, a table, spelling, or a user's function."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import match_key, members, write_value
from cbr.similarity.comparers import CategoryComparer, Comparer, Floats, LookupComparer
from cbr.similarity.scales import Scale

ENTRY_POINTS = "cbr.measures"


class _PairComparer(LookupComparer):
    """Compares a query's value with the list of distinct stored values."""

    def __init__(
        self, table: Table, attribute: Attribute, compare: Callable[[Any, Any], Any]
    ) -> None:
        super().__init__(table, attribute)
        self.compare = compare

    def similarities(self, queries: Table, query: int) -> Floats:
        value = queries[self.attribute.name].value(query)
        found = np.asarray(self.compare(value, self.distinct[0]), dtype=np.float64)
        if not ((found >= 0) & (found <= 1)).all():
            raise CaseBaseError(f"The measure of {self.attribute.name} went outside 0 to 1.")
        return found

    def vectors(self, table: Table) -> Floats:
        if self.attribute.is_numeric:
            return table[self.attribute.name].data[:, None]
        return super().vectors(table)


@dataclass(frozen=True)
class Equal:
    """1 for the same value, otherwise 0."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        if attribute.is_numeric:
            return _PairComparer(table, attribute, np.equal)
        return CategoryComparer(table, attribute)


@dataclass(frozen=True)
class ExpertTable:
    """`pairs` of [value, value, similarity]. A pair holds both ways unless both are given."""

    pairs: list[list[Any]]
    default: float = 0.0

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        stated = {(match_key(str(a)), match_key(str(b))): float(s) for a, b, s in self.pairs}
        if not all(0 <= similarity <= 1 for similarity in (*stated.values(), self.default)):
            raise CaseBaseError("each similarity must be from 0 to 1.")
        known = {(b, a): similarity for (a, b), similarity in stated.items()} | stated

        def compare(value: Any, stored: Any) -> list[float]:
            asked, *keys = (match_key(write_value(attribute, v)) for v in (value, *stored))
            return [known.get((asked, key), 1 if key == asked else self.default) for key in keys]

        return _PairComparer(table, attribute, compare)


@dataclass(frozen=True)
class EditDistance:
    """1 minus the Levenshtein distance over the longer length."""

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        from rapidfuzz import distance, process

        keys = list(table[attribute.name].code_of)
        scorer = distance.Levenshtein.normalized_similarity

        def compare(value: str, stored: Any) -> Any:
            return process.cdist([match_key(value)], keys, scorer=scorer, dtype=np.float64)[0]

        return _PairComparer(table, attribute, compare)


@dataclass(frozen=True)
class UserFunction:
    """`function(query_value, case_value)`: a callable, or its name among the entry points."""

    function: str | Callable[[Any, Any], float]

    def bind(self, table: Table, attribute: Attribute, scale: Scale | None) -> Comparer:
        def given(value: Any) -> Any:
            if attribute.kind in ("set", "concept"):
                return frozenset(members(value))
            return value if attribute.kind == "number" else write_value(attribute, value)

        def compare(value: Any, stored: Any) -> list[float]:
            function = self._load()
            return [function(given(value), given(other)) for other in stored]

        if isinstance(self.function, str):
            self._entry_point(self.function)
        return _PairComparer(table, attribute, compare)

    def _load(self) -> Any:
        return (
            self._entry_point(self.function).load()
            if isinstance(self.function, str)
            else self.function
        )

    @staticmethod
    def _entry_point(name: str) -> Any:
        installed = entry_points(group=ENTRY_POINTS)
        if name not in installed.names:
            raise CaseBaseError(
                f"no installed package offers {name!r} under the entry points {ENTRY_POINTS!r}. "
                + suggest(name, sorted(installed.names))
            )
        return installed[name]


MEASURES = {"equal": Equal, "table": ExpertTable, "function": UserFunction}
SPELLING_MEASURES = {"edit": EditDistance}
