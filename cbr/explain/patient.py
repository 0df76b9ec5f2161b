"""Explaining one patient's answer, by asking again with other values."""

from dataclasses import replace

import numpy as np

from casebases.values import show_value
from cbr.explain.explanation import Change, Explanation, Factor
from cbr.explain.profiles import OPAQUE_KINDS, NumberProfile, Profile, probe
from cbr.explain.robustness import assess_robustness, noise_spread, remeasuring
from cbr.explain.variants import Asker, Reuse
from cbr.reuse.predict import predict
from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question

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
    explanation = Explanation(asker.outcome, factors, notes=notes, focus=asker.focus)

    numbers = [p for p in profiles.values() if isinstance(p, NumberProfile)]
    if not (noisy := [profile for profile in numbers if profile.noise]):
        notes.append(
            "The schema states no measurement noise for these values, so robustness is not "
            "estimated. Give an attribute its `noise` with: cbr schema"
        )
        return explanation
    if exact := [a.title for a in given if a.kind == "number" and a.noise is None]:
        notes.append(f"Taken as exact, as the schema states no noise: {', '.join(exact)}.")
    if not asker.has_classes:
        return replace(explanation, noise_spread=noise_spread(asker, noisy))

    advice = [remeasuring(asker, profile) for profile in noisy]
    robustness = assess_robustness(asker, noisy, advice)
    advice.sort(key=lambda one: one.robustness)
    return replace(explanation, robustness=robustness, remeasuring=advice)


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
