"""Imputed values, each marked, and the comparison of imputers."""

from itertools import islice

from rich.console import Group, RenderableType

from cbr.impute.compare import Comparison
from cbr.impute.imputation import Imputation, ImputedValue
from cbr.impute.methods import DEFAULT
from tui.output import grid, plain

MARK = "~"
_MOST_VALUES = 15


def _certainty(value: ImputedValue, method: str) -> str:
    if value.unreliable and method == DEFAULT:
        return "unreliable: not recorded for such patients, and may not apply"
    if value.unreliable:
        return "unreliable: only the mean, as too little is known"
    if value.probability is not None:
        return f"{min(value.probability, 0.99):.0%} likely"
    return f"90% within {value.low} to {value.high}" if value.low else "not given by this method"


def imputation_view(imputation: Imputation) -> RenderableType:
    table, fills = imputation.table, imputation.fills
    total = sum(len(fill.positions) for fill in fills.values())
    parts: list[RenderableType] = [plain("Simulated cases.", "yellow")] * table.schema.simulated
    if total > _MOST_VALUES and len(table) > 1:
        flags = any(fill.poor.any() for fill in fills.values())
        rows = [
            [name, f"{len(fill.positions):,}", f"{len(fill.positions) / len(table):.1%}"]
            + [f"{fill.poor.sum():,}"] * flags
            for name, fill in fills.items()
        ]
        parts += [grid(["Attribute", "Imputed", "Of the cases"] + ["Unreliable"] * flags, rows), ""]
    if total:
        most = _MOST_VALUES if len(table) > 1 else total
        cells = [
            (
                v.case,
                v.attribute,
                plain(f"{MARK}{v.value}", "italic"),
                _certainty(v, imputation.method),
            )
            for v in islice(imputation.values(), most)
        ]
        title = f"The first {most} of {total:,} imputed values" if total > most else ""
        parts.append(grid(("Case", "Attribute", "Imputed", "How sure"), cells, title))
        parts.append(
            plain(f"{MARK} imputed ({imputation.method}), not recorded. The base is unchanged.")
        )
    elif not imputation.unfilled:
        parts.append(plain("No feature has a gap."))
    if pooled := imputation.pooled_means():
        means = [
            (
                name,
                f"{p.estimate:.4g}",
                "{:.4g} to {:.4g}".format(*p.interval()),
                f"{p.missing_information:.0%}",
            )
            for name, p in pooled.items()
        ]
        title = f"Pooled over {len(imputation.completions)} completions"
        parts += ["", grid(("Attribute", "Mean", "95% interval", "Owed to gaps"), means, title)]
    if imputation.unfilled:
        parts.append(plain(f"Left unknown by this method: {', '.join(imputation.unfilled)}."))
    return Group(*parts)


def comparison_view(comparison: Comparison) -> RenderableType:
    shares = [f"{trial.share:.0%}" for trial in next(iter(comparison.methods.values()))]
    tables = {
        "error": ("Error of numbers, in standard deviations, by the share hidden", ".3f"),
        "wrong_categories": ("Categories filled wrongly", ".1%"),
        "within_interval": ("True values inside their 90% intervals", ".1%"),
    }
    parts: list[RenderableType] = []
    for figure, (title, form) in tables.items():
        found = {name: [getattr(t, figure) for t in ts] for name, ts in comparison.methods.items()}
        rows = [
            (name, *("-" if value is None else format(value, form) for value in values))
            for name, values in found.items()
            if any(value is not None for value in values)
        ]
        parts += [grid(("Method", *shares), rows, title), ""] if rows else []
    parts += [plain(f"{name}. {why}", "yellow") for name, why in comparison.failures.items()]
    cases = f"{comparison.cases:,}{' simulated' * comparison.simulated} cases"
    if comparison.cases < comparison.cases_in_base:
        cases += f", sampled from {comparison.cases_in_base:,}"
    return Group(*parts, plain(f"Means of {comparison.repeats} repeats on {cases}."))
