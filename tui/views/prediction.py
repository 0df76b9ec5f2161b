"""A prediction in words and figures."""

from rich.console import Group, RenderableType

from casebases.schema import Attribute
from cbr.reuse.prediction import Prediction
from cbr.reuse.wording import ask_next_text, headline, percent, step_text
from cbr.reuse.wording import outcome_text as outcome_text
from tui.output import grid, plain

#: With more classes than this, those that no similar case has are not listed.
_ALWAYS_LISTED = 4


def prediction_view(prediction: Prediction, attribute: Attribute) -> Group:
    """The first two parts are the headline."""
    first, second = headline(prediction, attribute)
    abstains = prediction.outcome is None
    parts: list[RenderableType] = [
        plain(first, "bold yellow" if abstains else "bold"),
        plain(second),
    ]
    if not abstains:
        rests = f"; it rests on about {prediction.support:,.0f}" if prediction.steps else ""
        likeliest = outcome_text(attribute, prediction.outcome)
        lead = f"Likeliest: {likeliest}, by" if prediction.probabilities else "By"
        parts.append(plain(f"{lead} {prediction.method}{rests}."))
    if prediction.probabilities and isinstance(base := prediction.base_rate, dict):
        ranked = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])[:8]
        ranges = {c: [" to ".join(map(percent, b))] for c, b in prediction.intervals.items()}
        rows = [
            (outcome_text(attribute, c), percent(p), *ranges.get(c, []), percent(base[c]))
            for c, p in ranked
            if p or len(base) <= _ALWAYS_LISTED
        ]
        headings = ("Outcome", "Patients like this", *["95% interval"] * bool(ranges), "Base rate")
        parts.append(grid(headings, rows))
    if prediction.steps:
        about = outcome_text(attribute, prediction.focus) if prediction.focus else attribute.title
        steps = [(step.text, step_text(prediction, attribute, step)) for step in prediction.steps]
        parts += ["", grid(("How it got there (associations, not causes)", about), steps)]
    if prediction.ask_next:
        parts.append(plain(ask_next_text(prediction)))
    return Group(*parts)
