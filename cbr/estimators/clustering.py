"""Clustering of mixed records, steered by must-links and cannot-links."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from casebases.errors import CaseBaseError
from casebases.schema import Attribute
from cbr.cluster.colouring import MOST_STEPS
from cbr.cluster.fit import Grouping, Settings, fit
from cbr.cluster.links import Links
from cbr.cluster.quality import best_count, compare_counts
from cbr.cluster.space import Space
from cbr.estimators.base import TableEstimator

Pairs = Iterable[Sequence[float]] | None


class ConstrainedClustering(ClusterMixin, TableEstimator):  # type: ignore[misc]
    """k-means on a DataFrame with numbers, text and gaps, in a metric learned from constraints.

    `n_clusters=None` chooses k, and keeps the evidence in `indices_`. A row is an outlier, labelled
    -1, past `outlier_fence` interquartile ranges (None for never). With `warm_start`, a fit to the
    same rows goes on from the last one, keeps the clusters' numbers, and lists rows in `moved_`.

    >>> ages = [[30], [32], [34], [70], [72], [74]]
    >>> ConstrainedClustering(2).fit(ages, must_link=[(2, 3)]).labels_
    array([1, 1, 0, 0, 0, 0])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        n_init: int = 10,
        outlier_fence: float | None = 1.5,
        max_steps: int = MOST_STEPS,
        warm_start: bool = False,
        random_state: Any = 0,
        attributes: list[Attribute] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.outlier_fence = outlier_fence
        self.max_steps = max_steps
        self.warm_start = warm_start
        self.random_state = random_state
        self.attributes = attributes

    def fit(
        self, X: Any, y: Any = None, must_link: Pairs = None, cannot_link: Pairs = None
    ) -> Self:
        """A link is two row positions and, if it is not hard, a confidence. `y` is not used.

        Raises `Contradiction`, `Infeasible` (with the links to blame) or `Undecided`.
        """
        k, seed = self.n_clusters, self.random_state
        if not isinstance(k, int | np.integer | None):
            raise CaseBaseError(f"n_clusters must be a whole number, or None to choose, not {k!r}.")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        settings = Settings(self.n_init, self.outlier_fence, self.max_steps, int(seed))
        space = Space(self._fit_table(X))
        size = space.points.size
        must, cannot = (() if pairs is None else pairs for pairs in (must_link, cannot_link))
        links = Links.from_pairs(must, cannot, size)
        last = getattr(self, "labels_", None)
        start = last if self.warm_start and last is not None and len(last) == size else None
        if k is None and start is not None:
            k = int(start.max()) + 1
        elif k is None:
            self.indices_ = compare_counts(space.points, links, settings)
            k = best_count(self.indices_)
        given = k, self.outlier_fence, space.signature.tolist()
        added = links.added_to(self.links_) if start is not None and given == self._given else None
        if added is None or not self.grouping_.meets(added):
            self.grouping_: Grouping = fit(space.points, links, int(k), settings, start)
        self._given: tuple[Any, ...] = given
        self.links_: Links = links
        self.space_, self.n_clusters_ = space, int(k)
        self.labels_ = self.grouping_.labels
        self.moved_ = np.flatnonzero(False if start is None else start != self.labels_)
        return self

    def predict(self, X: Any) -> Any:
        """The clusters of new rows, which no constraint binds."""
        check_is_fitted(self, "grouping_")
        return self.grouping_.predict(self.space_.place(self._query_table(X)))

    def suggest(self, n_pairs: int = 10) -> list[tuple[int, int]]:
        """The pairs of fitted rows whose answer would help most; none is already implied."""
        from cbr.cluster.suggest import suggest_pairs

        check_is_fitted(self, "grouping_")
        found = suggest_pairs(self.space_.points, self.links_, self.grouping_, n_pairs)
        return [(first, second) for first, second, _ in found]
