"""What decides one patient's answer, and how firm it is."""

from rich.console import Group, RenderableType

from casebases.schema import Attribute, Schema
from cbr.explain.explanation import Explanation, Factor
from cbr.explain.noise import TARGET
from tui.output import grid, plain
from tui.views.prediction import outcome_text

_FEWEST_SHOWN, _MOST_SHOWN = 6, 12


def _chance(share: float) -> str:
    """Sampling cannot show certainty."""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _turns(factor: Factor, attribute: Attribute, outcome: Attribute) -> str:
    if not factor.changes:
        return "with another patient's" if factor.decides else "-"
    values: dict[str, list[str]] = {}
    for change in factor.changes:
        result = (
            "no prediction" if change.outcome is None else outcome_text(outcome, change.outcome)
        )
        values.setdefault(result, []).append(f"{change.value} {attribute.unit}".strip())
    return "; ".join(f"{' or '.join(some)} → {result}" for result, some in values.items())


def factors_view(explanation: Explanation, schema: Schema, outcome: Attribute) -> RenderableType:
    is_class = isinstance(explanation.outcome, str)
    deciding = sum(factor.decides for factor in explanation.factors)
    shown = explanation.factors[: min(max(deciding, _FEWEST_SHOWN), _MOST_SHOWN)]
    rows = []
    for factor in shown:
        attribute = schema[factor.attribute]
        effect = f"{round(factor.effect * 100):+d}" if is_class else f"{factor.effect:+.3g}"
        row = [attribute.title, f"{factor.value} {attribute.unit}".strip(), effect]
        rows.append(row + [_turns(factor, attribute, outcome)] * bool(deciding))
    focus = f"“{outcome_text(outcome, explanation.focus)}”"
    headings = ["Attribute", "Value", "Effect" + f" on {focus}" * is_class]
    headings += ["The answer changes at"] * bool(deciding)
    moved = f"the chance of {focus}, in points" if is_class else "the prediction"
    words = f"Effect: how this value moves {moved}, against other patients' values. "
    words += "It describes the prediction, not what a treatment would do."
    if deciding > len(shown):
        words = f"{deciding - len(shown)} more could each change it too. {words}"
    if is_class and not deciding:
        words = f"No one attribute was found to change the answer alone. {words}"
    return Group(grid(headings, rows, "What decides this answer"), plain(words, "dim"))


def robustness_view(explanation: Explanation) -> RenderableType:
    lines = []
    if robustness := explanation.robustness:
        is_firm = min(robustness.flat, robustness.weighted) >= TARGET
        words = (
            f"The chance that this answer survives measurement noise: {_chance(robustness.flat)} "
            f"({_chance(robustness.weighted)} allowing for how common each value is)."
        )
        lines.append(plain(words, "bold" if is_firm else "bold yellow"))
        doubts = [one.advice for one in explanation.remeasuring if one.verdict != "robust"]
        lines += map(plain, doubts)
        if robustness.after_remeasuring is not None:
            after = _chance(robustness.after_remeasuring)
            lines.append(plain(f"If the means stay where they are: {after} against all noise."))
        if not doubts:
            alone = "No one measurement is in doubt alone, though their noise adds up."
            lines.append(plain("Nothing needs measuring again." if is_firm else alone))
    if explanation.noise_spread is not None:
        spread = f"{explanation.noise_spread:.2g}"
        lines.append(plain(f"Measurement noise moves the prediction by about ±{spread}.", "bold"))
    return Group(*lines, *map(plain, explanation.notes))


def explanation_view(
    explanation: Explanation, schema: Schema, outcome_name: str | None
) -> RenderableType:
    if not explanation.factors or outcome_name is None:
        return robustness_view(explanation)
    factors = factors_view(explanation, schema, schema[outcome_name])
    return Group(factors, "", robustness_view(explanation))
