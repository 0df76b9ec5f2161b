"""Constraints, and the pairs to ask about."""

from rich.console import Group, RenderableType

from cbr.cluster.constraints import Constraint
from cbr.reasoner.constraints import Suggestion
from tui.output import grid, plain


def constraints_view(constraints: list[Constraint]) -> RenderableType:
    if not constraints:
        return plain(
            "There are no constraints. To find pairs worth judging: cbr constraint suggest"
        )
    rows = [
        (
            c,
            c.kind,
            "hard" if c.confidence == 1 else f"{c.confidence:g}",
            c.author,
            c.time,
            c.reason,
        )
        for c in constraints
    ]
    return grid(("Cases", "Kind", "Confidence", "Author", "Time", "Reason"), rows)


def added_view(added: list[Constraint]) -> RenderableType:
    if not added:
        return plain("Nothing is new.")
    musts = sum(constraint.must for constraint in added)
    what = (
        added[0]
        if len(added) == 1
        else f"{musts:,} must-links and {len(added) - musts:,} cannot-links"
    )
    return plain(f"Stored {what}. The clusters follow at cbr cluster, and queries at cbr learn.")


def suggestions_view(found: list[Suggestion]) -> RenderableType:
    if not found:
        return plain("The constraints already settle every case.")
    rows = [(pair.first, pair.second, f"{pair.together:.0%}") for pair in found]
    return Group(
        grid(("Case", "Compare with", "Together, on present evidence"), rows),
        plain("Answer with: cbr constraint add BASE ID ID --must (or --cannot)"),
    )
