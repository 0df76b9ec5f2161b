"""Fitting the weights: without each fold in turn, and then on all cases."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cbr.learn.fitness import Fitness
from cbr.learn.genetic import Generation, evolve
from cbr.learn.judged import Judged
from cbr.learn.knowledge import Knowledge
from cbr.learn.pairs import sample_pairs
from cbr.learn.ranking import info_gain, relieff
from cbr.learn.study import FOLDS, Study
from cbr.retrieve.scan import Floats

#: ReliefF seeds the population from about so many cases.
_RANKED = 2000
_MOST_RANKED_CLASSES = 30


def fit_weights(
    study: Study,
    knowledge: Knowledge,
    judged: Judged,
    hints: list[Floats],
    watch: Callable[[Generation], None],
) -> tuple[Floats, list[Floats]]:
    """The weights from all cases; and the rates without each fold, then from all cases.

    `hints` holds, in the same order as the rates, how much each attribute's effects vary.
    """
    table, names, random = study.table, study.names, np.random.default_rng(study.seed)
    pairs = sample_pairs(study.index, study.targets, random)
    if pairs.candidates.shape[1] < len(table) and study.settings.weights != "equal":
        # Which cases are near depends on the weights, so a first fit chooses the candidates.
        rough = np.exp(Fitness(pairs, names, knowledge, judged, hints[-1]).descend()[:-1])
        index = study.index_of(table, dict(zip(names, rough, strict=True)))
        pairs = sample_pairs(index, study.targets, random)
    rates = []
    for fold in range(FOLDS + 1):
        study.progress("Fitting weights", fold, FOLDS + 1)
        kept = study.fold_of != fold
        some, held = pairs if kept.all() else pairs.among(kept), table.rows[~kept]
        fitness = Fitness(some, names, knowledge.without(held), judged.without(held), hints[fold])
        genes = _search(study, fitness, kept, watch if kept.all() else None)
        rates.append(np.exp(genes[:-1] + genes[-1]))
    return fitness.limits.weights(genes), rates


def _search(
    study: Study,
    fitness: Fitness,
    kept: NDArray[np.bool_],
    watch: Callable[[Generation], None] | None,
) -> Floats:
    settings, cases = study.settings, np.flatnonzero(kept)
    if settings.weights == "equal":
        return fitness.scaled(np.ones(len(study.names)))
    if settings.weights in ("relieff", "infogain"):
        return fitness.scaled(_scores(study, settings.weights, cases))
    errors, seeds = settings.fitness == "errors", [fitness.descend()]
    # A fold evolves only where the gradient cannot reach the optimum of the same fitness.
    if settings.weights == "gradient" or not (watch or errors or fitness.limits.stated):
        return seeds[0]
    seeds.append(fitness.scaled(np.exp(fitness.favour)))
    for method in ("relieff", "infogain") if len(study.classes) <= _MOST_RANKED_CLASSES else ():
        scores = _scores(study, method, cases[:: len(cases) // _RANKED + 1])
        seeds.append(fitness.scaled(scores + scores.mean()))
    return evolve(
        seeds,
        lambda genes: fitness.of(genes, errors),
        fitness.limits.repair,
        settings.population,
        settings.generations,
        study.seed,
        watch or (lambda _: None),
    )


def _scores(study: Study, method: str, cases: NDArray[np.int64]) -> Floats:
    table, outcomes = study.table.take(cases), study.outcomes.take(cases)
    if np.ptp(outcomes.values) == 0:
        return np.ones(len(study.names))
    scores = info_gain(table, outcomes) if method == "infogain" else relieff(table, outcomes)
    return np.maximum([scores[name] for name in study.names], 0)
