"""An evaluation, and the summary of the latest one."""

from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from cbr.stats.sheet import Sheet
from tui.output import plain
from tui.views.sheets import sheets_view

if TYPE_CHECKING:
    from cbr.evaluation.results import Evaluation


def evaluation_view(evaluation: "Evaluation", details: bool = False) -> RenderableType:
    """Without `details`, the errors of the first method only."""
    from cbr.evaluation import sheets, sweep_sheets
    from tui.views.quality import conformal_view, quality_view

    parts: list[RenderableType] = [
        sheets_view(sheets.cohort_sheets(evaluation)[: 3 if details else 2])
    ]
    for label, result in list(evaluation.compared.items())[: None if details else 1]:
        if result.quality and result.conformal:
            parts.append(sheets_view([sheets.confusion_sheet(evaluation, result)]))
            parts += [quality_view(result.quality, label), conformal_view(result.conformal, label)]
    tables = [
        *sheets.figure_sheets(evaluation),
        sheets.comparison_sheet(evaluation),
        sheets.headline_sheet(evaluation),
        *sheets.subgroup_sheets(evaluation),
        *sweep_sheets.sweep_sheets(evaluation),
        *sweep_sheets.sensitivity_sheets(evaluation),
        *sweep_sheets.response_sheets(evaluation),
    ]
    spaced = [piece for part in parts for piece in (part, "")]
    return Group(*spaced, sheets_view(tables), *(plain(n, "yellow") for n in evaluation.notes))


def latest_evaluation_view(summary: dict[str, Any] | None) -> RenderableType:
    """`summary` is what `cbr.latest_evaluation` gives."""
    if summary is None:
        return plain("This base has not been evaluated yet. Run: cbr evaluate BASE")
    notes = {
        "That run used only some of the cases or attributes.": summary["filtered"],
        f"{summary['changed_since']:,} cases have changed since.": summary["changed_since"],
    }
    shown = [plain(note, "yellow") for note, applies in notes.items() if applies]
    return Group(sheets_view([Sheet(**summary["sheet"])]), *shown)
