"""Explaining one patient's answer, by asking again with other values."""

import math
from typing import Any

import numpy as np

from casebases.table import Column
from casebases.values import show_value
from cbr.explain import noise
from cbr.explain.explanation import Change, Explanation, Factor, Remeasuring, Robustness
from cbr.explain.profiles import OPAQUE_KINDS, NumberProfile, Profile, probe
from cbr.explain.variants import Asker, Floats, Replies, Reuse
from cbr.reuse.predict import predict
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question

_DRAWS = 400
_MOST_EXAMINED = 40
_MOST_CHANGES = 3


def explain_prediction(
    question: Question | None, query: int, prediction: Prediction, reuse: Reuse = predict
) -> Explanation:
    """Explain `prediction`, which `reuse` gave for one of the question's queries."""
    if question is None or prediction.outcome is None:
        return Explanation(None, notes=[f"There is no prediction to explain: {prediction.reason}."])
    asker, notes = Asker(question, query, prediction, reuse), []
    given = [a for a in asker.cases.schema.features if asker.patient[a.name].known[0]]
    names = sorted(a.name for a in given if asker.cases[a.name].known.any())
    if len(names) > _MOST_EXAMINED:
        notes.append(f"Of {len(names)} attributes, only the strongest and the noisy are examined.")
        rough = probe(asker, names, roughly=True)
        strongest = sorted(names, key=lambda n: -_power(asker, rough[n])[0])[:_MOST_EXAMINED]
        names = [name for name in names if name in strongest or asker.cases.schema[name].noise]
    profiles = probe(asker, names)
    factors = [_factor(asker, profile) for profile in profiles.values()]
    factors.sort(key=lambda factor: (not factor.decides, -factor.power))

    numbers = [p for p in profiles.values() if isinstance(p, NumberProfile)]
    if not (noisy := [profile for profile in numbers if profile.noise]):
        notes.append(
            "The schema states no measurement noise for these values, so robustness is not "
            "estimated. Give an attribute its `noise` with: cbr schema"
        )
        return Explanation(asker.outcome, factors, notes=notes)
    if exact := [a.title for a in given if a.kind == "number" and a.noise is None]:
        notes.append(f"Taken as exact, as the schema states no noise: {', '.join(exact)}.")
    drawn, replies = _perturbed(asker, noisy, [1] * len(noisy), _DRAWS)
    if not asker.has_classes:
        spread = math.sqrt(_mean((replies.scores - asker.score) ** 2))
        return Explanation(asker.outcome, factors, noise_spread=spread, notes=notes)

    advice = [_remeasuring(asker, profile) for profile in noisy]
    robustness = _robustness(asker, noisy, advice, drawn, replies)
    advice.sort(key=lambda one: one.robustness)
    return Explanation(asker.outcome, factors, robustness, None, advice, notes)


def _mean(values: Floats) -> float:
    return float(np.nansum(values) / max(np.isfinite(values).sum(), 1))


def _power(asker: Asker, profile: Profile) -> tuple[float, float]:
    moves = np.nan_to_num(asker.score - profile.typical_scores)
    return float(np.abs(moves) @ profile.shares), float(moves @ profile.shares)


def _factor(asker: Asker, profile: Profile) -> Factor:
    attribute, changes = profile.attribute, []
    changed = np.flatnonzero((profile.outcomes != asker.outcome) & asker.has_classes)
    if len(changed) and isinstance(profile, NumberProfile):
        for place in profile.nearest_changes(asker.outcome, written=True):
            value = float(profile.values[place])
            difference = float(f"{value - profile.value:.10g}")
            shown = show_value(
                attribute, value if value == profile.snap(value) else float(f"{value:.6g}")
            )
            changes.append(Change(shown, profile.outcomes[place], difference))
        changes.sort(key=lambda change: abs(change.difference or 0))
    elif attribute.kind not in OPAQUE_KINDS:
        changes = [
            Change(show_value(attribute, profile.probes[place]), profile.outcomes[place])
            for place in changed[:_MOST_CHANGES]
        ]
    value_shown = (
        attribute.kind if attribute.kind in OPAQUE_KINDS else asker.patient.shown(attribute.name, 0)
    )
    return Factor(attribute.name, value_shown, *_power(asker, profile), bool(len(changed)), changes)


def _perturbed(
    asker: Asker, noisy: list[NumberProfile], readings: list[int], count: int
) -> tuple[list[Floats], Replies]:
    """The patient's noisy values as the mean of so many readings might be, and the answers."""
    variants, drawn = asker.copies(count), []
    for profile, many, draws in zip(
        noisy, readings, noise.noise_draws(count, len(noisy)).T, strict=True
    ):
        drawn.append(profile.valid(profile.value + draws * profile.noise / math.sqrt(many)))
        variants = variants.with_column(profile.attribute.name, Column(drawn[-1]))
    return drawn, asker.ask(variants)


def _robustness(
    asker: Asker,
    noisy: list[NumberProfile],
    advice: list[Remeasuring],
    drawn: list[Floats],
    replies: Replies,
) -> Robustness:
    unchanged, logs = replies.outcomes == asker.outcome, np.zeros(_DRAWS)
    for profile, values in zip(noisy, drawn, strict=True):
        column = asker.cases[profile.attribute.name]
        logs += np.log(noise.measured_density(column.data[column.known], profile.step)(values))
    readings = [1 + (a.more_readings or 0) * (a.verdict == "remeasure") for a in advice]
    after = None
    if max(readings) > 1:
        again = _perturbed(asker, noisy, readings, _DRAWS // 2)[1]
        after = noise.robustness(again.outcomes == asker.outcome)
    weighted = noise.robustness(unchanged, np.exp(logs - logs.max()))
    return Robustness(noise.robustness(unchanged), weighted, after, _DRAWS)


def _remeasuring(asker: Asker, profile: NumberProfile) -> Remeasuring:
    offsets, unchanged = profile.values - profile.value, profile.outcomes == asker.outcome
    turns = np.flatnonzero(unchanged[1:] != unchanged[:-1])
    distance = float(np.abs(offsets[turns] + offsets[turns + 1]).min() / 2) if len(turns) else None
    readings = noise.readings_needed(offsets, unchanged, profile.noise)
    title, target = profile.attribute.title, f"{noise.TARGET:.0%}"
    verdict: Any
    if readings == 1:
        verdict, advice = "robust", f"{title} is clear of any boundary: one reading is enough."
    elif readings and readings <= noise.MOST_READINGS:
        more = f"{readings - 1} more reading{'s' * (readings > 2)}"
        verdict = "remeasure"
        advice = f"{title} is close to the boundary: {more} would give {target} against its noise."
    else:
        verdict = "unresolvable"
        advice = f"{title} is all but on the boundary: no sensible number of readings would help."
    return Remeasuring(
        profile.attribute.name,
        profile.noise,
        distance,
        noise.survival(offsets, unchanged, profile.noise),
        verdict,
        readings and readings - 1,
        noise.remeasuring_interval(profile.noise),
        advice,
    )
