"""Browsing the cases."""

from typing import Any, ClassVar

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.case import CaseScreen
from tui.widgets.case_list import CaseList


class CasesPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "find", "Find similar", tooltip="Cases like the chosen one"),
        Binding("slash", "filter", "Filter"),
    ]

    def compose(self) -> ComposeResult:
        yield Input(placeholder="A case's id, or a filter such as: age >= 70", compact=True)
        yield Static(id="count", classes="muted")
        yield CaseList()

    def take_focus(self) -> None:
        self.query_one(CaseList).focus()

    @on(Input.Changed)
    def reload(self) -> None:
        text, count = self.query_one(Input).value.strip(), self.query_one("#count", Static)

        def select(_: object) -> Any:
            table = self.reasoner.table
            if text and not set(text) & set(" =<>"):
                return table, np.array([table.position(text)])
            return table, np.flatnonzero(self.reasoner.select(text, table))

        def show(found: Any) -> None:
            table, positions = found
            self.query_one(CaseList).show(table, positions)
            advice = "" if len(positions) else " Loosen the filter, or import a file."
            count.update(f"{len(positions):,} of {len(table):,} cases.{advice}")

        self.background("cases", select, show, failed=lambda why: count.update(plain(f"✗ {why}")))

    def on_input_submitted(self) -> None:
        self.take_focus()

    def on_case_list_chosen(self, event: CaseList.Chosen) -> None:
        self.app.push_screen(CaseScreen(event.case_id))

    def action_filter(self) -> None:
        self.query_one(Input).focus()

    def action_find(self) -> None:
        if (case_id := self.query_one(CaseList).case_id) is not None:
            self.host.find_similar(case_id)
