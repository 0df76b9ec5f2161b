"""A wound's assessment and its course."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cbr.wound.assessment import Assessment, PastCell
from cbr.wound.healing import Healing, Visit
from cbr.wound.photos import Details
from cbr.wound.pictures import legend, overlay, picture
from cbr.wound.size import Size
from cbr.wound.wounds import Lesson
from tui.output import grid, plain
from tui.views.picture import half_blocks


def photo_view(found: Assessment, columns: int, lines: int) -> Text:
    return half_blocks(picture(found.record.photo, columns, 2 * lines))


def overlay_view(found: Assessment, columns: int, lines: int) -> Text:
    return half_blocks(overlay(found, columns, 2 * lines))


def _area(size: Size) -> str:
    if size.unit == "cm":
        return f"{size.area:.2f} ± {size.area_error:.2f} cm²"
    return f"{size.area:,.0f} ± {size.area_error:,.0f} pixels"


def size_view(found: Assessment) -> Group:
    size, digits = found.size, 1 if found.size.unit == "cm" else 0
    return Group(
        plain(f"Area {_area(size)}", "bold"),
        plain(
            f"Length {size.length:.{digits}f}, width {size.width:.{digits}f}, "
            f"perimeter {size.perimeter:.{digits}f} {size.unit}"
        ),
        plain(f"Confidence {found.confidence:.0%}: the past cells' vote for these labels"),
    )


def shares_view(found: Assessment, bar: int = 16) -> Table:
    rows = [
        (plain("■ ", colour) + plain(name), f"{share:4.0%}", Text("█" * round(share * bar), colour))
        for name, colour, share in legend(found)
    ]
    return grid(["Tissue", "Share", ""], rows)


def similar_view(found: Assessment) -> Table:
    rows = [(past.details.title, f"{past.similarity:.2f}") for past in found.similar]
    return grid(["Similar past wounds", "Similarity"], rows)


def notes_view(found: Assessment) -> Group:
    return Group(*(plain(note, "yellow") for note in found.notes))


def assessment_view(found: Assessment, title: str = "", columns: int = 0) -> Group:
    """With `columns`, the photo and its overlay are drawn in that width."""
    parts: list[RenderableType] = [plain(title or found.details.title, "bold")]
    if columns:
        pair, half = Table.grid(padding=(0, 1)), min(columns // 2 - 1, 56)
        pair.add_row(photo_view(found, half, 20), overlay_view(found, half, 20))
        parts.append(pair)
    parts += [size_view(found), plain(f"Learned tissues: {', '.join(found.learned)}"), Text()]
    parts.append(shares_view(found))
    if found.similar:
        parts += [Text(), similar_view(found)]
    return Group(*parts, notes_view(found))


def past_cells_view(
    cells: Sequence[PastCell], photos: Sequence[Details] = (), title: str = ""
) -> Table:
    titles = {details.name: details.title for details in photos}
    rows = [
        (
            titles.get(cell.photo, cell.photo),
            f"{(cell.box[0] + cell.box[2]) / 2:.0f},{(cell.box[1] + cell.box[3]) / 2:.0f}",
            cell.tissue + " (corrected)" * cell.corrected,
            f"{cell.similarity:.2f}",
            f"{cell.weight:.0%}",
        )
        for cell in cells
    ]
    return grid(["Past photo", "At", "Tissue", "Similarity", "Vote"], rows, title)


def photos_view(photos: Sequence[Details]) -> Table:
    rows = []
    for one in photos:
        has = {
            "mask": one.has_mask,
            "corrections": one.has_corrections,
            "box": one.box,
            "outline": one.outline,
        }
        scale = f"{one.pixels_per_cm:.1f}" if one.pixels_per_cm else ""
        given = ", ".join(name for name, value in has.items() if value)
        rows.append((one.name, one.patient, one.wound, one.date or "", scale, given, one.file))
    return grid(["Photo", "Patient", "Wound", "Date", "Pixels per cm", "Has", "File"], rows)


def lesson_view(lesson: Lesson) -> Group:
    rows = [
        (t.name, t.spelling, f"{lesson.cells[t.name]:,}", "yes" if t.is_open else "no")
        for t in lesson.tissues.listed
    ]
    features = "colour, texture and DINOv2" if lesson.vision else "colour and texture"
    return Group(
        plain(f"Learned from {lesson.photos:,} photos at {lesson.side} pixels, by {features}."),
        grid(["Tissue", "Mask value", "Cells", "Counts in the area"], rows),
    )


def healing_plot(healing: Healing, columns: int = 60, lines: int = 8) -> Text:
    """Area against days. ● is a visit, with its error as │; ? is one that is not compared."""
    visits = [visit for visit in healing.visits if visit.size.unit == "cm"]
    if not visits:
        return plain("No photo has a scale, so there are no areas to plot.")
    start, width = healing.visits[0].date, max(columns - 9, 12)
    days = max((healing.visits[-1].date - start).days, 1)
    top = max(visit.size.area + visit.size.area_error for visit in visits) or 1
    canvas = [[" "] * width for _ in range(lines)]

    def level(area: float) -> int:
        return lines - 1 - round(max(area, 0) / top * (lines - 1))

    for visit in visits:
        column, size = round((visit.date - start).days / days * (width - 1)), visit.size
        for line in range(
            level(size.area + size.area_error), level(size.area - size.area_error) + 1
        ):
            canvas[line][column] = "│"
        canvas[level(size.area)][column] = "?" if visit.obstacle else "●"
    ticks = {0: f"{top:.3g}", 1: "cm²", lines - 1: "0"}
    rows = [f"{ticks.get(n, ''):>6} ┤{''.join(row)}" for n, row in enumerate(canvas)]
    rows += [f"{'':7}└{'─' * width}", f"{'':8}day 0{f'day {days}':>{width - 5}}"]
    return Text("\n".join(rows), no_wrap=True, overflow="crop")


def _share_bar(visit: Visit, width: int = 20) -> Text:
    """Each tissue has its own shading, in the order of the table's columns."""
    bar, total = Text(no_wrap=True), 0.0
    for number, (name, share) in enumerate(visit.shares.items()):
        total += share
        bar.append(_shade(number, name) * (round(total * width) - len(bar)))
    return bar


def _shade(number: int, name: str) -> str:
    return "?" if name == "unknown" else "█░▓▒▚▞"[number % 6]


def visits_view(healing: Healing) -> Group:
    names = list(healing.visits[0].shares)
    rows = [
        (
            visit.date,
            visit.photo,
            _area(visit.size),
            "not compared" if visit.obstacle else visit.change,
            _share_bar(visit, 12)
            + plain(" " + "/".join(f"{100 * s:.0f}" for s in visit.shares.values())),
        )
        for visit in healing.visits
    ]
    key = "  ".join(f"{_shade(number, name)} {name}" for number, name in enumerate(names))
    left_out = [plain(f"{v.photo}: {v.obstacle}.", "yellow") for v in healing.visits if v.obstacle]
    table = grid(["Date", "Photo", "Area", "Change", "Tissues, %"], rows)
    return Group(table, plain(key, "dim"), *left_out)


def verdict_view(healing: Healing) -> Group:
    verdict = "No verdict" if healing.verdict == "withheld" else healing.verdict.capitalize()
    parts = [plain(f"{verdict}. ", "bold") + plain(healing.reason)]
    if (reduction := healing.four_week_reduction) is not None:
        way = "smaller" if reduction >= 0 else "larger"
        parts.append(
            plain(f"At four weeks: {abs(reduction):.0f}% {way} (± {healing.four_week_error:.0f}).")
        )
    elif healing.verdict != "withheld":
        parts.append(plain("No comparable visit lies 21 to 35 days after the first."))
    if healing.stalled:
        parts.append(plain(f"Stalled. {healing.stalled_reason}", "bold yellow"))
    return Group(*parts)


def healing_view(healing: Healing, columns: int = 70) -> Group:
    title = plain(f"Patient {healing.patient} {healing.wound}".strip(), "bold")
    title.append(" (simulated)" * healing.simulated)
    plot = healing_plot(healing, min(columns, 70))
    return Group(title, verdict_view(healing), Text(), plot, Text(), visits_view(healing))
