"""A prediction in plain words, for any page or screen."""

from casebases.schema import Attribute
from cbr.reuse.prediction import Prediction, Step


def outcome_text(attribute: Attribute, value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):,g} {attribute.unit}".strip()
    return "" if value is None else attribute.value_labels.get(value, value)


def percent(share: float) -> str:
    """Never rounded to certainty."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def in_words(share: float) -> str:
    """
    >>> in_words(0.31), in_words(0.04), in_words(0.001)
    ('about 3 in 10', 'about 4 in 100', 'fewer than 1 in 100')
    """
    if not 0.005 <= share < 0.995:
        return "fewer than 1 in 100" if share < 0.5 else "more than 99 in 100"
    whole = 10 if 0.17 <= share <= 0.83 else 100
    return f"about {round(share * whole)} in {whole}"


def headline(prediction: Prediction, attribute: Attribute) -> tuple[str, str]:
    """Two short lines: the prediction; and its interval and the base rate, or why it abstains."""
    title, base, interval = attribute.title, prediction.base_rate, prediction.interval
    if prediction.outcome is None:
        return (
            f"No prediction of {title}",
            f"{prediction.reason[:1].upper()}{prediction.reason[1:]}.",
        )
    if isinstance(prediction.outcome, float):
        first = f"{title}: about {outcome_text(attribute, prediction.outcome)}"
        notes = (
            [f"95% of such patients: {interval[0]:.3g} to {interval[1]:.3g}"] if interval else []
        )
        notes += [f"all cases: {outcome_text(attribute, base)}"] if isinstance(base, float) else []
    else:
        focus = prediction.focus or prediction.outcome
        share = prediction.probabilities[focus]
        # A handful of votes cannot show that something is as rare as 1 in 100.
        words = in_words(share) if prediction.calibrated or 0 < share < 1 else percent(share)
        first = f"{title} = {outcome_text(attribute, focus)}: {words}"
        notes = [percent(share) + (f" ({' to '.join(map(percent, interval))})" if interval else "")]
        notes += [f"base rate {percent(base[focus])}"] if isinstance(base, dict) else []
    return first, "; ".join(notes + ["uncalibrated"] * (not prediction.calibrated))


def change_text(prediction: Prediction, change: float, sign: str = "+") -> str:
    """A change of probability in points, or of a number in its own units."""
    if isinstance(prediction.base_rate, dict):
        return f"{round(100 * change):{sign}d}" if round(100 * change) else "0"
    return f"{float(f'{change:.2g}'):{sign}g}"


def step_text(prediction: Prediction, attribute: Attribute, step: Step) -> str:
    """What a step says after its `text`."""
    if step.kind not in ("nearest", "vote"):
        return change_text(prediction, step.value)
    if not prediction.focus:
        return outcome_text(attribute, step.value)
    if step.kind == "vote":
        return percent(step.value)
    return f"{round(step.value * step.cases):,} of {step.cases:,}"


def ask_next_text(prediction: Prediction) -> str:
    unit = " points" if isinstance(prediction.base_rate, dict) else ""
    listed = [
        f"{s.attribute} (±{change_text(prediction, s.change, '')}{unit})"
        for s in prediction.ask_next
    ]
    return f"Would tell most: {', '.join(listed)}." if listed else ""
