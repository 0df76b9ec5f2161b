"""`cbr constraint`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, named_values

app = typer.Typer()
group = typer.Typer(help="Say which cases belong together, and which apart.", no_args_is_help=True)
app.add_typer(group, name="constraint")

Case = Annotated[str | None, typer.Argument(metavar="ID", show_default=False)]
Confidence = Annotated[float, typer.Option(help="Above 0. At 1 it is hard, and never broken.")]


@group.command(epilog='Example: cbr constraint add stroke.cbr 4 7 --must --reason "both lacunar"')
def add(
    base: Base,
    first: Annotated[str, typer.Argument(metavar="ID")],
    second: Annotated[str, typer.Argument(metavar="ID")],
    must: Annotated[
        bool, typer.Option("--must", "--must-link", help="They belong together.")
    ] = False,
    cannot: Annotated[bool, typer.Option("--cannot", "--cannot-link", help="They do not.")] = False,
    confidence: Confidence = 1.0,
    reason: Annotated[str, typer.Option(metavar="TEXT", show_default=False, help="Why.")] = "",
) -> None:
    """Add a must-link or a cannot-link between two cases."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show
    from tui.views.constraints import added_view

    if must == cannot:
        raise cbr.CaseBaseError("Give one of --must and --cannot.")
    with cbr.CaseBase.open(base) as cases:
        kind = "must" if must else "cannot"
        show(added_view(Constraints(cases).add(first, second, kind, confidence, reason)))


@group.command(epilog="Example: cbr constraint derive stroke.cbr --labels STYPE --count 30")
def derive(
    base: Base,
    labelled: Annotated[
        list[str] | None, typer.Argument(metavar="[ID=CLASS]...", show_default=False)
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="COL", help="From a sample of its classes.")
    ] = None,
    ontology: Annotated[bool, typer.Option("--ontology", help="From disjoint classes.")] = False,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, help="Cases to label, or pairs to part.")
    ] = 20,
    confidence: Confidence = 1.0,
) -> None:
    """Add constraints from a few class labels, or from the ontology."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show
    from tui.views.constraints import added_view

    if sum(map(bool, (labelled, labels, ontology))) != 1:
        raise cbr.CaseBaseError("Give one of ID=CLASS..., --labels COL and --ontology.")
    with cbr.CaseBase.open(base) as cases:
        if labels:
            added = Constraints(cases).add_from_column(labels, count, confidence)
        elif ontology:
            added = Constraints(cases).add_from_ontology(count, confidence)
        else:
            added = Constraints(cases).add_labels(named_values(labelled), confidence)
    show(added_view(added))


@group.command("list", epilog="Example: cbr constraint list stroke.cbr")
def list_(base: Base, as_json: AsJson = False) -> None:
    """Show each constraint, with its author, time and reason."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show, show_json
    from tui.views.constraints import constraints_view

    with cbr.CaseBase.open(base) as cases:
        listed = Constraints(cases).all()
    if as_json:
        return show_json({"constraints": [constraint.to_dict() for constraint in listed]})
    return show(constraints_view(listed))


@group.command(epilog="Example: cbr constraint remove stroke.cbr 4 7")
def remove(
    base: Base,
    first: Case = None,
    second: Case = None,
    derived: Annotated[
        str | None, typer.Option(metavar="FROM", help="All from labels, or ontology.")
    ] = None,
) -> None:
    """Remove the constraint between two cases, or all that were derived."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        if derived and first is None:
            show(f"Removed {Constraints(cases).remove_derived(derived):,}.")
        elif first is not None and second is not None and not derived:
            Constraints(cases).remove(first, second)
            show(f"Removed the constraint between {first} and {second}.")
        else:
            raise cbr.CaseBaseError("Give two cases' ids, or --derived alone.")


@group.command("import", epilog="Example: cbr constraint import stroke.cbr pairs.csv")
def import_(base: Base, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Add a file's constraints, all or none. Columns: first, second, kind, confidence, reason."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show
    from tui.views.constraints import added_view

    with cbr.CaseBase.open(base) as cases:
        show(added_view(Constraints(cases).add_file(file)))


@group.command(epilog="Example: cbr constraint export stroke.cbr pairs.csv")
def export(
    base: Base,
    out: Annotated[Path, typer.Argument(metavar="OUT.csv")],
    overwrite: Overwrite = False,
) -> None:
    """Write the constraints to a file."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        show(f"Wrote {Constraints(cases).export(out, overwrite=overwrite):,} to {out}.")


@group.command(epilog="Example: cbr constraint suggest stroke.cbr -n 5")
def suggest(
    base: Base,
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many pairs.")] = 10,
    k: Annotated[
        int | None,
        typer.Option("-k", metavar="N", help="How many clusters; by default as last time."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Propose the pairs whose answer would help the clustering most."""
    from cbr.reasoner.constraints import Constraints
    from tui.output import progress_bar, show, show_json
    from tui.views.constraints import suggestions_view

    with cbr.CaseBase.open(base) as cases, progress_bar() as progress:
        found = Constraints(cases).suggest(count, k=k, progress=progress)
    return (
        show_json({"pairs": list(map(asdict, found))}) if as_json else show(suggestions_view(found))
    )
