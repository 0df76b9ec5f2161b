"""An answer: the similar cases, why they match, and the prediction."""

from rich.console import Group, RenderableType
from rich.text import Text

from cbr.reasoner.answer import Answer, Match
from cbr.reuse.wording import outcome_text
from tui.output import grid, plain
from tui.views.explanation import explanation_view
from tui.views.prediction import prediction_view

SIMULATED = "SIMULATED DATA: no real patients"


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def match_outcome(answer: Answer, match: Match) -> str:
    if answer.outcome_name is None:
        return ""
    attribute = answer.query.schema[answer.outcome_name]
    return f"({match.status})" if match.outcome is None else outcome_text(attribute, match.outcome)


def differences(match: Match, most: int = 4) -> str:
    unlike = match.differences
    listed = [f"{s.attribute} {_clipped(s.case_value, 24) or 'unknown'}" for s in unlike[:most]]
    more = f" +{len(unlike) - most} more" if len(unlike) > most else ""
    return ", ".join(listed) + more or "nothing"


def cases_view(answer: Answer) -> RenderableType:
    treatments = list(answer.cases[0].treatments)
    outcome = [answer.outcome_name] if answer.outcome_name else []
    rows = [
        [
            case.id,
            f"{case.similarity:.3f}",
            f"{case.compared:.0%}",
            *(match_outcome(answer, case) for _ in outcome),
            *case.treatments.values(),
            differences(case),
        ]
        for case in answer.cases
    ]
    headings = ["Case", "Similarity", "Compared", *outcome, *treatments, "Differs in"]
    return grid(headings, rows, "Most similar cases")


def shares_view(answer: Answer, cases: int = 5) -> RenderableType:
    """Each attribute's part of the similarity, for the first few cases."""
    shown = answer.cases[:cases]
    rows = [
        [
            shares[0].attribute,
            _clipped(shares[0].query_value, 40),
            f"{shares[0].weight:.3f}",
            *(
                Text.assemble(
                    plain(f"{s.contribution:.3f} ", "dim"),
                    plain(
                        _clipped(s.case_value, 24) or "unknown",
                        "" if s.similarity == 1 else "yellow",
                    ),
                    plain(f" ({s.note})" if s.note else "", "dim"),
                )
                for s in shares
            ),
        ]
        for shares in zip(*(case.shares for case in shown), strict=True)
    ]
    headings = ["Attribute", "Query", "Weight", *(f"Case {case.id}" for case in shown)]
    return grid(headings, rows, "Each attribute's share of the match")


def contrast_line(answer: Answer) -> str:
    if (case := answer.contrast) is None:
        return ""
    return (
        f"The closest case with another outcome is {case.id} ({match_outcome(answer, case)}, "
        f"similarity {case.similarity:.2f}). It differs in {differences(case)}."
    )


def footnotes(answer: Answer) -> list[str]:
    notes = []
    if answer.tied:
        notes.append(f"{answer.tied:,} more cases are exactly as similar as the last one listed.")
    if answer.cases and answer.cases[0].treatments:
        notes.append(
            "Treatments are shown as associations: they need not have caused the outcomes."
        )
    changed = f"; {answer.changed_since:,} cases changed since" if answer.changed_since else ""
    notes.append(
        f"The query gave {answer.asked:.0%} of the weight. Model {answer.model_version}{changed}."
    )
    return notes


def answer_view(answer: Answer, width: int = 160) -> RenderableType:
    parts: list[RenderableType] = [plain(SIMULATED, "bold magenta")] if answer.simulated else []
    parts += [plain(note, "yellow") for note in answer.notes]
    if answer.cases:
        parts += [cases_view(answer), "", shares_view(answer, max(1, (width - 40) // 18)), ""]
    if answer.outcome_name:
        parts += [prediction_view(answer.prediction, answer.query.schema[answer.outcome_name]), ""]
    if answer.explanation:
        schema = answer.query.schema
        parts += [explanation_view(answer.explanation, schema, answer.outcome_name), ""]
    parts += [plain(contrast_line(answer))] if answer.contrast else []
    return Group(*parts, *(plain(note, "dim") for note in footnotes(answer)))
