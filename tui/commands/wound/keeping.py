"""The `cbr wound` commands that keep photos and their labels."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.commands.wound.options import (
    Box,
    Case,
    Date,
    Legend,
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
from tui.options import AsJson, Base, named_values

app = typer.Typer()


@app.command(
    epilog="Example: cbr wound learn feet.cbr photos masks --tissue 1=slough --tissue 2=granulation"
)
def learn(
    base: Base,
    images: Annotated[
        Path | None, typer.Argument(metavar="IMAGES", help="A folder, or a photo.")
    ] = None,
    masks: Annotated[
        Path | None, typer.Argument(metavar="MASKS", help="Masks named as their photos.")
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
    tissue: Legend = None,
    around: Annotated[
        list[str] | None, option("--around", "NAME", "A tissue outside the open wound; or 'none'.")
    ] = None,
    vision: Annotated[
        bool | None, typer.Option(help="Add DINOv2's features: a download.", show_default=False)
    ] = None,
    patient: Patient = None,
    as_json: AsJson = False,
) -> None:
    """Learn tissues from photos and their masks; without them, fit again on those stored."""
    from tui.output import progress_bar, show, show_json, warn
    from tui.views.wound import lesson_view

    legend = named_values([*(tissue or []), *(more or [])])
    with cbr.Wounds.open(base, create=images is not None) as wounds, progress_bar() as progress:
        lesson = wounds.learn(
            images,
            masks,
            legend,
            around=around or (),
            vision=vision,
            patient=patient,
            progress=progress,
        )
    if lesson.skipped:
        warn(f"Left out {len(lesson.skipped)} unpaired files, such as {lesson.skipped[0]}.")
    if as_json:
        show_json({"photos": lesson.photos, "cells": lesson.cells, "side": lesson.side})
    else:
        show(lesson_view(lesson))


@app.command(
    epilog='Example: cbr wound add feet.cbr heel.jpg --patient 17 --wound "left heel" --scale 120'
)
def add(
    base: Base,
    photos: Photos = None,
    patient: Patient = None,
    name: Wound = None,
    date: Date = None,
    scale: Scale = None,
    ruler: Ruler = None,
    marker: Marker = None,
    box: Box = None,
    outline: Outline = None,
    case: Case = None,
    table: Annotated[
        Path | None,
        option(
            "--table", "FILE", "Columns: photo, patient, wound, date, pixels_per_cm, box, mask."
        ),
    ] = None,
    tissue: Legend = None,
) -> None:
    """Store photos of visits, or change a stored photo's details."""
    from tui.output import progress_bar, show
    from tui.views.wound import photos_view

    marks = scale, ruler, marker, box, outline
    if table and any((photos, patient, name, date, case, *marks)):
        raise cbr.CaseBaseError("Give --table without photos or details: its columns hold them.")
    with cbr.Wounds.open(base) as wounds, progress_bar() as progress:
        if table:
            added = wounds.add_table(table, named_values(tissue), progress)
        else:
            added = wounds.add_all(
                photos_given(wounds, photos, case, marks, patient=patient, wound=name, date=date)[1]
            )
    show(photos_view(added))


@app.command(epilog="Example: cbr wound correct feet.cbr heel.jpg --cell 410,380 --to slough")
def correct(
    base: Base,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A file, or a stored photo.")],
    cell: Annotated[list[str] | None, option("--cell", "X,Y", "A point in a wrong cell.")] = None,
    to: Annotated[str | None, option("--to", "TISSUE", "What the cells are.")] = None,
    new: Annotated[bool, typer.Option("--new", help="The tissue is new to the base.")] = False,
    mask: Annotated[Path | None, option("--mask", "FILE", "The photo's right mask.")] = None,
    tissue: Legend = None,
    patient: Patient = None,
) -> None:
    """Retain the right tissue of some cells, or a right mask, for the answers to come."""
    from cbr.wound.intake import numbers_in
    from tui.output import show

    with cbr.Wounds.open(base) as wounds:
        if mask and not (cell or to):
            kept = wounds.correct_mask(photo, mask, named_values(tissue), patient=patient)
        elif cell and to and not mask:
            points = [(x, y) for x, y in (numbers_in(point, "X,Y") for point in cell)]
            kept = wounds.correct(photo, points, to, new=new, patient=patient)
        else:
            raise cbr.CaseBaseError("Give --cell X,Y with --to TISSUE, or else --mask FILE.")
    show(f"Retained the correction, with the photo, as {kept.name}.")


@app.command("list", epilog="Example: cbr wound list feet.cbr --patient 17")
def list_photos(base: Base, patient: Patient = None, as_json: AsJson = False) -> None:
    """List the stored photos."""
    from tui.output import show, show_json
    from tui.views.wound import photos_view

    with cbr.Wounds.open(base) as wounds:
        photos = wounds.photos(patient)
    if as_json:
        show_json({"photos": [details.to_dict() for details in photos]})
    else:
        show(
            photos_view(photos)
            if photos
            else "There are no wound photos. Add one with: cbr wound add"
        )


@app.command(epilog="Example: cbr wound remove feet.cbr W12")
def remove(base: Base, photo: Annotated[str, typer.Argument(metavar="PHOTO")]) -> None:
    """Remove a stored photo, and all that was learned from it."""
    from tui.output import show

    with cbr.Wounds.open(base) as wounds:
        wounds.remove(photo)
    show(f"Removed {photo}.")
