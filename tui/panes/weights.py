"""The attributes' weights: what experts say of them, and learning them."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import DataTable, Sparkline, Static

import cbr
from cbr.progress import Progress
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt, number_in
from tui.views.learning import experts_say, score_text
from tui.widgets.chooser import Chooser

_BAR = 16


class WeightsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l", "learn", "Learn", tooltip="Learn the weights with the genetic algorithm"),
        Binding("m", "more_than", "Matters more", tooltip="Put this attribute above another"),
        Binding("x", "forget", "Clear", tooltip="Forget what was said of this attribute"),
        Binding("v", "restore", "Versions", tooltip="Go back to an earlier model"),
    ]

    def compose(self) -> ComposeResult:
        self._names: list[str] = []
        self._versions: list[Any] = []
        self._bounds: dict[str, tuple[float, float]] = {}
        yield Chooser()
        yield Static(id="model")
        yield Static(id="generation", classes="muted")
        yield Sparkline([])
        yield DataTable(cursor_type="row")

    @property
    def teacher(self) -> "cbr.Teacher":
        return cbr.Teacher(self.reasoner, self.query_one(Chooser).chosen or None)

    def take_focus(self) -> None:
        self.query_one(DataTable).focus()

    def on_select_changed(self) -> None:
        self.reload()

    def reload(self) -> None:
        outcomes, chooser = self.reasoner.schema.with_role("outcome"), self.query_one(Chooser)
        chooser.offer([(a.title, a.name) for a in outcomes])
        chooser.display, teacher = len(outcomes) > 1, self.teacher
        self.background(
            "weights",
            lambda _: (teacher.versions(), teacher.knowledge()),
            self._show,
            failed=self._say,
        )

    def _say(self, message: str) -> None:
        self.query_one("#model", Static).update(plain(message))

    def _show(self, found: Any) -> None:
        self._versions, knowledge = found
        model = next(version for version in self._versions if version.in_use)
        learned = (
            f"cross-validated {score_text(model)}"
            if model.score
            else "not learned yet; press l to learn"
        )
        self._say(f"Model {model.version}: {learned}. Enter sets limits.")
        self._draw(model.curve)
        weights = {a.name: model.weights.get(a.name, 1.0) for a in self.reasoner.schema.features}
        self._names, self._bounds = (
            sorted(weights, key=lambda name: -weights[name]),
            knowledge.bounds,
        )
        table = self.query_one(DataTable)
        row = table.cursor_row
        table.clear(columns=True).add_columns("Attribute", "Weight", "", "Experts say")
        for name in self._names:
            cells = (
                name,
                f"{weights[name]:.2f}",
                "█" * round(_BAR * weights[name] / max(1, *weights.values())),
            )
            table.add_row(*map(plain, (*cells, experts_say(name, knowledge))))
        table.move_cursor(row=row)

    def _draw(self, curve: list[float]) -> None:
        plot, caption = self.query_one(Sparkline), self.query_one("#generation", Static)
        plot.data, plot.display, caption.display = list(curve), bool(curve), bool(curve)
        if curve:
            caption.update(
                f"Best loss by generation: {curve[0]:.4f} at 1, {curve[-1]:.4f} at {len(curve)}"
            )

    def action_learn(self) -> None:
        teacher, host = self.teacher, self.host
        curve: list[float] = []

        def watch(generation: Any) -> None:
            curve.append(generation.best)
            host.call_from_thread(self._draw, curve)

        def learn(progress: Progress) -> Any:
            try:
                return teacher.learn(progress=progress, watch=watch)
            except cbr.LeakError as error:
                return error

        def finished(result: Any) -> None:
            if isinstance(result, cbr.LeakError):
                self._ask_about_leaks(list(result.columns))
            else:
                host.say(f"Model {result.version} is in use.")
                host.look_for_changes()

        self.background("learn", learn, finished, doing="Learning")

    def _ask_about_leaks(self, columns: list[str]) -> None:
        teacher = self.teacher
        choices = [("recorded later: do not use it", "later"), ("known when asking", "known")]

        def settle(answers: dict[str, str]) -> None:
            def save() -> None:
                teacher.confirm([name for name in columns if answers[name] == "known"])
                teacher.mark_later([name for name in columns if answers[name] == "later"])

            self.commit(save, "Saved. Press l to learn.")

        prompts = [Prompt(name, name, "later", choices) for name in columns]
        self.app.push_screen(Ask("These columns all but give the outcome away", prompts, settle))

    def _advise(self, **advice: Any) -> None:
        teacher = self.teacher
        self.commit(lambda: teacher.advise(**advice), "Saved. It takes effect when you press l.")

    @property
    def _chosen(self) -> str:
        return self._names[self.query_one(DataTable).cursor_row]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.reasoner.schema.outcome() is not None and bool(self.reasoner.schema.features)

    def on_data_table_row_selected(self) -> None:
        name = self._chosen
        low, high = self._bounds.get(name, (0, 1))
        prompts = [Prompt("low", "At least", f"{low:g}"), Prompt("high", "At most", f"{high:g}")]

        def limit(answers: dict[str, str]) -> None:
            self._advise(bounds={name: (number_in(answers["low"]), number_in(answers["high"]))})

        self.app.push_screen(Ask(f"The weight of {name}, from 0 to 1", prompts, limit))

    def action_more_than(self) -> None:
        if len(self._names) > 1:
            name = self._chosen
            others = [(other, other) for other in self._names if other != name]
            prompts = [Prompt("other", "Attribute", others[0][1], others)]
            self.app.push_screen(
                Ask(
                    f"{name} matters more than",
                    prompts,
                    lambda a: self._advise(orders=[(name, a["other"])]),
                )
            )

    def action_forget(self) -> None:
        if self._names:
            self._advise(clear=[self._chosen])

    def action_restore(self) -> None:
        teacher = self.teacher
        choices = [
            (f"{v.version}: {score_text(v) or 'not learned'}", str(v.version))
            for v in self._versions
        ]

        def restore(answers: dict[str, str]) -> None:
            self.commit(lambda: teacher.restore(int(answers["version"])), "Restored.")

        if choices:
            prompts = [Prompt("version", "Version", choices[-1][1], choices)]
            self.app.push_screen(Ask("Put an earlier model in use", prompts, restore))
