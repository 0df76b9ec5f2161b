"""Write the two tables that the examples need and no download gives, into examples/data/."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits


def rehabilitation(size: int = 642, seed: int = 0) -> pd.DataFrame:
    """Simulated stroke survivors, and the therapy chosen for each by an invented, noisy rule."""
    random = np.random.default_rng(seed)
    age = np.clip(52 - random.gamma(2.2, 4.5, size), 20, 50).round()
    health = np.minimum(random.poisson(0.7, size), 5)
    drowsy, weak, aphasic = symptoms = random.random((3, size)) < [[0.15], [0.75], [0.25]]
    complications = random.random((4, size)) < 0.05 + 0.12 * drowsy
    need = {
        "physiotherapy": 2.5 + 2.5 * weak,
        "speech": -0.5 + 4.5 * aphasic - drowsy,
        "swallowing": 4.0 * drowsy + 3.0 * complications[2] + 0.3 * health,
        "work": 2.2 - 0.16 * (age - 38) - 0.8 * health - 1.5 * drowsy,
    }
    chosen = (np.array(list(need.values())) + random.gumbel(0, 0.8, (4, size))).argmax(axis=0)

    def codes(flags: np.ndarray) -> list[str]:
        return ["".join(map(str, np.flatnonzero(case) + 1)) or "0" for case in flags.T]

    types = ["ischaemic", "haemorrhagic", "subarachnoid", "unspecified"]
    return pd.DataFrame(
        {
            "age": age,
            "sex": random.choice(["M", "F"], size),
            "stroke_type": random.choice(types, size, p=[0.7, 0.15, 0.1, 0.05]),
            "past_stroke": np.where(random.random(size) < 0.12, "yes", "no"),
            "health": np.where(random.random(size) < 0.08, 9, health),
            "treatment": codes(random.random((4, size)) < 0.3),
            "symptoms": codes(symptoms),
            "complications": codes(complications),
            "days": random.poisson(8 + 5 * drowsy + 4 * complications.sum(axis=0)),
            "rehabilitation": np.array(list(need))[chosen],
        }
    )


def write_all(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
    for name, frame in {"rehabilitation": rehabilitation(), "digits": digits}.items():
        if not (path := folder / f"{name}.csv").exists():
            frame.to_csv(path, index=False)


if __name__ == "__main__":
    write_all(Path(__file__).parent / "data")
