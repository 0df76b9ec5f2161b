"""`cbr cluster` and `cbr assign`."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, Values, named_values

app = typer.Typer()


@app.command(epilog="Example: cbr cluster stroke.cbr -k 3")
def cluster(
    base: Base,
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", help="By default as last time, or else chosen.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, and choose k.")] = False,
    outliers: Annotated[
        bool | None, typer.Option("--outliers/--no-outliers", help="Set far cases apart.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename a cluster.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each case's cluster.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Group the cases under the constraints, describe each group, and show who moved."""
    from cbr.reasoner.clusters import Clusters
    from tui.output import progress_bar, show, show_json
    from tui.views.clusters import clusters_view

    with cbr.CaseBase.open(base) as cases:
        clusters = Clusters(cases)
        with progress_bar() as progress:
            report = clusters.update(
                k, fresh=fresh, outliers=outliers, names=named_values(name), progress=progress
            )
        if as_json:
            show_json(report.to_dict())
        else:
            show(clusters_view(report))
        if out:
            clusters.export(out, overwrite=overwrite)


@app.command(epilog="Example: cbr assign stroke.cbr AGE=71 SEX=F")
def assign(
    base: Base,
    values: Values = None,
    file: Annotated[Path | None, typer.Option(metavar="CASES", help="Assign each row.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say which cluster a new case belongs to."""
    from cbr.reasoner.clusters import Clusters
    from tui.output import show, show_json

    if bool(file) == bool(values):
        raise cbr.CaseBaseError("Give NAME=VALUE... or --file.")
    with cbr.CaseBase.open(base) as cases:
        names = Clusters(cases).assign(file or named_values(values))
    return show_json({"clusters": names}) if as_json else show(*names)
