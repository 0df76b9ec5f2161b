"""The terminal application."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import NoActiveWorker, Worker, get_current_worker

import cbr
from cbr.progress import Progress, compile_listeners
from tui.output import printable
from tui.panes import PANES
from tui.screens.help import HelpScreen
from tui.screens.main import MainScreen
from tui.screens.start import StartScreen
from tui.work import Working


class CaseApp(App[None], Working):
    TITLE = "clinical-cbr"
    CSS_PATH: ClassVar = sorted((Path(__file__).parent / "styles").glob("*.tcss"))
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Help"),
        Binding("ctrl+z", "undo", "Undo", show=False, priority=True),
        Binding("escape", "cancel", "Cancel work", show=False),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(
        self,
        reasoner: "cbr.Reasoner | None" = None,
        values: Mapping[str, str] | None = None,
        meanwhile: Callable[[Progress], None] | None = None,
    ) -> None:
        """`values` fill the form, and `meanwhile` is work on the base to do in the background."""
        super().__init__()
        self._meanwhile = meanwhile
        self.opened, self._first_values = reasoner, dict(values or {})
        #: Work that shows in the status line, with what it is doing.
        self.activities: dict[Worker[Any], str] = {}
        self.undo_stack: list[tuple[str, Callable[[], object]]] = []
        self.changes = count()
        #: The revision of the base that the screens show.
        self.revision = -1

    def on_mount(self) -> None:
        self.push_screen(MainScreen(self._first_values) if self.opened else StartScreen())
        self.set_interval(2, self.look_for_changes)
        compile_listeners.append(self._show_compiling)
        if self._meanwhile:
            self.background(
                "meanwhile", self._meanwhile, lambda _: self.look_for_changes(), doing="Preparing"
            )

    def on_unmount(self) -> None:
        compile_listeners.remove(self._show_compiling)

    def _show_compiling(self) -> None:
        with suppress(NoActiveWorker):
            self.activities[get_current_worker()] = "Compiling for this machine, once"

    def open_base(self, prepare: Callable[[Progress], Path], doing: str = "Opening") -> None:
        """Show the base at the path that `prepare` gives."""

        def load(progress: Progress) -> "cbr.Reasoner":
            reasoner = cbr.Reasoner.open(prepare(progress))
            reasoner.view()
            return reasoner

        async def show(reasoner: "cbr.Reasoner") -> None:
            while len(self.screen_stack) > 1:
                await self.pop_screen()
            if self.opened:
                self.opened.close()
            self.opened, self.revision = reasoner, -1
            self.undo_stack.clear()
            await self.push_screen(MainScreen({}))

        self.background("open", load, show, doing=doing)

    def look_for_changes(self) -> None:
        """Bring the screens up to date with what this or another program has changed."""

        def notice(revision: int) -> None:
            changed, self.revision = self.revision not in (-1, revision), revision
            for screen in self.screen_stack if changed else ():
                getattr(screen, "base_changed", lambda: None)()

        if reasoner := self.opened:
            self.background("watch", lambda _: reasoner.store.revision, notice, failed=str)

    def find_similar(self, case_id: str) -> None:
        next(s for s in self.screen_stack if isinstance(s, MainScreen)).find_similar(case_id)

    def say(self, message: str) -> None:
        self.clear_notifications()
        self.notify(printable(message), markup=False, timeout=4)

    def complain(self, message: str) -> None:
        self.notify(printable(message, lines=True), severity="error", markup=False, timeout=10)

    def action_cancel(self) -> None:
        for worker in list(self.activities):
            worker.cancel()

    def action_undo(self) -> None:
        if not self.undo_stack:
            self.say("There is nothing to undo.")
            return
        message, undo = self.undo_stack.pop()
        self.commit(undo, f"Undone: {message}")

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpScreen):
            self.push_screen(HelpScreen())

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, MainScreen):
            for name, (_, purpose) in PANES.items():
                yield SystemCommand(f"Go to {name}", purpose, lambda n=name: screen.show(n))
            yield SystemCommand(
                "Open", "Another base or file", lambda: self.push_screen(StartScreen())
            )
        for _, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.tooltip and not binding.system:
                key = binding.key
                yield SystemCommand(
                    binding.description, binding.tooltip, lambda k=key: self.simulate_key(k)
                )
        yield SystemCommand("Undo", "Take back the last change", self.action_undo)
        yield SystemCommand("Help", "Keys, and how to read an answer", self.action_help)
        yield from super().get_system_commands(screen)
