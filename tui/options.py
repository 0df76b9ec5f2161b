"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from cbr.errors import CaseBaseError

Base = Annotated[Path, typer.Argument(metavar="BASE", help="The case base file.")]
Values = Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
Outcome = Annotated[
    str | None,
    typer.Option("--outcome", metavar="COL", help="Which outcome; by default the first."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]


def named_values(pairs: list[str] | None) -> dict[str, str]:
    """`["AGE=71"]` as `{"AGE": "71"}`."""
    values: dict[str, str] = {}
    for pair in pairs or []:
        name, sign, value = pair.partition("=")
        if not sign or not name.strip():
            raise CaseBaseError(f"{pair!r} is not of the form NAME=VALUE.")
        if name.strip() in values:
            raise CaseBaseError(f"{name.strip()} is given twice.")
        values[name.strip()] = value
    return values
