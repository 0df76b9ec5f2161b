"""One case: beside the query, in full, over time, and with its notes."""

from typing import Any, ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane

from cbr.reasoner import notes
from cbr.reasoner.answer import Answer, Match
from tui.output import plain
from tui.screens.ask import Ask, Prompt
from tui.screens.outcome import outcome_prompts
from tui.views.answer import SIMULATED
from tui.views.compare import comparison_view, record_view, visits_view
from tui.work import Working


class CaseScreen(Screen[None], Working):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back"),
        Binding("g", "judge(True)", "Good", tooltip="Teach the next model: these are alike"),
        Binding("b", "judge(False)", "Bad", tooltip="Teach the next model: these are not alike"),
        Binding("o", "outcome", "Outcome", tooltip="Confirm or correct this case's outcome"),
        Binding("n", "note", "Note", tooltip="Leave a dated note for colleagues"),
        Binding("f", "find", "Similar", tooltip="Cases like this one"),
    ]

    def __init__(self, case_id: str, compared: tuple[Answer, Match] | None = None) -> None:
        super().__init__()
        self.case_id, self.compared = case_id, compared

    def compose(self) -> ComposeResult:
        yield Static(id="title", classes="heading")
        with TabbedContent():
            for name in ("Compare", "Record", "Visits", "Notes")[not self.compared :]:
                with TabPane(name, id=f"tab-{name}"), VerticalScroll():
                    yield Static(id=name)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.base_changed()

    def base_changed(self) -> None:
        self.background("case", lambda _: self._views(), self._show)

    def _views(self) -> dict[str, Any]:
        table = self.reasoner.table
        position, title = table.position(self.case_id), [f"Case {self.case_id}"]
        listed = [
            Group(
                plain(f"{n.time[:16].replace('T', ' ')} UTC, {n.author}", "bold"), plain(n.text), ""
            )
            for n in notes.notes_on(self.reasoner.store, self.case_id)
        ]
        views = {
            "Record": record_view(table, position),
            "Visits": visits_view(table, position),
            "Notes": Group(*listed) if listed else "No notes yet. Press n to leave one.",
        }
        if self.compared:
            match = self.compared[1]
            views["Compare"] = comparison_view(*self.compared, table)
            title.append(f"similarity {match.similarity:.3f}, {match.compared:.0%} compared")
        for outcome in table.schema.with_role("outcome"):
            title.append(f"{outcome.title}: {table.shown(outcome.name, position) or 'pending'}")
        return views | {"title": plain(" · ".join(title + [SIMULATED] * table.schema.simulated))}

    def _show(self, views: dict[str, Any]) -> None:
        for name, view in views.items():
            self.query_one(f"#{name}", Static).update(view)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "judge" or self.compared is not None

    def action_judge(self, similar: bool) -> None:
        assert self.compared
        reasoner, answer = self.reasoner, self.compared[0]
        self.commit(
            lambda: reasoner.judge(answer, self.case_id, similar),
            f"Marked as a {'good' if similar else 'bad'} match; the next learning uses it.",
            lambda _: reasoner.judge(answer, self.case_id, None),
        )

    def action_outcome(self) -> None:
        reasoner, table = self.reasoner, self.reasoner.table
        prompts = outcome_prompts(table, table.position(self.case_id))

        def revise(values: dict[str, str]) -> None:
            self.commit(
                lambda: reasoner.revise(self.case_id, values),
                f"Saved the outcome of case {self.case_id}.",
                lambda old: reasoner.revise(self.case_id, old),
            )

        if prompts:
            self.app.push_screen(Ask(f"The outcome of case {self.case_id}", prompts, revise))
        else:
            self.host.say("This base has no outcome.")

    def action_note(self) -> None:
        store = self.reasoner.store

        def add(answers: dict[str, str]) -> None:
            self.query_one(TabbedContent).active = "tab-Notes"
            self.commit(
                lambda: notes.add_note(store, self.case_id, answers["text"]),
                "Added a note.",
                lambda key: notes.remove_note(store, key),
            )

        self.app.push_screen(Ask(f"A note on case {self.case_id}", [Prompt("text", "Note")], add))

    def action_find(self) -> None:
        host = self.host
        self.dismiss()
        host.find_similar(self.case_id)
