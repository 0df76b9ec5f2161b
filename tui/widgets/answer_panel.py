"""An answer: the prediction, the similar cases, and what else to know."""

from rich.console import Group, RenderableType
from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import DataTable, Static

from cbr.reasoner.answer import Answer, Match
from tui.output import plain
from tui.screens.case import CaseScreen
from tui.views.answer import contrast_line, differences, footnotes, match_outcome
from tui.views.prediction import prediction_view


class AnswerPanel(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.answer: Answer | None = None
        self._listed: list[Match] = []

    def compose(self) -> ComposeResult:
        yield Static(id="headline")
        yield DataTable(cursor_type="row", id="matches", cell_padding=1)
        with VerticalScroll(id="details"):
            yield Static(id="detail")
            yield Static(id="explanation")

    def say(self, message: RenderableType) -> None:
        """Show advice, or an error, in place of an answer."""
        self.answer, self._listed = None, []
        self.query_one("#headline", Static).update(message)
        self.query_one(DataTable).clear().display = self.query_one("#details").display = False

    def show(self, answer: Answer, warnings: list[str]) -> None:
        self.answer, self._listed = answer, list(answer.cases)
        headline: list[RenderableType] = [plain(f"! {w}", "bold") for w in warnings + answer.notes]
        details: list[RenderableType] = []
        if answer.outcome_name:
            attribute = answer.query.schema[answer.outcome_name]
            view = prediction_view(answer.prediction, attribute)
            first, *rest = view.renderables if isinstance(view, Group) else [view]
            headline += [first, *rest[:1]]
            # What to ask next is last there, and of most use here.
            asks = bool(answer.prediction.ask_next)
            details += [rest[-1], *rest[1:-1]] if asks else rest[1:]
        if answer.contrast:
            details.append(plain(contrast_line(answer)))
            if answer.contrast.id not in [case.id for case in answer.cases]:
                self._listed.append(answer.contrast)
        details += [plain(note, "dim") for note in footnotes(answer)]
        self.query_one("#headline", Static).update(Group(*headline))
        self.query_one("#detail", Static).update(Group(*details))
        self.explain("")
        table = self.query_one(DataTable).clear(columns=True)
        table.display, self.query_one("#details").display = bool(answer.cases), True
        # An automatic height is worked out too late at times, and leaves the table hidden.
        table.styles.height = len(self._listed) + 1
        treatments = list(answer.cases[0].treatments) if answer.cases else []
        table.add_columns("Case", "Alike", "Outcome", "Differs in", *map(plain, treatments))
        for rank, case in enumerate(self._listed):
            apart = "(other outcome) " * (rank == len(answer.cases))
            cells = case.id, f"{case.similarity:.2f}", match_outcome(answer, case)
            table.add_row(
                *map(plain, (*cells, apart + differences(case, 3), *case.treatments.values()))
            )

    def explain(self, explanation: RenderableType) -> None:
        self.query_one("#explanation", Static).update(explanation)

    @on(DataTable.RowSelected)
    def _compare(self, event: DataTable.RowSelected) -> None:
        if self.answer and event.cursor_row < len(self._listed):
            match = self._listed[event.cursor_row]
            self.app.push_screen(CaseScreen(match.id, (self.answer, match)))
