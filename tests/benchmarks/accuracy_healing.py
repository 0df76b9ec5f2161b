"""Whether visits are compared soundly: python -m tests.benchmarks.accuracy_healing [--tuning]

A base learned on DFUTissue, which has no necrosis class, sees held-out photos again, altered.
"""

import datetime
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from cbr.wound.healing import Visit, judge
from cbr.wound.wounds import Wounds
from signals.colour import relit
from tests.benchmarks.accuracy_wounds import SETS, learn, mask_of
from tests.benchmarks.harness import DATA


def eschar():
    """The largest square of real necrosis in the first cut-out wound that is mostly that."""
    for photo in sorted((DATA / "images" / "woundtissue" / "images").iterdir()):
        black = np.asarray(Image.open(mask_of(photo)).convert("RGB")).sum(axis=2) == 0
        if black.mean() > 0.25:
            depth = ndimage.distance_transform_cdt(black)
            y, x = np.unravel_index(depth.argmax(), depth.shape)
            reach = depth.max() - 1
            return (
                Image.open(photo).convert("RGB").crop((x - reach, y - reach, x + reach, y + reach))
            )


def blackened(pixels, wound, share, patch):
    """Necrosis over a share of the wound, from one side; the wound's size is as it was."""
    across = np.indices(wound.shape)[1]
    dead = wound & (across <= np.quantile(across[wound], share))
    return np.where(dead[..., None], np.asarray(patch.resize(wound.shape[::-1])), pixels)


def retaken(pixels, random):
    """Turned, from a little nearer, and in other light."""
    image, cut = Image.fromarray(np.rot90(pixels, random.integers(4))), random.uniform(0, 0.05, 4)
    box = (np.array([0, 0, 1, 1]) + cut * [1, 1, -1, -1]) * (image.size * 2)
    pixels = np.asarray(image.crop(tuple(box.round())))
    return relit(pixels, random.uniform(0.6, 1.1) * np.exp(random.normal(0, 0.05, 3)))


def verdicts(wounds, photos):
    random, patch, counts = np.random.default_rng(0), eschar(), {}
    for photo in photos:
        pixels = np.asarray(Image.open(photo).convert("RGB"))
        wound = np.isin(np.asarray(Image.open(mask_of(photo))), [1, 2, 255])
        first = Visit.of(wounds.assess(pixels, similar=0, pixels_per_cm=20, date="2025-01-01"))
        if first.obstacle or not wound.any():
            continue
        later = {"retaken": retaken(pixels, random)}
        later |= {f"{s:.0%} black": blackened(pixels, wound, s, patch) for s in (0.3, 0.6, 1)}
        scales = dict.fromkeys(later, 20) | {"retaken, half the area": 20 * 2**0.5}
        for name, scale in scales.items():
            day = datetime.date(2025, 1, 29)
            found = wounds.assess(
                later[name.split(",")[0]], similar=0, pixels_per_cm=scale, date=day
            )
            counts.setdefault(name, Counter())[judge("", "", [first, Visit.of(found)]).verdict] += 1
    return counts


def main(arguments):
    root = DATA / "images" / "dfutissue"
    train = sorted((root / "train" / "images").iterdir())
    held = sorted([*(root / "test" / "images").iterdir(), *(root / "val" / "images").iterdir()])
    if "--tuning" in arguments:
        held, train = train[:26], train[26:]
    with (
        tempfile.TemporaryDirectory() as folder,
        Wounds.open(Path(folder) / "w.cbr", True) as wounds,
    ):
        learn(wounds, train, SETS["dfutissue"][0], False, Path(folder))
        for name, count in verdicts(wounds, held).items():
            print(name, dict(count))


if __name__ == "__main__":
    main(sys.argv[1:])
