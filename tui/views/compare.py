"""One case beside the query, on its own, or among its patient's visits."""

from rich.console import RenderableType
from rich.text import Text

from casebases.table import Table
from cbr.reasoner.answer import Answer, Match
from cbr.reasoner.history import visits_of
from tui.output import grid, plain

_BAR = 5
_MOST_VISITS = 8


def comparison_view(answer: Answer, match: Match, table: Table) -> RenderableType:
    """The differences first, the costliest on top; last, what the query did not give."""
    rows = []
    for share in sorted(match.shares, key=lambda share: share.contribution - share.weight):
        attribute, filled = answer.query.schema[share.attribute], round(share.similarity * _BAR)
        sign = "?" if not share.case_value else "=" if share.similarity == 1 else "≠"
        rows.append(
            [
                f"{attribute.title} {f'({attribute.unit})' if attribute.unit else ''}".strip(),
                share.query_value,
                sign,
                Text.assemble(
                    plain(share.case_value or "unknown", "" if sign == "=" else "bold"),
                    plain(f" ({share.note})" if share.note else "", "dim"),
                ),
                f"{'█' * filled}{'·' * (_BAR - filled)} {share.similarity:.2f}",
                f"{share.contribution:.3f} of {share.weight:.3f}",
            ]
        )
    position, asked = table.position(match.id), {share.attribute for share in match.shares}
    for other in table.schema.with_role("feature", "treatment"):
        if other.name not in asked and (value := table.shown(other.name, position)):
            cells = other.title, "", "", f"{value} {other.unit}", "not compared"
            rows.append([plain(cell, "dim") for cell in cells])
    return grid(("Attribute", "Query", "", f"Case {match.id}", "Alike", "Share"), rows)


def record_view(table: Table, position: int) -> RenderableType:
    rows = [
        (
            a.title,
            f"{table.shown(a.name, position)} {a.unit}",
            "" if a.role == "feature" else a.role,
        )
        for a in table.schema
        if a.role != "identifier" and table[a.name].known[position]
    ]
    return grid(("Attribute", "Value", "Role"), rows)


def visits_view(table: Table, position: int) -> RenderableType:
    """What changed over the visits around this one, a column each."""
    visits = visits_of(table, position)
    if len(visits) == 1:
        return plain("The base holds no other record of this patient.")
    start = max(0, min(visits.index(position) - _MOST_VISITS // 2, len(visits) - _MOST_VISITS))
    shown = visits[start : start + _MOST_VISITS]
    rows = [
        [a.title, *values]
        for a in table.schema.with_role("time", "feature", "treatment", "outcome")
        if len(set(values := [table.shown(a.name, visit) for visit in shown])) > 1
        or a.role == "outcome"
    ]
    headings = ["Case", *(("› " if v == position else "") + table.id(v) for v in shown)]
    return grid(headings, rows, f"What changed over {len(shown)} of {len(visits)} visits")


def pair_view(table: Table, first: str, second: str) -> RenderableType:
    """Two stored cases, the differences first. Outcomes are left out, so as not to sway a call."""
    positions, rows = (table.position(first), table.position(second)), []
    for attribute in table.schema.features:
        one, other = (table.shown(attribute.name, position) for position in positions)
        sign = "?" if not (one and other) else "=" if one == other else "≠"
        if one or other:
            rows.append((attribute.title, one or "unknown", sign, other or "unknown"))
    rows.sort(key=lambda row: "≠?=".index(row[2]))
    return grid(("Attribute", f"Case {first}", "", f"Case {second}"), rows)
