"""Nearest neighbours on mixed records."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from casebases.errors import CaseBaseError
from casebases.frames import FrameReader, as_frame, schema_from_frame, with_attributes
from casebases.schema import Attribute
from cbr.retrieve.index import Index


class Retriever(BaseEstimator):  # type: ignore[misc]
    """Exact nearest neighbours on a DataFrame with numbers, text and gaps.

    `weights` maps columns to weights (1 when absent). `measures` maps columns to a measure's name,
    its settings as a dict, or a function of two values. `attributes` states kinds that would
    otherwise be inferred.

    >>> import pandas as pd
    >>> cases = pd.DataFrame({"age": [50, 60, 70], "sex": ["F", "M", "F"]})
    >>> Retriever().fit(cases).kneighbors({"age": 68, "sex": "F"}, n_neighbors=2)[1]
    array([[2, 0]])
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        weights: Mapping[str, float] | None = None,
        measures: Mapping[str, Any] | None = None,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.measures = measures
        self.attributes = attributes

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = as_frame(X)
        if frame.empty:
            raise CaseBaseError("X needs at least one row and one column.")
        schema = with_attributes(schema_from_frame(frame), self.attributes or [])
        for name, measure in (self.measures or {}).items():
            if callable(measure):
                measure = {"name": "function", "function": measure}
            settings = {"name": measure} if isinstance(measure, str) else measure
            schema = schema.change(str(name), measure=settings)
        weights = {str(name): weight for name, weight in (self.weights or {}).items()}
        self.reader_ = FrameReader(schema)
        self.index_ = Index(self.reader_.read(frame), weights)
        self.n_features_in_ = len(schema)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Each query's (1 - similarity, row positions), nearest first and ties by position.

        A query may lack columns. Without `X`, each fitted row is asked, and left out of its own
        answer. There are fewer than `n_neighbors` columns when there are fewer cases.
        """
        if not hasattr(self, "index_"):
            check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if k < 1:
            raise CaseBaseError(f"n_neighbors must be 1 or more, not {k}.")
        table = self.index_.table
        if X is None:
            found = self.index_.nearest(table, min(k, len(table) - 1), own=table.groups)
        else:
            frame = as_frame(X)
            if not hasattr(X, "keys") and frame.columns.dtype.kind == "i":
                if frame.shape[1] != len(table.schema):
                    raise CaseBaseError(f"X has {frame.shape[1]} columns, not {len(table.schema)}.")
                frame = frame.set_axis(table.schema.names, axis=1)
            found = self.index_.nearest(self.reader_.read(frame), min(k, len(table)))
        return (found.distances, found.positions) if return_distance else found.positions
