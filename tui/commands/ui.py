"""`cbr ui` and `cbr demo`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import cbr

app = typer.Typer()


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open(*arguments: Any) -> None:
    from tui.app import CaseApp
    from tui.screens.picture import detect_graphics

    detect_graphics()
    CaseApp(*arguments).run()


@app.command(epilog="Example: cbr ui stroke.cbr")
def ui(
    base: Annotated[Path | None, typer.Argument(metavar="[BASE]", help="The case base.")] = None,
) -> None:
    """Open the terminal UI. Without a base, it starts by choosing or importing one."""
    reasoner = cbr.Reasoner.open(base) if base else None
    if not _has_terminal():
        raise cbr.CaseBaseError("cbr ui needs a terminal. In a script, use: cbr query")
    _open(reasoner)


@app.command(epilog="Example: cbr demo --keep clinic.cbr")
def demo(
    keep: Annotated[Path | None, typer.Option(metavar="BASE", help="Keep the base here.")] = None,
) -> None:
    """Try the UI on a simulated diabetes clinic. With no terminal, print one answer."""
    from tempfile import TemporaryDirectory

    from cbr.demo import clinic
    from tui.output import progress_bar, show
    from tui.views.answer import answer_view

    with TemporaryDirectory() as folder:
        base = keep or Path(folder, "clinic.cbr")
        finish = partial(clinic.add_the_rest, base)
        with progress_bar() as progress:
            clinic.add_records(base, progress=progress)
            if keep:
                finish(progress)
            elif not _has_terminal():
                clinic.learn_outcomes(base, progress, most=1)
        with cbr.Reasoner.open(base) as reasoner:
            if _has_terminal():
                _open(reasoner, clinic.EXAMPLE, None if keep else finish)
            else:
                show(answer_view(reasoner.query(clinic.EXAMPLE)))
