import json

import numpy as np
import pytest
from PIL import Image

from casebases.errors import CaseBaseError
from cbr.demo.wounds import PIXELS_PER_CM, simulate_wound
from cbr.wound import vision
from cbr.wound.photos import MODEL
from cbr.wound.wounds import Wounds
from signals.grid import cell_statistics

PIXELS, LABELS = simulate_wound(33, 5, 0.4)
LEGEND = ["--tissue", "50=granulation", "--tissue", "100=slough", "--tissue", "150=callus"]


def test_tissues_size_and_the_cells_behind_them(wounds):
    found = wounds.assess(PIXELS, pixels_per_cm=PIXELS_PER_CM)
    assert (np.asarray(found.mask()) == LABELS).mean() > 0.97
    assert (found.size.area, found.size.unit) == (pytest.approx(5, rel=0.04), "cm")
    assert found.shares["slough"] == pytest.approx(
        (LABELS == 2).sum() / (LABELS > 0).sum(), abs=0.03
    )
    assert found.learned == ["granulation", "slough", "callus"]
    behind = found.behind((2, 2), 25)
    assert {cell.tissue for cell in behind} == {"background"}
    assert sum(cell.weight for cell in behind) == pytest.approx(1)
    y, x = np.argwhere(LABELS == 1)[200]
    past = found.behind((x, y))[0]
    assert wounds.assess(past.photo).tissue_at(np.add(past.box[:2], 2.5)) == past.tissue


def test_size_is_in_the_pixels_of_the_photo_as_taken(wounds):
    large = np.zeros((1500, 1280, 3), np.uint8)
    large[:1280] = PIXELS.repeat(8, 0).repeat(8, 1)
    found = wounds.assess(large)
    assert found.size.area == pytest.approx(64 * np.isin(LABELS, [1, 2]).sum(), rel=0.05)
    assert (found.size.unit, found.mask().size) == ("pixels", (1280, 1500))
    assert any("no scale" in note for note in found.notes)


def test_similar_wounds_are_other_patients(wounds):
    similar = wounds.assess("W1", similar=30).similar
    assert sorted(past.details.patient for past in similar) == [""] * 8 + ["P0002", "P0003"]


@pytest.mark.parametrize("colour", [(30, 26, 25), (40, 170, 70)])
def test_a_tissue_never_seen_is_unknown_and_stays_in_the_area(wounds, colour):
    pixels, labels = simulate_wound(33, 5, necrosis=0.6)
    pixels[labels == 4] = colour
    found = wounds.assess(pixels, pixels_per_cm=PIXELS_PER_CM)
    assert found.unknown == pytest.approx(0.6, abs=0.1)
    assert found.size.area == pytest.approx(5, rel=0.06)


def test_a_picture_of_something_else_is_unknown(wounds):
    noise = np.random.default_rng(0).integers(0, 255, PIXELS.shape)
    assert wounds.assess(noise).shares["unknown"] > 0.95


def test_a_box_guides_and_an_outline_replaces(wounds):
    two = np.hstack([PIXELS, simulate_wound(37, 3)[0]])
    boxed = wounds.assess(two, box=(300, 140, 180, 20), pixels_per_cm=PIXELS_PER_CM)
    assert boxed.size.area == pytest.approx(3, rel=0.08)
    drawn = wounds.assess(PIXELS, outline=[(60, 60), (100, 60), (100, 90), (60, 90)])
    assert (drawn.size.area, drawn.size.length) == pytest.approx((1200, 50), rel=0.01)
    with pytest.raises(CaseBaseError, match="box must cover"):
        wounds.assess(PIXELS, box=(500, 500, 600, 600))


def test_a_correction_is_retained_and_improves_the_next_photo(base):
    first, second = (simulate_wound(33, 6, necrosis=0.7, visit=visit)[0] for visit in (0, 1))
    with Wounds.open(base) as wounds:
        assert wounds.assess(second).tissue_at((80, 80)) == "unknown"
        with pytest.raises(CaseBaseError, match="Did you mean 'slough'"):
            wounds.correct(first, [(80, 80)], "sluogh")
        name = wounds.correct(first, [(80, 80), (70, 75), (90, 85)], "necrosis", new=True).name
    with Wounds.open(base) as wounds:
        assert wounds.assess(first).tissue_at((80, 80)) == "necrosis"
        found = wounds.assess(second)
        assert found.tissue_at((80, 80)) == "necrosis"
        assert (found.behind((80, 80))[0].photo, found.behind((80, 80))[0].corrected) == (
            name,
            True,
        )
        assert wounds.assess(PIXELS).shares["necrosis"] == 0


def test_a_corrected_mask_teaches_a_new_tissue(wounds, tmp_path):
    pixels, labels = simulate_wound(33, 6, necrosis=0.5)
    Image.fromarray(labels).save(tmp_path / "m.png")
    legend = {1: "granulation", 2: "slough", 3: "callus", 4: "necrosis"}
    wounds.correct_mask(pixels, tmp_path / "m.png", legend)
    pixels, labels = simulate_wound(34, 5, necrosis=0.6)
    assert (np.asarray(wounds.assess(pixels).mask())[labels == 4] == 4).mean() > 0.8


def test_commands_learn_and_write_masks_in_the_learned_values(run, folders, tmp_path):
    base, out = tmp_path / "new.cbr", tmp_path / "out"
    refused = run("wound", "learn", base, *folders, *LEGEND[:4])
    assert "without a tissue: 150" in refused.err
    assert not base.exists()
    assert run("wound", "learn", base, *folders, *LEGEND).status == 0
    Image.fromarray(PIXELS).save(photo := tmp_path / "heel.jpg", quality=95)
    assess = "wound", "assess", base, photo, "--masks-to", out
    result = json.loads(run(*assess, "--ruler", "0,0,52,0,2", "--cell", "80,80", "--json").out)
    assert (np.asarray(Image.open(out / "heel.png")) == LABELS * 50).mean() > 0.95
    assert (result["area"], len(result["cell"]["past"])) == (pytest.approx(5, rel=0.08), 10)
    assert "exists already" in run(*assess).err
    shown = run(*assess, "--overwrite", "--overlay-to", tmp_path / "seen")
    assert "pixels" in shown.out
    assert Image.open(tmp_path / "seen" / "heel.png").mode == "RGB"


def test_erasing_a_patient_removes_their_photos_and_all_fitted_from_them(run, folders, base):
    assert run("wound", "learn", base, *folders, *LEGEND, "--patient", "ZQX77").status == 0
    with Wounds.open(base) as wounds:
        marks = [
            b"ZQX77",
            wounds.store.item("wound photos", "W23").arrays["png"][500:540].tobytes(),
        ]
        marks.append(wounds.model().embedding.metric.first[0, :10].tobytes())
    assert all(mark in base.read_bytes() for mark in marks)
    assert run("erase", base, "--patient", "ZQX77", "--yes").status == 0
    assert not any(mark in base.read_bytes() for mark in marks)
    with Wounds.open(base) as wounds:
        assert not wounds.store.listing(MODEL)
        assert wounds.assess(PIXELS).model.cells.photos.max() == 22
        with pytest.raises(CaseBaseError, match="erased"):
            wounds.add(PIXELS, patient="ZQX77", date="2025-01-01")


def test_patch_features_join_the_same_cases(wounds, monkeypatch):
    def patches(pixels, grid):
        means = cell_statistics(np.moveaxis(pixels, 2, 0).astype(np.float32), 16)[0]
        return np.tile(means / 100, 50).astype(np.float16)

    monkeypatch.setattr(vision, "network", lambda: None)
    monkeypatch.setattr(vision, "patch_features", patches)
    assert wounds.learn(vision=True).vision
    assert (np.asarray(Wounds(wounds.store).assess(PIXELS).mask()) == LABELS).mean() > 0.96
