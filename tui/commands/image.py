"""`cbr image`."""

from pathlib import Path
from typing import Annotated

import typer

import cbr
from tui.options import AsJson, Base, Outcome, Overwrite

image = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app = typer.Typer()
app.add_typer(image, name="image", help="Grade an image by its texture, or measure a lesion.")

Box = Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Only this region.")]


@image.command(epilog="Example: cbr image grade placenta.cbr scan.png --box 120,80,380,300")
def grade(
    base: Base,
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    box: Box = None,
    outcome: Outcome = None,
    as_json: AsJson = False,
) -> None:
    """Grade images from the graded ones that were imported into a base."""
    from cbr.wound.grading import Grader
    from cbr.wound.intake import numbers_in
    from tui.output import show, show_json
    from tui.views.image import grade_view

    corners = numbers_in(box, "X0,Y0,X1,Y1") if box else None
    with cbr.CaseBase.open(base) as cases:
        grader = Grader(cases.table, outcome)
    for path in images:
        found = grader.grade(path, corners)
        if as_json:
            show_json({"image": str(path), **found.to_dict()})
        else:
            show(grade_view(found, str(path)))


@image.command(epilog="Example: cbr image lesion scan.png --box 120,80,380,300 --scale 95")
def lesion(
    path: Annotated[Path, typer.Argument(metavar="IMAGE")],
    box: Box = None,
    threshold: Annotated[
        int | None, typer.Option(metavar="GREY", help="By default, Otsu's.")
    ] = None,
    dark: Annotated[
        bool | None, typer.Option("--dark/--bright", help="By default, unlike the box's border.")
    ] = None,
    scale: Annotated[float | None, typer.Option(metavar="N", help="Pixels per cm.")] = None,
    steps_to: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Save the box, its edges and the lesion.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Measure a lesion: edges, thinning, threshold, pixel count and histogram."""
    from casebases.files import new_file
    from cbr.wound.intake import numbers_in
    from cbr.wound.lesion import measure_lesion
    from tui.output import show, show_json
    from tui.views.image import lesion_view

    corners = numbers_in(box, "X0,Y0,X1,Y1") if box else None
    found = measure_lesion(path, corners, threshold=threshold, dark=dark, pixels_per_cm=scale)
    if steps_to:
        with new_file(steps_to, overwrite) as temporary:
            found.steps().save(temporary, "PNG")
    if as_json:
        show_json(found.to_dict())
    else:
        show(lesion_view(found))
