"""A base's columns, and what an import did."""

from rich.console import Group, RenderableType

from cbr.ingest.importing import ColumnReport, ImportReport
from tui.output import grid, plain

_MOST_CONFLICTS = 20


def columns_view(columns: list[ColumnReport]) -> RenderableType:
    rows = [
        (
            plain(column.attribute.name) + plain(f" {column.attribute.label[:40]}".rstrip(), "dim"),
            f"{column.attribute.kind} {column.attribute.unit}".strip(),
            column.attribute.role,
            # Rounded down, so that 100% means that nothing is missing.
            f"{int(column.completeness * 100)}%",
            plain("; ".join(column.checks), "yellow"),
        )
        for column in columns
    ]
    return grid(("Column", "Kind", "Role", "Known", "Check"), rows)


def import_view(report: ImportReport) -> RenderableType:
    parts = [columns_view(report.columns), ""]
    for file in report.files:
        summary = f"{file.added:,} added, {file.changed:,} changed, {file.unchanged:,} unchanged"
        parts.append(
            plain(f"{file.source}: {'imported before; skipped' if file.repeated else summary}.")
        )
        parts += [plain(f"{file.source}: {note}.", "yellow") for note in file.notes]
        if file.removed:
            left_out = f"{file.removed:,} rows were left out, as they were deleted or erased"
            parts.append(plain(f"{file.source}: {left_out}; --restore brings them back.", "yellow"))
        if file.conflicts:
            rows = [vars(conflict).values() for conflict in file.conflicts[:_MOST_CONFLICTS]]
            title = f"{len(file.conflicts):,} in conflict with an edit, which was kept"
            parts.append(grid(("Case", "Column", "Kept", "In the file"), rows, title))
    return Group(*parts, plain(f"The base holds {report.cases:,} cases."))
