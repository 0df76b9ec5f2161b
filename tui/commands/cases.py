"""Commands that keep the cases: import, export, info, schema, retain, revise and delete."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, Values, named_values

app = typer.Typer()
CaseId = Annotated[str, typer.Argument(metavar="ID", help="The case's id.")]


def _column(help: str, metavar: str = "COL") -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command("import", epilog="Example: cbr import stroke.cbr ist.csv --outcome dead --id row")
def import_(
    base: Base,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, TSV or ARFF.")],
    outcome: Annotated[list[str] | None, _column("What is to be predicted.")] = None,
    id: Annotated[str | None, _column("Names each case; importing again updates by it.")] = None,
    patient: Annotated[str | None, _column("Names the patient of each case.")] = None,
    time: Annotated[str | None, _column("When each case was seen.")] = None,
    ignore: Annotated[list[str] | None, _column("Kept, but never matched on.")] = None,
    later: Annotated[list[str] | None, _column("Recorded after asking.", "FIRST..LAST")] = None,
    treatment: Annotated[list[str] | None, _column("Shown with outcomes, not matched on.")] = None,
    identifier: Annotated[list[str] | None, _column("Names a person; never shown.")] = None,
) -> None:
    """Bring files into a case base, which is made if need be."""
    from tui.output import progress_bar, show
    from tui.views.columns import import_view

    with progress_bar() as progress:
        report = cbr.import_cases(
            base,
            *files,
            outcome=outcome or (),
            id=id,
            patient=patient,
            time=time,
            ignore=ignore or (),
            later=later or (),
            treatment=treatment or (),
            identifier=identifier or (),
            progress=progress,
        )
    show(import_view(report))


@app.command(epilog="Example: cbr export stroke.cbr stroke.csv")
def export(
    base: Base,
    out: Annotated[Path, typer.Argument(metavar="OUT.csv")],
    identifiers: Annotated[bool, typer.Option("--identifiers", help="Include them.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the cases to a file."""
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        count = cases.export(out, identifiers=identifiers, overwrite=overwrite)
    show(f"Wrote {count:,} cases to {out}.")


@app.command(epilog="Example: cbr info stroke.cbr --audit")
def info(
    base: Base,
    audit: Annotated[bool, typer.Option("--audit", help="List every change.")] = False,
    as_json: AsJson = False,
) -> None:
    """Describe a case base: its columns, its outcomes and its history."""
    from cbr.reasoner.summary import summarise
    from tui.output import grid, show, show_json
    from tui.views.summary import summary_view

    with cbr.CaseBase.open(base) as cases:
        summary, changes = summarise(cases), cases.store.audit() if audit else []
    if as_json:
        show_json(summary.to_dict() | ({"audit": [vars(c) for c in changes]} if audit else {}))
        return
    show(summary_view(summary))
    if audit:
        headings = ("Revision", "Time", "Author", "Action", "Cases", "Detail")
        show("", grid(headings, [[value or "" for value in vars(c).values()] for c in changes]))


@app.command(epilog="Example: cbr schema stroke.cbr > s.toml; cbr schema stroke.cbr --apply s.toml")
def schema(
    base: Base,
    apply: Annotated[Path | None, typer.Option(metavar="FILE", help="An edited schema.")] = None,
) -> None:
    """Print the schema as TOML, or apply an edited one."""
    with cbr.CaseBase.open(base) as cases:
        if apply is None:
            print(cases.schema_toml(), end="")
            return
        from casebases.readers.text import read_text
        from cbr.reasoner.summary import summarise
        from tui.output import show
        from tui.views.summary import summary_view

        cases.set_schema(read_text(apply))
        show(summary_view(summarise(cases)))


@app.command(epilog="Example: cbr retain stroke.cbr AGE=71 SEX=F outcome_6m=recovered")
def retain(base: Base, values: Values = None) -> None:
    """Add one case."""
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        show(f"Retained case {cases.retain(named_values(values))}.")


@app.command(epilog="Example: cbr revise stroke.cbr 17 outcome_6m=dead")
def revise(base: Base, case: CaseId, values: Values = None) -> None:
    """Change some of one case's values. NAME= makes a value unknown."""
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        old = cases.revise(case, named_values(values))
    show(f"Revised case {case}. It had: {' '.join(f'{n}={v}' for n, v in old.items())}")


@app.command(epilog="Example: cbr delete stroke.cbr 17 --yes")
def delete(
    base: Base,
    case: CaseId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove one case."""
    from tui.output import printable, show

    with cbr.CaseBase.open(base) as cases:
        cases.case(case)
        if not yes:
            typer.confirm(f"Delete case {printable(case)}?", abort=True, err=True)
        cases.delete(case)
    show(f"Deleted case {case}.")
