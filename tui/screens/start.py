"""Opening a base, or starting one from a file."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Static

from tui.screens.confirm_schema import ConfirmSchema
from tui.widgets.file_picker import FilePicker
from tui.widgets.status import Status
from tui.work import Working


class StartScreen(Screen[None], Working):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "Back")]

    def compose(self) -> ComposeResult:
        yield Static("clinical-cbr", classes="heading")
        yield Static(
            "Choose a case base (.cbr) to open, or a table of past patients (CSV, Excel, SPSS and "
            "more) to make one from. To look around first, quit and run: cbr demo",
            classes="lead",
        )
        yield FilePicker(self._chosen)
        yield Status()
        yield Footer(compact=True)

    def _chosen(self, path: Path) -> None:
        from cbr.ingest.preview import Preview

        if path.suffix == ".cbr":
            self.host.open_base(lambda _: path)
        else:
            self.background(
                "preview",
                lambda _: Preview(path),
                lambda preview: self.app.push_screen(ConfirmSchema(preview)),
                doing=f"Reading {path.name}",
            )

    def action_back(self) -> None:
        self.host.action_cancel()
        if self.host.opened:
            self.dismiss()
