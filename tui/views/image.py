"""A texture grade, and a measured lesion."""

from rich.console import Group
from rich.text import Text

from cbr.wound.grading import Grade
from cbr.wound.lesion import Lesion
from tui.output import grid, plain


def grade_view(grade: Grade, title: str) -> Group:
    said = grade.grade or "no grade: it is unlike the images in this base"
    votes = sorted(grade.votes.items(), key=lambda vote: -vote[1])
    cases = [(case, name, f"{similarity:.2f}") for case, name, similarity in grade.cases[:5]]
    return Group(
        plain(f"{title}: {said}", "bold"),
        plain(f"Vote of {len(grade.cases)} cases: " + ", ".join(f"{n} {v:.0%}" for n, v in votes)),
        grid(["Case", "Grade", "Similarity"], cases),
    )


def histogram_view(lesion: Lesion) -> Text:
    counts = lesion.histogram.reshape(64, 4).sum(axis=1)
    bars = "".join(" ▁▂▃▄▅▆▇█"[-(-8 * count // counts.max())] for count in counts)
    return Text(f"  0 {bars} 255\n    {' ' * (lesion.threshold // 4)}↑", no_wrap=True)


def lesion_view(lesion: Lesion) -> Group:
    size, side = lesion.size, "up to" if lesion.is_dark else "above"
    area = f", {size.area:.2f} cm²" if size.unit == "cm" else ""
    return Group(
        plain(f"{lesion.pixels:,} pixels{area}, at grey levels {side} {lesion.threshold}", "bold"),
        plain(
            f"Length {size.length:.1f}, width {size.width:.1f}, "
            f"perimeter {size.perimeter:.1f} {size.unit}"
        ),
        histogram_view(lesion),
        *(plain(note, "yellow") for note in lesion.notes),
    )
