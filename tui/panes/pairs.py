"""Two cases side by side, and one key to say whether they belong together."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

import cbr
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt
from tui.views.compare import pair_view
from tui.views.constraints import constraints_view

#: New pairs are worked out after this many, so that they follow the answers.
_AT_A_TIME = 5


class PairsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "link('must')", "Must-link", tooltip="These two belong together"),
        Binding("c", "link('cannot')", "Cannot-link", tooltip="These two belong apart"),
        Binding("s", "skip", "Skip"),
        Binding("p", "pick", "Own pair", tooltip="Judge two cases of your choice"),
        Binding("l", "list", "List", tooltip="The constraints so far"),
    ]

    def compose(self) -> ComposeResult:
        self._waiting: list[tuple[str, str]] = []
        self._seen: list[tuple[str, str]] = []
        #: The pair on the screen, which is the only one that a key may answer for.
        self._shown: tuple[str, str] | None = None
        yield Static(id="asking", classes="heading")
        with VerticalScroll():
            yield Static(id="pair")

    def reload(self) -> None:
        if not self._seen:
            self.action_skip()

    def _say(self, heading: str, body: Any = "") -> None:
        self.query_one("#asking", Static).update(plain(heading))
        self.query_one("#pair", Static).update(body)

    def action_skip(self) -> None:
        self._shown = None
        if self._waiting:
            self._show(self._waiting.pop(0))
            return

        def queue(found: Any) -> None:
            self._waiting = [(pair.first, pair.second) for pair in found]
            if self._waiting:
                self.action_skip()
            else:
                self._say("No pair is left whose answer is not implied.")

        constraints = cbr.Constraints(self.reasoner)
        self._say("Looking for the pairs whose answer would help most …")
        self.background(
            "pairs",
            lambda progress: constraints.suggest(_AT_A_TIME, skip=self._seen, progress=progress),
            queue,
            doing="Choosing pairs",
            failed=self._say,
        )

    def _show(self, pair: tuple[str, str]) -> None:
        def show(view: Any) -> None:
            self._shown = pair
            self._seen.append(pair)
            self._say(f"Do cases {pair[0]} and {pair[1]} belong together?", view)

        self.background("pairs", lambda _: pair_view(self.reasoner.table, *pair), show)

    def action_link(self, kind: str) -> None:
        if (pair := self._shown) is None:
            return
        constraints, self._shown = cbr.Constraints(self.reasoner), None

        def add(_: object) -> Any:
            return constraints.add(*pair, kind)

        def added(new: Any) -> None:
            if new:
                undo = f"{kind}-link of {pair[0]} and {pair[1]}.", lambda: constraints.remove(*pair)
                self.host.undo_stack.append(undo)
            self.host.look_for_changes()
            self.action_skip()

        def refused(why: str) -> None:
            self._shown = pair
            self.query_one("#asking", Static).update(plain(f"✗ {why}"))

        self.background("link", add, added, failed=refused)

    def action_pick(self) -> None:
        prompts = [Prompt("first", "One case's id"), Prompt("second", "The other's")]
        self.app.push_screen(
            Ask("Your own pair", prompts, lambda ids: self._show((ids["first"], ids["second"])))
        )

    def action_list(self) -> None:
        def show(listed: Any) -> None:
            self._shown = None
            self._say(
                "The constraints so far. Press s for the next pair.", constraints_view(listed)
            )

        self.background("pairs", lambda _: cbr.Constraints(self.reasoner).all(), show)
