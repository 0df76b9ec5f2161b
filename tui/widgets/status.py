"""The line that shows slow work."""

from textual.widgets import Static

from tui.output import plain
from tui.work import Working


class Status(Static, Working):
    def on_mount(self) -> None:
        self._shown = ""
        self.display = False
        self.set_interval(0.2, self._follow)

    def _follow(self) -> None:
        doing = "; ".join(list(self.host.activities.values()))
        if doing != self._shown:
            self._shown, self.display = doing, bool(doing)
            self.update(plain(f"{doing} … Esc cancels"))
