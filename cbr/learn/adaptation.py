"""Fitting adaptation in each fold: the effects, then as many rules as help on held-out cases."""

from typing import Any, NamedTuple

import numpy as np

from cbr.compiled import in_parallel
from cbr.learn.additive import Additive, Basis, fit_additive
from cbr.learn.binning import choose_terms
from cbr.learn.rules import Booster
from cbr.learn.study import FOLDS, Study
from cbr.learn.targets import Targets
from cbr.progress import Progress
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats
from cbr.reuse.effects import Rules, additive_scores
from cbr.reuse.learned import HEAD_START
from cbr.reuse.terms import Bins, Term, bin_table, term_starts

#: Cases x terms x outputs. Past this, a fold fits its effects to a sample.
_MOST_WORK = 40_000_000
_MOST_CLASSES, _MOST_CLASSES_FOR_RULES = 100, 30
_RULES_PER_ROUND, _PATIENCE = 10, 3
#: Cases x terms x rounds.
_RULE_WORK = 45_000_000


class Adaptation(NamedTuple):
    terms: list[Term]
    bins: Bins
    #: For each fold.
    effects: list[Floats]
    rules: list[Rules]
    doubts: Floats

    def spreads(self, names: list[str]) -> list[Floats]:
        """How much each attribute's effects vary over the cases: in each fold, and on average."""
        cells = term_starts(self.terms)[:-1] + self.bins[:: len(self.bins) // 1000 + 1]
        owners = np.searchsorted(names, [term.attribute for term in self.terms])
        variances = [sum(row[cells].var(axis=0) for row in effects) for effects in self.effects]
        spreads: list[Any] = [np.bincount(owners, each, len(names)) ** 0.5 for each in variances]
        return [*spreads, np.mean(spreads, axis=0)]


def _no_adaptation(targets: Targets) -> Adaptation:
    effects, bins = np.empty((targets.outputs, 0)), np.empty((len(targets), 0), np.uint16)
    return Adaptation([], bins, [effects] * FOLDS, [_no_rules(targets)] * FOLDS, np.empty(0))


def _no_rules(targets: Targets) -> Rules:
    return Rules(np.empty((0, 1, 3), np.int32), np.empty((0, 2, targets.outputs), np.float32))


def fit_adaptation(study: Study, index: Index) -> Adaptation:
    """`index` holds all the base's cases, against which a photo's features are standardised."""
    table, targets, fold_of, seed = study.table, study.targets, study.fold_of, study.seed
    terms, centres = choose_terms(table, index) if study.settings.adapt else ([], [])
    if not terms or targets.classes > _MOST_CLASSES:
        return _no_adaptation(targets)
    bins = bin_table(terms, table, index)
    basis, fitted = Basis(terms, centres, bins), dict[int, Additive]()
    most = max(_MOST_WORK // (len(terms) * targets.outputs), 5000)

    def fit(fold: int, _: int) -> None:
        cases = np.flatnonzero(fold_of != fold)
        cases = np.sort(np.random.default_rng([seed, fold]).permutation(cases)[:most])
        fitted[fold] = fit_additive(basis, bins[cases], targets.take(cases))

    # A few at a time, so that progress is reported, and a cancel is heard, on the caller's thread.
    for first in range(0, FOLDS, 3):
        study.progress("Fitting adaptation", first, FOLDS)
        in_parallel(lambda n, stop: fit(first + n, stop), min(3, FOLDS - first), 1)  # noqa: B023
    effects = [fitted[fold].effects for fold in range(FOLDS)]
    doubts = np.mean([fitted[fold].doubts for fold in range(FOLDS)], axis=0)
    rules = [_no_rules(targets)] * FOLDS
    if targets.classes <= _MOST_CLASSES_FOR_RULES:
        boosters = []
        for fold in range(FOLDS):
            scores = additive_scores(bins, basis.starts, effects[fold])
            scores = (
                HEAD_START * scores + (1 - HEAD_START) * targets.take(fold_of != fold).base_scores()
            )
            random = np.random.default_rng([seed, fold])
            boosters.append(Booster(terms, bins, targets, scores, fold_of == fold, random))
        rules = _boost(boosters, study.progress)
    return Adaptation(terms, bins, effects, rules, doubts)


def _boost(boosters: list[Booster], progress: Progress) -> list[Rules]:
    """All folds grow in step, and keep the number of rules that was best over all of them."""

    def grow(start: int, stop: int) -> None:
        for booster in boosters[start:stop] * _RULES_PER_ROUND:
            booster.grow(*shape)

    size = boosters[0].bins.size
    rounds = int(np.clip(_RULE_WORK // size, 12, 40))
    # Depth, rate and share: more cases bear deeper rules and longer steps.
    cases = len(boosters[0].bins)
    shape = (4, 0.1, 0.6) if cases < 2000 else (5, 0.12, 0.7) if cases < 20_000 else (6, 0.2, 0.8)
    losses = [sum(booster.held_out_loss() for booster in boosters)]
    best = 0
    while len(losses) <= rounds and len(losses) - best <= _PATIENCE:
        progress("Looking for combinations", len(losses) - 1, rounds)
        # Threads only get in each other's way on a small table.
        in_parallel(grow, len(boosters), 1 if size > 50_000 else len(boosters))
        losses.append(sum(booster.held_out_loss() for booster in boosters))
        if losses[-1] < losses[best] - 0.1:
            best = len(losses) - 1
    kept = _RULES_PER_ROUND * max(best, 1)
    return [Rules(*map(np.concatenate, zip(*b.grown[:kept], strict=True))) for b in boosters]
