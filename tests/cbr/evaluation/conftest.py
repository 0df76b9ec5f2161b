import numpy as np
import pandas as pd
import pytest

import cbr


@pytest.fixture(scope="session")
def visits():
    """Two visits, a month apart, for each of 120 patients."""
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(120), 2)
    x = random.normal(size=120)[who] + random.normal(0, 0.3, 240)
    days = 10 * who + np.tile([0, 30], 120)
    return pd.DataFrame(
        {
            "visit": np.arange(240),
            "patient": [f"p{n}" for n in who],
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "x": x.round(2),
            "noise": random.normal(size=240).round(2),
            "site": random.choice(["north", "south", "<b>$e^$ [/]"], 120)[who],
            "part": random.choice(["T", "T", "E", "P"], 240),
            "event": np.where(1.5 * x + random.logistic(size=240) > 0.7, "yes", "no"),
            "stay": (10 + 2 * x + random.normal(0, 2, 240)).round(1),
            "grade": np.array(list("abc"))[np.digitize(x + random.normal(size=240), [-0.5, 0.5])],
        }
    )


@pytest.fixture
def clinic(visits, tmp_path):
    roles = {"id": "visit", "patient": "patient", "time": "seen", "ignore": "part"}
    cbr.import_cases(tmp_path / "clinic.cbr", visits, outcome=["event", "stay", "grade"], **roles)
    return tmp_path / "clinic.cbr"
