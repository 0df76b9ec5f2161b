"""What the tabs share."""

from textual.containers import Vertical

from tui.work import Working


class Pane(Vertical, Working):
    def reload(self) -> None:
        """Called when it is first shown, and after the base has changed."""

    def take_focus(self) -> None:
        next((w for w in self.query("*") if w.focusable and w.display), self).focus()
