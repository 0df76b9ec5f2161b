"""Commands that keep the cases: export, info, schema, retain, revise and delete."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, Values, named_values

app = typer.Typer()
_EXPORT_FORMATS = "A .csv, .tsv, .xlsx, .parquet or .jsonl file; or a .zip, for the whole base."
CaseId = Annotated[str, typer.Argument(metavar="ID", help="The case's id.")]


@app.command(epilog="Example: cbr export stroke.cbr stroke.csv")
def export(
    base: Base,
    out: Annotated[Path, typer.Argument(metavar="OUT", help=_EXPORT_FORMATS)],
    identifiers: Annotated[
        bool, typer.Option("--identifiers", help="Include names and such.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the cases to a file."""
    from tui.output import show

    with cbr.CaseBase.open(base) as cases:
        count = cases.export(out, identifiers=identifiers, overwrite=overwrite)
        private = [attribute.name for attribute in cases.schema if attribute.is_private]
    show(f"Wrote {count:,} cases to {out}.")
    if private and not identifiers:
        show(f"Left out, as they identify people: {', '.join(private)}. --identifiers keeps them.")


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
        had = [f"{name}={text}" for name, text in old.items() if not cases.schema[name].is_private]
    show(f"Revised case {case}." + (f" It had: {' '.join(had)}" if had else ""))


@app.command(epilog="Example: cbr delete stroke.cbr 17 --yes")
def delete(
    base: Base,
    case: CaseId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove one case. To remove a patient for good, use: cbr erase"""
    from tui.output import printable, show

    with cbr.CaseBase.open(base) as cases:
        cases.case(case)
        if not yes:
            typer.confirm(f"Delete case {printable(case)}?", abort=True, err=True)
        cases.delete(case)
    show(f"Deleted case {case}.")
