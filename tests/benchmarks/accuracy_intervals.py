"""How often a learned model's 95% interval holds the true risk of a simulated patient."""

import numpy as np
import pandas as pd

import cbr


def patients(size, seed, interaction):
    """Their values, their outcomes and their true risks."""
    random = np.random.default_rng(seed)
    cases = pd.DataFrame(random.normal(size=(size, 6)), columns=list("abcdef"))
    cases["g"] = random.choice(["x", "y"], size)
    odds = -1 + 0.8 * cases.a + 0.5 * cases.b + 0.6 * (cases.g == "x")
    odds += interaction * (cases.a * cases.c + cases.d * (cases.g == "x"))
    risks = 1 / (1 + np.exp(-odds.to_numpy()))
    return cases, random.random(size) < risks, risks


def coverage(size, interaction):
    model = cbr.CaseClassifier().fit(*patients(size, 0, interaction)[:2])
    queries, _, risks = patients(300, 1, interaction)
    answers = zip(model.explain(queries), risks, strict=True)
    answered = [(answer.intervals["True"], risk) for answer, risk in answers if not answer.reason]
    return np.mean([low <= risk <= high for (low, high), risk in answered])


if __name__ == "__main__":
    for name, interaction in {"none": 0, "mild": 0.4, "strong": 1}.items():
        for size in (500, 4000):
            print(f"Interactions {name}, {size:,} cases: {coverage(size, interaction):.0%}")
