"""Ranked attributes, a chosen subset, and doubtful cases."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from casebases.values import to_text
from cbr.learn.maintenance import Upkeep
from cbr.learn.ranking.choosing import Ranking, default_score
from cbr.learn.ranking.search import Selection
from tui.output import grid, plain

_TITLES = {"infogain": "InfoGain (bits)", "relieff": "ReliefF", "fssmc": "FSSMC"}
_SCORES = {
    "neighbours": "the share of the outcome's variance that similar cases explain",
    "separation": "the Mahalanobis separation of the outcome's classes",
}
_MOST_LISTED = 15


def ranking_view(ranking: Ranking) -> RenderableType:
    rows = [
        (place, name, *(f"{scores[name]: .4f}" for scores in ranking.scores.values()))
        for place, name in enumerate(ranking.order, 1)
    ]
    title = f"What tells of {ranking.outcome}, over {ranking.cases:,} cases"
    notes = [f"{_TITLES[m]} worked from a sample of {n:,}." for m, n in ranking.sampled.items()]
    headings = ("Rank", "Attribute", *map(_TITLES.__getitem__, ranking.scores))
    return Group(plain(title, "bold"), grid(headings, rows), *map(plain, notes))


def selection_view(
    selection: Selection[str], search: str, score: str | None = None
) -> RenderableType:
    costed = bool(selection.cost or any(step.cost for step in selection.steps))
    headings = ["Step", "Dropped" if search == "backward" else "Added", "Score", "Cost"]
    rows = [
        (number, step.attribute, f"{step.score: .4f}", f"{step.cost:,g}")[: 3 + costed]
        for number, step in enumerate(selection.steps, 1)
    ]
    path: list[RenderableType] = [grid(headings[: 3 + costed], rows), ""] if rows else []
    worthless = ", but no subset tried tells anything of the outcome" * (selection.score <= 1e-9)
    return Group(
        *path,
        plain(f"Chosen: {', '.join(selection.chosen)}{worthless}", "bold"),
        plain(
            f"Score {selection.score:.4f}{f', cost {selection.cost:,g}' if costed else ''}. "
            f"The score is {_SCORES[(score or default_score(search)).casefold()]}. It was measured "
            f"on the cases that chose among {selection.evaluations:,} subsets, so it flatters."
        ),
    )


def listed(values: Sequence[object]) -> str:
    more = f" and {len(values) - _MOST_LISTED:,} more" if len(values) > _MOST_LISTED else ""
    return ", ".join(map(to_text, values[:_MOST_LISTED])) + more


def upkeep_view(found: Upkeep) -> RenderableType:
    conflicts = sum(len(group.outcomes) > 1 for group in found.duplicates)
    parts: list[RenderableType] = [
        plain(
            f"Groups of duplicates: {len(found.duplicates):,} ({conflicts:,} differ in outcome)",
            "bold",
        )
    ]
    if groups := found.duplicates[:_MOST_LISTED]:
        rows = [(listed(g.ids), listed(g.outcomes), "yes" * g.same_patient) for g in groups]
        parts.append(grid(("Cases", "Outcomes", "One patient"), rows))
    if found.outcome is None:
        return Group(*parts, plain("Without known outcomes, only duplicates can be found."))
    among = f"of {found.examined:,}"
    parts += [
        "",
        plain(f"Contradicted by their neighbours: {len(found.contradicted):,} {among}", "bold"),
    ]
    if cases := found.contradicted[:_MOST_LISTED]:
        cells = [
            (
                c.id,
                to_text(c.outcome),
                to_text(c.expected),
                f"{c.against:.0%}",
                f"{c.similarity:.2f}",
                listed(c.neighbours),
            )
            for c in cases
        ]
        headings = ("Case", found.outcome, "Theirs", "Against", "Similarity", "Neighbours")
        parts.append(grid(headings, cells))
    parts += [
        "",
        plain(f"Not needed by the nearest-case rule: {len(found.redundant):,} {among}", "bold"),
    ]
    parts += [plain(listed(found.redundant)), ""]
    if found.examined < found.cases:
        parts.append(
            plain(f"These are a sample of {found.cases:,} cases; --all examines every one.")
        )
    advice = (
        "Nothing was removed; --json lists every case. Check a contradicted case against its "
        "record: it may be a true exception. Deleting either kind would distort the probabilities."
    )
    return Group(*parts, plain(advice))
