"""The plots of an evaluation. Call them inside `figures.styled()`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cbr.evaluation.proportions import Measured
from cbr.evaluation.results import Evaluation, MethodResult
from cbr.evaluation.sheets import main_figures, title_of
from cbr.evaluation.sweep_sheets import response_series, sweeps
from cbr.evaluation.variants import BASELINE
from cbr.report.figures import GUIDE, Plot, finished, line_styles, panel, short

#: More lines than this in one plot cannot be told apart.
_MOST_LINES, _MOST_BARS, _MOST_POINTS = 5, 15, 2000


def _intervals(label: str, figures: dict[str, Measured], guide: float | None) -> Any:
    axes = panel(label, "", 0.9 + 0.22 * len(figures))
    values, lows, highs = np.array([[f.value, f.low, f.high] for f in figures.values()]).T
    places = range(len(figures))
    axes.errorbar(values, places, xerr=[values - lows, highs - values], fmt="o", color="#0072B2")
    axes.set_yticks(places, list(map(short, figures)))
    axes.set_ylim(len(figures) - 0.5, -0.5)
    if guide is not None:
        axes.axvline(guide, **GUIDE)
    return axes


def headline_plots(evaluation: Evaluation) -> Iterator[Plot]:
    for name in main_figures(evaluation)[:2]:
        found = {label: f for label, r in evaluation.compared.items() if (f := r.figures[name])}
        if found:
            axes = _intervals(title_of(name), found, evaluation.methods[BASELINE][name])
            yield finished(axes, f"{title_of(name)}, with 95% intervals. Dotted: the baseline.")


def curve_plots(evaluation: Evaluation) -> Iterator[Plot]:
    methods = [r for label, r in evaluation.compared.items() if label != BASELINE]
    if evaluation.classes:
        for start in range(0, len(methods), _MOST_LINES):
            some = {result.variant.label: result for result in methods[start : start + _MOST_LINES]}
            yield from _class_curves(evaluation, some)
        return
    for result in methods:
        axes, step = panel("Predicted", "Observed"), len(result.predicted) // _MOST_POINTS + 1
        predicted, truth = result.predicted[::step], evaluation.tested.truth[::step]
        axes.plot(predicted, truth, ".", alpha=0.4, color="#0072B2", rasterized=True)
        axes.axline((truth.mean(), truth.mean()), slope=1, **GUIDE)
        yield finished(axes, f"{evaluation.outcome}, as predicted by {result.variant.label}.")


def _class_curves(evaluation: Evaluation, methods: dict[str, MethodResult]) -> Iterator[Plot]:
    styles, is_binary = line_styles(methods), evaluation.positive is not None

    def draw(axes: Any, curve: str, x: str, y: str, **more: Any) -> Any:
        for label, result in methods.items():
            axes.plot(result.curves[curve][x], result.curves[curve][y], **styles[label], **more)
        return axes

    axes = panel("Predicted probability", "Observed share" if is_binary else "Share right")
    draw(axes, "calibration", "predicted", "observed", marker="o").axline((0, 0), slope=1, **GUIDE)
    yield finished(axes, "Calibration, in tenths of the cases. Dotted: ideal.")
    axes = panel("Coverage", "Correctness")
    for label, result in methods.items():
        points = result.quality.curve if result.quality else []
        shares = [p.coverage for p in points], [p.correctness for p in points]
        axes.plot(*shares, marker=".", **styles[label])
    yield finished(axes, "Correctness when only the surer cases are answered.")
    if not is_binary:
        return
    axes = panel("1 - specificity", "Recall")
    draw(axes, "roc", "false_positive_rate", "true_positive_rate").plot([0, 1], [0, 1], **GUIDE)
    yield finished(axes, f"ROC curve for {evaluation.outcome} = {evaluation.positive}.")
    axes = draw(
        panel("Threshold probability", "Net benefit"), "decision", "threshold", "net_benefit"
    )
    curve = next(iter(methods.values())).curves["decision"]
    axes.plot(curve["threshold"], curve["treat_all"], color="#888888", label="treat all")
    axes.axhline(0, **GUIDE, label="treat none")
    top = max(curve["treat_all"][0], 0.01) + 0.01
    axes.set(ylim=(-top / 5, top * 1.05), xlim=(0, min(1, max(4 * top, 0.2))))
    yield finished(axes, "Decision curve: the net benefit of acting from each risk upwards.")


def sweep_plots(evaluation: Evaluation) -> Iterator[Plot]:
    name = main_figures(evaluation)[0]
    for setting, methods in sweeps(evaluation).items():
        axes = panel(setting.replace("_", " "), title_of(name))
        for label, style in line_styles(methods).items():
            values = [str(result.variant.value) for result in methods[label]]
            axes.plot(values, [result[name] for result in methods[label]], marker="o", **style)
        baseline = evaluation.methods[BASELINE][name] or 0
        # A baseline far below would flatten every line.
        if abs(baseline - np.mean(axes.get_ylim())) < 0.3 * np.mean(axes.get_ylim()):
            axes.axhline(baseline, **GUIDE, label=BASELINE)
        yield finished(axes, f"{title_of(name)} against {setting.replace('_', ' ')}.")
        for label, results in methods.items():
            yield from _learning(
                f"{label}, by {setting}", {str(r.variant.value): r for r in results}
            )
    for label, result in evaluation.compared.items():
        yield from _learning(label, {label: result})


def _learning(title: str, results: dict[str, Any]) -> Iterator[Plot]:
    curves = {label: r.curves["learning"] for label, r in results.items() if "learning" in r.curves}
    if curves:
        axes = panel("Epoch", "Loss")
        for label, style in line_styles(curves).items():
            train, test = curves[label]["train_loss"], curves[label]["test_loss"]
            epochs = range(1, len(train) + 1)
            axes.plot(epochs, test, **style | {"linestyle": "-"})
            axes.plot(epochs, train, color=style["color"], linestyle=":")
        yield finished(axes, f"Learning curves of {title}, in the first fold. Dotted: training.")


def attribute_plots(evaluation: Evaluation) -> Iterator[Plot]:
    for label, result in evaluation.compared.items():
        if result.sensitivity:
            ratios = dict(list(result.sensitivity.items())[:_MOST_BARS])
            axes = _intervals("Error without the attribute / error with it", ratios, 1)
            yield finished(axes, f"What {label} relies on, with 95% intervals.")
    positive = f" of {evaluation.positive}" if evaluation.positive is not None else ""
    for attribute, curve in next(iter(evaluation.compared.values())).response.items():
        axes = panel(attribute, f"Probability{positive}" if evaluation.classes else "Prediction")
        lines, positions = response_series(evaluation, attribute), curve["positions"]
        places = positions or range(len(curve["values"]))
        for label, style in line_styles(list(lines)[:_MOST_LINES]).items():
            shape = {"marker": "."} if positions else {"marker": "o", "linestyle": "none"}
            axes.plot(places, lines[label], **style | shape)
        if not any(a["name"] == attribute and a["kind"] == "number" for a in evaluation.attributes):
            axes.set_xticks(places, list(map(short, curve["values"])), rotation=30, ha="right")
        yield finished(axes, f"Response to {attribute}: an association, not its effect.")
