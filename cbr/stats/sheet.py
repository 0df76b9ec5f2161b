"""A table of results in words, which the terminal and the HTML report both draw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sheet:
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""


def number(value: float | None) -> str:
    """Four significant figures, without an exponent for any everyday size."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def p_value(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def finite(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if abs(value) < float("inf") else None
