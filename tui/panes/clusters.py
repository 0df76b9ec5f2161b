"""A map of the clusters, with their descriptions."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

import cbr
from cbr.progress import Progress
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt, number_in
from tui.views.clusters import clusters_view
from tui.widgets.cluster_map import ClusterMap


class ClustersPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "cluster", "Cluster", tooltip="Group the cases, under the constraints"),
        Binding("k", "count", "Choose k", tooltip="Group the cases into a number of clusters"),
        Binding("r", "rename", "Rename", tooltip="Give the clusters names"),
    ]

    def compose(self) -> ComposeResult:
        self._names: list[str] = []
        #: The base's revision after our own clustering, whose report also says who moved.
        self._made = -1
        yield Static(id="state", classes="muted")
        with Horizontal():
            yield ClusterMap()
            with VerticalScroll(classes="report"):
                yield Static(id="described")

    def reload(self) -> None:
        if self.host.revision != self._made:
            self._load("last", lambda clusters, _: clusters.last(), "Reading the clusters")

    def action_cluster(self, k: int | None = None) -> None:
        self._load(
            "cluster", lambda clusters, shown: clusters.update(k, progress=shown), "Clustering"
        )

    def _load(self, group: str, get: Callable[["cbr.Clusters", Progress], Any], doing: str) -> None:
        def load(progress: Progress) -> Any:
            clusters = cbr.Clusters(self.reasoner)
            report = get(clusters, progress)
            if group == "cluster":
                self._made = self.reasoner.store.revision
            return report and (report, clusters.coordinates())

        self.background(group, load, self._show, doing=doing)

    def _show(self, found: Any) -> None:
        state = self.query_one("#state", Static)
        if not found:
            state.update("There are no clusters yet. Press c to group the cases.")
            return
        (report, points), stale = (
            found,
            "Cases or constraints have changed. Press c to follow them.",
        )
        clustering, self._names = report.clustering, report.clustering.names
        state.update("" if clustering.is_current else stale)
        state.display = not clustering.is_current
        self.query_one(ClusterMap).show(points, clustering.grouping.labels, clustering.names)
        self.query_one("#described", Static).update(clusters_view(report))

    def action_count(self) -> None:
        def cluster(answers: dict[str, str]) -> None:
            self.action_cluster(round(number_in(answers["k"])))

        self.app.push_screen(Ask("Group the cases", [Prompt("k", "How many clusters")], cluster))

    def action_rename(self) -> None:
        clusters = cbr.Clusters(self.reasoner)

        def rename(names: dict[str, str]) -> None:
            back = {new: old for old, new in names.items()}
            self.commit(lambda: clusters.rename(names), "Renamed.", lambda _: clusters.rename(back))

        if self._names:
            self.app.push_screen(
                Ask("Name the clusters", [Prompt(n, n, n) for n in self._names], rename)
            )
