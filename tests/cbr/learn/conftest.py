import numpy as np
import pandas as pd
import pytest


def clinic(size=300, seed=0):
    """Simulated patients, whose risk rises with age and smoking and with nothing else."""
    random = np.random.default_rng(seed)
    cases = pd.DataFrame(
        {
            "age": random.integers(40, 90, size),
            "smoker": random.choice(["yes", "no"], size),
            "height": random.normal(170, 9, size).round(),
            "ward": random.choice(list("ABC"), size),
        }
    )
    risk = 1 / (1 + np.exp(-(cases["age"] - 75) / 7 - 1.5 * (cases["smoker"] == "yes")))
    return cases, np.where(random.random(size) < risk, "dead", "alive"), risk.to_numpy()


@pytest.fixture(name="clinic", scope="session")
def clinic_fixture():
    return clinic


@pytest.fixture
def clinic_base(make_base):
    cases, status, _ = clinic()
    text = cases.assign(status=status).rename_axis("id").to_csv()
    return make_base(text, outcome="status", id="id")
