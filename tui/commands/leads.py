"""`cbr leads`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tui.options import AsJson

app = typer.Typer()


@app.command(epilog="Example: cbr leads subjects.csv --outcome infarct -n 24")
def leads(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Beats, a column for each lead; with --outcome, one table of records.",
        ),
    ],
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many leads to choose.")] = 12,
    outcome: Annotated[str | None, typer.Option(metavar="COL", help="The diagnosis.")] = None,
    patient: Annotated[str | None, typer.Option(metavar="COL", help="Whose record it is.")] = None,
    spans: Annotated[int, typer.Option(help="Parts of a beat, whose means are features.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Choose the leads of a body surface map that best rebuild it, or best give a diagnosis."""
    from cbr.leads.study import study_leads
    from tui.output import progress_bar, show, show_json
    from tui.views.leads import leads_view

    with progress_bar() as progress:
        study = study_leads(
            files, count, outcome=outcome, patient=patient, spans=spans, progress=progress
        )
    if as_json:
        show_json(asdict(study))
    else:
        show(leads_view(study))
