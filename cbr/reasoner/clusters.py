"""A base's clusters."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError
from casebases.export import write_table
from casebases.raw import RawTable
from cbr.cluster import constraints
from cbr.cluster.describe import ClusterReport, describe
from cbr.cluster.fit import Settings
from cbr.cluster.layout import coordinates
from cbr.cluster.links import Links
from cbr.cluster.stored import Clustering, load_clustering, rename_clusters, require_clustering
from cbr.cluster.update import movers, update
from cbr.ingest.importing import as_raw, folder_of
from cbr.progress import Progress, silent
from cbr.reasoner.casebase import CaseBase
from cbr.reasoner.queries import read_queries
from cbr.retrieve.outcomes import outcomes_of
from cbr.similarity.comparers import Floats


class Clusters:
    """A base's clusters: `Clusters(base).update(k=3)`."""

    def __init__(self, base: CaseBase) -> None:
        self.base, self.store = base, base.store

    def update(
        self,
        k: int | None = None,
        *,
        fresh: bool = False,
        outliers: bool | None = None,
        names: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> ClusterReport:
        """Cluster the cases under the constraints, store the result, and describe it.

        It goes on from the last result and its settings. `fresh` starts again, and chooses k.
        `names` renames the last result's clusters first.
        """
        if names:
            self.rename(names)
        with self.store.reading():
            table = self.base.table
            last, links = (
                load_clustering(self.store, table),
                constraints.load_links(self.store, table),
            )
        if outliers is None:
            outliers = not last or last.meta["fence"] is not None
        settings = Settings() if outliers else Settings(fence=None)
        is_wanted = last and k in (None, last.grouping.k) and last.meta["fence"] == settings.fence
        stands = (
            last
            and is_wanted
            and not fresh
            and last.added is not None
            and last.grouping.meets(last.added)
        )
        if last and stands and last.is_current:
            return self._report(last)
        now = (
            replace(last, added=Links.of())
            if last and stands
            else update(table, links, last, k, settings, fresh, progress)
        )
        with self.store.change("cluster", k=now.grouping.k):
            if not set(table.rows.tolist()) <= set(self.base.table.rows.tolist()):
                raise CaseBaseError("A case was removed while clustering. Run it again.")
            now.save(self.store)
        return replace(self._report(now), moved=movers(last, now))

    def last(self) -> ClusterReport | None:
        """The stored result; `clustering.is_current` says whether anything has changed since."""
        with self.store.reading():
            clustering = load_clustering(self.store, self.base.table)
        return self._report(clustering) if clustering else None

    def _report(self, clustering: Clustering) -> ClusterReport:
        table = clustering.table
        return describe(
            clustering, [outcomes_of(table, a) for a in table.schema.with_role("outcome")]
        )

    def _stored(self) -> Clustering:
        with self.store.reading():
            return require_clustering(self.store, self.base.table)

    def rename(self, names: Mapping[str, str]) -> None:
        """`{"A": "frail"}`. A cluster keeps its name through later updates."""
        with self.store.change("name clusters"):
            rename_clusters(self.store, names)

    def assign(self, cases: Any) -> list[str]:
        """The cluster of each new case: of a dict of values, or each row of a file or DataFrame."""
        clustering = self._stored()
        raw = RawTable.from_records([cases]) if isinstance(cases, Mapping) else as_raw(cases)
        queries = read_queries(raw, clustering.table, folder_of(cases))
        return list(map(clustering.name, clustering.assign(queries).tolist()))

    def coordinates(self) -> Floats:
        """[case, 2], in the order of the base's table, for a map of the clusters."""
        return coordinates(self._stored())

    def export(self, path: str | Path, *, overwrite: bool = False) -> int:
        """Write each case's id and cluster."""
        clustering = self._stored()
        labels = clustering.grouping.labels.tolist()
        rows = [(clustering.table.id(case), clustering.name(n)) for case, n in enumerate(labels)]
        write_table(RawTable.from_rows(("id", "cluster"), rows), path, overwrite=overwrite)
        return len(rows)
