"""A base's must-links and cannot-links."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError
from casebases.export import write_table
from cbr.cluster import constraints, sources
from cbr.cluster.constraints import Constraint
from cbr.cluster.fit import Settings, fit
from cbr.cluster.quality import best_count, compare_counts
from cbr.cluster.space import Space
from cbr.cluster.stored import load_clustering
from cbr.cluster.suggest import suggest_pairs
from cbr.ingest.importing import as_raw
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.retrieve.validity import cannot_links


@dataclass(frozen=True)
class Suggestion:
    """Two cases, by id, and the present clusters' chance that they belong together."""

    first: str
    second: str
    together: float


class Constraints:
    """What experts have said of pairs of cases: `Constraints(base).add(4, 7, "must")`.

    A change that would contradict the others raises `Contradiction`, and stores nothing.
    """

    def __init__(self, base: CaseBase) -> None:
        self.base, self.store = base, base.store

    def all(self) -> list[Constraint]:
        with self.store.reading():
            return constraints.list_constraints(self.store, self.base.table)

    def add(
        self,
        first: str | int,
        second: str | int,
        kind: str,
        confidence: float = 1.0,
        reason: str = "",
    ) -> list[Constraint]:
        """`kind` is "must" or "cannot". Like each way of adding, it gives what was new."""
        return self._put(
            [Constraint(str(first), str(second), sources.is_must(kind), confidence, reason)]
        )

    def add_file(self, source: Any) -> list[Constraint]:
        """From a file or a DataFrame with the columns first, second and kind."""
        return self._put(sources.read_constraints(as_raw(source), self.base.table))

    def add_labels(
        self, labels: Mapping[Any, Any], confidence: float = 1.0, reason: str = ""
    ) -> list[Constraint]:
        """From the classes of a few cases, by id."""
        stated = {str(case): str(label) for case, label in labels.items()}
        if len(stated) < 2:
            raise CaseBaseError("Constraints need the labels of 2 cases or more.")
        return self._put(sources.from_labels(stated, confidence, reason or "class labels"), False)

    def add_from_column(
        self, column: str, count: int = 20, confidence: float = 1.0
    ) -> list[Constraint]:
        """From the classes that a column gives to a seeded sample of the cases."""
        labels = sources.sampled_labels(self.base.table, column, count)
        return self.add_labels(labels, confidence, f"labels of {self.base.schema[column].name}")

    def add_from_ontology(self, count: int = 200, confidence: float = 1.0) -> list[Constraint]:
        """Cannot-links between cases whose concepts are under disjoint classes."""
        table = self.base.table
        found = [
            Constraint(table.id(a), table.id(b), False, confidence, reason, origin="ontology")
            for a, b, reason in cannot_links(table, count)
        ]
        if not found:
            raise CaseBaseError(
                "No two cases fall under classes that an ontology declares disjoint."
            )
        return self._put(found, False)

    def _put(self, stated: list[Constraint], overrule: bool = True) -> list[Constraint]:
        with self.store.change("constraint"):
            return constraints.add_constraints(
                self.store, self.base.table, stated, overrule=overrule
            )

    def remove(self, first: str | int, second: str | int) -> None:
        with self.store.change("remove constraint"):
            constraints.remove_constraint(self.store, self.base.table, first, second)

    def remove_derived(self, origin: str) -> int:
        """Remove all that came from "labels" or the "ontology", and give their number."""
        if origin not in ("labels", "ontology"):
            raise CaseBaseError(f"Constraints are derived from labels or ontology, not {origin!r}.")
        with self.store.change("remove constraint"):
            derived = [constraint for constraint in self.all() if constraint.origin == origin]
            for constraint in derived:
                self.remove(constraint.first, constraint.second)
        return len(derived)

    def export(self, path: str | Path, *, overwrite: bool = False) -> int:
        listed = self.all()
        write_table(sources.as_table(listed), path, overwrite=overwrite)
        return len(listed)

    def suggest(
        self,
        count: int = 10,
        *,
        k: int | None = None,
        skip: Iterable[tuple[str | int, str | int]] = (),
        progress: Progress = silent,
    ) -> list[Suggestion]:
        """The pairs whose answer would help most, given every answer so far. Nothing is stored."""
        with self.store.reading():
            table = self.base.table
            last, links = (
                load_clustering(self.store, table),
                constraints.load_links(self.store, table),
            )
        points = Space(table).points
        start = last.grouping.labels if last and k in (None, last.grouping.k) else None
        if k is None and last:
            k = last.grouping.k
        elif k is None:
            k = best_count(
                compare_counts(points, links, Settings(), name=table.id, progress=progress)
            )
        grouping = fit(points, links, k, Settings(), start, table.id)
        skipped = [(table.position(a), table.position(b)) for a, b in skip]
        found = suggest_pairs(points, links, grouping, count, skipped)
        return [Suggestion(table.id(a), table.id(b), together) for a, b, together in found]
