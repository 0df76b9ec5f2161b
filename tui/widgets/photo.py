"""A wound's photo or its tissue overlay, with a cursor."""

from typing import ClassVar

from PIL.Image import Image
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from casebases.errors import CaseBaseError
from cbr.wound.assessment import Assessment
from cbr.wound.pictures import overlay, picture
from tui.screens.picture import PictureScreen
from tui.views.picture import half_blocks, point_under
from tui.work import Working

_CURSOR = Strip([Segment("+", Style.parse("bold black on bright_white"))])


class PhotoView(Widget, Working, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1, 0)", show=False),
        Binding("right", "move(1, 0)", show=False),
        Binding("up", "move(0, -1)", show=False),
        Binding("down", "move(0, 1)", show=False),
        Binding("v", "view", "View", tooltip="See the picture sharp, as real graphics"),
        Binding("t", "tint", "Overlay", tooltip="Show the photo with or without its tissues"),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.assessment: Assessment | None = None
        self._image: Image | None = None
        self._lines: list[Strip] = []
        self._tinted = True
        #: As shares of the width and height, so that it stays put when the size changes.
        self._at = (0.5, 0.5)

    def show(self, assessment: Assessment | None) -> None:
        self.assessment, self._image, self._lines = assessment, None, []
        if assessment:
            width, height = max(self.size.width, 2), 2 * max(self.size.height, 1)
            self._image = self._picture(assessment, width, height)
            # Drawn once, so that moving the cursor costs two lines rather than the picture.
            lines = half_blocks(self._image).split()
            self._lines = [Strip(line.render(self.app.console)) for line in lines]
        self.refresh()

    def action_view(self) -> None:
        if self.assessment:
            try:
                self.app.push_screen(PictureScreen(self._picture(self.assessment, 1200, 1200)))
            except CaseBaseError as error:
                self.host.complain(str(error))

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
