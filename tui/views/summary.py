"""A description of a whole case base."""

from itertools import islice

from rich.console import Group, RenderableType

from cbr.reasoner.summary import Summary
from tui.output import plain
from tui.views.columns import columns_view


def summary_view(summary: Summary) -> RenderableType:
    cases = "simulated cases" if summary.simulated else "cases"
    lines = [
        f"{summary.cases:,} {cases} of {summary.patients:,} patients, revision {summary.revision}."
    ]
    for name, counts in summary.outcomes.items():
        listed = ", ".join(f"{label} {count:,}" for label, count in islice(counts.items(), 12))
        lines.append(f"{name}: {listed}{', …' if len(counts) > 12 else ''}")
    return Group(columns_view(summary.columns), "", *map(plain, lines))
