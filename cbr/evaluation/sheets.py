"""An evaluation's results as tables in words."""

from cbr.evaluation.proportions import Measured
from cbr.evaluation.results import Evaluation, Figures, MethodResult
from cbr.evaluation.variants import BASELINE
from cbr.stats.sheet import Sheet, number, p_value

TITLES = {
    "auc": "AUC",
    "f1": "F1",
    "log_loss": "Log-loss",
    "observed_to_expected": "Observed / expected",
    "precision_at_k": "Precision at k",
    "ndcg": "nDCG",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "r²",
}
NOT_BETTER, MOST_CLASSES = "†", 12


def title_of(figure: str) -> str:
    return TITLES.get(figure) or figure.replace("_", " ").capitalize()


def digits(value: float, sign: str = "") -> str:
    return f"{value:{sign}.3f}" if abs(value) < 100 else number(value)


def _with_interval(figure: Measured | None, sign: str = "") -> str:
    if figure is None:
        return "-"
    value, low, high = (digits(v, sign) for v in (figure.value, figure.low, figure.high))
    return f"{value} ({low} to {high})"


def _label(result: MethodResult) -> str:
    if result.variant.label == BASELINE:
        return f"{BASELINE} (baseline)"
    return result.variant.label + ("" if result.beats_majority else f" {NOT_BETTER}")


def main_figures(evaluation: Evaluation) -> list[str]:
    return ["accuracy", "auc", "log_loss"] if evaluation.classes else ["rmse", "mae", "r2"]


def _figures(title: str, rows: dict[str, Figures], names: list[str], note: str = "") -> Sheet:
    cells = [
        [label, *(_with_interval(figures.get(name)) for name in names)]
        for label, figures in rows.items()
        if any(figures.get(name) for name in names)
    ]
    return Sheet(title, ["Method", *map(title_of, names)], cells, note)


def headline_sheet(evaluation: Evaluation) -> Sheet:
    results, (_, cases, patients) = evaluation.compared.values(), evaluation.cohort.flow[-1]
    note = (
        f"{cases:,} cases of {patients:,} patients, tested by {evaluation.validation}. "
        "In brackets are 95% intervals, from resampling the patients."
    )
    if any(_label(result).endswith(NOT_BETTER) for result in results):
        figure = "accuracy" if evaluation.classes else "RMSE"
        note += f"\n{NOT_BETTER} Does not clearly beat the majority baseline's {figure}."
    title = f"Predicting {evaluation.outcome}{' (simulated data)' * evaluation.simulated}"
    return _figures(title, {_label(r): r.figures for r in results}, main_figures(evaluation), note)


def figure_sheets(evaluation: Evaluation) -> list[Sheet]:
    """Every figure that the headline leaves out."""
    rows = {name: result.figures for name, result in evaluation.compared.items()}
    sheets = []
    if evaluation.classes:
        about = "Mean over the classes, each against the rest"
        if evaluation.positive is not None:
            about = f"Finding {evaluation.outcome} = {evaluation.positive}"
        calibration = ["calibration_error", "calibration_slope", "observed_to_expected"]
        ideal = "Ideal are 0, 1 and 1. A slope below 1 means probabilities that are too extreme."
        sheets += [
            _figures(about, rows, ["precision", "recall", "specificity"]),
            _figures("Further scores", rows, ["f1", "average_precision", "brier"]),
            _figures("Calibration", rows, calibration, ideal),
        ]
    same = "has the same class" if evaluation.classes else "is within half a standard deviation"
    note = f"A retrieved case is relevant when it {same}. The baseline is that of random cases."
    title = f"Retrieval, k = {evaluation.experiment.k}"
    if len((retrieval := _figures(title, rows, ["precision_at_k", "ndcg"], note)).rows) > 1:
        sheets.append(retrieval)
    held = {name: result.validation for name, result in evaluation.methods.items()}
    note = "Choose among methods on these, and report the test figures of the one chosen."
    sheets.append(_figures("On the validation part", held, main_figures(evaluation), note))
    return [sheet for sheet in sheets if sheet.rows]


def comparison_sheet(evaluation: Evaluation) -> Sheet:
    """The first method against each of the others."""
    first = next(iter(evaluation.compared))
    rows: dict[str, dict[str, str]] = {}
    for pair in evaluation.comparisons:
        if pair.first == first:
            cell = f"{_with_interval(pair.difference, '+')}, p {p_value(pair.p)}"
            rows.setdefault(pair.second, {})[pair.figure] = cell
    names = main_figures(evaluation)[:2]
    return Sheet(
        f"Paired differences: {first} minus each other method",
        ["Method", *map(title_of, names)],
        [[label, *(cells.get(name, "-") for name in names)] for label, cells in rows.items()],
        "The p-values are corrected, by Holm's method, for comparing every pair of methods.",
    )


def confusion_sheet(evaluation: Evaluation, result: MethodResult) -> Sheet:
    classes, counts = evaluation.classes, result.confusion
    shown = sorted(sorted(range(len(classes)), key=lambda c: -sum(counts[c]))[:MOST_CLASSES])
    rows = [[classes[true], *(f"{counts[true][given]:,}" for given in shown)] for true in shown]
    notes = {
        f"Only the {MOST_CLASSES} largest classes are shown.": len(shown) < len(classes),
        "A case counts each time it was tested.": len(evaluation.tested.rows)
        > evaluation.cohort.flow[-1][1],
    }
    return Sheet(
        f"Confusion matrix of {result.variant.label}",
        ["True \\ predicted", *(classes[given] for given in shown)],
        rows,
        " ".join(note for note, applies in notes.items() if applies),
    )


def subgroup_sheets(evaluation: Evaluation) -> list[Sheet]:
    names, rows = main_figures(evaluation)[:2], dict[str, list[list[str]]]()
    for group in evaluation.subgroups:
        start = [
            group.value,
            f"{group.cases:,}",
            "-" if group.events is None else f"{group.events:,}",
        ]
        for label, figures in group.methods.items():
            cells = [_with_interval(figures[name]) for name in names]
            rows.setdefault(group.column, []).append([*start, label, *cells])
            start = ["", "", ""]
    headings = ["Cases", "Events", "Method", *map(title_of, names)]
    return [Sheet(f"By {column}", [column, *headings], cells) for column, cells in rows.items()]


def cohort_sheets(evaluation: Evaluation) -> list[Sheet]:
    cohort = evaluation.cohort
    flow = [[words, f"{cases:,}", f"{patients:,}"] for words, cases, patients in cohort.flow]
    total = sum(cohort.events.values())
    events = [[name, f"{n:,}", f"{n / total:.1%}"] for name, n in cohort.events.items()]
    gaps = sorted(cohort.missing.items(), key=lambda pair: -pair[1])
    missing = [
        [name, f"{share:.1%}" if share >= 0.001 else "<0.1%"] for name, share in gaps if share
    ]
    complete = f"{len(gaps) - len(missing)} of the {len(gaps)} predictors are complete."
    sheets = [
        Sheet("Flow of patients", ["", "Cases", "Patients"], flow),
        Sheet("Events", [evaluation.outcome, "Cases", "Share"], events),
        Sheet("Missing values", ["Predictor", "Missing"], missing or [["(none)", ""]], complete),
    ]
    return [sheet for sheet in sheets if sheet.rows]


def quality_sheet(evaluation: Evaluation) -> Sheet:
    rows = [
        [
            label,
            *(_with_interval(f) for f in (quality.kappa, quality.bias, quality.dispersion)),
            _with_interval(sets.coverage),
            f"{sets.mean_size:.2f}",
        ]
        for label, result in evaluation.compared.items()
        if (quality := result.quality) and (sets := result.conformal)
    ]
    held = f"{evaluation.experiment.conformal * 100:g}% sets held the class"
    note = (
        "Bias is the share of labels given in excess; dispersion, how evenly errors are spread. "
        "A conformal set holds the classes that cannot be ruled out."
    )
    headings = ["Method", "Kappa", "Bias", "Dispersion", held, "Set size"]
    return Sheet("Agreement and prediction sets", headings, rows, note)
