"""An ABR series: its traces, peaks and threshold, to read and to correct."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from rich.console import Group, RenderableType
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Select, Static

import cbr
from cbr.abr.results import Analysis
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt, number_in
from tui.views import abr as views
from tui.widgets.chooser import Chooser
from tui.widgets.file_picker import PickFile
from tui.widgets.traces import Traces

_EMPTY = "This base has no ABR recordings. Press o to analyse a device's export, or a folder."
_STEP_MS = 0.05
_CALLS = {"present": True, "absent": False, "inconclusive": None}


class AbrPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "nudge(-1)", "Peak", key_display="←→"),
        Binding("right", "nudge(1)", show=False),
        Binding("p", "place", "Latency", tooltip="Type the chosen wave's latency, or remove it"),
        Binding("c", "call", "Call", tooltip="Change the chosen level's call"),
        Binding("o", "open", "Open", tooltip="Analyse a file or a folder of recordings"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.traces, self.chooser = Traces(), Chooser()
        #: By the chooser's value: a stored series' case and column, or an opened file's analysis.
        self._stored: dict[str, tuple[str, str]] = {}
        self._opened: dict[str, Analysis] = {}

    def compose(self) -> ComposeResult:
        yield self.chooser
        yield Static(id="verdict")
        with Horizontal():
            yield self.traces
            with VerticalScroll(classes="report"):
                yield Static(id="figures")

    def take_focus(self) -> None:
        self.traces.focus()

    def reload(self) -> None:
        def offer(listed: Any) -> None:
            self._stored = {
                f"Case {s.case_id}, {s.attribute}": (s.case_id, s.attribute) for s in listed
            }
            titles = [f"{key}: {s.conditions}" for key, s in zip(self._stored, listed, strict=True)]
            stored = list(zip(titles, self._stored, strict=True))
            self.chooser.offer([(key, key) for key in self._opened] + stored)
            self._analyse()

        self.background("series", lambda _: cbr.Recordings(self.reasoner).listing(), offer)

    @on(Select.Changed)
    def _analyse(self) -> None:
        key = self.chooser.chosen

        def analyse(_: object) -> tuple[Analysis, list[RenderableType]]:
            if key in self._opened:
                return self._opened[key], []
            recordings, (case, column) = cbr.Recordings(self.reasoner), self._stored[key]
            similar = views.series_view(recordings.similar(case, 5, attribute=column))
            return recordings.analyse(case, column), [
                "",
                plain("Similar recordings", "bold"),
                similar,
            ]

        def show(result: tuple[Analysis, list[RenderableType]]) -> None:
            analysis, more = result
            self.traces.show(analysis)
            self.query_one("#verdict", Static).update(
                plain(f"Threshold: {analysis.threshold_text}", "bold")
            )
            parts = (
                views.heading_view(analysis),
                views.levels_view(analysis),
                "",
                views.waves_view(analysis),
            )
            self.query_one("#figures", Static).update(Group(*parts, *more))
            if self.display:
                self.take_focus()

        if key:
            self.background("analyse", analyse, show)
        else:
            self.query_one("#verdict", Static).update(_EMPTY)

    def action_open(self) -> None:
        def read(path: Path) -> None:
            def show(found: list[Analysis]) -> None:
                self._opened = {
                    f"{path.name}, series {n} (not stored)": a for n, a in enumerate(found, 1)
                }
                self.chooser.wanted = next(iter(self._opened), None)
                self.reload()

            self.background(
                "open", lambda shown: cbr.analyse_abr(path, progress=shown), show, doing="Analysing"
            )

        self.app.push_screen(PickFile("A recording, or type a folder's path", read, folders=True))

    def _correct(self, stored: str, edit: Callable[[Analysis], Analysis], *change: Any) -> None:
        """Apply a change through the `stored` method of `Recordings`, or to an opened file."""
        key = self.chooser.chosen
        if key in self._stored:
            recordings, (case, column) = cbr.Recordings(self.reasoner), self._stored[key]
            self.commit(
                lambda: getattr(recordings, stored)(case, *change, attribute=column),
                "Kept your correction.",
                lambda _: recordings.undo(case, attribute=column),
                lambda analysis: self.traces.show(analysis),
            )
            return
        try:
            self._opened[key] = edit(self._opened[key])
        except cbr.USER_ERRORS as error:
            self.host.complain(str(error))
        self._analyse()

    def _move_peak(self, latency: float | None) -> None:
        if level := self.traces.level:
            change = level.level_db, self.traces.wave, latency
            self._correct("move_peak", lambda analysis: analysis.with_peak(*change), *change)

    def action_nudge(self, steps: int) -> None:
        if (level := self.traces.level) and (peak := level.peaks.get(self.traces.wave)):
            self._move_peak(peak.latency_ms + steps * _STEP_MS)
        else:
            self.action_place()

    def action_place(self) -> None:
        def place(answers: dict[str, str]) -> None:
            self._move_peak(number_in(answers["ms"]) if answers["ms"] else None)

        if level := self.traces.level:
            heading = f"Wave {self.traces.wave} at {level.level_db:g} dB"
            self.app.push_screen(
                Ask(heading, [Prompt("ms", "Latency in ms; empty for no peak")], place)
            )

    def action_call(self) -> None:
        if (level := self.traces.level) is None:
            return

        def call(answers: dict[str, str]) -> None:
            change = level.level_db, _CALLS[answers["call"]]
            self._correct("change_call", lambda analysis: analysis.with_call(*change), *change)

        now = next(word for word, value in _CALLS.items() if value is level.present)
        prompts = [Prompt("call", "The response is", now, [(word, word) for word in _CALLS])]
        self.app.push_screen(Ask(f"At {level.level_db:g} dB", prompts, call))
