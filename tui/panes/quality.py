"""How good the base is: its completeness, its doubtful cases and its latest evaluation."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

import cbr
from cbr.reasoner.summary import summarise
from tui.output import plain
from tui.panes.pane import Pane
from tui.views.ranking import upkeep_view
from tui.views.summary import summary_view


class QualityPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "doubtful", "Doubtful cases", tooltip="Find duplicates and contradictions"),
    ]

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static("Doubtful cases", classes="heading")
            yield Static(id="doubtful", classes="section")
            yield Static("Completeness", classes="heading")
            yield Static(id="completeness", classes="section")

    def _fill(self, section: str, make: Any, doing: str = "") -> None:
        part = self.query_one(f"#{section}", Static)
        self.background(
            section, make, part.update, doing=doing, failed=lambda why: part.update(plain(why))
        )

    def reload(self) -> None:
        advice = "Press d to look for duplicates, and for cases that their neighbours contradict."
        self.query_one("#doubtful", Static).update(advice)
        self._fill("completeness", lambda _: summary_view(summarise(self.reasoner)))

    def action_doubtful(self) -> None:
        self._fill(
            "doubtful",
            lambda progress: upkeep_view(cbr.doubtful_cases(self.reasoner, progress=progress)),
            "Looking for doubtful cases",
        )
