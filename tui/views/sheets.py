"""Tables of results."""

from collections.abc import Iterable

from rich.console import Group, RenderableType

from cbr.stats.sheet import Sheet
from tui.output import grid, plain


def sheets_view(sheets: Iterable[Sheet]) -> RenderableType:
    parts: list[RenderableType] = []
    for sheet in sheets:
        if sheet.rows:
            parts += [plain(sheet.title, "bold"), grid(sheet.headings, sheet.rows)]
            parts += [*(plain(line, "dim") for line in sheet.note.splitlines()), ""]
    return Group(*parts[:-1])
