"""A choice of leads."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table

from tui.output import grid, plain

if TYPE_CHECKING:
    from cbr.leads.study import LeadStudy, Step


def _steps(steps: list["Step"], title: str) -> Table:
    has_accuracy = steps[0].accuracy is not None
    rows = [
        [
            count,
            step.lead,
            f"{step.rms_error:.3g}",
            "" if step.map_correlation is None else f"{step.map_correlation:.3f}",
            *[f"{step.accuracy or 0:.1%}"] * has_accuracy,
        ]
        for count, step in enumerate(steps, 1)
    ]
    return grid(
        ["Leads", "Added", "RMS error", "Map correlation", *["Accuracy"] * has_accuracy],
        rows,
        title,
    )


def leads_view(study: "LeadStudy") -> Group:
    parts: list[RenderableType] = [
        plain(f"{study.leads} leads, RMS {study.rms:.3g}. Each figure holds out {study.held_out}."),
        "",
        _steps(study.reconstruction, "For rebuilding the whole map"),
    ]
    if study.diagnosis and (agreement := study.agreement):
        shared = f" ({', '.join(agreement.shared)})" if agreement.shared else ""
        parts += [
            "",
            _steps(study.diagnosis, "For the diagnosis"),
            "",
            plain(
                f"All leads: {study.all_leads_accuracy:.1%}. "
                f"Always the commonest class: {study.majority_accuracy:.1%}."
            ),
            plain(
                f"The two choices share {len(agreement.shared)}{shared}; chance would give "
                f"{agreement.expected_by_chance:.1f} (p = {agreement.p_value:.2g})."
            ),
        ]
    return Group(*parts)
