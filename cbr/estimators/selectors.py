"""Attribute ranking and selection, as transformers that keep the chosen columns."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from casebases.errors import CaseBaseError
from casebases.schema import Attribute
from casebases.table import Table
from cbr.estimators.base import TableEstimator
from cbr.learn.ranking import fssmc, info_gain, relieff
from cbr.learn.ranking.choosing import METHODS, select
from cbr.learn.ranking.subsets import SubsetScore
from cbr.retrieve.outcomes import Outcomes


class _Selector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    support_: NDArray[np.bool_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read(self, X: Any, y: Any, groups: Any) -> tuple[Table, Outcomes]:
        """`y` is classes, unless it holds fractions or is numbers that are mostly distinct."""
        table = self._fit_table(X, groups)
        y = self._checked_target(y, table)
        is_varied = y.dtype.kind in "iuf" and len(np.unique(y)) > max(20, len(y) ** 0.5)
        is_number = is_varied or type_of_target(y, input_name="y") == "continuous"
        return table, (self._number_outcomes if is_number else self._class_outcomes)(y, table)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """The chosen columns as they came: a DataFrame stays one, with its text and gaps."""
        support = self._get_support_mask()
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False)
        validate_data(self, X, skip_check_array=True, reset=False)
        return X.loc[:, support] if isinstance(X, pd.DataFrame) else X[:, support]


class _Ranker(_Selector):
    n_features_to_select: int | None

    def _scores(self, table: Table, outcomes: Outcomes) -> dict[str, float]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient, whose own rows are then not its neighbours."""
        wanted = self.n_features_to_select
        if wanted is not None and (wanted < 1 or wanted % 1):
            raise CaseBaseError(f"n_features_to_select must be a count, 1 or more, not {wanted}.")
        scores = self._scores(*self._read(X, y, groups))
        names = np.array(self.schema_.names)
        self.feature_importances_ = np.array([scores[name] for name in names])
        self.ranking_ = np.lexsort((names, -self.feature_importances_)).argsort() + 1
        self.support_ = self.ranking_ <= (wanted or max((self.feature_importances_ > 0).sum(), 1))
        return self


class InfoGain(_Ranker):
    """Ranks columns by information gain in bits, with MDL cuts for numbers.

    `transform` keeps the best `n_features_to_select`: by default all that score above 0.

    >>> cases = pd.DataFrame({"smokes": list("yynn") * 5, "sex": list("FMFM") * 5})
    >>> InfoGain().fit(cases, [1, 1, 0, 0] * 5).feature_importances_.round(3)
    array([1., 0.])
    """

    def __init__(
        self, n_features_to_select: int | None = None, attributes: list[Attribute] | None = None
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.attributes = attributes

    def _scores(self, table: Table, outcomes: Outcomes) -> dict[str, float]:
        return info_gain(table, outcomes)


class ReliefF(_Ranker):
    """Ranks columns by ReliefF, which sees interactions, from `n_samples` rows (None for all)."""

    def __init__(
        self,
        n_neighbors: int = 10,
        n_features_to_select: int | None = None,
        n_samples: int | None = METHODS["relieff"],
        random_state: int = 0,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_features_to_select = n_features_to_select
        self.n_samples = n_samples
        self.random_state = random_state
        self.attributes = attributes

    def _scores(self, table: Table, outcomes: Outcomes) -> dict[str, float]:
        return relieff(table, outcomes, self.n_neighbors, self.n_samples, self.random_state)


class FSSMC(_Ranker):
    """ReliefF from starter rows alone; when `weighted`, each counts for the rows it covers."""

    def __init__(
        self,
        n_neighbors: int = 10,
        n_features_to_select: int | None = None,
        weighted: bool = True,
        n_samples: int | None = METHODS["fssmc"],
        random_state: int = 0,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_features_to_select = n_features_to_select
        self.weighted = weighted
        self.n_samples = n_samples
        self.random_state = random_state
        self.attributes = attributes

    def _scores(self, table: Table, outcomes: Outcomes) -> dict[str, float]:
        settings = self.n_neighbors, self.weighted, self.n_samples, self.random_state
        return fssmc(table, outcomes, *settings)


class AttributeSearch(_Selector):
    """Chooses columns by "forward", "backward" or "branch-and-bound" search.

    `scoring` is "neighbours", "separation", or a function of a tuple of column names. `costs` maps
    columns to what they cost to measure, and `budget` limits their sum. The result, with the path
    that led to it, is `selection_`.
    """

    def __init__(
        self,
        search: str = "forward",
        n_features_to_select: int | None = None,
        scoring: str | SubsetScore | None = None,
        costs: Mapping[str, float] | None = None,
        budget: float | None = None,
        random_state: int = 0,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.search = search
        self.n_features_to_select = n_features_to_select
        self.scoring = scoring
        self.costs = costs
        self.budget = budget
        self.random_state = random_state
        self.attributes = attributes

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.selection_ = select(
            *self._read(X, y, groups),
            self.search,
            self.n_features_to_select,
            score=self.scoring,
            costs=self.costs,
            budget=self.budget,
            seed=self.random_state,
        )
        self.support_ = np.isin(self.schema_.names, self.selection_.chosen)
        return self
