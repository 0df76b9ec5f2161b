"""The expert's tabs."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import TabbedContent, TabPane

from tui.panes.clusters import ClustersPane
from tui.panes.concepts import ConceptsPane
from tui.panes.pairs import PairsPane
from tui.panes.pane import Pane
from tui.panes.weights import WeightsPane

_PARTS: dict[str, type[Pane]] = {
    "Clusters": ClustersPane,
    "Pairs": PairsPane,
    "Weights": WeightsPane,
    "Ontology": ConceptsPane,
}


class ExpertPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(str(key), f"show('{name}')", name, show=False) for key, name in enumerate(_PARTS, 1)
    ]

    def compose(self) -> ComposeResult:
        self._fresh: set[str] = set()
        with TabbedContent():
            for key, (name, kind) in enumerate(_PARTS.items(), 1):
                yield TabPane(f"{key} {name}", kind(), id=name)

    @property
    def _part(self) -> Pane:
        return self.query_one(_PARTS[self.query_one(TabbedContent).active or "Clusters"])

    def action_show(self, name: str) -> None:
        self.screen.set_focus(None)
        self.query_one(TabbedContent).active = name
        self.call_after_refresh(self.take_focus)

    def take_focus(self) -> None:
        if self.display:
            self._part.take_focus()

    def reload(self) -> None:
        self._fresh.clear()
        self._freshen()

    def on_tabbed_content_tab_activated(self) -> None:
        self._freshen()
        self.call_after_refresh(self.take_focus)

    def _freshen(self) -> None:
        if (name := type(self._part).__name__) not in self._fresh:
            self._fresh.add(name)
            self._part.reload()
