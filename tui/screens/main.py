"""The main screen: a tab for each job."""

from importlib import import_module
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Footer, Static, Tab, Tabs

from tui.output import plain
from tui.panes import PANES
from tui.panes.find import FindPane
from tui.panes.pane import Pane
from tui.widgets.status import Status
from tui.work import Working

_CAUTION = "Supports clinical judgement; not a certified medical device"


class MainScreen(Screen[None], Working):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(f"f{key}", f"show('{name}')", name, show=False) for key, name in enumerate(PANES, 2)
    ]

    def __init__(self, values: dict[str, str]) -> None:
        super().__init__()
        self._panes: dict[str, Pane] = {"Find": FindPane(values)}
        self._fresh: set[str] = set()

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            # A base made from photos alone has no records to find.
            first = "Find" if len(self.reasoner.schema) else "Wound"
            tabs = Tabs(
                *(Tab(f"F{key} {name}", id=name) for key, name in enumerate(PANES, 2)), active=first
            )
            tabs.can_focus = False
            yield tabs
        yield ContentSwitcher(id="panes")
        yield Status()
        simulated = "SIMULATED · " if self.reasoner.schema.simulated else ""
        yield Static(
            plain(f"{simulated}{_CAUTION} · {self.reasoner.store.path.name}"), id="base-name"
        )
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.host.look_for_changes()

    def show(self, name: str) -> None:
        self.query_one(Tabs).active = name

    def action_show(self, name: str) -> None:
        self.show(name)

    @on(Tabs.TabActivated, "#top Tabs")
    async def _switch(self, event: Tabs.TabActivated) -> None:
        name, switcher = str(event.tab.id), self.query_one("#panes", ContentSwitcher)
        if name not in self._panes:
            module, kind = PANES[name][0].split(".")
            self._panes[name] = getattr(import_module(f"tui.panes.{module}"), kind)()
        pane = self._panes[name]
        if not pane.is_attached:
            await switcher.add_content(pane, id=f"pane-{name}")
        switcher.current = pane.id
        self._freshen(name)
        pane.take_focus()

    def _freshen(self, name: str) -> None:
        if name not in self._fresh and name in self._panes and self._panes[name].is_attached:
            self._fresh.add(name)
            self._panes[name].reload()

    def base_changed(self) -> None:
        self._fresh.clear()
        self._freshen(self.query_one(Tabs).active)

    def find_similar(self, case_id: str) -> None:
        self.show("Find")
        self.query_one(FindPane).load_case(case_id)
