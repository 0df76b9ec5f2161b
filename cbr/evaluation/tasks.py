"""The units of work. Each sees one fold's training cases, and gives plain arrays."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cbr.evaluation.case_method import method_for
from cbr.evaluation.folds import Fold
from cbr.evaluation.probing import probe
from cbr.evaluation.study import Study, keeping
from cbr.evaluation.variants import BASELINE, Variant
from cbr.learn.ranking.choosing import rank
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.mlp import Mlp

Arrays = dict[str, NDArray[Any]]
HISTORY = "history_"


@dataclass(frozen=True)
class RankTask:
    fold: Fold
    ranker: str
    resumable = True

    @property
    def kind(self) -> str:
        return self.ranker

    def run(self, study: Study) -> Arrays:
        train, start = self.fold.train(study.table.groups), time.process_time()
        with threadpool_limits(1):
            ranking = rank(study.table.take(train), study.outcomes.take(train), [self.ranker])
        seconds = np.array(time.process_time() - start)
        return {"order": np.array(list(ranking.scores[self.ranker])), "seconds": seconds}


@dataclass(frozen=True)
class FitTask:
    fold: Fold
    number: int
    variant: Variant
    #: The features to keep; empty for all.
    features: list[str]

    @property
    def kind(self) -> str:
        return self.variant.varies or self.variant.label

    @property
    def resumable(self) -> bool:
        """A user's code may have changed since the run was interrupted."""
        return self.variant.is_built_in

    def run(self, study: Study) -> Arrays:
        table = keeping(study.table, self.features) if self.features else study.table
        train, test = self.fold.train(table.groups), self.fold.test
        knowledge = study.knowledge.without(np.delete(table.rows, train))
        method = method_for(self.variant.reuse, study.seed, knowledge)
        cases, outcomes = table.take(train), study.outcomes.take(train)
        tested, truth = table.take(test), study.outcomes.take(test)
        if isinstance(method, Mlp) and self.number == 0:
            method.watch(tested, truth)
        # One thread, so that sums come out the same on every machine and in every worker.
        with threadpool_limits(1):
            method.fit(cases, outcomes)
            found = {"predicted": method.answers(table.take(self.fold.held))}
            if (nearest := method.retrieve(tested, min(study.k, len(train)))) is not None:
                found |= retrieval_scores(nearest, truth, outcomes)
            if self.variant.label == BASELINE:
                chance = _relevant_counts(truth, outcomes) / len(train)
                found |= {"precision_at_k": chance, "ndcg": chance}
            elif not self.variant.varies:
                found |= probe(method, study, train, test, self.number)
        if isinstance(method, Mlp) and self.number == 0:
            found |= {HISTORY + name: np.array(values) for name, values in method.history.items()}
        return found


def _reach(training: Outcomes) -> float:
    """A retrieved case is relevant when of the query's class, or within half a deviation of it."""
    return 0.0 if training.classes else float(training.values.std()) / 2


def _relevant_counts(truth: Outcomes, training: Outcomes) -> NDArray[Any]:
    ordered, reach = np.sort(training.values), _reach(training)
    highest = ordered.searchsorted(truth.values + reach, "right")
    return np.asarray(highest - ordered.searchsorted(truth.values - reach))


def retrieval_scores(nearest: NDArray[Any], truth: Outcomes, training: Outcomes) -> Arrays:
    """Each query's precision at k and normalised discounted cumulative gain."""
    differences = np.abs(training.values[nearest] - truth.values[:, None])
    relevant, k = (nearest >= 0) & (differences <= _reach(training)), nearest.shape[1]
    discounts = 1 / np.log2(np.arange(k) + 2)
    best = np.cumsum(discounts)[np.clip(_relevant_counts(truth, training), 1, k) - 1]
    return {"precision_at_k": relevant.mean(axis=1), "ndcg": relevant @ discounts / best}
