"""A classifier's attributes, assessed and pruned."""

from rich.console import Group, RenderableType

from cbr.explain.assessment import Assessment, AttributeAssessment
from cbr.explain.pruning import Pruning
from tui.output import grid, plain

_LEGEND = (
    "Lost if replaced: the correctness lost when it is estimated from the others. Power: how far "
    "other values move the label's probability; rank is its mean place within a case. Influence: "
    "right labels that some value could turn (potential), that a value from any case would turn "
    "(expected), and that one from a like case would (conditional). Boundary: the median, and the "
    "share of cases that have one."
)


def _row(one: AttributeAssessment) -> list[str]:
    influences = (one.potential_influence, one.expected_influence, one.conditional_influence)
    return [
        one.attribute,
        f"{one.replaceability:.1%} ±{one.replaceability_error * 100:.1f}",
        f"{one.power:.3f}",
        f"{one.mean_rank:.1f}",
        " ".join(f"{share * 100:4.1f}" for share in influences),
        f"{one.typical_boundary} ({one.with_boundary:.0%})" if one.typical_boundary else "-",
    ]


def pruning_view(pruning: Pruning) -> RenderableType:
    rows = [
        (
            f"{step.kept}{' (chosen)' * (step.kept == len(pruning.chosen))}",
            step.dropped or "",
            f"{step.training_correctness:.1%}",
            "{value:.1%} ({low:.1%} to {high:.1%})".format(**vars(step.correctness)),
        )
        for step in pruning.steps
    ]
    headings = ("Kept", "Dropped", "Training", "Held out (95% interval)")
    table = grid(headings, rows, "Correctness under LMS-pruning")
    return Group(table, plain(f"Chosen on the training cases: {', '.join(pruning.chosen)}."))


def assessment_view(assessment: Assessment) -> RenderableType:
    right = assessment.correctness
    headings = (
        "Attribute",
        "Lost if replaced",
        "Power",
        "Rank",
        "Influence, %",
        "Boundary",
    )
    parts: list[RenderableType] = [
        plain(
            f"{assessment.method} on {assessment.outcome}, fitted to {assessment.fitted_cases:,}"
            f"{' simulated' * assessment.simulated} cases and assessed on "
            f"{assessment.assessed_cases:,} others: {right.value:.1%} correct ({right.low:.1%} to "
            f"{right.high:.1%}), against {assessment.majority:.1%} for the commonest class.",
            "bold",
        )
    ]
    if right.low <= assessment.majority:
        words = "Its labels are not clearly better than that, so go by power and rank."
        parts.append(plain(words, "yellow"))
    table = grid(headings, map(_row, assessment.attributes))
    table.columns[1].max_width = 11
    parts += ["", table, plain(_LEGEND, "dim")]
    if test := assessment.friedman:
        chance = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
        words = (
            f"Friedman's test of the ranks: χ² = {test.statistic:,.1f} on {test.freedom} degrees "
            f"of freedom, {chance}. Mean ranks over {test.critical_difference:.2f} apart differ "
            "(Nemenyi, 5%)."
        )
        parts += ["", plain(words)]
    if assessment.pruning:
        parts += ["", pruning_view(assessment.pruning)]
    return Group(*parts)
