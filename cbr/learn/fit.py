"""Fitting a model for one outcome.

The patients are dealt into folds. Weights and adaptation are fitted without each fold in turn, and
what they say of the patients left out sets the blend, and is the cross-validated score.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from casebases.errors import CaseBaseError
from casebases.table import Table
from cbr.learn.adaptation import Adaptation, fit_adaptation
from cbr.learn.blending import error_bands, fit_blend, held_out_scores
from cbr.learn.genetic import Generation
from cbr.learn.judged import Judged
from cbr.learn.knowledge import Knowledge
from cbr.learn.settings import Settings
from cbr.learn.study import FOLDS, Study
from cbr.learn.targets import Targets
from cbr.learn.weighting import fit_weights
from cbr.progress import Progress, silent
from cbr.retrieve.outcomes import Outcomes
from cbr.retrieve.scan import Floats
from cbr.reuse.learned import Learned, Member
from cbr.reuse.model import Model
from cbr.reuse.soft_vote import SoftVote
from cbr.reuse.terms import term_starts
from cbr.similarity.scales import fit_scales
from cbr.similarity.weights import first_weights

#: In a larger table, the blend and the score rest on a sample of this many held-out cases.
_MOST_HELD_OUT = 8000
#: With many classes the sample is smaller: this bounds cases x classes.
_MOST_SCORES = 200_000


class _Blended(NamedTuple):
    members: list[Member]
    #: For new patients.
    blend: Floats
    #: The held-out cases' scores, each by its own fold's member, and their outcomes.
    scores: Floats
    held_out: Targets


def obstacle(table: Table, outcomes: Outcomes) -> str:
    """Why nothing can be learned, if that is so."""
    counted, name = outcomes.counted, outcomes.name
    if (patients := len(np.unique(table.groups[counted]))) < FOLDS:
        return f"Learning needs {FOLDS} patients with a known {name}, not {patients}."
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
    settings, knowledge = settings or Settings(), knowledge or Knowledge()
    if settings.fitness == "errors" and not outcomes.classes:
        raise CaseBaseError(f"{outcomes.name} is a number, so its errors cannot be counted.")
    scales, unused = fit_scales(table), dict.fromkeys(knowledge.unused, 0.0)
    cases = table.take(outcomes.counted)
    features = sorted(a.name for a in table.schema.features if a.name not in unused)
    names = [name for name in features if cases[name].known.any()]
    if obstacle(table, outcomes) or not names:
        return Model(outcomes.name, scales, first_weights(table) | unused)
    progress("Preparing", 0, 1)
    study = Study(cases, outcomes.take(outcomes.counted), names, scales, settings, seed, progress)
    everyone = study.index if len(cases) == len(table) else study.index_of(table)
    curve = []

    def follow(generation: Generation) -> None:
        curve.append(generation.best)
        progress("Evolving weights", generation.number, settings.generations)
        if watch:
            watch(generation)

    adaptation = fit_adaptation(study, everyone)
    hints, judged = adaptation.spreads(names), Judged.of(everyone, knowledge.judgements)
    weights, rates = fit_weights(study, knowledge, judged, hints, follow)
    blended = _fit_blends(study, rates, adaptation)
    places = [names.index(name) if name in names else -1 for name in features]

    def widened(values: Floats) -> Floats:
        """A feature that no case yet knows gets a middling weight, for when one does."""
        return np.append(values, np.median(values))[places]

    gaps, by_row = sum(1 - cases[name].known for name in names), np.argsort(cases.rows)
    scores, held_out = blended.scores, blended.held_out
    learned = Learned(
        classes=study.classes,
        spread=study.spread,
        names=features,
        gap_shares=[float(1 - cases[name].known.mean()) for name in features],
        most_gaps=int(np.quantile(gaps, 0.998, method="higher")),
        terms=adaptation.terms,
        telling=dict(zip(names, (hints[-1] / (hints[-1].sum() or 1)).tolist(), strict=True)),
        folds=[member._replace(rates=widened(member.rates)) for member in blended.members],
        rates=widened(rates[-1]),
        blend=blended.blend,
        rows=cases.rows[by_row],
        fold_of=study.fold_of[by_row].astype(np.int8),
        doubts=adaptation.doubts,
        errors=np.empty((0, 3)) if study.classes else error_bands(scores[0], held_out.values),
    )
    record = {
        "settings": asdict(settings),
        "seed": seed,
        "cases": len(cases),
        "score": held_out_scores(scores, held_out, 1 if study.classes else study.spread[1]),
        "lean": dict(
            zip(("vote", "effects", "combinations"), learned.blend.tolist(), strict=False)
        ),
        "curve": curve,
    }
    by_name = dict(zip(features, widened(weights).tolist(), strict=True)) | unused
    return Model(outcomes.name, scales, by_name, learned=learned, record=record)


def _fit_blends(study: Study, rates: list[Floats], adaptation: Adaptation) -> _Blended:
    table, targets, index = study.table, study.targets, study.index
    most = np.clip(_MOST_SCORES // targets.outputs, 1000, _MOST_HELD_OUT)
    sample = np.random.default_rng(study.seed).permutation(len(table))[:most]
    sample = sample[np.argsort(study.fold_of[sample], kind="stable")]
    fold_of, starts = study.fold_of[sample], term_starts(adaptation.terms)
    voting = SoftVote(index, study.names, targets.values, targets.classes)
    members, bases, all_parts = [], [], []
    for fold in range(FOLDS):
        study.progress("Cross-validating", fold, FOLDS)
        voters, held = study.fold_of != fold, sample[fold_of == fold]
        prior, effects = targets.take(voters).mean(), adaptation.effects[fold]
        member = Member(rates[fold], prior, effects, adaptation.rules[fold], np.empty(0))
        votes = [
            voting.votes(index.prepare(batch), member.rates, prior, voters, np.full(len(batch), -1))
            for _, batch in index.batches(table.take(held))
        ]
        members.append(member)
        bases.append(member.base.repeat(len(held), axis=1))
        all_parts.append(
            member.parts(np.hstack(votes), *member.adapt(adaptation.bins[held], starts))
        )
    base, parts, held_out = np.hstack(bases), np.dstack(all_parts), targets.take(sample)
    scores, adapted = base.copy(), bool(adaptation.terms)
    for fold in range(FOLDS):
        rest = fold_of != fold
        blend = fit_blend(base[:, rest], parts[:, :, rest], held_out.take(rest), adapted)
        members[fold] = members[fold]._replace(blend=blend)
        scores[:, ~rest] += np.tensordot(blend[:3], parts[:, :, ~rest], 1) + blend[3:, None]
    return _Blended(members, fit_blend(base, parts, held_out, adapted), scores, held_out)
