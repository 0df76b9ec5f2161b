"""`cbr import`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cbr
from tui.options import AsJson, Base, named_values

app = typer.Typer()
Several = list[str] | None
_FILES = (
    "CSV, TSV, ARFF, Excel, Parquet, JSON, SPSS, Stata, SAS, REDCap, FHIR, phenopackets, "
    "a full export, or a database with --sql."
)


def _option(help: str, metavar: str | None = "COL") -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command("import", epilog="Example: cbr import stroke.cbr ist.csv --outcome dead --id row")
def import_(
    base: Base,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help=_FILES)],
    outcome: Annotated[Several, _option("What is to be predicted.")] = None,
    id: Annotated[str | None, _option("Names each case; importing again updates by it.")] = None,
    patient: Annotated[str | None, _option("Names the patient of each case.")] = None,
    time: Annotated[str | None, _option("When each case was seen.")] = None,
    ignore: Annotated[Several, _option("Kept, but never matched on.")] = None,
    later: Annotated[Several, _option("Recorded after asking.", "FIRST..LAST")] = None,
    treatment: Annotated[Several, _option("Shown with outcomes, not matched on.")] = None,
    identifier: Annotated[Several, _option("Names a person; never shown.")] = None,
    feature: Annotated[Several, _option("Matched on, though it looks like an id.")] = None,
    kind: Annotated[Several, _option("Such as stage=category.", "COL=KIND")] = None,
    convert: Annotated[Several, _option("As in 'glucose: mmol/L = 18 mg/dL'.", "RULE")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, _option("For 1,234.", None)] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, _option("For 03/04/2020.", None)
    ] = None,
    sheet: Annotated[str | None, _option("An Excel sheet's name or number.", "NAME")] = None,
    header_row: Annotated[int | None, typer.Option(min=1, help="The row of names.")] = None,
    number_duplicates: Annotated[
        bool, typer.Option("--number-duplicates", help="Keep columns that share a name.")
    ] = False,
    dictionary: Annotated[Path | None, _option("A REDCap data dictionary.", "FILE")] = None,
    per: Annotated[Literal["patient", "encounter"], _option("A FHIR case.", None)] = "patient",
    sql: Annotated[str | None, _option("FILE is a database; read these rows.", "QUERY")] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Bring back deleted and erased cases.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring files into a case base, which is made if need be."""
    from casebases.readers.options import ReadOptions
    from tui.output import progress_bar, show, show_json
    from tui.views.columns import import_view

    options = ReadOptions(
        sheet=sheet,
        header_row=header_row,
        number_duplicates=number_duplicates,
        decimal=decimal,
        dates=dates,
        dictionary=dictionary,
        per=per,
        sql=sql,
    )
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
            feature=feature or (),
            kinds=named_values(kind),
            convert=convert or (),
            options=options,
            restore=restore,
            progress=progress,
        )
    if as_json:
        show_json(report.to_dict())
    else:
        show(import_view(report))
