"""A one-line menu whose options come from the data."""

from collections.abc import Sequence

from textual.widgets import Select

from tui.output import plain


class Chooser(Select[str]):
    def __init__(self, id: str | None = None) -> None:
        super().__init__([("", "")], allow_blank=False, compact=True, id=id)

    @property
    def chosen(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    def offer(self, options: Sequence[tuple[str, str]], chosen: str | None = None) -> None:
        """Replace the (shown, value) pairs, keeping the choice if it can; this posts no message."""
        chosen = self.chosen if chosen is None else chosen
        with self.prevent(Select.Changed):
            self.set_options([(plain(shown), value) for shown, value in options or [("", "")]])
            if any(value == chosen for _, value in options):
                self.value = chosen
