"""A prediction in words and figures."""

from rich.console import Group, RenderableType

from casebases.schema import Attribute
from cbr.reuse.prediction import Prediction
from tui.output import grid, plain


def outcome_text(attribute: Attribute, value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.4g} {attribute.unit}".strip()
    return "" if value is None else attribute.value_labels.get(value, value)


def prediction_view(prediction: Prediction, attribute: Attribute) -> RenderableType:
    if prediction.outcome is None:
        return plain(f"No prediction of {attribute.title}: {prediction.reason}.", "bold yellow")
    parts: list[RenderableType] = [
        plain(f"{attribute.title}: {outcome_text(attribute, prediction.outcome)}", "bold"),
        plain(f"By {prediction.method}{'' if prediction.calibrated else '; uncalibrated'}."),
    ]
    base = prediction.base_rate
    if isinstance(base, dict):
        ranked = sorted(prediction.probabilities.items(), key=lambda pair: -pair[1])[:8]
        rows = [(outcome_text(attribute, c), f"{p:.0%}", f"{base[c]:.0%}") for c, p in ranked]
        parts.append(grid(("Outcome", "Patients like this", "Base rate"), rows))
    elif base is not None:
        parts.append(plain(f"The mean of all cases is {outcome_text(attribute, base)}."))
    return Group(*parts)
