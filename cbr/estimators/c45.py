"""C4.5 as a scikit-learn classifier."""

from typing import Any, Self, cast

from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from casebases.schema import Attribute
from cbr.estimators.base import TableEstimator
from cbr.reuse.methods.c45 import C45
from cbr.reuse.methods.registry import make_method


class C45Classifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Quinlan's C4.5 on a DataFrame with numbers, text and gaps. It has `n_leaves_` once fitted.

    A lower `confidence` prunes harder. `discretise` first cuts numbers by the MDL rule.

    >>> import pandas as pd
    >>> cases = pd.DataFrame({"glucose": [5, 6, 6, 9, 11, 12]})
    >>> print(C45Classifier().fit(cases, ["no"] * 3 + ["yes"] * 3).rules())
    IF glucose <= 6 THEN no (3 cases, 0 wrong)
    IF glucose > 6 THEN yes (3 cases, 0 wrong)
    """

    def __init__(
        self,
        confidence: float = 0.25,
        min_cases: float = 2,
        prune: bool = True,
        discretise: bool = False,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_cases = min_cases
        self.prune = prune
        self.discretise = discretise
        self.attributes = attributes

    def fit(self, X: Any, y: Any) -> Self:
        method = make_method(
            "c45-discretised" if self.discretise else "c45",
            confidence=self.confidence,
            min_cases=self.min_cases,
            prune=self.prune,
        )
        table = self._fit_table(X)
        self.method_ = cast(C45, method).fit(table, self._class_outcomes(y, table))
        self.n_leaves_ = self.method_.leaves
        return self

    def predict_proba(self, X: Any) -> Any:
        table = self._query_table(X)
        return self.method_.predict(table)

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.n_leaves_

    def rules(self) -> str:
        """The tree as text, a rule to a line."""
        check_is_fitted(self)
        return "\n".join(map(str, self.method_.rules()))
