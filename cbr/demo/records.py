"""Simulated visits to a diabetes clinic. No value comes from a real person."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from casebases.raw import RawColumn, RawTable
from casebases.schema import Attribute, Schema

_TREATMENTS = np.array(["diet", "metformin", "metformin and gliclazide", "insulin"])
_COMPLICATIONS = ("retinopathy", "neuropathy", "nephropathy", "foot ulcer")


def _number(name: str, label: str, unit: str, low: float, high: float, **more: Any) -> Attribute:
    return Attribute(name, "number", label=label, unit=unit, minimum=low, maximum=high, **more)


SCHEMA = Schema(
    (
        Attribute("visit", role="id"),
        Attribute("patient", role="patient"),
        Attribute("date", "date", "time"),
        _number("age", "Age", "years", 0, 120),
        Attribute("sex", label="Sex", value_labels={"F": "female", "M": "male"}),
        Attribute("diagnosis", label="Diagnosis"),
        _number("duration", "Years with diabetes", "years", 0, 100),
        _number("hba1c", "HbA1c", "%", 3, 20, noise=0.25),
        _number("bmi", "BMI", "kg/m²", 10, 80, noise=0.4),
        _number("systolic", "Systolic pressure", "mmHg", 50, 300, noise=8),
        _number("cholesterol", "Total cholesterol", "mmol/L", 1, 20, noise=0.3),
        _number("hdl", "HDL cholesterol", "mmol/L", 0.1, 5, noise=0.08),
        _number("egfr", "eGFR", "mL/min", 1, 200, noise=5),
        Attribute("smoker", label="Smoker"),
        Attribute("atrial_fibrillation", label="Atrial fibrillation"),
        Attribute("activity", "ordinal", label="Activity", levels=["low", "medium", "high"]),
        Attribute("complications", "set", label="Complications"),
        Attribute("treatment", role="treatment", label="Treatment"),
        Attribute("coronary_event", role="outcome", label="Coronary event within 5 years"),
        Attribute("glucose_control", role="outcome", label="Glucose control a year on"),
    ),
    simulated=True,
)


def simulate_visits(patients: int = 2000, seed: int = 0) -> RawTable:
    """One to four yearly visits for each patient, with gaps and outcomes still pending."""
    random = np.random.default_rng(seed)
    visits = random.integers(1, 5, patients)
    who = np.repeat(np.arange(patients), visits)
    year = np.concatenate([np.arange(count) for count in visits])
    size = len(who)

    def trait(mean: float, between: float, within: float = 0) -> Any:
        return random.normal(mean, between, patients)[who] + random.normal(0, within, size)

    def has(log_odds: Any) -> Any:
        return random.logistic(size=patients)[who] < log_odds

    def yes_no(flags: Any) -> Any:
        return np.where(flags, "yes", "no")

    male, type_1 = has(0.2), has(-2.2)
    age = np.clip(trait(63, 11) - 22 * type_1, 18, 92).round() + year
    duration = np.minimum((random.gamma(2, 4, patients)[who] + 10 * type_1).round() + year, age - 3)
    activity = np.digitize(trait(0, 1, 0.3) - (age - 60) / 30, [-0.4, 0.8])
    bmi = np.clip(trait(32, 4.5, 0.7) - 5 * type_1 - 1.4 * activity, 17, 58)
    smoker, fibrillation = has(-1.5 - (age - 60) / 40), has(-2.8 + (age - 60) / 11)
    usual_hba1c = trait(7.1, 1.0) + 0.05 * duration + 0.04 * (bmi - 30) + 0.5 * type_1
    hba1c = np.clip(usual_hba1c + random.normal(0, 0.45, size), 4.8, 15)
    systolic = np.clip(trait(134, 13, 8) + 0.45 * (age - 60) + 0.6 * (bmi - 30), 90, 220)
    cholesterol = np.clip(trait(4.8, 0.9, 0.35) + 0.3 * ~male, 2.4, 10)
    hdl = np.clip(trait(1.35, 0.27, 0.08) - 0.2 * male - 0.015 * (bmi - 30), 0.5, 3)
    egfr = np.clip(trait(84, 14, 5) - 0.8 * (age - 60) - 0.5 * duration, 12, 135)
    burden = 0.09 * duration + 0.4 * (usual_hba1c - 7.5)
    present = np.array(
        [has(burden - 2), has(burden - 2.3), has((52 - egfr) / 7), has(burden - 4.4)]
    )
    complications = [
        ";".join(name for name, flag in zip(_COMPLICATIONS, flags, strict=True) if flag) or "none"
        for flags in present.T
    ]
    treatment = np.where(type_1, 3, np.digitize(burden + trait(0, 0.4), [0, 0.9, 1.7]))
    coronary = has(
        -2.6
        + 0.055 * (age - 60)
        + 0.5 * male
        + 0.8 * smoker
        + 0.6 * fibrillation
        + 0.28 * (usual_hba1c - 7.5)
        + 0.016 * (systolic - 135)
        + 0.3 * (cholesterol / hdl - 4)
        + 0.6 * present[2]
    )
    next_hba1c = usual_hba1c - 0.15 * activity + random.normal(0, 0.5, size)
    day = random.integers(0, 2200, patients)[who] + 365 * year + random.integers(0, 40, size)
    values: dict[str, Any] = {
        "visit": np.arange(1, size + 1),
        "patient": [f"P{number + 1:04d}" for number in who],
        "date": [date(2012, 1, 1) + timedelta(int(days)) for days in day],
        "age": age.astype(int),
        "sex": np.where(male, "M", "F"),
        "diagnosis": np.where(type_1, "type 1 diabetes", "type 2 diabetes"),
        "duration": duration.astype(int),
        "hba1c": hba1c.round(1),
        "bmi": bmi.round(1),
        "systolic": systolic.astype(int),
        "cholesterol": cholesterol.round(1),
        "hdl": hdl.round(2),
        "egfr": egfr.astype(int),
        "smoker": yes_no(smoker),
        "atrial_fibrillation": yes_no(fibrillation),
        "activity": np.array(SCHEMA["activity"].levels)[activity],
        "complications": complications,
        "treatment": _TREATMENTS[treatment],
        "coronary_event": np.where(day > 2900, "", yes_no(coronary)),
        "glucose_control": np.where(day > 3100, "", np.where(next_hba1c > 7.5, "poor", "good")),
    }
    gaps = {"hba1c": 0.04, "bmi": 0.1, "cholesterol": 0.12, "hdl": 0.2, "egfr": 0.15}
    for name, share in (gaps | {"activity": 0.25, "smoker": 0.06, "systolic": 0.03}).items():
        values[name] = np.where(random.random(size) < share, "", values[name].astype(str))
    columns = {name: RawColumn.of([str(cell) for cell in cells]) for name, cells in values.items()}
    return RawTable(columns, "the simulated clinic")
