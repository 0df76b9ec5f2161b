"""`cbr clean`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cbr
from tui.options import AsJson, Overwrite, named_values

app = typer.Typer()
Many = list[str] | None


@app.command(
    epilog='Example: cbr clean visits.csv tidy.csv --threshold "poor=HbA1c>7.5" --drop all'
)
def clean(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The table to clean.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="Where to write the result.")],
    join: Annotated[Many, typer.Option(metavar="FILE", help="Add its columns.")] = None,
    on: Annotated[Many, typer.Option(metavar="COL", help="The patient, for --join.")] = None,
    stay: Annotated[Many, typer.Option(metavar="NAME=START..END", help="Add the days.")] = None,
    threshold: Annotated[
        Many, typer.Option(metavar="NAME=COL>TARGET", help="Add whether COL is > or >= a target.")
    ] = None,
    drop: Annotated[
        Many, typer.Option(metavar="KIND", help="constant, sparse, duplicate, derived or all.")
    ] = None,
    most_missing: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Drop as sparse above this: 0.5.")
    ] = None,
    keep: Annotated[Many, typer.Option(metavar="COL", help="Never drop this.")] = None,
    steps: Annotated[Path | None, typer.Option(metavar="TOML", help="Steps from a file.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet.")] = None,
    header_row: Annotated[int | None, typer.Option(metavar="N", help="The row of names.")] = None,
    number_duplicates: Annotated[
        bool, typer.Option("--number-duplicates", help="Tell columns of one name apart.")
    ] = False,
    decimal: Annotated[Literal["point", "comma"] | None, typer.Option(help="If in doubt.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="If in doubt.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Join tables, derive an outcome and drop idle columns, in that order, before an import."""
    from casebases.readers.options import ReadOptions
    from tui.output import show, show_json

    listed: list[dict[str, Any]] = [{"step": "join", "file": f, "on": on} for f in join or []]
    if bool(join) != bool(on):
        raise cbr.CaseBaseError("Give --join FILE together with --on COL.")
    listed += [_stay(*pair) for pair in named_values(stay).items()]
    listed += [_threshold(*pair) for pair in named_values(threshold).items()]
    listed += _drops(drop or [], most_missing)
    if bool(listed) == bool(steps):
        raise cbr.CaseBaseError(
            "Give either steps as options, such as --drop all, or --steps TOML."
        )
    options = ReadOptions(sheet, header_row, number_duplicates, decimal, dates)
    cleaned = cbr.clean(file, steps or listed, keep or [], options)
    cleaned.save(out, overwrite)
    rows, columns = len(cleaned.table), list(cleaned.table.columns)
    if as_json:
        show_json({"rows": rows, "columns": columns, "log": cleaned.log})
    else:
        show(*cleaned.log, f"Wrote {rows:,} rows and {len(columns):,} columns to {out}.")


def _stay(name: str, dates: str) -> dict[str, Any]:
    start, dots, end = dates.partition("..")
    if not dots:
        raise cbr.CaseBaseError(f"{dates!r} is not of the form START..END.")
    return {"step": "stay", "name": name, "start": start.strip(), "end": end.strip()}


def _threshold(name: str, test: str) -> dict[str, Any]:
    if not (found := re.fullmatch(r"(.+)>(=?)(.+)", test)):
        raise cbr.CaseBaseError(f"{test!r} is not of the form COL>TARGET or COL>=TARGET.")
    column, over = found[1].strip(), found[3].strip()
    return {
        "step": "threshold",
        "name": name,
        "column": column,
        "over": over,
        "inclusive": bool(found[2]),
    }


def _drops(kinds: list[str], most_missing: float | None) -> list[dict[str, Any]]:
    steps: dict[str, Any] = {"constant": {}, "sparse": {}, "duplicate": {}, "derived": {}}
    for kind in set(kinds) - {*steps, "all"}:
        raise cbr.CaseBaseError(f"--drop takes {', '.join(steps)} or all, not {kind!r}.")
    if most_missing is not None:
        steps["sparse"], kinds = {"over": most_missing}, [*kinds, "sparse"]
    return [{"step": f"drop-{k}", **more} for k, more in steps.items() if {k, "all"} & set(kinds)]
