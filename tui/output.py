"""Writing to the terminal. Data always goes through `plain`, so it is never markup or escapes."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from cbr.progress import Progress

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(value: object, lines: bool = False) -> str:
    text = _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(value))
    return text if lines else text.replace("\n", " ")


def plain(value: object, style: str = "") -> Text:
    # As a span, so that the style stays on these words when more are added.
    return Text.styled(printable(value), style) if style else Text(printable(value))


def console(stderr: bool = False) -> Console:
    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 160
    return terminal


def show(*parts: RenderableType) -> None:
    """Print each part on lines of its own; a string is printed as plain text."""
    terminal = console()
    for part in parts:
        terminal.print(plain(part) if isinstance(part, str) else part)


def warn(message: str) -> None:
    console(stderr=True).print(plain(message, "yellow"))


def show_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def grid(headings: Iterable[str], rows: Iterable[Iterable[object]], title: str = "") -> Table:
    """A table whose cells are plain text, unless they are `Text` already."""
    table = Table(
        title=plain(title, "bold") if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return table


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws on standard error, when that is a terminal."""
    from rich import progress

    terminal = console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns,
        console=terminal,
        transient=True,
        redirect_stdout=False,
        disable=not terminal.is_terminal,
    ) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda doing, done, total: bar.update(
            task, description=printable(doing), completed=done, total=total or None
        )
