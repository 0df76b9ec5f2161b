"""Simulated tables for the survey."""

import numpy as np
import pandas as pd

WORDS = np.array([f"word{number}" for number in range(3000)])


def registry(rows, numbers=12, categories=12, levels=5, missing=0.08):
    """Correlated numbers and categories, two visits a patient, and a noisy outcome."""
    random = np.random.default_rng(20_270)
    frailty = random.normal(size=rows)
    columns = {
        f"lab{i}": (50 + 5 * frailty * (i % 3) + random.normal(0, 10, rows)).round(1)
        for i in range(numbers)
    }
    for i in range(categories):
        codes = (random.zipf(1.5, rows) + (frailty > 1) * (i % 2)) % levels
        columns[f"sign{i}"] = np.array([f"v{level}" for level in range(levels)], object)[codes]
    frame = pd.DataFrame(columns)
    frame = frame.mask(random.random(frame.shape) < missing)
    result = np.where(frailty + random.logistic(size=rows) > 1, "ill", "well")
    return frame.assign(visit=np.arange(rows) + 1, patient=np.arange(rows) // 2, result=result)


def joined(rows, vocabulary, count, joint):
    picks = np.random.default_rng(20_271).zipf(1.2, (rows, count)) % len(vocabulary)
    return [joint.join(words) for words in vocabulary[picks].tolist()]


def hierarchy():
    """A tree of 3,000 concepts, four children to a parent."""
    parents = ["", *(WORDS[(number - 1) // 4] for number in range(1, len(WORDS)))]
    return pd.DataFrame({"code": WORDS, "parent": parents, "label": WORDS})


ROLES = {"id": "visit", "patient": "patient", "outcome": "result"}
