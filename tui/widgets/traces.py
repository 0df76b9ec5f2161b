"""Stacked ABR traces, with a chosen level and wave."""

from typing import ClassVar

from rich.console import RenderableType
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from cbr.abr.results import Analysis, Level
from tui.views.traces import traces_view

_WAVES = ("I", "II", "III", "IV", "V")


class Traces(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "choose(-1)", "Level", key_display="↑↓"),
        Binding("down", "choose(1)", show=False),
        Binding("w", "wave", "Wave", tooltip="Choose the next wave"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.analysis: Analysis | None = None
        self.chosen, self.wave = 0, "V"

    @property
    def level(self) -> Level | None:
        return self.analysis.levels[self.chosen] if self.analysis else None

    def show(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.action_choose(0)

    def render(self) -> RenderableType:
        if self.analysis is None:
            return ""
        return traces_view(self.analysis, self.size.width, self.size.height, self.chosen, self.wave)

    def action_choose(self, step: int) -> None:
        if self.analysis:
            self.chosen = max(0, min(self.chosen + step, len(self.analysis.levels) - 1))
            self.refresh()

    def action_wave(self) -> None:
        self.wave = _WAVES[(_WAVES.index(self.wave) + 1) % len(_WAVES)]
        self.refresh()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_choose(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_choose(-1)
