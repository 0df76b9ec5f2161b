"""A dialog that asks for a few values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, Select, Static

from casebases.errors import CaseBaseError
from casebases.values import read_number
from cbr.errors import USER_ERRORS
from tui.output import plain, printable
from tui.work import Working


@dataclass(frozen=True)
class Prompt:
    key: str
    label: str
    value: str = ""
    #: (shown, value) pairs; without any, the answer is typed.
    choices: Sequence[tuple[str, str]] = ()


def number_in(text: str) -> float:
    if (number := read_number(text)) is None:
        raise CaseBaseError(f"{text!r} is not a number.")
    return number


class Ask(ModalScreen[None], Working):
    """Calls `then` with the answers by key, unless it is cancelled."""

    AUTO_FOCUS = "Input, Select, Button"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "app.pop_screen", "Cancel")]

    def __init__(
        self, heading: str, prompts: Sequence[Prompt], then: Callable[[dict[str, str]], object]
    ) -> None:
        super().__init__()
        self.heading, self.prompts, self.then = heading, prompts, then

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False):
            yield Static(plain(self.heading), classes="heading")
            for prompt in self.prompts:
                yield Label(plain(prompt.label))
                if prompt.choices:
                    choices = [(plain(shown), value) for shown, value in prompt.choices]
                    yield Select(
                        choices,
                        allow_blank=False,
                        value=prompt.value,
                        compact=True,
                        classes="answer",
                    )
                else:
                    yield Input(printable(prompt.value), compact=True, classes="answer")
            with Horizontal(classes="buttons"):
                yield Button("OK", "primary", id="ok", compact=True)
                yield Button("Cancel", id="cancel", compact=True, action="app.pop_screen")

    @on(Input.Submitted)
    @on(Button.Pressed, "#ok")
    def _answer(self) -> None:
        fields = self.query(".answer").results()
        values = [str(f.value).strip() for f in fields if isinstance(f, Input | Select)]
        host = self.host
        self.dismiss()
        try:
            self.then({p.key: value for p, value in zip(self.prompts, values, strict=True)})
        except USER_ERRORS as error:
            host.complain(str(error))
