"""Simulated foot ulcers over weekly visits. No picture is of a real person."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from casebases.readers.images import Photo, Pixels
from cbr.wound.frame import Frame
from cbr.wound.photos import Details, WoundPhoto
from cbr.wound.wounds import Wounds
from signals.grid import Array, resampled

LEGEND = {1: "granulation", 2: "slough", 3: "callus"}
#: Necrosis is drawn but never taught, to show what becomes of an unknown tissue.
NECROSIS = 4
SIDE, PIXELS_PER_CM = 160, 26.0
_SKINS = ((226, 178, 152), (196, 142, 110), (236, 196, 176), (150, 104, 78))
_TISSUES = ((178, 44, 52), (214, 188, 104), (232, 218, 190), (34, 27, 26))
#: Patient, wound, and at each visit the area in cm², slough's share and necrosis's share.
COURSES: tuple[tuple[str, str, list[tuple[float, float, float]]], ...] = (
    (
        "P0001",
        "left heel",
        [(6.0, 0.5, 0), (4.9, 0.35, 0), (3.5, 0.2, 0), (2.6, 0.1, 0), (1.8, 0, 0)],
    ),
    (
        "P0002",
        "right forefoot",
        [(4.0, 0.4, 0), (4.1, 0.45, 0), (3.9, 0.4, 0), (3.8, 0.5, 0), (3.9, 0.5, 0)],
    ),
    ("P0003", "left great toe", [(3.5, 0.3, 0), (3.7, 0.4, 0), (4.2, 0.3, 0.3), (4.8, 0.2, 0.6)]),
)


def simulate_wound(
    seed: int,
    area: float,
    slough: float = 0.3,
    necrosis: float = 0,
    pixels_per_cm: float = PIXELS_PER_CM,
    visit: int = 0,
) -> tuple[Pixels, Pixels]:
    """A picture and its labels. `seed` fixes the patient and shape; `visit` the light and grain."""
    shape, shot = np.random.default_rng(seed), np.random.default_rng([seed, visit])

    def mottle(random: np.random.Generator, grains: int) -> Array:
        return resampled(random.normal(size=(grains, grains, 1)).astype(np.float32), (SIDE, SIDE))[
            ..., 0
        ]

    y, x = np.indices((SIDE, SIDE)) - SIDE / 2 - shot.uniform(-6, 6, (2, 1, 1))
    turn, phases = np.arctan2(y, x), shape.uniform(0, 2 * np.pi, 3)
    reach = np.hypot(y, x) * (
        1 + sum(0.3 / n * np.cos(n * turn + phases[n - 2]) / 1.5 for n in (2, 3, 4))
    )
    edge = np.quantile(reach, area * pixels_per_cm**2 / SIDE**2)
    is_open, patches = reach < edge, mottle(shape, 9)
    labels = np.where(is_open, 1, 3 * (reach < edge + (0.3 + 0.05 * patches) * pixels_per_cm))
    if slough:
        labels[is_open & (patches < np.quantile(patches[is_open], slough))] = 2
    labels[reach < edge * necrosis**0.5] = NECROSIS
    colours: Array = np.array([_SKINS[seed % len(_SKINS)], *_TISSUES], np.float32)[labels]
    colours = (colours + np.roll(colours, 1, 0) + np.roll(colours, 1, 1)) / 3
    grain = mottle(shot, 60) * np.where(is_open, 0.07, 0.02) + 0.03 * mottle(shot, 6)
    light = shot.uniform(0.85, 1.03) * (1 - 0.15 * (x * x + y * y) / (SIDE / 2) ** 2 + grain)
    pixels = colours * light[..., None] * shot.normal(1, 0.015, 3)
    return pixels.clip(0, 255).astype(np.uint8), labels.astype(np.uint8)


def add_demo_wounds(path: str | Path) -> None:
    """Add labelled photos to learn from, and three patients' courses."""
    with Wounds.open(path, create=True) as wounds:
        tissues, packed = wounds.tissues, []
        tissues.read_legend(LEGEND)
        whole = Frame.over((SIDE, SIDE), (0, 0, SIDE, SIDE), SIDE)
        for seed, (patient, wound, course) in enumerate(COURSES):
            for visit, state in enumerate(course):
                scale = PIXELS_PER_CM + 2 * (visit % 3 - 1)
                pixels, labels = simulate_wound(seed, *state, scale, visit)
                details = Details(
                    "", patient, wound, date(2019, 3, 4) + timedelta(7 * visit), scale
                )
                packed.append(wounds.pack(WoundPhoto(Photo.of(pixels), details), labels, whole))
        for seed in range(8):
            pixels, labels = simulate_wound(10 + seed, 1.5 + 0.7 * seed, 0.15 + 0.15 * (seed % 3))
            taught = WoundPhoto(Photo.of(pixels), Details(file="simulated"), {"mask": labels})
            packed.append(wounds.pack(taught))
        wounds.save(packed, tissues)
        wounds.model()
