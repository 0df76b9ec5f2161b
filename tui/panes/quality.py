"""How good the base is: its completeness, its doubtful cases and its latest evaluation."""

from typing import Any, ClassVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

import cbr
from cbr.progress import Progress
from cbr.reasoner.summary import summarise
from tui.output import plain
from tui.panes.pane import Pane
from tui.views.evaluation import latest_evaluation_view
from tui.views.ranking import upkeep_view
from tui.views.summary import summary_view


class QualityPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "evaluate", "Evaluate", tooltip="Cross-validate the predictions"),
        Binding("d", "doubtful", "Doubtful cases", tooltip="Find duplicates and contradictions"),
    ]

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static("Latest evaluation", classes="heading")
            yield Static(id="evaluation", classes="section")
            yield Static("Doubtful cases", classes="heading")
            yield Static(id="doubtful", classes="section")
            yield Static("Completeness", classes="heading")
            yield Static(id="completeness", classes="section")

    def _fill(self, section: str, make: Any, doing: str = "") -> None:
        part = self.query_one(f"#{section}", Static)
        self.background(
            f"{section} {doing}",
            make,
            part.update,
            doing=doing,
            failed=lambda why: part.update(plain(why)),
        )

    def reload(self) -> None:
        advice = "Press d to look for duplicates, and for cases that their neighbours contradict."
        self.query_one("#doubtful", Static).update(advice)
        self._fill("evaluation", self._latest)
        self._fill("completeness", lambda _: summary_view(summarise(self.reasoner)))

    def _latest(self, _: object) -> RenderableType:
        if self.reasoner.schema.outcome() is None:
            return "The base has no outcome to evaluate."
        latest = cbr.latest_evaluation(self.reasoner)
        return latest_evaluation_view(latest) if latest else "None yet. Press e to run one."

    def action_evaluate(self) -> None:
        def evaluate(progress: Progress) -> RenderableType:
            cbr.evaluate(self.reasoner, jobs=1, progress=progress)
            return self._latest(None)

        self._fill("evaluation", evaluate, "Evaluating")

    def action_doubtful(self) -> None:
        self._fill(
            "doubtful",
            lambda progress: upkeep_view(cbr.doubtful_cases(self.reasoner, progress=progress)),
            "Looking for doubtful cases",
        )
