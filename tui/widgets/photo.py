"""A wound's photo or its tissue overlay, with a cursor."""

from typing import Any, ClassVar

from PIL.Image import Image
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from cbr.wound.assessment import Assessment
from cbr.wound.pictures import overlay, picture
from tui import graphics
from tui.views.picture import half_blocks, point_under

_PIXELS_PER_CELL, _MOST_GRAPHIC_CELLS = 8, 280
_CURSOR = Strip([Segment("+", Style.parse("bold black on bright_white"))])


class PhotoView(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1, 0)", show=False),
        Binding("right", "move(1, 0)", show=False),
        Binding("up", "move(0, -1)", show=False),
        Binding("down", "move(0, 1)", show=False),
        Binding("t", "tint", "Overlay", tooltip="Show the photo with or without its tissues"),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.assessment: Assessment | None = None
        self._image: Image | None = None
        self._lines: list[Strip] = []
        self._graphic: Any = None
        self._tinted = True
        #: As shares of the width and height, so that it stays put when the size changes.
        self._at = (0.5, 0.5)

    def show(self, assessment: Assessment | None) -> None:
        if self._graphic:
            self._graphic.cleanup()
        self.assessment, self._image, self._graphic, self._lines = assessment, None, None, []
        if assessment:
            width, height = max(self.size.width, 2), 2 * max(self.size.height, 1)
            self._image = self._picture(assessment, width, height)
            if graphics.available() and max(self._extent) <= _MOST_GRAPHIC_CELLS:
                sharp = self._picture(
                    assessment, _PIXELS_PER_CELL * width, _PIXELS_PER_CELL * height
                )
                self._graphic = graphics.graphic(sharp, *self._extent)
            # Drawn once, so that moving the cursor costs two lines rather than the picture.
            console = self.app.console
            options = console.options.update(width=self._extent[0], height=self._extent[1])
            drawn = console.render_lines(self._graphic or half_blocks(self._image), options)
            self._lines = [Strip(line) for line in drawn]
        self.refresh()

    def _picture(self, assessment: Assessment, width: int, height: int) -> Image:
        if self._tinted:
            return overlay(assessment, width, height)
        return picture(assessment.record.photo, width, height)

    def on_resize(self) -> None:
        self.show(self.assessment)

    def action_tint(self) -> None:
        self._tinted = not self._tinted
        self.show(self.assessment)

    @property
    def _extent(self) -> tuple[int, int]:
        return (self._image.width, (self._image.height + 1) // 2) if self._image else (1, 1)

    @property
    def _cursor(self) -> tuple[int, int]:
        return int(self._at[0] * self._extent[0]), int(self._at[1] * self._extent[1])

    @property
    def point(self) -> tuple[float, float]:
        """The photo's pixel under the cursor."""
        assert self._image and self.assessment
        return point_under(self._cursor, self._image, self.assessment.frame.size)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Strip([])
        column, cursor_line = self._cursor
        if self._lines and y == cursor_line:
            line = Strip.join([line.crop(0, column), _CURSOR, line.crop(column + 1)])
        return line.extend_cell_length(self.size.width, self.rich_style)

    def _place(self, column: int, line: int) -> None:
        columns, lines = self._extent
        if self._image and 0 <= column < columns and 0 <= line < lines:
            changed = (Region(0, y, columns, 1) for y in (self._cursor[1], line))
            self._at = (column + 0.5) / columns, (line + 0.5) / lines
            self.refresh(*changed)
            self.post_message(self.Moved())

    def action_move(self, right: int, down: int) -> None:
        self._place(self._cursor[0] + right, self._cursor[1] + down)

    def on_click(self, event: events.Click) -> None:
        self._place(event.x, event.y)
