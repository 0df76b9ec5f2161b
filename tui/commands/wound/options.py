"""What is said of a photo on the command line."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cbr


def option(name: str, form: str, about: str) -> Any:
    return typer.Option(name, metavar=form, help=about, show_default=False)


Photos = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PHOTO...", help="Files, or stored photos such as W3.", show_default=False
    ),
]
Legend = Annotated[
    list[str] | None, option("--tissue", "VALUE=NAME", "A mask's number or colour, and its tissue.")
]
Patient = Annotated[str | None, option("--patient", "ID", "Whose wound it is.")]
Wound = Annotated[str | None, option("--wound", "NAME", "Which wound, such as 'left heel'.")]
Date = Annotated[str | None, option("--date", "DATE", "By default, the photo's own date.")]
Case = Annotated[str | None, option("--case", "ID", "Use the image that this case holds.")]
Scale = Annotated[
    float | None, typer.Option("--scale", "--pixels-per-cm", metavar="N", help="Pixels per cm.")
]
Ruler = Annotated[
    str | None, option("--ruler", "X0,Y0,X1,Y1,CM", "Two points, and their distance.")
]
Marker = Annotated[
    str | None, option("--marker", "X,Y,CM", "A point on a disc, ring or square, and its width.")
]
Box = Annotated[
    str | None, option("--box", "X0,Y0,X1,Y1", "The wound lies in this box; or 'none'.")
]
Outline = Annotated[str | None, option("--outline", "X,Y,...", "The wound's outline; or 'none'.")]


def photos_given(
    wounds: "cbr.Wounds",
    photos: list[str] | None,
    case: str | None,
    marks: tuple[Any, ...],
    **given: Any,
) -> Any:
    """Each photo with what the options say. `marks` are scale, ruler, marker, box and outline."""
    from cbr.wound.intake import image_files, numbers_in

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
        scale = cbr.ruler_scale((x0, y0), (x1, y1), cm)
    if box:
        given["box"] = [] if box == "none" else numbers_in(box, "X0,Y0,X1,Y1")
    if outline:
        numbers = [] if outline == "none" else numbers_in(outline, "X,Y,...")
        given["outline"] = list(zip(numbers[::2], numbers[1::2], strict=True))

    def read(source: Any) -> Any:
        record = wounds.record(source, pixels_per_cm=scale, **given)
        if marker:
            x, y, cm = numbers_in(marker, "X,Y,CM")
            return record.changed(pixels_per_cm=cbr.marker_scale(record.photo, (x, y), cm))
        return record

    return [str(s) if isinstance(s, str | Path) else f"case-{case}" for s in sources], map(
        read, sources
    )
