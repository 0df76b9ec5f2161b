"""A fitted regression."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from cbr.stats.design import INTERCEPT, Floats
from cbr.stats.sheet import Sheet, number, p_value


@dataclass(frozen=True)
class Coefficient:
    estimate: float
    standard_error: float | None
    #: The 95% interval.
    low: float | None
    high: float | None
    p: float | None


@dataclass(frozen=True)
class Scatter:
    """Each case, and the fitted curve. With several predictors, x is the fitted value."""

    x_label: str
    y_label: str
    x: Floats
    y: Floats
    curve_x: Floats
    curve_y: Floats


@dataclass(frozen=True)
class Regression:
    model: str
    outcome: str
    equation: str
    cases: int
    coefficients: dict[str, Coefficient]
    #: The share of variance explained; for logit and probit, McFadden's pseudo-r².
    r2: float
    #: Further figures of the fit, by name.
    fit: dict[str, float | None]
    notes: list[str]
    scatter: Scatter = field(repr=False)

    @property
    def is_binary(self) -> bool:
        return self.model in ("logit", "probit")

    def odds_ratios(self) -> dict[str, list[float | None]]:
        """For logit: each term's odds ratio, and the ends of its interval."""
        return {
            name: [
                None if value is None or value > 700 else math.exp(value)
                for value in (one.estimate, one.low, one.high)
            ]
            for name, one in self.coefficients.items()
            if self.model == "logit" and name != INTERCEPT
        }

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "scatter"}
        coefficients = {name: asdict(one) for name, one in self.coefficients.items()}
        return plain | {"coefficients": coefficients, "odds_ratios": self.odds_ratios()}

    def sheets(self) -> list[Sheet]:
        ratios, rows = self.odds_ratios(), []
        for name, one in self.coefficients.items():
            row = [name, number(one.estimate), number(one.standard_error)]
            row += [f"{number(one.low)} to {number(one.high)}", p_value(one.p)]
            if ratios:
                ends = map(number, ratios.get(name, ()))
                row.append("{} ({} to {})".format(*ends) if name in ratios else "")
            rows.append(row)
        headings = ["Term", "Coefficient", "SE", "95% interval", "p"] + ["Odds ratio"] * bool(
            ratios
        )
        figures = [f"{'pseudo-' * self.is_binary}r² = {self.r2:.4f}"]
        figures += [f"{name.replace('_', ' ')} {number(value)}" for name, value in self.fit.items()]
        lines = [
            self.equation,
            f"{self.cases:,} cases; {'; '.join(figures)}.",
            " ".join(self.notes),
        ]
        title = f"{self.model.title()} regression of {self.outcome}"
        return [Sheet(title, headings, rows, "\n".join(lines))]
