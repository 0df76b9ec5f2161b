"""Texture features, and a phone photo's assessment: python -m tests.benchmarks.speed_wounds"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import graycomatrix, graycoprops

from cbr.wound.wounds import Wounds
from signals.texture import HARALICK, cooccurrence_features
from tests.benchmarks.accuracy_wounds import SETS
from tests.benchmarks.harness import DATA, best_seconds, report


def cell_by_cell(codes):
    for row, column in np.ndindex(codes.shape[0] // 8, codes.shape[1] // 8):
        cell = codes[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
        matrix = graycomatrix(cell, [1], np.arange(4) * np.pi / 4, 12, symmetric=True)
        pooled = matrix.sum(axis=3, keepdims=True)
        for name in HARALICK:
            graycoprops(pooled, name)


def phone_photo(path):
    """A real photo enlarged to 12 megapixels, with a sensor's grain."""
    source = min((DATA / "images" / "fuseg" / "validation" / "images").iterdir())
    pixels = np.asarray(Image.open(source).crop((0, 0, 360, 270)).resize((4000, 3000)))
    grain = np.random.default_rng(0).integers(-4, 5, pixels.shape, dtype=np.int16)
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def main():
    with tempfile.TemporaryDirectory() as folder:
        photo = phone_photo(Path(folder) / "phone.jpg")
        codes = np.asarray(Image.open(photo).convert("L").resize((512, 384))) // 22
        ours = best_seconds(lambda: cooccurrence_features(codes, 12, 8))
        theirs = best_seconds(lambda: cell_by_cell(codes), 2)
        report("Co-occurrence features of 3,072 cells", ours, "scikit-image", theirs)
        decode = best_seconds(lambda: Image.open(photo).load())
        for name, (legend, _) in SETS.items():
            train = DATA / "images" / name / "train"
            with Wounds.open(Path(folder) / f"{name}.cbr", create=True) as wounds:
                side = wounds.learn(train / "images", train / "masks", legend).side
                ours = best_seconds(lambda: wounds.assess(photo))
            report(f"Assess 12 megapixels at {side} ({name})", ours, "Pillow, decode only", decode)


if __name__ == "__main__":
    main()
