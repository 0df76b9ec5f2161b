"""One patient's answer under the measurement noise that the schema states."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebases.table import Column, Table
from cbr.explain import noise
from cbr.explain.explanation import Remeasuring, Robustness
from cbr.explain.profiles import NumberProfile
from cbr.explain.variants import Asker

_DRAWS = 400
_THRIFTY_DRAWS, _THRIFTY_STEP = 120, 10
_CLEAR_LEAD = 0.05


def _perturbed(asker: Asker, noisy: list[NumberProfile], readings: list[int]) -> Table:
    """The patient many times over, with each noisy value as the mean of its readings might be."""
    count = _THRIFTY_DRAWS if asker.thrifty else _DRAWS
    variants, columns = asker.copies(count), noise.noise_draws(count, len(noisy)).T
    for profile, many, draws in zip(noisy, readings, columns, strict=True):
        values = profile.valid(profile.value + draws * profile.noise / math.sqrt(many))
        variants = variants.with_column(profile.attribute.name, Column(values))
    return variants


def _unchanged(asker: Asker, noisy: list[NumberProfile], variants: Table) -> NDArray[np.bool_]:
    if not asker.thrifty:
        return np.asarray(asker.ask(variants).outcomes == asker.outcome)
    # The profiles say which draws are likeliest to change the answer. Ask those first, until a
    # whole batch leaves it clearly ahead.
    support = sum(
        np.interp(variants[p.attribute.name].data, p.values, p.replies.leads) for p in noisy
    )
    order, unchanged = np.argsort(support, kind="stable"), np.ones(len(variants), np.bool_)
    for some in np.split(order, range(_THRIFTY_STEP, len(order), _THRIFTY_STEP)):
        replies = asker.ask(variants.take(some))
        unchanged[some] = replies.outcomes == asker.outcome
        if replies.leads.min() > _CLEAR_LEAD:
            break
    return unchanged


def noise_spread(asker: Asker, noisy: list[NumberProfile]) -> float:
    """The root mean square move of a predicted number."""
    variants = _perturbed(asker, noisy, [1] * len(noisy))
    moves = asker.ask(variants).scores - asker.score
    return math.sqrt(np.nansum(moves**2) / max(np.isfinite(moves).sum(), 1))


def assess_robustness(
    asker: Asker, noisy: list[NumberProfile], advice: list[Remeasuring]
) -> Robustness:
    variants = _perturbed(asker, noisy, [1] * len(noisy))
    unchanged, logs = _unchanged(asker, noisy, variants), np.zeros(len(variants))
    for profile in noisy:
        name = profile.attribute.name
        measured = asker.cases[name].data[asker.cases[name].known]
        logs += np.log(noise.measured_density(measured, profile.step)(variants[name].data))
    readings = [1 + (a.more_readings or 0) * (a.verdict == "remeasure") for a in advice]
    after = None
    if max(readings) > 1:
        after = noise.robustness(_unchanged(asker, noisy, _perturbed(asker, noisy, readings)))
    weighted = noise.robustness(unchanged, np.exp(logs - logs.max()))
    return Robustness(noise.robustness(unchanged), weighted, after, len(variants))


def remeasuring(asker: Asker, profile: NumberProfile) -> Remeasuring:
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
