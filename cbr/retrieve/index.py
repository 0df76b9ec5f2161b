"""A table made ready for the scan: its features, their measures and their weights."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.retrieve import kernels, scan
from cbr.retrieve.scan import Floats, Neighbours, Probes
from cbr.similarity.comparers import CategoryComparer, Comparer, LookupComparer, NumberComparer
from cbr.similarity.registry import bind
from cbr.similarity.scales import SAMPLE_SIZE, Axes, Scale

#: What an unknown stored value costs: the expected difference from the query's value, the
#: largest possible one, or nothing, with the distance rescaled to the attributes compared.
GapRule = Literal["expected", "largest", "rescale"]
#: Added to an expected difference, so that a known value wins a tie with an unknown one.
GAP_SURCHARGE = 1e-7
_GAP_SAMPLE = 32
_MOST_TABLE_ENTRIES = 8_000_000


class Index:
    """Finds the cases most similar to queries.

    Features without a weight in `weights` weigh 1. One that weighs 0, or that no case knows, is
    left out. Numeric features without a scale in `scales` get one from the table.
    """

    def __init__(
        self,
        table: Table,
        weights: Mapping[str, float] | None = None,
        scales: Mapping[str, Scale] | None = None,
        power: int = 1,
        gaps: GapRule = "expected",
    ) -> None:
        self.table, self.gap_rule = table, gaps
        weights = {table.schema[name].name: weight for name, weight in (weights or {}).items()}
        if not all(0 <= weight < np.inf for weight in weights.values()):
            raise CaseBaseError("A weight must be a number, 0 or more.")
        bound = []
        for attribute in table.schema.features:
            if weights.get(attribute.name, 1) > 0 and table[attribute.name].known.any():
                scale = (scales or {}).get(attribute.name)
                bound.append(bind(table, attribute, scale if scale and len(scale.sample) else None))
        self.numbers = [c for c in bound if isinstance(c, NumberComparer)]
        self.categories = [c for c in bound if isinstance(c, CategoryComparer)]
        self.lookups = [c for c in bound if isinstance(c, LookupComparer)]
        #: In the scan's order, as are `names` and the columns of all that it gives.
        self.comparers: list[Comparer] = [*self.numbers, *self.categories, *self.lookups]
        self.names = [comparer.attribute.name for comparer in self.comparers]

        self._axes = Axes([comparer.axis for comparer in self.numbers])
        self._sample_sizes = np.array([len(c.sample) for c in self.numbers], np.int64)
        self._samples = np.zeros((len(self.numbers), SAMPLE_SIZE))
        for sample, comparer in zip(self._samples, self.numbers, strict=True):
            sample[: len(comparer.sample)] = comparer.sample
        coded = [comparer.encode() for comparer in self.comparers[len(self.numbers) :]]
        sizes = [len(c.column.levels) for c in self.categories]
        sizes += [len(c.distinct[0]) for c in self.lookups]
        counts = [
            np.bincount(c + 1, minlength=n + 1)[1:] for c, n in zip(coded, sizes, strict=True)
        ]
        self._counts = counts[len(self.categories) :]
        # Each level's chance of a mismatch, after entries for "never seen" (-2) and unknown (-1).
        mismatch = [np.r_[1, np.nan, 1 - c / c.sum()] for c in counts[: len(self.categories)]]
        self._mismatch = np.concatenate([[], *mismatch])
        self._mismatch_starts = np.cumsum([2, *map(len, mismatch)])[:-1]
        self.cases = scan.build_cases(
            self._placed(table),
            np.array(coded, np.int32).reshape(len(coded), len(table)).T,
            np.array([weights.get(name, 1.0) for name in self.names]),
            sizes[len(self.categories) :],
            power,
            rescale=gaps == "rescale",
        )
        self._everyone = np.ones(len(table), np.bool_)

    def _placed(self, table: Table) -> Floats:
        values = np.array([table[c.attribute.name].data for c in self.numbers], np.float64)
        return self._axes.place(values.reshape(len(self.numbers), len(table)).T)

    def prepare(self, queries: Table) -> Probes:
        """Queries in the scan's form. With lookups, prepare many through `batches`."""
        codes = np.array([comparer.prepare(queries) for comparer in self.categories], np.int32)
        codes = codes.reshape(len(self.categories), len(queries)).T
        tables = [(1 - c.prepare(queries)) ** self.cases.power for c in self.lookups]
        numbers = self._placed(queries)
        gaps = np.empty((len(queries), len(self.names)))
        kernels.expected_gaps(numbers, self._samples, self._sample_sizes, self.cases.power, gaps)
        lookups_from = len(self.names) - len(self.lookups)
        gaps[:, len(self.numbers) : lookups_from] = self._mismatch[codes + self._mismatch_starts]
        for place, (costs, counts) in enumerate(zip(tables, self._counts, strict=True)):
            known = queries[self.names[lookups_from + place]].known
            gaps[:, lookups_from + place] = np.where(known, costs @ counts / counts.sum(), np.nan)
            if self.lookups[place].bounded and counts.sum() < len(self.table):
                gaps[:, lookups_from + place] = self._exact_gaps(self.lookups[place], queries)
        if self.gap_rule == "expected":
            gaps += GAP_SURCHARGE
        else:
            gaps = gaps * 0 + (self.gap_rule == "largest")
            farthest = np.minimum(np.maximum(numbers, 1 - numbers), 1)
            gaps[:, : len(self.numbers)] *= farthest**self.cases.power
        return scan.build_probes(numbers, gaps, codes, np.hstack(tables) if tables else None)

    def _exact_gaps(self, comparer: LookupComparer, queries: Table) -> Floats:
        """Bounds would flatter a case that lacks the value, so a sample is scored exactly."""
        codes = comparer.encode()
        order = np.argsort(np.array(comparer.distinct[0])[codes[codes >= 0]], kind="stable")
        sample = codes[codes >= 0][order][:: -(-len(order) // _GAP_SAMPLE)]
        gaps = np.full(len(queries), np.nan)
        for query in np.flatnonzero(queries[comparer.attribute.name].known).tolist():
            gaps[query] = np.mean((1 - comparer.refine(queries, query, sample)) ** self.cases.power)
        return gaps

    def batches(self, queries: Table) -> Iterator[tuple[slice, Table]]:
        """The queries in pieces whose lookup tables fit in a little memory."""
        step = max(1, _MOST_TABLE_ENTRIES // max(int(self.cases.offsets[-1]), 100))
        for start in range(0, max(len(queries), 1), step):
            part = slice(start, start + step)
            yield part, queries if len(queries) <= step else queries.take(part)

    def nearest(
        self,
        queries: Table,
        k: int,
        allowed: NDArray[np.bool_] | None = None,
        own: NDArray[np.int32] | None = None,
    ) -> Neighbours:
        """The `k` nearest among the `allowed` cases, outside each query's `own` group.

        `own` holds values of `table.groups`, or -1: pass `table.groups` itself, with the table as
        the queries, to leave one patient out.
        """
        found = [
            self.search(batch, self.prepare(batch), k, allowed, None if own is None else own[part])
            for part, batch in self.batches(queries)
        ]
        if len(found) == 1:
            return found[0]
        return Neighbours(
            *map(np.concatenate, zip(*(vars(f).values() for f in found), strict=True))
        )

    def search(
        self,
        queries: Table,
        probes: Probes,
        k: int,
        allowed: NDArray[np.bool_] | None = None,
        own: NDArray[np.int32] | None = None,
        limits: NDArray[np.int64] | None = None,
    ) -> Neighbours:
        """As `nearest`, for prepared queries. Bounds in `probes` become exact where they matter."""
        allowed = self._everyone if allowed is None else allowed
        scope = scan.build_scope(self.cases, probes, allowed, self.table.groups, own)
        if not any(comparer.bounded for comparer in self.lookups):
            return scan.nearest(self.cases, probes, k, scope, limits)
        exact, reach = np.zeros(probes.tables.shape, np.bool_), k
        while True:
            found = scan.nearest(self.cases, probes, k, scope, limits)
            if not self._refine(queries, probes, found.positions, exact):
                return found
            # Rescoring further each time keeps the number of passes logarithmic.
            reach = min(2 * reach, len(self.table))
            ahead = scan.nearest(self.cases, probes, reach, scope, limits)
            self._refine(queries, probes, ahead.positions, exact)

    def _refine(
        self, queries: Table, probes: Probes, found: NDArray[np.int64], exact: NDArray[np.bool_]
    ) -> bool:
        refined = False
        for comparer, offset in zip(self.lookups, self.cases.offsets, strict=False):
            asked = queries[comparer.attribute.name].known & comparer.bounded
            for query in np.flatnonzero(asked).tolist():
                codes = np.unique(comparer.encode()[found[query][found[query] >= 0]])
                codes = codes[(codes >= 0) & ~exact[query, offset + codes]]
                if len(codes):
                    costs = (1 - comparer.refine(queries, query, codes)) ** self.cases.power
                    probes.tables[query, offset + codes] = costs
                    exact[query, offset + codes] = refined = True
        return refined

    def vectors(self, table: Table) -> Floats:
        """Any table's cases as a matrix for a plug-in model, NaN where unknown."""
        ordered = sorted(self.comparers, key=lambda comparer: comparer.attribute.name)
        return np.hstack([np.empty((len(table), 0)), *(c.vectors(table) for c in ordered)])
