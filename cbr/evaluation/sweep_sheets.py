"""Sweeps, sensitivity and response curves as tables in words."""

from dataclasses import replace

from cbr.evaluation.results import Evaluation, MethodResult
from cbr.evaluation.sheets import MOST_CLASSES, NOT_BETTER, digits, main_figures, title_of
from cbr.stats.sheet import Sheet


def _in_parts(sheet: Sheet, width: int) -> list[Sheet]:
    """A wide sheet as several, each of which repeats the first column."""
    parts = []
    for start in range(1, len(sheet.headings), width):
        headings, *rows = (
            [row[0], *row[start : start + width]] for row in [sheet.headings, *sheet.rows]
        )
        parts.append(Sheet(sheet.title, headings, rows))
    return [*parts[:-1], replace(parts[-1], note=sheet.note)]


def sweeps(evaluation: Evaluation) -> dict[str, dict[str, list[MethodResult]]]:
    """By setting and then by method, the result at each value."""
    found: dict[str, dict[str, list[MethodResult]]] = {}
    for result in evaluation.methods.values():
        if (variant := result.variant).varies:
            found.setdefault(variant.setting, {}).setdefault(variant.varies, []).append(result)
    return found


def sweep_sheets(evaluation: Evaluation) -> list[Sheet]:
    names = main_figures(evaluation)[:2]
    if evaluation.positive is not None:
        names += ["recall", "specificity"]

    def cell(result: MethodResult) -> str:
        values = ["-" if (value := result[name]) is None else digits(value) for name in names]
        return " / ".join(values) + ("" if result.beats_majority else f" {NOT_BETTER}")

    note = (
        f"Each cell is {' / '.join(map(title_of, names))}; {NOT_BETTER} marks no clear gain on "
        "the baseline. The best cell "
        "is flattered by having been picked out."
    )
    sheets = []
    for setting, methods in sweeps(evaluation).items():
        points = zip(*methods.values(), strict=True)
        rows = [[str(row[0].variant.value), *map(cell, row)] for row in points]
        sheets += _in_parts(
            Sheet(f"Sweep: {setting}", [setting.split()[0], *methods], rows, note), 4
        )
    for ranker, ranks in evaluation.rankings.items():
        rows = [[name, f"{rank:.1f}"] for name, rank in list(ranks.items())[:15]]
        sheets.append(Sheet(f"Best attributes by {ranker}", ["Attribute", "Mean rank"], rows))
    return sheets


def sensitivity_sheets(evaluation: Evaluation) -> list[Sheet]:
    probed = {n: r.sensitivity for n, r in evaluation.compared.items() if r.sensitivity}
    if not probed:
        return []
    ranks = {label: {name: at for at, name in enumerate(r, 1)} for label, r in probed.items()}
    rows = [
        [name, *(f"{ratios[name].value:.3f} (#{ranks[m][name]})" for m, ratios in probed.items())]
        for name in next(iter(probed.values()))
    ]
    note = (
        "The squared error when an attribute takes another patient's value, over that with its "
        "own; and its rank. At 1 the method does not need it. This is reliance, not cause."
    )
    return _in_parts(Sheet("Sensitivity to each attribute", ["Attribute", *probed], rows, note), 5)


def response_series(evaluation: Evaluation, attribute: str) -> dict[str, list[float]]:
    """A line for each method; without a positive class, for each class of the first method."""
    curves = {n: r.response[attribute] for n, r in evaluation.compared.items() if r.response}
    classes = evaluation.classes
    if classes and evaluation.positive is None:
        label, curve = next(iter(curves.items()))
        lines = zip(classes[:MOST_CLASSES], zip(*curve["predictions"], strict=True), strict=False)
        return {f"{name} ({label})": list(line) for name, line in lines}
    place = classes.index(evaluation.positive) if evaluation.positive is not None else 0
    return {label: [row[place] for row in curve["predictions"]] for label, curve in curves.items()}


def response_sheets(evaluation: Evaluation) -> list[Sheet]:
    sheets = []
    of = f" of {evaluation.positive}" if evaluation.positive is not None else ""
    note = f"The mean {f'probability{of}' if evaluation.classes else 'prediction'} when every "
    note += "patient is given that value: an association, not its effect."
    for attribute, curve in next(iter(evaluation.compared.values())).response.items():
        lines = response_series(evaluation, attribute)
        points = zip(curve["values"], *lines.values(), strict=True)
        rows = [[value, *map(digits, means)] for value, *means in points]
        sheets += _in_parts(Sheet(f"Response to {attribute}", [attribute, *lines], rows, note), 7)
    return sheets
