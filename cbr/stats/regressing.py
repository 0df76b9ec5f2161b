"""Linear, curved, logit and probit regression, by statsmodels."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from statsmodels.discrete.discrete_model import Logit, Probit
from statsmodels.regression.linear_model import OLS

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import show_value
from cbr.retrieve.outcomes import Outcomes, outcomes_of
from cbr.stats.design import INTERCEPT, Floats, check_estimable, check_separation, terms_of
from cbr.stats.fits import Coefficient, Regression, Scatter
from cbr.stats.groups import positive_class, reportable
from cbr.stats.sheet import finite

CURVES = ("linear", "parabola", "exponential", "logarithmic")
MODELS = (*CURVES, "logit", "probit")
_CURVE_POINTS = 100


def regress(
    table: Table, outcome: str, on: list[str], model: str | None = None, positive: str | None = None
) -> Regression:
    """Over the cases that have every value. By default linear for a number, and else logit."""
    target = reportable(table, outcome)
    names = list(dict.fromkeys(reportable(table, name).name for name in on))
    if not names or target.name in names:
        raise CaseBaseError(f"Name the other columns to regress {target.name} on, with --on.")
    outcomes = outcomes_of(table, target)
    is_number = target.kind == "number" and len(np.unique(outcomes.values[outcomes.counted])) > 2
    model = model or ("linear" if is_number else "logit")
    if model not in MODELS:
        raise CaseBaseError(f"There is no model {model!r}. {suggest(model, MODELS)}")
    complete = np.all([outcomes.counted, *(table[name].known for name in names)], axis=0)
    table, outcomes = table.take(complete), outcomes.take(complete)
    if len(np.unique(outcomes.values)) < 2:
        raise CaseBaseError(f"{target.name} does not vary among the cases that have every value.")
    terms, references = terms_of(table, names)
    patients = len(np.unique(table.groups))
    groups = table.groups if 1 < patients < len(table) else None
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if model in CURVES:
            found = _curve(model, terms, _quantity(target, outcomes), target.name, groups)
        else:
            found = _binary(model, terms, *_events(target, outcomes, positive), groups)
    notes = {
        f"Compared with {'; '.join(references)}.": references,
        f"{(~complete).sum():,} cases that lack a value are left out.": not complete.all(),
        f"Errors allow for the repeated records of {patients:,} patients.": groups is not None,
        "A date counts in days from 1970.": any(table.schema[n].kind == "date" for n in names),
        "These are associations, not effects.": True,
    }
    return replace(found, notes=[note for note, applies in notes.items() if applies])


def _quantity(target: Attribute, outcomes: Outcomes) -> Floats:
    if not outcomes.classes:
        return outcomes.values
    try:
        # An outcome of a few whole numbers is imported as classes.
        return np.array(outcomes.classes, np.float64)[outcomes.values.astype(np.int64)]
    except ValueError:
        raise CaseBaseError(f"{target.name} is not a number. Use logit or probit.") from None


def _events(target: Attribute, outcomes: Outcomes, positive: str | None) -> tuple[Any, str]:
    values, codes = np.unique_inverse(outcomes.values)
    classes = [outcomes.classes[int(v)] if outcomes.classes else f"{v:g}" for v in values]
    place = positive_class(
        replace(outcomes, classes=classes, values=codes.astype(float)), target, positive
    )
    if place is None:
        raise CaseBaseError(
            f"{target.name} has {len(classes)} values. Name the one to model with --positive."
        )
    shown = show_value(target, classes[place]) if outcomes.classes else classes[place]
    return codes == place, f"{target.name} = {shown}"


def _fitted(
    kind: Any, y: Any, terms: dict[str, Floats], groups: Any
) -> tuple[Any, dict[str, Coefficient]]:
    """Columns are scaled for the fit, so that no choice of units can spoil it."""
    matrix = np.column_stack(list(terms.values()))
    scales = np.abs(matrix).max(axis=0)
    options: dict[str, Any] = {} if kind is OLS else {"disp": False, "maxiter": 60}
    if groups is not None:
        options |= {"cov_type": "cluster", "cov_kwds": {"groups": np.unique_inverse(groups)[1]}}
        # With few patients, normal intervals would be too narrow.
        options["use_t"] = True
    result = kind(y * 1.0, matrix / scales).fit(**options)
    rows = np.column_stack([result.params, result.bse, result.conf_int()]) / scales[:, None]
    return result, {
        name: Coefficient(float(row[0]), finite(row[1]), finite(row[2]), finite(row[3]), finite(p))
        for name, row, p in zip(terms, rows, result.pvalues, strict=True)
    }


def _bracketed(term: str) -> str:
    return f"[{term}]" if " " in term else term


def _sum(coefficients: dict[str, Coefficient]) -> str:
    first, *rest = coefficients.items()
    parts = [
        f" {'-' if c.estimate < 0 else '+'} {abs(c.estimate):.5g} × {_bracketed(name)}"
        for name, c in rest
    ]
    return f"{first[1].estimate:.5g}{''.join(parts)}"


def _steps(values: Floats) -> Floats:
    return np.linspace(values.min(), values.max(), _CURVE_POINTS)


def _curve(
    model: str, terms: dict[str, Floats], y: Floats, outcome: str, groups: Any
) -> Regression:
    name, x = list(terms.items())[-1]
    if model != "linear" and len(terms) > 2:
        raise CaseBaseError(f"A curve ({model}) takes one number. For several, use linear.")
    if model == "logarithmic" and x.min() <= 0:
        raise CaseBaseError(f"A logarithm needs {name} above 0. Choose such cases with --where.")

    def shaped(values: Floats) -> dict[str, Floats]:
        if model == "logarithmic":
            return {INTERCEPT: np.ones(len(values)), f"ln({name})": np.log(values)}
        square = {f"{name}²": values**2} if model == "parabola" else {}
        return {INTERCEPT: np.ones(len(values)), name: values} | square

    is_single = len(terms) == 2
    check_estimable(terms := shaped(x) if is_single else terms)
    if model == "exponential":
        coefficients = _exponential(x, y, groups)
        size, rate = (coefficient.estimate for coefficient in coefficients.values())
        fitted, curve = (size * np.exp(rate * values) for values in (x, _steps(x)))
        formula = f"{size:.5g} × exp({rate:.5g} × {name})"
    else:
        result, coefficients = _fitted(OLS, y, terms, groups)
        fitted, formula, curve = (
            result.fittedvalues,
            _sum(coefficients),
            _steps(result.fittedvalues),
        )
        if is_single:
            curve = np.sum([coefficients[n].estimate * v for n, v in shaped(_steps(x)).items()], 0)
    r2 = float(1 - np.mean((y - fitted) ** 2) / y.var())
    fit = {
        "adjusted_r2": finite(1 - (1 - r2) * (len(y) - 1) / (len(y) - len(terms))),
        "rmse": finite(np.sqrt(np.mean((y - fitted) ** 2))),
    }
    label, x = (name, x) if is_single else (f"fitted {outcome}", fitted)
    scatter = Scatter(label, outcome, x, y, _steps(x), curve)
    return Regression(
        model, outcome, f"{outcome} = {formula}", len(y), coefficients, r2, fit, [], scatter
    )


def _exponential(x: Floats, y: Floats, groups: Any) -> dict[str, Coefficient]:
    """Least squares on y itself, not on its logarithm, so that r² compares with the others'."""
    z, unit = (x - x.mean()) / np.ptp(x), y / np.abs(y).max()

    def errors(rate: Floats) -> Any:
        curve = np.exp(rate[0] * z)
        return curve * (curve @ unit) / (curve @ curve) - unit

    start = min(np.linspace(-20, 20, 41)[:, None], key=lambda rate: (errors(rate) ** 2).sum())
    best = least_squares(errors, start, bounds=(-200, 200), ftol=1e-14, xtol=1e-14, gtol=1e-14)
    rate = best.x[0] / np.ptp(x)
    if np.abs(rate * x).max() > 300:
        raise CaseBaseError("The exponential's factor overflows. Count x from near its start.")
    curve = np.exp(rate * x)
    slope = (curve @ y) / (curve @ curve) * x * curve
    # A linear fit on the curve's slopes, at its optimum, has the curve's own standard errors.
    return _fitted(OLS, y + rate * slope, {"factor": curve, "rate": slope}, groups)[1]


def _binary(
    model: str, terms: dict[str, Floats], events: Any, outcome: str, groups: Any
) -> Regression:
    check_estimable(terms)
    try:
        result, coefficients = _fitted(Logit if model == "logit" else Probit, events, terms, groups)
        risks, converged = result.predict(), result.mle_retvals["converged"]
    except np.linalg.LinAlgError:
        converged = False
    if not converged or not (np.minimum(risks, 1 - risks) > 1e-8).all():
        check_separation(terms, events, outcome)
    if not converged:
        raise CaseBaseError(f"The {model} fit did not converge. Try fewer terms.")
    fit = {
        "events": float(events.sum()),
        "log_likelihood": finite(result.llf),
        "aic": finite(result.aic),
    }
    label, x = (
        list(terms.items())[-1]
        if len(terms) == 2
        else ("the linear predictor", result.fittedvalues)
    )
    scores = _steps(x)
    if len(terms) == 2:
        scores = coefficients[INTERCEPT].estimate + coefficients[label].estimate * scores
    scatter = Scatter(label, outcome, x, events * 1.0, _steps(x), result.model.cdf(scores))
    equation = f"{model} P({outcome}) = {_sum(coefficients)}"
    r2 = float(result.prsquared)
    return Regression(model, outcome, equation, len(events), coefficients, r2, fit, [], scatter)
