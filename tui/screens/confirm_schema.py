"""Checking what each column of a new file means."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, get_args

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Static

from casebases.schema import Kind, Role
from tui.output import plain
from tui.screens.ask import Ask, Prompt
from tui.widgets.status import Status
from tui.work import Working

if TYPE_CHECKING:
    from cbr.ingest.preview import Preview

_ROLES = {
    "feature": "matched on",
    "outcome": "what is to be predicted",
    "id": "names each case",
    "patient": "names the patient",
    "time": "when the case was seen",
    "identifier": "names a person; never shown",
    "ignored": "kept, but not used",
    "later": "recorded after the moment of asking",
    "treatment": "shown with outcomes, not matched on",
}


class ConfirmSchema(Screen[None], Working):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "role('outcome')", "Outcome"),
        Binding("l", "role('later')", "Later"),
        Binding("x", "role('ignored')", "Ignore"),
        Binding("i", "import", "Import"),
        Binding("escape", "app.pop_screen", "Back"),
    ]

    def __init__(self, preview: "Preview") -> None:
        super().__init__()
        self.preview = preview

    def compose(self) -> ComposeResult:
        yield Static(
            plain(f"{self.preview.source.name}: {len(self.preview):,} cases"), classes="heading"
        )
        yield Static(
            "Check each column. Press o on the outcome, Enter to change a kind or role, and i to "
            "import. A wrong choice loses nothing.",
            classes="lead",
        )
        yield from (Static(plain(note), classes="muted") for note in self.preview.notes)
        yield DataTable(cursor_type="row")
        yield Static(id="checks", classes="lead")
        yield Status()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one(DataTable).add_columns(
            "Column", "Kind", "Role", "Known", "Check, or examples"
        )
        self._show()

    def _show(self, _: object = None) -> None:
        table = self.query_one(DataTable)
        row = table.cursor_row
        table.clear()
        for column in self.preview.columns:
            name, kind, role = column.attribute.name, column.attribute.kind, column.attribute.role
            table.add_row(
                plain(name),
                kind,
                plain(role, "" if role == "feature" else "bold"),
                f"{int(column.completeness * 100)}%",
                plain(f"! {'; '.join(column.checks)}", "bold")
                if column.checks
                else plain(", ".join(self.preview.examples(name))[:60], "dim"),
            )
        table.move_cursor(row=row)

    def _change(self, answers: dict[str, Any]) -> None:
        old = self.preview.columns[self.query_one(DataTable).cursor_row].attribute
        settings = {"kind": old.kind, "role": old.role} | answers
        self.background(
            f"column {old.name}",
            lambda _: self.preview.change(old.name, **settings),  # type: ignore[arg-type]
            self._show,
            doing="Reading the column again",
        )

    def on_data_table_row_highlighted(self, event: DataTable.RowHighlighted) -> None:
        checks = self.preview.columns[event.cursor_row].checks
        self.query_one("#checks", Static).update(plain("; ".join(checks)))

    def action_role(self, role: str) -> None:
        self._change({"role": role})

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        attribute = self.preview.columns[event.cursor_row].attribute
        roles = [(f"{role}: {_ROLES[role]}", role) for role in get_args(Role)]
        prompts = [
            Prompt("role", "Role", attribute.role, roles),
            Prompt("kind", "Kind", attribute.kind, [(kind, kind) for kind in get_args(Kind)]),
        ]
        self.app.push_screen(Ask(attribute.name, prompts, self._change))

    def action_import(self) -> None:
        def create(answers: dict[str, str]) -> None:
            base = Path(answers["path"]).expanduser()
            self.host.open_base(lambda progress: self.preview.create(base, progress), "Importing")

        heading = "Make the case base"
        if self.preview.schema.outcome() is None:
            heading += ". No outcome is chosen: it will find cases, but predict nothing."
        name = f"{self.preview.source.name.partition('.')[0]}.cbr"
        self.app.push_screen(Ask(heading, [Prompt("path", "File", name)], create))
