"""`cbr wound`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cbr
from tui.options import AsJson, Base, Overwrite, named_values

if TYPE_CHECKING:
    from cbr.wound.wounds import Wounds

wound = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app = typer.Typer()
app.add_typer(wound, name="wound", help="Tissue, size and healing of wounds, from their photos.")


def _text(name: str, form: str, about: str) -> Any:
    return typer.Option(name, metavar=form, help=about, show_default=False)


Photos = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PHOTO...", help="Files, or stored photos such as W3.", show_default=False
    ),
]
Legend = Annotated[
    list[str] | None, _text("--tissue", "VALUE=NAME", "A mask's number or colour, and its tissue.")
]
Patient = Annotated[str | None, _text("--patient", "ID", "Whose wound it is.")]
Wound = Annotated[str | None, _text("--wound", "NAME", "Which wound, such as 'left heel'.")]
Date = Annotated[str | None, _text("--date", "DATE", "By default, the photo's own date.")]
Case = Annotated[str | None, _text("--case", "ID", "Use the image that this case holds.")]
Scale = Annotated[
    float | None, typer.Option("--scale", "--pixels-per-cm", metavar="N", help="Pixels per cm.")
]
Ruler = Annotated[str | None, _text("--ruler", "X0,Y0,X1,Y1,CM", "Two points, and their distance.")]
Marker = Annotated[
    str | None, _text("--marker", "X,Y,CM", "A point on a disc, ring or square, and its width.")
]
Box = Annotated[str | None, _text("--box", "X0,Y0,X1,Y1", "The wound lies in this box; or 'none'.")]
Outline = Annotated[str | None, _text("--outline", "X,Y,...", "The wound's outline; or 'none'.")]


def _open(base: Path, create: bool = False) -> AbstractContextManager["Wounds"]:
    from cbr.wound.wounds import Wounds

    return Wounds.open(base, create)


def _records(
    wounds: "Wounds",
    photos: list[str] | None,
    case: str | None,
    marks: tuple[Any, ...],
    **given: Any,
) -> Any:
    """Each photo with what the options say. `marks` are scale, ruler, marker, box and outline."""
    from cbr.wound.intake import image_files, numbers_in
    from cbr.wound.size import marker_scale, ruler_scale

    scale, ruler, marker, box, outline = marks
    if sum(option is not None for option in (scale, ruler, marker)) > 1:
        raise cbr.CaseBaseError("Give one of --scale, --ruler and --marker.")
    sources: list[Any] = [wounds.case_photo(case)] if case else []
    for photo in photos or []:
        sources += image_files(photo) if Path(photo).is_dir() else [photo]
    if not sources:
        raise cbr.CaseBaseError("Give a photo, or --case ID.")
    if ruler:
        x0, y0, x1, y1, cm = numbers_in(ruler, "X0,Y0,X1,Y1,CM")
        scale = ruler_scale((x0, y0), (x1, y1), cm)
    if box:
        given["box"] = [] if box == "none" else numbers_in(box, "X0,Y0,X1,Y1")
    if outline:
        numbers = [] if outline == "none" else numbers_in(outline, "X,Y,...")
        given["outline"] = list(zip(numbers[::2], numbers[1::2], strict=True))

    def read(source: Any) -> Any:
        record = wounds.record(source, pixels_per_cm=scale, **given)
        if marker:
            x, y, cm = numbers_in(marker, "X,Y,CM")
            return record.changed(pixels_per_cm=marker_scale(record.photo, (x, y), cm))
        return record

    return [str(s) if isinstance(s, str | Path) else f"case-{case}" for s in sources], map(
        read, sources
    )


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


@wound.command(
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
        list[str] | None, _text("--around", "NAME", "A tissue outside the open wound; or 'none'.")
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
    with _open(base, create=images is not None) as wounds, progress_bar() as progress:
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


@wound.command(epilog="Example: cbr wound assess feet.cbr heel.jpg --scale 120 --overlay-to seen")
def assess(
    base: Base,
    photos: Photos = None,
    scale: Scale = None,
    ruler: Ruler = None,
    marker: Marker = None,
    box: Box = None,
    outline: Outline = None,
    cell: Annotated[
        str | None, _text("--cell", "X,Y", "Show the past cells behind this point.")
    ] = None,
    case: Case = None,
    patient: Patient = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many similar wounds.")] = 3,
    masks_to: Annotated[Path | None, _text("--masks-to", "DIR", "Write the tissue maps.")] = None,
    overlay_to: Annotated[
        Path | None, _text("--overlay-to", "DIR", "Write overlay pictures.")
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
    with _open(base) as wounds:
        names, records = _records(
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


@wound.command(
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
        _text("--table", "FILE", "Columns: photo, patient, wound, date, pixels_per_cm, box, mask."),
    ] = None,
    tissue: Legend = None,
) -> None:
    """Store photos of visits, or change a stored photo's details."""
    from tui.output import progress_bar, show
    from tui.views.wound import photos_view

    marks = scale, ruler, marker, box, outline
    if table and any((photos, patient, name, date, case, *marks)):
        raise cbr.CaseBaseError("Give --table without photos or details: its columns hold them.")
    with _open(base) as wounds, progress_bar() as progress:
        if table:
            added = wounds.add_table(table, named_values(tissue), progress)
        else:
            added = wounds.add_all(
                _records(wounds, photos, case, marks, patient=patient, wound=name, date=date)[1]
            )
    show(photos_view(added))


@wound.command(epilog="Example: cbr wound correct feet.cbr heel.jpg --cell 410,380 --to slough")
def correct(
    base: Base,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A file, or a stored photo.")],
    cell: Annotated[list[str] | None, _text("--cell", "X,Y", "A point in a wrong cell.")] = None,
    to: Annotated[str | None, _text("--to", "TISSUE", "What the cells are.")] = None,
    new: Annotated[bool, typer.Option("--new", help="The tissue is new to the base.")] = False,
    mask: Annotated[Path | None, _text("--mask", "FILE", "The photo's right mask.")] = None,
    tissue: Legend = None,
    patient: Patient = None,
) -> None:
    """Retain the right tissue of some cells, or a right mask, for the answers to come."""
    from cbr.wound.intake import numbers_in
    from tui.output import show

    with _open(base) as wounds:
        if mask and not (cell or to):
            kept = wounds.correct_mask(photo, mask, named_values(tissue), patient=patient)
        elif cell and to and not mask:
            points = [(x, y) for x, y in (numbers_in(point, "X,Y") for point in cell)]
            kept = wounds.correct(photo, points, to, new=new, patient=patient)
        else:
            raise cbr.CaseBaseError("Give --cell X,Y with --to TISSUE, or else --mask FILE.")
    show(f"Retained the correction, with the photo, as {kept.name}.")


@wound.command(epilog='Example: cbr wound track feet.cbr --patient 17 --wound "left heel"')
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

    with _open(base) as wounds:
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


@wound.command("list", epilog="Example: cbr wound list feet.cbr --patient 17")
def list_photos(base: Base, patient: Patient = None, as_json: AsJson = False) -> None:
    """List the stored photos."""
    from tui.output import show, show_json
    from tui.views.wound import photos_view

    with _open(base) as wounds:
        photos = wounds.photos(patient)
    if as_json:
        show_json({"photos": [details.to_dict() for details in photos]})
    else:
        show(
            photos_view(photos)
            if photos
            else "There are no wound photos. Add one with: cbr wound add"
        )


@wound.command(epilog="Example: cbr wound remove feet.cbr W12")
def remove(base: Base, photo: Annotated[str, typer.Argument(metavar="PHOTO")]) -> None:
    """Remove a stored photo, and all that was learned from it."""
    from tui.output import show

    with _open(base) as wounds:
        wounds.remove(photo)
    show(f"Removed {photo}.")
