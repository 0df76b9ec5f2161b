"""A wound's photo or its tissue overlay, with a cursor."""

from typing import TYPE_CHECKING, ClassVar

from rich.console import RenderableType
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

if TYPE_CHECKING:
    from PIL.Image import Image

    from cbr.wound.assessment import Assessment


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
        self._tinted = True
        #: As shares of the width and height, so that it stays put when the size changes.
        self._at = (0.5, 0.5)

    def show(self, assessment: "Assessment | None") -> None:
        from cbr.wound.pictures import overlay, picture

        self.assessment, self._image = assessment, None
        width, height = max(self.size.width, 2), 2 * max(self.size.height, 1)
        if assessment and self._tinted:
            self._image = overlay(assessment, width, height)
        elif assessment:
            self._image = picture(assessment.record.photo, width, height)
        self.refresh()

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
        from tui.views.picture import point_under

        assert self._image and self.assessment
        return point_under(self._cursor, self._image, self.assessment.frame.size)

    def render(self) -> RenderableType:
        if self._image is None:
            return ""
        from tui.views.picture import half_blocks

        return half_blocks(self._image, self._cursor)

    def _place(self, column: int, line: int) -> None:
        columns, lines = self._extent
        if self._image and 0 <= column < columns and 0 <= line < lines:
            self._at = (column + 0.5) / columns, (line + 0.5) / lines
            self.refresh()
            self.post_message(self.Moved())

    def action_move(self, right: int, down: int) -> None:
        self._place(self._cursor[0] + right, self._cursor[1] + down)

    def on_click(self, event: events.Click) -> None:
        self._place(event.x, event.y)
