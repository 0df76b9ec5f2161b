"""ReliefF: an attribute matters if it differs more across classes than within, among neighbours."""

from dataclasses import replace

import numpy as np

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.learn.ranking.classes import Ints, classed, sampled
from cbr.learn.ranking.relief_gaps import ClassGaps
from cbr.progress import Progress, silent
from cbr.retrieve import scan
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Floats, Probes

MOST_SAMPLES = 20_000
#: With more other classes than this, a class is compared with a sample of them.
_MOST_RIVALS = 32
_COSTS_AT_ONCE = 250_000


def relieff(
    table: Table,
    outcomes: Outcomes,
    neighbours: int = 10,
    samples: int | None = MOST_SAMPLES,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, float]:
    """Each feature's score, from -1 to 1, over `samples` cases (None for all).

    Neighbours are sought among all cases, but never among a patient's own records.
    """
    table, classes = classed(table, outcomes)
    starters = sampled(len(table), samples, seed)
    return relief_from(table, classes, starters, np.ones(len(starters)), neighbours, progress)


def relief_from(
    table: Table,
    classes: Ints,
    starters: Ints,
    weights: Floats,
    neighbours: int,
    progress: Progress = silent,
) -> dict[str, float]:
    """ReliefF as a weighted mean over some starting cases."""
    if neighbours < 1:
        raise CaseBaseError(f"The number of neighbours must be 1 or more, not {neighbours}.")
    scores = dict.fromkeys((a.name for a in table.schema.features), 0.0)
    index, sizes = Index(_on_whole_ranges(table)), np.bincount(classes)
    if len(sizes) < 2 or not index.names:
        return scores
    members = np.split(np.argsort(classes, kind="stable"), sizes.cumsum()[:-1])
    gaps, totals, done = ClassGaps(index, members), np.zeros(len(index.names)), 0
    for own in np.unique(classes[starters]).tolist():
        mine, shares = starters[classes[starters] == own], weights[classes[starters] == own]
        for part, queries in index.batches(index.table.take(mine)):
            probes = index.prepare(queries)
            for other, sign in {own: -1.0, **_rivals(sizes, own)}.items():
                progress("ReliefF", done, len(starters))
                found = _differences(gaps, probes, mine[part], own, other, neighbours)
                totals += sign * (shares[part, None] * found).sum(axis=0)
            done += len(queries)
    return scores | dict(zip(index.names, (totals / weights.sum()).tolist(), strict=True))


def _on_whole_ranges(table: Table) -> Table:
    """ReliefF divides a difference by the whole range, unless the schema states a measure."""
    attributes = tuple(
        replace(a, measure={"name": "linear"}) if a.is_numeric and not a.measure else a
        for a in table.schema
    )
    return replace(table, schema=replace(table.schema, attributes=attributes))


def _rivals(sizes: Ints, own: int) -> dict[int, float]:
    """The other classes, each with its share of the cases outside this one."""
    shares = np.where(np.arange(len(sizes)) == own, 0, sizes / (sizes.sum() - sizes[own]))
    if len(sizes) - 1 > _MOST_RIVALS:
        shares = np.random.default_rng(own).multinomial(_MOST_RIVALS, shares) / _MOST_RIVALS
    return {int(label): float(shares[label]) for label in np.flatnonzero(shares)}


def _differences(
    gaps: ClassGaps, probes: Probes, queries: Ints, own: int, other: int, neighbours: int
) -> Floats:
    """[query, attribute]: the mean difference to the nearest cases of the class `other`.

    The scan leaves out what a query lacks. So each attribute with gaps gains a number column that
    holds every case's expected difference, which such a query reads by asking for 0.
    """
    stored, rows, extra = gaps.index.cases, gaps.members[other], len(gaps.columns)
    expected = gaps.expected(rows, own)
    cases = scan.build_cases(
        np.hstack(
            [np.where(np.isnan(expected), gaps.between(own, other), expected), stored.numbers[rows]]
        ),
        stored.codes[rows],
        lookup_sizes=np.diff(stored.offsets).tolist(),
    )
    charged = probes.gaps.copy()
    lacks = np.isnan(charged[:, gaps.columns])
    charged[:, gaps.columns] = np.where(lacks, np.nan, gaps.expected(queries, other))
    asks = np.where(lacks, 0, np.nan)
    probes = scan.build_probes(
        np.hstack([asks, probes.numbers]), np.hstack([asks, charged]), probes.codes, probes.tables
    )
    groups = gaps.index.table.groups
    scope = scan.build_scope(cases, probes, None, groups[rows], groups[queries])
    k = min(neighbours, len(rows))
    found = scan.nearest(cases, probes, k, scope).positions
    means = np.empty(probes.gaps.shape)
    step = max(1, _COSTS_AT_ONCE // (k * len(cases.weights)))
    for start in range(0, len(queries), step):
        some = np.arange(start, min(start + step, len(queries)))
        costs = scan.pair_costs(cases, probes, some[:, None], np.maximum(found[some], 0))
        if extra:
            costs = np.where(np.isnan(costs), np.nan_to_num(probes.gaps[some, None]), costs)
        real = found[some] >= 0
        means[some] = np.einsum("qn,qna->qa", real / np.maximum(real.sum(1), 1)[:, None], costs)
    means[:, extra:][:, gaps.columns] += means[:, :extra]
    return means[:, extra:]
