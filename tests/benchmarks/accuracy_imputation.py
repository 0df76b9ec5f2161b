"""The default imputer's error beside scikit-learn's, on three real tables."""

import warnings

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import cbr
from tests.benchmarks.harness import DATA


def load(name, folder=DATA):
    """A table's features, without its id and outcome."""
    if name == "pima":
        frame = pd.DataFrame(arff.loadarff(folder / "uci" / "diabetes.arff")[0]).iloc[:, :-1]
        frame.iloc[:, 1:6] = frame.iloc[:, 1:6].replace(0, np.nan)
        return frame
    frame = pd.read_csv(folder / "clinical" / f"{name}.csv")
    return frame.drop(columns=["ID", frame.columns[-1]], errors="ignore")


def _peer(imputer, holed, numbers):
    """Peers get standardised numbers, and each category as indicators that keep its gaps."""
    parts = [(holed[numbers] - holed[numbers].mean()) / holed[numbers].std()]
    for name in holed.columns.difference(numbers):
        indicators = pd.get_dummies(holed[name], prefix=name, drop_first=True, dtype=float)
        parts.append(indicators.mask(holed[name].isna(), axis=0))
    with warnings.catch_warnings(action="ignore"):
        filled = imputer.fit_transform(pd.concat(parts, axis=1).to_numpy())[:, : len(numbers)]
    return filled * holed[numbers].std().to_numpy() + holed[numbers].mean().to_numpy()


def errors(frame, shares, repeats):
    """Each imputer's mean (RMSE, MAE) on hidden numbers, in their columns' standard deviations."""
    numbers, found = frame.select_dtypes("number").columns, {}
    for share in shares:
        for repeat in range(repeats):
            random = np.random.default_rng([100, round(share * 100), repeat])
            hidden = frame.notna() & (random.random(frame.shape) < share)
            holed = frame.mask(hidden)
            filled = {
                "CaseImputer": cbr.CaseImputer().fit_transform(holed)[numbers].to_numpy(),
                "KNNImputer": _peer(KNNImputer(), holed, numbers),
                "IterativeImputer": _peer(IterativeImputer(), holed, numbers),
            }
            for name, values in filled.items():
                wrong = ((frame[numbers] - values) / frame[numbers].std()).to_numpy()
                wrong = wrong[hidden[numbers].to_numpy()]
                found.setdefault(name, []).append(
                    [np.sqrt((wrong**2).mean()), np.abs(wrong).mean()]
                )
    return {name: np.mean(each, axis=0) for name, each in found.items()}


def main():
    print("| Table | Hidden | CaseImputer | KNNImputer | IterativeImputer |")
    nhanes = load("nhanes_hypertension")
    for name, frame, repeats in (
        ("Pima", load("pima"), 20),
        ("Framingham", load("framingham"), 3),
        ("NHANES", nhanes, 1),
        ("NHANES, numbers alone", nhanes.select_dtypes("number"), 1),
    ):
        for share in (0.05, 0.2, 0.35):
            found = errors(frame, [share], repeats)
            cells = " | ".join(f"{rmse:.3f} / {mae:.3f}" for rmse, mae in found.values())
            print(f"| {name} | {share:.0%} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
