"""Self-assessment for students."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import OptionList, Static

from cbr.reasoner.practice import Exercise, Practice
from tui.output import grid, plain
from tui.panes.pane import Pane
from tui.widgets.answer_panel import AnswerPanel


class PracticePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "next", "Next case")]
    can_focus = True
    #: None draws other cases each time.
    seed: int | None = None

    def compose(self) -> ComposeResult:
        self.practice = Practice(self.reasoner, self.seed)
        self.exercise: Exercise | None = None
        yield Static(id="score", classes="heading")
        with Horizontal():
            with VerticalScroll(classes="side"):
                yield Static(id="findings")
            with Vertical():
                yield Static(id="question")
                yield OptionList(compact=True)
                yield AnswerPanel()

    def reload(self) -> None:
        if self.exercise is None:
            self.action_next()

    def action_next(self) -> None:
        self.query_one(AnswerPanel).say("")

        def refuse(why: str) -> None:
            self.query_one("#question", Static).update(plain(why))

        self.background("practice", lambda _: self.practice.draw(), self._pose, failed=refuse)

    def _pose(self, exercise: Exercise) -> None:
        self.exercise, answer = exercise, exercise.answer
        title = answer.query.schema[str(answer.outcome_name)].title
        self.query_one("#findings", Static).update(grid(("Finding", ""), exercise.findings))
        self.query_one("#question", Static).update(plain(f"{title}: what is your call?", "bold"))
        options = self.query_one(OptionList).set_options(map(plain, exercise.choices))
        options.display, options.highlighted = True, 0
        if self.display:
            options.focus()
        self._show_score()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if (exercise := self.exercise) is None or not event.option_list.display:
            return
        right = self.practice.score(exercise, exercise.choices[event.option_index])
        verdict = f"{'✓ Right' if right else '✗ No'}: it was {exercise.truth}. Its precedents:"
        self.query_one("#question", Static).update(plain(verdict, "bold"))
        self.query_one(AnswerPanel).show(exercise.answer, [])
        self.query_one("#matches").focus()
        event.option_list.display = False
        self._show_score()

    def _show_score(self) -> None:
        done = self.practice
        self.query_one("#score", Static).update(
            f"You: {done.right} of {done.calls} right. "
            f"The precedents: {done.suggested_right} of {done.calls}."
        )
