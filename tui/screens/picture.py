"""A picture on the whole screen, as real graphics.

It is a still screen of its own because Sixel flickers under a cursor.
"""

from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from casebases.errors import require_extra


def detect_graphics() -> None:
    """The import asks the terminal, so it must come before the app, which takes its replies."""
    with suppress(ImportError):
        import_module("textual_image.widget")


class PictureScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "app.pop_screen", "Back")]

    def __init__(self, image: Any) -> None:
        super().__init__()
        self._picture = require_extra("textual_image.widget", "graphics").Image(image, id="picture")

    def compose(self) -> ComposeResult:
        yield self._picture
        yield Footer(compact=True)
