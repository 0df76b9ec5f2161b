"""The columns of a regression, and the checks that it can be estimated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.stats.groups import groups_by

Floats = NDArray[np.float64]
INTERCEPT = "(intercept)"
_MOST_LEVELS = 50


def terms_of(table: Table, names: list[str]) -> tuple[dict[str, Floats], list[str]]:
    """A column for each number, each member of a set, and each level but the commonest.

    Also gives the levels that the others are compared with.
    """
    terms: dict[str, Floats] = {INTERCEPT: np.ones(len(table))}
    references = []
    for name in names:
        kind = table.schema[name].kind
        if np.ptp(table[name].data) == 0:
            raise CaseBaseError(f"{name} has one value in these cases. Leave it out.")
        if kind in ("number", "date"):
            terms[name] = table[name].data
            continue
        groups = groups_by(table, name, _MOST_LEVELS + 1)
        if len(groups) > _MOST_LEVELS:
            raise CaseBaseError(f"{name} has over {_MOST_LEVELS} values, too many to estimate.")
        sign = "has" if kind in ("set", "concept") else "="
        if sign == "=":
            del groups[commonest := max(groups, key=lambda level: groups[level].sum())]
            references.append(f"{name} = {commonest}")
        terms |= {f"{name} {sign} {level}": cases.astype(float) for level, cases in groups.items()}
    return terms, references


def _standardised(terms: dict[str, Floats]) -> Floats:
    matrix = np.column_stack(list(terms.values()))
    spreads = matrix[:, 1:].std(axis=0)
    matrix[:, 1:] = (matrix[:, 1:] - matrix[:, 1:].mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    return matrix


def check_estimable(terms: dict[str, Floats]) -> None:
    matrix = _standardised(terms)
    if len(matrix) <= len(terms):
        raise CaseBaseError(
            f"{len(matrix)} cases have all these values, too few for {len(terms)} coefficients."
        )
    left_over = np.abs(np.diag(np.linalg.qr(matrix, "r"))) / len(matrix) ** 0.5
    if (left_over < 1e-8).any():
        name = list(terms)[int((left_over < 1e-8).argmax())]
        raise CaseBaseError(f"{name} follows exactly from the terms before it. Leave one out.")


def check_separation(terms: dict[str, Floats], events: Any, outcome: str) -> None:
    """Refuse data in which some direction never has an event on the wrong side."""
    names = [
        name
        for name, values in list(terms.items())[1:]
        if values[events].min() >= values[~events].max()
        or values[events].max() <= values[~events].min()
    ]
    if not names:
        signed = np.unique(_standardised(terms) * np.where(events, 1, -1)[:, None], axis=0)
        best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
        if best.x is None or (signed @ best.x).max() < 1e-5:
            return
        names = [name for name, size in zip(terms, best.x, strict=True) if abs(size) > 1e-6]
        names = [" together with ".join([name for name in names if name != INTERCEPT][:6])]
    raise CaseBaseError(
        f"Separation: {outcome} is predicted perfectly, for all cases or for some, by "
        f"{'; '.join(names[:6])}. The coefficient would be infinite. Leave that term out, merge "
        "its rare levels, or check that it was not recorded after the outcome. For prediction "
        "alone, `cbr evaluate --method logit` is penalised and stays finite."
    )
