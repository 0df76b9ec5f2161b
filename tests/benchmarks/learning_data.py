"""The tables, folds and peers on which learning is measured."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from casebases.readers import read_table
from tests.benchmarks.harness import DATA

UCI = ("breast-w", "credit-a", "diabetes", "glass", "heart-c", "heart-h", "labor")
EASY_UCI = ("iris", "soybean", "hypothyroid", "mushroom")
CLINICAL = {
    "framingham": ("framingham.csv", "TenYearCHD", []),
    "nhanes_hypertension": ("nhanes_hypertension.csv", "high_bp", ["ID"]),
    "ist_baseline": ("ist_baseline.csv", "outcome_6m", ["row"]),
    "diabetes130": ("diabetes130.csv.gz", "readmitted", ["encounter_id", "patient_nbr"]),
}
SETS = (*UCI, *EASY_UCI, *CLINICAL)
PEERS = ("logistic", "forest", "catboost")
_CODES = ("HOSPNUM", "admission_type_id", "discharge_disposition_id", "admission_source_id")


def load(name):
    """The features as a raw frame, the classes as numbers, and the patients if there are any."""
    patients = None
    if name in CLINICAL:
        file, outcome, unused = CLINICAL[name]
        frame = pd.read_csv(
            DATA / "clinical" / file,
            keep_default_na=False,
            na_values=["", "?", "NA"],
            dtype=dict.fromkeys(_CODES, str),
            low_memory=False,
        )
        if name == "diabetes130":
            frame = frame[~frame["discharge_disposition_id"].isin(["11", "19", "20"])]
            patients = frame["patient_nbr"].to_numpy()
        frame = frame.drop(columns=unused)
    else:
        raw = read_table(DATA / "uci" / f"{name}.arff")
        frame = pd.DataFrame({n: c.cells() for n, c in raw.columns.items()})
        frame = frame.mask(frame.isin(["?", ""]))
        outcome = frame.columns[-1]
        for column in frame.columns[:-1]:
            if column not in raw.declared or raw.declared[column].kind == "number":
                frame[column] = pd.to_numeric(frame[column])
    kept = (frame[outcome].map(frame[outcome].value_counts()) >= 5).to_numpy()
    frame = frame[kept].dropna(axis=1, how="all").reset_index(drop=True)
    classes = pd.factorize(frame.pop(outcome), sort=True)[0]
    return frame, classes, None if patients is None else patients[kept]


def folds(classes, patients):
    """Five folds. Of a table past 15,000 rows the first two are used, and past 50,000 one."""
    if patients is None:
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(classes, classes)
    else:
        splitter = StratifiedGroupKFold(5, shuffle=True, random_state=0)
        splits = splitter.split(classes, classes, patients)
    return list(splits)[: 1 if len(classes) > 50_000 else 2 if len(classes) > 15_000 else 5]


def peer(name):
    """A peer with its defaults, on the one-hot table."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    if name == "catboost":
        from catboost import CatBoostClassifier

        numbers, model = "passthrough", CatBoostClassifier(verbose=0, allow_writing_files=False)
    elif name == "forest":
        model = RandomForestClassifier(random_state=0)
    else:
        model = LogisticRegression(max_iter=1000)
    one_hot = OneHotEncoder(
        handle_unknown="ignore", max_categories=64, sparse_output=False, dtype=np.float32
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (one_hot, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, model)


def scores(classes, probabilities):
    """AUC (macro, one against the rest) and log-loss."""
    labels = np.arange(probabilities.shape[1])
    auc = np.mean([roc_auc_score(classes == c, probabilities[:, c]) for c in np.unique(classes)])
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)
    return float(auc), float(log_loss(classes, probabilities, labels=labels))
