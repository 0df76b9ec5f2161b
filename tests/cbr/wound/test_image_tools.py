import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology

from cbr.wound.lesion import measure_lesion
from signals.edges import otsu, thinned

RANDOM = np.random.default_rng(0)


def grain(width):
    values = ndimage.gaussian_filter(RANDOM.normal(size=(64, 64)), width)
    return (128 + 30 * values / values.std()).clip(0, 255).astype(np.uint8)


def test_threshold_and_thinning_match_scikit_image():
    grey = grain(2)
    assert otsu(np.bincount(grey.ravel())) == filters.threshold_otsu(grey)
    assert (thinned(grey > 128) == morphology.thin(grey > 128)).all()


@pytest.mark.parametrize(("inner", "outer"), [(60, 170), (170, 60)])
def test_a_lesion_in_a_box(run, tmp_path, inner, outer):
    y, x = np.indices((120, 200))
    disc = np.hypot(y - 60, x - 60) < 20
    grey = np.where(disc | (x > 150), inner, outer) + RANDOM.normal(0, 8, disc.shape)
    Image.fromarray(grey.astype(np.uint8)).save(path := tmp_path / "scan.png")
    command = "image", "lesion", path, "--box", "20,20,100,100", "--scale", 10
    found = json.loads(run(*command, "--json").out)
    assert found["pixels"] == pytest.approx(disc.sum(), rel=0.01)
    assert (found["length"], found["edge_pixels"]) == pytest.approx((4, 113), rel=0.06)
    assert (sum(found["histogram"]), found["dark"]) == (6400, inner < outer)
    assert "cm²" in run(*command, "--steps-to", tmp_path / "steps.png").out


def test_a_blank_box_has_no_lesion():
    assert measure_lesion(np.full((40, 40), 90, np.uint8)).pixels == 0


def test_textures_are_graded_and_a_strange_image_is_not(run, make_base, tmp_path):
    rows = ["scan,grade"]
    for number in range(18):
        Image.fromarray(grain(1 + number % 3)).save(tmp_path / f"{number}.png")
        rows.append(f"{number}.png,{'I' * (1 + number % 3)}")
    base = make_base("\n".join(rows), outcome="grade")
    Image.fromarray(np.hstack([grain(1), grain(3)])).save(both := tmp_path / "both.png")
    Image.new("RGB", (64, 64), "red").save(red := tmp_path / "red.png")

    def grade(*arguments):
        return json.loads(run("image", "grade", base, *arguments, "--json").out)["grade"]

    assert [grade(both, "--box", box) for box in ("0,0,64,64", "64,0,128,64")] == ["I", "III"]
    assert grade(red) is None
