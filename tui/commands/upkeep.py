"""Commands that look after the file: check, backup and erase."""

from pathlib import Path
from typing import Annotated

import typer

from tui.options import AsJson, Base, Overwrite

app = typer.Typer()


@app.command(epilog="Example: cbr check stroke.cbr")
def check(base: Base, as_json: AsJson = False) -> None:
    """Verify a case base. The exit status is 1 if anything is wrong."""
    from cbr.reasoner.upkeep import check_base
    from tui.output import show, show_json, warn

    verdict = check_base(base)
    if as_json:
        show_json({"sound": not verdict.faults, **vars(verdict)})
    elif not verdict.faults:
        show(f"{base} is sound: {verdict.cases:,} cases, revision {verdict.revision}.")
    if verdict.faults:
        for line in (*verdict.faults, f"{base} is damaged. Restore it from a backup."):
            warn(line)
        raise typer.Exit(1)


@app.command(epilog="Example: cbr backup stroke.cbr stroke-monday.cbr")
def backup(
    base: Base, copy: Annotated[Path, typer.Argument(metavar="COPY")], overwrite: Overwrite = False
) -> None:
    """Copy a case base, even while it is in use."""
    from cbr.reasoner.upkeep import back_up
    from tui.output import show

    show(f"Copied revision {back_up(base, copy, overwrite=overwrite)} of {base} to {copy}.")


@app.command(epilog="Example: cbr erase clinic.cbr --patient 1042 --yes")
def erase(
    base: Base,
    patient: Annotated[str, typer.Option(metavar="ID", help="The patient, or else the case.")],
    by: Annotated[str | None, typer.Option(metavar="COL", help="Look in this column.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a patient for good: cases, media, notes, and what was learned from them."""
    from cbr.ingest import erasing
    from tui.output import progress_bar, show, show_json

    if not yes:
        count = erasing.cases_to_erase(base, patient, by=by)
        typer.confirm(f"Erase this patient's {count:,} cases for good?", abort=True, err=True)
    with progress_bar() as progress:
        erasure = erasing.erase(base, patient, by=by, progress=progress)
    if as_json:
        show_json(vars(erasure))
        return
    counts = {"cases": erasure.cases} | erasure.items
    show(
        f"Erased the patient ({', '.join(f'{name}: {n:,}' for name, n in counts.items())}).",
        "The models were fitted again, and later imports will leave the patient out.",
        erasure.notice,
    )
