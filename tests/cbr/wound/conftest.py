import shutil

import pytest
from PIL import Image

from cbr.demo.wounds import add_demo_wounds, simulate_wound
from cbr.wound.wounds import Wounds


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    path = tmp_path_factory.mktemp("wounds") / "taught.cbr"
    add_demo_wounds(path)
    return path


@pytest.fixture
def base(taught, tmp_path):
    """A copy of a base with the simulated wounds."""
    return shutil.copy(taught, tmp_path / "base.cbr")


@pytest.fixture
def wounds(base):
    with Wounds.open(base) as opened:
        yield opened


@pytest.fixture
def folders(tmp_path):
    """Three simulated photos, and masks whose values are 50 times their labels."""
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
    for seed in range(3):
        pixels, labels = simulate_wound(40 + seed, 3 + seed)
        Image.fromarray(pixels).save(tmp_path / "images" / f"{seed}.png")
        Image.fromarray(labels * 50).save(tmp_path / "masks" / f"{seed}.png")
    return tmp_path / "images", tmp_path / "masks"
