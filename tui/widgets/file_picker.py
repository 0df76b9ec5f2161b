"""Choosing a file, by typing its path or from a tree."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import DirectoryTree, Input, Static

from tui.output import plain


class _Files(DirectoryTree):
    ICON_NODE, ICON_NODE_EXPANDED, ICON_FILE = "▸ ", "▾ ", "  "

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [path for path in paths if not path.name.startswith((".", "__"))]

    def process_label(self, label: Text | str) -> Text:
        return plain(label)


class FilePicker(Vertical):
    def __init__(self, then: Callable[[Path], object], folders: bool = False) -> None:
        super().__init__()
        self.then, self.folders = then, folders

    def compose(self) -> ComposeResult:
        yield Input(placeholder="Type a path and press Enter, or pick below", compact=True)
        yield _Files(Path.cwd())

    @on(Input.Submitted)
    def _typed(self, event: Input.Submitted) -> None:
        event.stop()
        path = Path(event.value.strip().strip("'\"")).expanduser()
        if path.is_dir() and not self.folders:
            self.query_one(_Files).path = path.resolve()
        else:
            self.then(path)

    @on(DirectoryTree.FileSelected)
    def _picked(self, event: DirectoryTree.FileSelected) -> None:
        self.then(event.path)


class PickFile(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "app.pop_screen", "Cancel")]

    def __init__(self, heading: str, then: Callable[[Path], object], folders: bool = False) -> None:
        super().__init__()
        self.heading, self.then, self.folders = heading, then, folders

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog tall"):
            yield Static(plain(self.heading), classes="heading")
            yield FilePicker(self._chosen, self.folders)

    def _chosen(self, path: Path) -> None:
        self.dismiss()
        self.then(path)
