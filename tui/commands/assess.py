"""`cbr assess`."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Outcome, Overwrite

app = typer.Typer()


@app.command(epilog="Example: cbr assess thyroid.cbr --method mlp --prune --plot pruning.png")
def assess(
    base: Base,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Any reuse method; by default cbr.")
    ] = None,
    outcome: Outcome = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Prune a network (mlp), attribute by attribute.")
    ] = False,
    sample: Annotated[int, typer.Option(metavar="N", help="Most cases to assess on.")] = 500,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seeds the split and fit.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="PNG, SVG or PDF.")] = None,
    per_case: Annotated[
        bool, typer.Option("--per-case", help="Print JSON, with each case's figures too.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Measure how much a classifier depends on each attribute."""
    from cbr.report.trust_plots import plot_assessment, plot_file
    from tui.output import progress_bar, show, show_json
    from tui.views.assessment import assessment_view

    with plot_file(plot, overwrite) as save, progress_bar() as progress:
        assessment = cbr.assess_attributes(
            base, method, outcome=outcome, prune=prune, sample=sample, seed=seed, progress=progress
        )
        save(lambda: plot_assessment(assessment))
    if as_json or per_case:
        show_json(assessment.to_dict(per_case))
    else:
        show(assessment_view(assessment), *([f"Wrote {plot}."] if plot else []))
