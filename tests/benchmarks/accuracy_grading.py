"""Texture grades of BUSI's ultrasounds: python -m tests.benchmarks.accuracy_grading

Five folds, with near-duplicates kept together.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

import cbr
from casebases.readers.images import Photo
from cbr.wound.grading import Grader
from tests.benchmarks.harness import DATA


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "busi.cbr"
        index = DATA / "images" / "busi" / "index.csv"
        cbr.import_cases(path, index, outcome="label", patient="near_duplicate_group")
        with cbr.CaseBase.open(path) as base:
            table = base.table
            truth = np.array([table.text("label", position) for position in range(len(table))])
            given = np.empty(len(table), object)
            folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
            for train, test in folds.split(truth, truth, table.groups):
                grader = Grader(table.take(train))
                for position in test:
                    photo = Photo.from_item(base.store.item("media", table["file"].value(position)))
                    given[position] = grader.grade(photo).grade or "none"
    grades = np.unique(truth)
    print(f"accuracy {(given == truth).mean():.3f}; {(given == 'none').sum()} without a grade")
    print(f"balanced {np.mean([(given[truth == g] == g).mean() for g in grades]):.3f}")
    print(f"always the commonest grade {max((truth == g).mean() for g in grades):.3f}")


if __name__ == "__main__":
    main()
