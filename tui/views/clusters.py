"""The clusters of a base."""

from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np
from rich.console import Group, RenderableType

from cbr.cluster.describe import Cluster, ClusterReport
from tui.output import grid, plain
from tui.views.ranking import listed

_BAR, _PLOT_LINES = 30, 16
_STEADY, _SHAKY = 0.75, 0.6
#: Below this mean silhouette, the cases are one cloud rather than separate groups.
_WEAK = 0.25


def clusters_view(report: ClusterReport) -> RenderableType:
    clustering, clusters = report.clustering, report.clusters
    cases = "simulated cases" if clustering.table.schema.simulated else "cases"
    title = f"{len(clusters)} clusters of {len(clustering.table):,} {cases}"
    title += f"; constraints: {len(clustering.links):,}"
    parts: list[RenderableType] = [plain(title, "bold")]
    for cluster in clusters:
        parts += ["", cluster_view(cluster)]
    parts += ["", silhouette_view(clusters), ""]
    if report.indices:
        parts += [indices_view(report), ""]
    leading = [f"{name} {share:.0%}" for name, share in islice(report.importance.items(), 6)]
    parts.append(plain(f"Told apart by: {', '.join(leading)}"))
    if outliers := report.outliers:
        parts.append(plain(f"Outliers ({len(outliers):,}): {listed(outliers)}"))
    if broken := [f"{first} and {second}" for first, second in report.broken]:
        parts.append(
            plain(f"Constraints that gave way ({len(broken):,}): {listed(broken)}", "yellow")
        )
    return Group(*parts, *([moved_view(report.moved)] if report.moved else []))


def cluster_view(cluster: Cluster) -> RenderableType:
    verdict = (
        "stable"
        if cluster.stability >= _STEADY
        else "doubtful"
        if cluster.stability >= _SHAKY
        else "unstable"
    )
    heading = plain(cluster.name, "bold") + plain(
        f": {cluster.size:,} cases, typically case {cluster.typical}; "
        f"{verdict} ({cluster.stability:.2f})"
    )
    lines = [f"{trait.attribute} {trait.text}" for trait in cluster.traits] or [
        "Nothing sets it far apart."
    ]
    lines += [f"→ {name}: {_outcome(found)}" for name, found in cluster.outcomes.items()]
    return Group(heading, *(plain(f"  {line}") for line in lines))


def _outcome(found: dict[str, Any]) -> str:
    if not found["known"]:
        return "none known"
    if "mean" in found:
        return f"mean {found['mean']:.4g} (of {found['known']:,})"
    common = sorted(found["shares"].items(), key=lambda item: -item[1])[:5]
    return (
        ", ".join(f"{name} {share:.0%}" for name, share in common if share)
        + f" (of {found['known']:,})"
    )


def silhouette_view(clusters: list[Cluster]) -> RenderableType:
    """Each cluster's cases from the best placed down; those below 0 fit another better."""
    total = sum(cluster.size for cluster in clusters)
    mean = sum(cluster.silhouette * cluster.size for cluster in clusters) / total
    lines = [plain(f"Silhouettes: mean {mean:.2f}", "bold")]
    for cluster in (cluster for cluster in clusters if cluster.silhouettes):
        count = min(max(2, round(_PLOT_LINES * cluster.size / total)), len(cluster.silhouettes))
        for place, band in enumerate(np.array_split(cluster.silhouettes, count)):
            bar = "█" * round(abs(width := band.mean()) * _BAR)
            left, right = (bar[:9], "") if width < 0 else ("", bar)
            label = "" if place else cluster.name[:10]
            lines.append(plain(f"{label:<10} {width:5.2f} {left:>9}│{right}"))
    if mean < _WEAK:
        lines.append(
            plain("The clusters shade into each other: they are regions, not separate kinds.")
        )
    return Group(*lines)


def indices_view(report: ClusterReport) -> RenderableType:
    rows = [
        (
            f"{i.k}{' (chosen)' * (i.k == len(report.clusters))}",
            f"{i.silhouette:.3f}",
            f"{i.davies_bouldin:.3f}",
            f"{i.calinski_harabasz:,.1f}",
        )
        for i in report.indices
    ]
    return grid(
        ("k", "Silhouette (high)", "Davies-Bouldin (low)", "Calinski-Harabasz (high)"), rows
    )


def moved_view(moved: list[tuple[str, str, str]]) -> RenderableType:
    ways = defaultdict(list)
    for case, was, went in moved:
        ways[was, went].append(case)
    rows = [(*way, f"{len(cases):,}", listed(cases)) for way, cases in sorted(ways.items())]
    return Group("", grid(("From", "To", "Cases", "Who"), rows, f"Moved: {len(moved):,}"))
