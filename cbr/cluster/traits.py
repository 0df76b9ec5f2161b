"""What sets some cases apart from others, in words."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import members, show_value
from cbr.cluster.kmeans import Mask
from cbr.similarity.comparers import Floats

_MOST_TRAITS = 4
#: A difference of less than this many standard deviations sets no cluster apart.
_SMALLEST_EFFECT = 0.3


@dataclass(frozen=True)
class Trait:
    attribute: str
    #: Such as "higher: median 78, others 66".
    text: str
    #: From the other clusters, in standard deviations (Cohen's h for a share).
    effect: float


def traits(table: Table, inside: Mask, others: Mask) -> list[Trait]:
    """The attributes in which some cases differ most from others."""
    found = []
    for attribute in table.schema.features:
        known = table[attribute.name].known
        ours, theirs = known & inside, known & others
        # A value that few of the cluster have does not describe it.
        if ours.sum() * 4 >= inside.sum() > 0 and theirs.any():
            if attribute.is_numeric:
                found.append(
                    _level(attribute, *(table[attribute.name].data[m] for m in (ours, theirs)))
                )
            elif attribute.kind in ("category", "set", "concept"):
                found.append(_share(table, attribute, ours, theirs))
    found.sort(key=lambda trait: (-trait.effect, trait.attribute))
    return [trait for trait in found[:_MOST_TRAITS] if trait.effect >= _SMALLEST_EFFECT]


def _level(attribute: Attribute, ours: Floats, theirs: Floats) -> Trait:
    effect = (ours.mean() - theirs.mean()) / (np.concatenate([ours, theirs]).std() or np.inf)
    medians = [float(np.quantile(values, 0.5, method="lower")) for values in (ours, theirs)]
    if medians[0] == medians[1] and attribute.kind == "number":
        text = f"mean {ours.mean():.4g}, others {theirs.mean():.4g}"
    else:
        text = "median {}, others {}".format(*(show_value(attribute, m) for m in medians))
    return Trait(
        attribute.title, f"{'higher' if effect > 0 else 'lower'}: {text}", abs(float(effect))
    )


def _share(table: Table, attribute: Attribute, ours: Mask, theirs: Mask) -> Trait:
    column = table[attribute.name]

    def shares(chosen: Mask) -> Counter[str]:
        counts, found = np.bincount(column.data[chosen]) / chosen.sum(), Counter[str]()
        for code in np.flatnonzero(counts).tolist():
            level = column.levels[code]
            found.update(
                dict.fromkeys(
                    [level] if attribute.kind == "category" else members(level), counts[code]
                )
            )
        return found

    here, there = shares(ours), shares(theirs)
    if not (values := sorted(here)):
        return Trait(attribute.title, "", 0)
    value = max(values, key=lambda value: here[value] - there[value])
    effect = 2 * np.diff(np.arcsin(np.sqrt(np.minimum([there[value], here[value]], 1))))[0]
    text = f"{show_value(attribute, value)}: {here[value]:.0%}, others {there[value]:.0%}"
    return Trait(attribute.title, text, float(effect))
