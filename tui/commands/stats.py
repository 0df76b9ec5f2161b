"""`cbr stats`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Overwrite

app = typer.Typer()
_MODELS = "linear, parabola, exponential, logarithmic, logit or probit; give several to compare."


@app.command(epilog="Example: cbr stats stroke.cbr --regress DEAD --on AGE --on SEX --model probit")
def stats(
    base: Base,
    columns: Annotated[
        list[str] | None, typer.Argument(metavar="[COL]...", show_default=False)
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COL", help="Completeness by this site.")
    ] = None,
    correlation: Annotated[bool, typer.Option("--correlation", help="Pearson's.")] = False,
    spearman: Annotated[bool, typer.Option("--spearman", help="Correlation of ranks.")] = False,
    regress: Annotated[
        str | None, typer.Option(metavar="COL", help="The column to explain.")
    ] = None,
    on: Annotated[list[str] | None, typer.Option(metavar="COL", help="Its predictors.")] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_MODELS)] = None,
    positive: Annotated[str | None, typer.Option(metavar="CLASS", help="The event.")] = None,
    where: Annotated[str | None, typer.Option(metavar="EXPR", help="Only these cases.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the scatter plot.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Describe the columns, or give their completeness, correlation or regression."""
    from tui.output import console, show, show_json
    from tui.views.scatter import scatter_view
    from tui.views.sheets import sheets_view

    if (on or model or positive or plot) and not regress:
        raise cbr.CaseBaseError("Name the column to explain, with --regress COL.")
    statistics, names = cbr.Statistics(base, where), columns or []
    found: dict[str, Any] = {}
    if by:
        found["completeness"] = statistics.completeness(by, names)
    if correlation or spearman:
        found["correlation"] = statistics.correlate(names, "spearman" if spearman else "pearson")
    models: list[Any] = model or [None]
    predictors = [*(on or []), *names]
    fits = [statistics.regress(regress, predictors, m, positive) for m in models if regress]
    if not found and not fits:
        found["description"] = statistics.describe(names)
    results, simulated = [*found.values(), *fits], statistics.table.schema.simulated
    for path in filter(None, (html, plot)):
        cbr.save_statistics(results, path, overwrite, statistics)
    if as_json:
        written = {name: result.to_dict() for name, result in found.items()}
        written |= {"regressions": [fit.to_dict() for fit in fits]} if fits else {}
        show_json(written | {"revision": statistics.revision, "simulated": simulated})
        return
    show(*["Simulated data."] * simulated, sheets_view(s for r in results for s in r.sheets()))
    if fits:
        show("", scatter_view(max(fits, key=lambda fit: fit.r2), console().width))
    show(*(f"Wrote {path}." for path in (html, plot) if path))
