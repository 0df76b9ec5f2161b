"""Every case in a scrolling list. Only the lines in view are ever drawn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from rich.cells import set_cell_size
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from casebases.table import Table
from tui.output import printable

_WIDEST = 22


class CaseList(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar = {"case-list--heading", "case-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "page(-1000000000)", show=False),
        Binding("end", "page(1000000000)", show=False),
        Binding("enter", "choose", "Open case"),
    ]

    @dataclass
    class Chosen(Message):
        case_id: str

    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.positions: NDArray[np.int64] = np.empty(0, np.int64)
        self.cursor = 0

    def show(self, table: Table, positions: NDArray[np.int64]) -> None:
        self.table, self.positions = table, positions
        shown = [a for a in table.schema if a.role not in ("id", "identifier")]
        self._names = [a.name for a in sorted(shown, key=lambda a: a.role != "outcome")]
        sample = positions[:: max(1, len(positions) // 40)].tolist() + positions[-1:].tolist()
        columns = zip(["Case", *self._names], *map(self._cells, sample), strict=True)
        self._widths = [min(max(map(len, column)) + 1, _WIDEST) for column in columns]
        self.virtual_size = Size(sum(self._widths) + 2 * len(self._widths) + 2, len(positions) + 1)
        self.action_move(0)

    def _cells(self, position: int) -> list[str]:
        table = self.table
        assert table is not None
        return [table.id(position), *(table.shown(name, position) for name in self._names)]

    @property
    def case_id(self) -> str | None:
        if self.table is None or not len(self.positions):
            return None
        return self.table.id(int(self.positions[self.cursor]))

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        place, style = top + y - 1, self.rich_style
        if self.table is None or place >= len(self.positions):
            return Strip.blank(self.size.width, style)
        is_cursor = y > 0 and place == self.cursor
        if y == 0 or is_cursor:
            style += self.get_component_rich_style(f"case-list--{'cursor' if y else 'heading'}")
        cells = self._cells(int(self.positions[place])) if y else ["Case", *self._names]
        line = "  ".join(
            set_cell_size(printable(cell if len(cell) <= width else f"{cell[: width - 1]}…"), width)
            for cell, width in zip(cells, self._widths, strict=True)
        )
        strip = Strip([Segment(("› " if is_cursor else "  ") + line, style)])
        return strip.crop_extend(left, left + self.size.width, style)

    def action_move(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, len(self.positions) - 1))
        # Two lines, as the heading covers the first one in view.
        region = Region(self.scroll_offset.x, self.cursor, 1, 2)
        self.scroll_to_region(region, animate=False, immediate=True)
        self.refresh()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_choose(self) -> None:
        if (case_id := self.case_id) is not None:
            self.post_message(self.Chosen(case_id))

    def on_click(self, event: events.Click) -> None:
        if event.y > 0:
            self.action_move(self.scroll_offset.y + event.y - 1 - self.cursor)
            if event.chain == 2:
                self.action_choose()
