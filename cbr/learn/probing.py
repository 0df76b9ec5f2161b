"""A quick model that shows how well any subset of the columns predicts an event."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from casebases.table import Table
from cbr.learn.binning import choose_terms
from cbr.learn.blending import area_under_curve
from cbr.learn.rules import Booster
from cbr.learn.targets import Targets
from cbr.retrieve.index import Index
from cbr.reuse.effects import Rules, rule_scores
from cbr.reuse.methods.protocol import patient_folds
from cbr.reuse.terms import bin_table

_MOST_ON_EACH_SIDE = 1500
_MOST_WORDS = 24
_RULES = 20


class Probe:
    """Boosted rules on a sample of the patients, judged on a third of them."""

    def __init__(self, table: Table, event: NDArray[np.bool_], names: list[str]) -> None:
        random = np.random.default_rng(0)
        sides = [random.permutation(np.flatnonzero(side)) for side in (event, ~event)]
        cases = np.concatenate([side[:_MOST_ON_EACH_SIDE] for side in sides])
        #: The cases on the rarer side.
        self.fewest = min(*map(len, sides), _MOST_ON_EACH_SIDE)
        table, self.targets = table.take(cases), Targets(event[cases].astype(np.float64), 2)
        index = Index(table, {a.name: float(a.name in names) for a in table.schema.features})
        self.terms = choose_terms(table, index, _MOST_WORDS)[0]
        self.bins = bin_table(self.terms, table, index)
        self.owners = np.array([term.attribute for term in self.terms])
        self.held_out = patient_folds(table.groups, 3, 0) == 0
        self._last: tuple[list[str], Booster] | None = None

    def _fitted(self, names: list[str]) -> Booster:
        if self._last is None or self._last[0] != names:
            used = np.flatnonzero(np.isin(self.owners, names))
            scores = self.targets.base_scores().repeat(len(self.targets), axis=1)
            terms, bins = [self.terms[term] for term in used], self.bins[:, used]
            random = np.random.default_rng(0)
            booster = Booster(terms, bins, self.targets, scores, self.held_out, random)
            for _ in range(_RULES):
                booster.grow(depth=3, rate=0.4, share=1)
            self._last = list(names), booster
        return self._last[1]

    def auc(self, names: list[str]) -> float:
        if not np.isin(self.owners, names).any():
            return 0.5
        booster = self._fitted(names)
        return area_under_curve(booster.held_scores[0], booster.held_targets.values > 0) or 0.5

    def strongest(self, names: list[str], spared: Collection[str] = ()) -> str:
        """The column whose shuffling harms the model most, if it uses any but the `spared`."""
        booster = self._fitted(names)
        rules = Rules(*map(np.concatenate, zip(*booster.grown, strict=True)))
        owners, harm = self.owners[np.isin(self.owners, names)], {}
        shuffled = np.random.default_rng(0).permutation(booster.held_bins)
        for name in sorted(set(owners[rules.questions[:, :, 0]].ravel().tolist()) - set(spared)):
            bins = np.where(owners == name, shuffled, booster.held_bins)
            scores = self.targets.base_scores() + rule_scores(bins, rules)
            harm[name] = booster.held_targets.judge(scores)[0].sum()
        return str(max(harm, key=harm.__getitem__, default=""))
