"""What experts know about similarity, as learning takes it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from casebases.store import Store
from casebases.table import Table


class Pair(NamedTuple):
    """Two cases, by their rows, that an expert judged alike or not."""

    first: int
    second: int
    similar: bool


@dataclass(frozen=True)
class Knowledge:
    pairs: tuple[Pair, ...] = ()

    def without(self, rows: Iterable[int]) -> "Knowledge":
        """Without whatever touches these cases, such as a fold's test patients."""
        gone = set(map(int, rows))
        return replace(self, pairs=tuple(p for p in self.pairs if gone.isdisjoint(p[:2])))


def load_knowledge(store: Store, table: Table, outcome: str | None = None) -> Knowledge:
    return Knowledge()
