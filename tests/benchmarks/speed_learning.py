"""A default fit beside CatBoost's, and fitness evaluations beside `cross_val_score`.

With `--large`, the fit on 100,000 rows too, which takes about a minute more.
"""

import sys

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from casebases.frames import table_from_frame
from cbr import CaseClassifier
from cbr.learn.fitness import Fitness
from cbr.learn.judged import Judged
from cbr.learn.knowledge import Knowledge
from cbr.learn.pairs import sample_pairs
from cbr.learn.targets import Targets
from cbr.retrieve.index import Index
from tests.benchmarks.harness import best_seconds, report
from tests.benchmarks.learning_data import load, peer

POPULATION = 32


def fit(name):
    frame, classes, patients = load(name)
    CaseClassifier().fit(frame[:600], classes[:600])
    ours = best_seconds(lambda: CaseClassifier().fit(frame, classes, groups=patients), 1, False)
    theirs = best_seconds(lambda: peer("catboost").fit(frame, classes), 1, False)
    report(f"Default fit, {name}, {len(frame):,} rows", ours, "CatBoost", theirs)


def generation(name):
    """What a DEAP script does for each individual: scale the columns, and cross-validate kNN."""
    frame, classes, _ = load(name)
    frame = frame.fillna(frame.median())
    points = ((frame - frame.min()) / (frame.max() - frame.min())).to_numpy()
    index, random = Index(table_from_frame(frame)), np.random.default_rng(0)
    pairs = sample_pairs(index, Targets(1.0 * classes, classes.max() + 1), random)
    names = sorted(index.names)
    fitness = Fitness(pairs, names, Knowledge(), Judged.of(index, ()), np.zeros(len(names)))
    genes = random.normal(0, 0.5, (POPULATION, len(names) + 1))

    def one_by_one():
        for weights in np.exp(genes[:, :-1]):
            cross_val_score(KNeighborsClassifier(), points * weights, classes, cv=5)

    ours, theirs = best_seconds(lambda: fitness.of(genes)), best_seconds(one_by_one, 1, False)
    report(f"Fitness of {POPULATION} sets of weights, {name}", ours, "cross_val_score", theirs)


if __name__ == "__main__":
    generation("diabetes")
    generation("framingham")
    fit("ist_baseline")
    if "--large" in sys.argv:
        fit("diabetes130")
