"""A one-line menu whose options come from the data."""

from collections.abc import Sequence

from textual.widgets import Select

from tui.output import plain


class Chooser(Select[str]):
    def __init__(self, id: str | None = None) -> None:
        super().__init__([("", "")], allow_blank=False, compact=True, id=id)
        #: To be chosen as soon as it is offered.
        self.wanted: str | None = None

    @property
    def chosen(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    def offer(self, options: Sequence[tuple[str, str]]) -> None:
        """Replace the (shown, value) pairs, keeping the choice if it can; this posts no message."""
        chosen = self.chosen
        for _, value in options:
            if value == self.wanted:
                chosen, self.wanted = value, None
        with self.prevent(Select.Changed):
            self.set_options([(plain(shown), value) for shown, value in options or [("", "")]])
            if any(value == chosen for _, value in options):
                self.value = chosen
