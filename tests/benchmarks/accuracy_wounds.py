"""Tissue maps against experts' masks.

python -m tests.benchmarks.accuracy_wounds [dfutissue] [fuseg] [--vision] [--tuning]

`--tuning` learns from two thirds of the training photos and scores the rest; it is the only mode
by which settings are chosen.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from cbr.wound.tissues import UNKNOWN
from cbr.wound.wounds import Wounds
from signals.grid import cell_histograms
from tests.benchmarks.harness import DATA

SETS = {
    "dfutissue": ({1: "fibrin", 2: "granulation", 3: "callus"}, ["test", "val"]),
    "fuseg": ({255: "wound"}, ["validation"]),
}


def mask_of(photo):
    return photo.parents[1] / "masks" / f"{photo.stem}.png"


def box_around(truth):
    """What a clinician might draw: the labelled pixels, and a tenth more on each side."""
    found = np.argwhere(truth)[:, ::-1]
    margin = 0.1 * np.ptp(found, axis=0) + 2
    return [*(found.min(axis=0) - margin), *(found.max(axis=0) + 1 + margin)]


def cell_labels(labels, frame, classes):
    return cell_histograms(frame.cut(labels), classes, 8).argmax(axis=2)


def score(wounds, photos, legend, boxed=False):
    classes, label_of = len(legend) + 1, np.zeros(256, np.uint8)
    label_of[list(legend)] = range(1, classes)
    table, right, share_errors, unknown, withheld = np.zeros((classes, classes)), [], [], [], 0
    for photo in photos:
        truth = label_of[np.asarray(Image.open(mask_of(photo)))]
        if boxed and not truth.any():
            continue
        found = wounds.assess(photo, similar=0, box=box_around(truth) if boxed else None)
        given = label_of[np.asarray(found.mask())]
        pairs = np.bincount((truth * classes + given).ravel(), minlength=classes**2)
        table += (pairs := pairs.reshape(classes, classes))
        right += [np.equal(*(cell_labels(m, found.frame, classes) for m in (truth, given))).ravel()]
        if truth.any():
            shares = pairs[1:].sum(axis=1) / pairs[1:].sum()
            share_errors.append(np.abs(shares - [found.shares[n] for n in legend.values()]).mean())
        unknown.append((found.labels == UNKNOWN).mean())
        withheld += bool(found.unknown > 0.15)
    hits, sizes = 2 * np.diag(table)[1:], (table.sum(axis=0) + table.sum(axis=1))[1:]
    by_tissue = ", ".join(
        f"{n} {d:.3f}" for n, d in zip(legend.values(), hits / sizes, strict=True)
    )
    return (
        f"Dice {hits.sum() / sizes.sum():.3f} ({by_tissue}); "
        f"cell accuracy {np.concatenate(right).mean():.3f}; "
        f"share error {100 * np.mean(share_errors):.1f} points; "
        f"unknown {np.mean(unknown):.1%} of pixels, too many in {withheld} of {len(unknown)}"
    )


def learn(wounds, photos, legend, vision, folder):
    for kind, files in (("images", photos), ("masks", map(mask_of, photos))):
        (folder / kind).mkdir()
        for file in files:
            (folder / kind / file.name).symlink_to(file)
    wounds.learn(folder / "images", folder / "masks", legend, vision=vision)


def main(arguments):
    for name in [name for name in SETS if name in arguments] or SETS:
        legend, splits = SETS[name]
        root = DATA / "images" / name
        train = sorted((root / "train" / "images").iterdir())
        held = {split: sorted((root / split / "images").iterdir()) for split in splits}
        if "--tuning" in arguments:
            held, train = {"tuning": train[: len(train) // 3]}, train[len(train) // 3 :]
        with (
            tempfile.TemporaryDirectory() as folder,
            Wounds.open(Path(folder) / "w.cbr", True) as wounds,
        ):
            learn(wounds, train, legend, "--vision" in arguments, Path(folder))
            for split, photos in held.items():
                print(name, split, score(wounds, photos, legend), flush=True)
                print(name, split, "in a box", score(wounds, photos, legend, True), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
