"""Fitting a model for one outcome.

The patients are dealt into folds. Weights and adaptation are fitted without each fold in turn, and
what they say of the patients left out sets the blend, and is the cross-validated score.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from casebases.errors import CaseBaseError
from casebases.outcomes import Outcomes
from casebases.table import Table
from cbr.learn.adaptation import Adaptation, fit_adaptation, no_adaptation
from cbr.learn.blending import error_bands, fit_blend, held_out_scores
from cbr.learn.genetic import Generation
from cbr.learn.knowledge import Knowledge
from cbr.learn.pairs import sample_pairs
from cbr.learn.ranking import info_gain, relieff
from cbr.learn.settings import Settings
from cbr.learn.targets import Targets
from cbr.learn.weights import Fitness, Judged
from cbr.progress import Progress, silent
from cbr.retrieve.index import Index
from cbr.retrieve.scan import Floats
from cbr.reuse.learned import Learned, Member
from cbr.reuse.methods.protocol import patient_folds
from cbr.reuse.model import Model
from cbr.reuse.soft_vote import SoftVote
from cbr.reuse.terms import term_starts
from cbr.similarity.scales import Scale, fit_scales

FOLDS = 5
FEWEST_PATIENTS = 5
#: In a larger table, the blend and the score rest on a sample of this many held-out cases.
_MOST_HELD_OUT = 8000


@dataclass
class _Study:
    """The cases that count, and what all steps of one fit share."""

    table: Table
    outcomes: Outcomes
    targets: Targets
    fold_of: NDArray[np.int64]
    scales: dict[str, Scale]
    index: Index
    settings: Settings
    seed: int
    progress: Progress

    @property
    def names(self) -> list[str]:
        return sorted(self.index.names)


def obstacle(table: Table, outcomes: Outcomes) -> str:
    """Why nothing can be learned, if that is so."""
    counted, name = outcomes.counted, outcomes.name
    if (patients := len(np.unique(table.groups[counted]))) < FEWEST_PATIENTS:
        return f"Learning needs {FEWEST_PATIENTS} patients with a known {name}, not {patients}."
    if np.ptp(outcomes.values[counted]) == 0:
        return f"Every case has the same {name}, so there is nothing to learn."
    if not any(table[attribute.name].known[counted].any() for attribute in table.schema.features):
        return f"The cases with a known {name} have no feature to learn from."
    return ""


def fit_model(
    table: Table,
    outcomes: Outcomes,
    knowledge: Knowledge | None = None,
    *,
    seed: int = 0,
    progress: Progress = silent,
    settings: Settings | None = None,
    watch: Callable[[Generation], None] | None = None,
) -> Model:
    """Learn from the cases that count, keeping each patient (`table.groups`) out of their own fit.

    `watch` is told of each generation. Where there is an `obstacle`, the model is a plain vote.
    """
    settings, knowledge, scales = (
        settings or Settings(),
        knowledge or Knowledge(),
        fit_scales(table),
    )
    if settings.fitness == "errors" and not outcomes.classes:
        raise CaseBaseError(f"{outcomes.name} is a number, so its errors cannot be counted.")
    unused = dict.fromkeys(knowledge.unused, 0.0)
    cases, counted = table.take(outcomes.counted), outcomes.take(outcomes.counted)
    if obstacle(table, outcomes) or not (index := Index(cases, unused, scales)).names:
        return Model(outcomes.name, scales, unused)
    progress("Preparing", 0, 1)
    targets, classes, spread = _targets(counted)
    fold_of = patient_folds(cases.groups, FOLDS, seed)
    study = _Study(cases, counted, targets, fold_of, scales, index, settings, seed, progress)
    everyone = (
        index
        if len(cases) == len(table)
        else Index(
            table,
            dict.fromkeys({a.name for a in table.schema.features} - set(index.names), 0.0),
            scales,
        )
    )
    curve: list[Generation] = []

    def follow(generation: Generation) -> None:
        curve.append(generation)
        progress("Evolving weights", generation.number, settings.generations)
        if watch:
            watch(generation)

    weights, rates = _fit_weights(study, knowledge, Judged(everyone, knowledge.judgements), follow)
    adaptation = no_adaptation(targets, FOLDS)
    if settings.adapt:
        adaptation = fit_adaptation(cases, everyone, targets, fold_of, seed, progress)
    members, blend, scores, held_out = _fit_blends(study, rates, adaptation)

    # A feature that no case yet knows gets a middling weight, for when one does.
    names = sorted(a.name for a in table.schema.features if a.name not in unused)
    places = [study.names.index(n) if n in index.names else -1 for n in names]

    def spread_out(values: Floats) -> Floats:
        return np.append(values, np.median(values))[places]

    lacking = np.array([~cases[name].known for name in names])
    by_row = np.argsort(cases.rows)
    learned = Learned(
        classes=classes,
        spread=spread,
        names=names,
        gap_shares=lacking.mean(axis=1).tolist(),
        most_gaps=int(
            np.quantile(lacking[np.array(places) >= 0].sum(axis=0), 0.998, method="higher")
        ),
        terms=adaptation.terms,
        telling=adaptation.telling(),
        folds=[member._replace(rates=spread_out(member.rates)) for member in members],
        rates=spread_out(rates[-1]),
        blend=blend,
        rows=cases.rows[by_row],
        fold_of=fold_of[by_row].astype(np.int8),
        doubts=adaptation.doubts,
        errors=np.empty((0, 3)) if classes else error_bands(scores[0], held_out.values),
    )
    record = {
        "settings": asdict(settings),
        "seed": seed,
        "cases": len(cases),
        "score": held_out_scores(scores, held_out, spread[1] if spread else 1),
        "lean": dict(zip(("vote", "effects", "combinations"), blend.tolist(), strict=False)),
        "curve": [generation.best for generation in curve],
    }
    by_name = dict(zip(names, spread_out(weights).tolist(), strict=True)) | unused
    return Model(outcomes.name, scales, by_name, learned=learned, record=record)


def _targets(outcomes: Outcomes) -> tuple[Targets, list[str], list[float]]:
    values = outcomes.values
    if outcomes.classes:
        seen, codes = np.unique(values.astype(np.int64), return_inverse=True)
        return Targets(codes.astype(np.float64), len(seen)), [outcomes.classes[c] for c in seen], []
    spread = [float(x) for x in (values.mean(), values.std(), values.min(), values.max())]
    return Targets((values - spread[0]) / spread[1], 0), [], spread


def _fit_weights(
    study: _Study, knowledge: Knowledge, judged: Judged, watch: Callable[[Generation], None]
) -> tuple[Floats, list[Floats]]:
    """The weights from all cases; and the rates from each fold's training cases, then from all."""
    table, settings, names = study.table, study.settings, study.names
    random = np.random.default_rng(study.seed)
    pairs = sample_pairs(study.index, study.targets, random)
    if pairs.candidates.shape[1] < len(table) and settings.weights != "equal":
        # Which cases are near depends on the weights, so a first fit chooses the candidates.
        rough = np.exp(Fitness(pairs, names, knowledge, judged).descend()[:-1])
        weights = {a.name: 0.0 for a in table.schema.features} | dict(
            zip(names, rough, strict=True)
        )
        pairs = sample_pairs(Index(table, weights, study.scales), study.targets, random)
    rates = []
    for fold in range(FOLDS + 1):
        study.progress("Fitting weights", fold, FOLDS + 1)
        kept, last = study.fold_of != fold, fold == FOLDS
        some = pairs if last else pairs.among(kept)
        fitness = Fitness(some, names, knowledge.without(table.rows[~kept]), judged)
        genes = fitness.search(
            settings, _ranking(study, kept, last), study.seed, watch if last else None
        )
        rates.append(np.exp(genes[:-1] + genes[-1]))
    return fitness.limits.weights(genes), rates


def _ranking(study: _Study, kept: NDArray[np.bool_], seeding: bool) -> Floats:
    method = study.settings.weights
    if method not in ("relieff", "infogain") and not (seeding and method == "genetic"):
        return np.ones(len(study.names))
    cases = np.flatnonzero(kept)
    if method == "genetic":
        cases = cases[:: len(cases) // 2000 + 1]
    rank = info_gain if method == "infogain" else relieff
    scores = rank(study.table.take(cases), study.outcomes.take(cases))
    return np.maximum([scores[name] for name in study.names], 0)


def _fit_blends(
    study: _Study, rates: list[Floats], adaptation: Adaptation
) -> tuple[list[Member], Floats, Floats, Targets]:
    """Each fold's member, the blend for new patients, and held-out cases' scores and outcomes."""
    table, targets, index = study.table, study.targets, study.index
    sample = np.random.default_rng(study.seed).permutation(len(table))[:_MOST_HELD_OUT]
    sample = sample[np.argsort(study.fold_of[sample], kind="stable")]
    fold_of, starts = study.fold_of[sample], term_starts(adaptation.terms)
    voting = SoftVote(index, study.names, targets.values, targets.classes)
    members, bases, all_parts = [], [], []
    for fold in range(FOLDS):
        study.progress("Cross-validating", fold, FOLDS)
        voters, held = study.fold_of != fold, sample[fold_of == fold]
        prior, bins = targets.take(voters).mean(), adaptation.bins[held]
        member = Member(
            rates[fold], prior, adaptation.effects[fold], adaptation.rules[fold], np.empty(0)
        )
        votes = [
            voting.votes(
                index.prepare(batch), member.rates, prior, voters, np.full(len(batch), -1, np.int32)
            )
            for _, batch in index.batches(table.take(held))
        ]
        members.append(member)
        bases.append(member.base.repeat(len(held), axis=1))
        all_parts.append(member.parts(np.hstack(votes), *member.adapt(bins, starts)))
    base, parts, held_out = (
        np.hstack(bases),
        np.concatenate(all_parts, axis=2),
        targets.take(sample),
    )
    scores, adapted = base.copy(), bool(adaptation.terms)
    for fold in range(FOLDS):
        rest = fold_of != fold
        blend = fit_blend(base[:, rest], parts[:, :, rest], held_out.take(rest), adapted)
        members[fold] = members[fold]._replace(blend=blend)
        scores[:, ~rest] += np.tensordot(blend[:3], parts[:, :, ~rest], 1) + blend[3:, None]
    return members, fit_blend(base, parts, held_out, adapted), scores, held_out
