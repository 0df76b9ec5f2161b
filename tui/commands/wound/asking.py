"""`cbr wound assess` and `track`."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.commands.wound.options import (
    Box,
    Case,
    Marker,
    Outline,
    Patient,
    Photos,
    Ruler,
    Scale,
    Wound,
    option,
    photos_given,
)
from tui.options import AsJson, Base, Overwrite

app = typer.Typer()


def _destinations(folder: Path | None, names: list[str], overwrite: bool) -> list[Path]:
    """Where each photo's picture goes, checked before any work is done."""
    from casebases.files import FileTakenError

    if folder is None:
        return []
    paths = [folder / f"{Path(name).stem}.png" for name in names]
    if len(set(paths)) < len(paths):
        raise cbr.CaseBaseError(f"Two photos have one name, so their files in {folder} would too.")
    inputs = {Path(name).resolve() for name in names}
    for path in paths:
        if path.resolve() in inputs:
            raise cbr.CaseBaseError(f"{path} is one of the photos. Choose another folder.")
        if path.exists() and not overwrite:
            raise FileTakenError(path)
    return paths


@app.command(epilog="Example: cbr wound assess feet.cbr heel.jpg --scale 120 --overlay-to seen")
def assess(
    base: Base,
    photos: Photos = None,
    scale: Scale = None,
    ruler: Ruler = None,
    marker: Marker = None,
    box: Box = None,
    outline: Outline = None,
    cell: Annotated[
        str | None, option("--cell", "X,Y", "Show the past cells behind this point.")
    ] = None,
    case: Case = None,
    patient: Patient = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many similar wounds.")] = 3,
    masks_to: Annotated[Path | None, option("--masks-to", "DIR", "Write the tissue maps.")] = None,
    overlay_to: Annotated[
        Path | None, option("--overlay-to", "DIR", "Write overlay pictures.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Give each photo's tissues, size and similar past wounds. Nothing is stored."""
    from dataclasses import asdict

    from casebases.files import new_file
    from cbr.wound.intake import numbers_in
    from cbr.wound.pictures import overlay_sheet
    from tui.output import console, progress_bar, show, show_json
    from tui.views.wound import assessment_view, past_cells_view

    if masks_to and overlay_to and masks_to.resolve() == overlay_to.resolve():
        raise cbr.CaseBaseError("Give --masks-to and --overlay-to different folders.")
    with cbr.Wounds.open(base) as wounds:
        names, records = photos_given(
            wounds, photos, case, (scale, ruler, marker, box, outline), patient=patient
        )
        masks, overlays = (_destinations(f, names, overwrite) for f in (masks_to, overlay_to))
        with progress_bar() as progress:
            wounds.model(progress)
        for number, (name, record) in enumerate(zip(names, records, strict=True)):
            found, behind, said = wounds.assess(record, similar=k), [], ""
            if cell:
                x, y = numbers_in(cell, "X,Y")
                behind, said = found.behind((x, y)), found.tissue_at((x, y))
            for paths, draw in ((masks, type(found).mask), (overlays, overlay_sheet)):
                if paths:
                    paths[number].parent.mkdir(parents=True, exist_ok=True)
                    with new_file(paths[number], overwrite) as temporary:
                        draw(found).save(temporary)
            if as_json:
                more = (
                    {"cell": {"tissue": said, "past": [asdict(c) for c in behind]}} if cell else {}
                )
                show_json(found.to_dict() | {"photo": name} | more)
                continue
            columns = console().width if console().color_system else 0
            show(*[""] * bool(number), assessment_view(found, name, columns))
            if cell:
                show("", past_cells_view(behind, wounds.photos(), f"The cell at {cell} is {said}"))


@app.command(epilog='Example: cbr wound track feet.cbr --patient 17 --wound "left heel"')
def track(
    base: Base,
    patient: Patient = None,
    name: Wound = None,
    target: Annotated[
        float, typer.Option(metavar="PERCENT", help="The reduction due in four weeks.")
    ] = 50,
    as_json: AsJson = False,
) -> None:
    """Plot area and tissues over visits, and flag a stalled wound. By default, every wound."""
    from tui.output import console, progress_bar, show, show_json
    from tui.views.wound import healing_view

    with cbr.Wounds.open(base) as wounds:
        if name and not patient:
            raise cbr.CaseBaseError("Give --patient with --wound.")
        series = [] if name else wounds.series(patient)
        if not (series or patient):
            raise cbr.CaseBaseError("No photo has a patient yet. Add one with: cbr wound add")
        for number, (who, which) in enumerate(series or [(str(patient), name)]):
            with progress_bar() as progress:
                healing = wounds.track(who, which, target=target, progress=progress)
            if as_json:
                show_json(healing.to_dict())
            else:
                show(*[""] * bool(number), healing_view(healing, console().width))
