import numpy as np
import pytest
import pywt
from scipy import ndimage
from skimage import color, feature

from signals import colour, grid, texture
from signals.errors import SignalError
from signals.images import cell_features, image_features

RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(0, 256, (32, 48, 3), dtype=np.uint8)
PIXELS[0, :3] = [[0, 0, 0], [255, 255, 255], [90, 90, 10]]


def test_colour_spaces_match_scikit_image():
    assert np.allclose(np.dstack(colour.to_lab(PIXELS)), color.rgb2lab(PIXELS), atol=1e-3)
    assert np.allclose(np.dstack(colour.to_hsv(PIXELS)), color.rgb2hsv(PIXELS), atol=1e-6)


def test_colour_statistics_and_histograms_of_a_cell():
    lab = colour.to_lab(PIXELS)
    means, deviations, histograms = colour.colour_features(lab, colour.to_hsv(PIXELS), 8)
    cell = lab[:, 8:16, 24:32]
    assert np.allclose(means[1, 3, :3], cell.mean(axis=(1, 2)), atol=1e-3)
    assert np.allclose(deviations[1, 3, :3], cell.std(axis=(1, 2)), atol=1e-2)
    assert np.allclose(histograms[1, 3, :6], np.histogram(cell[0], 6, (0, 100))[0] / 64)


@pytest.mark.parametrize("direction", range(4))
def test_cooccurrence_matches_scikit_image(direction):
    codes = PIXELS[..., 0] // 32
    codes[:8, :8] = 5
    matrices = texture.cooccurrence(codes, 8, 8, [texture.DIRECTIONS[direction]])
    ours = texture.haralick(matrices)
    for row, column in np.ndindex(4, 6):
        cell = codes[row * 8 : row * 8 + 8, column * 8 : column * 8 + 8]
        theirs = feature.graycomatrix(cell, [1], [direction * np.pi / 4], 8, True, True)
        assert np.allclose(matrices[row, column], theirs[..., 0, 0])
        expected = [feature.graycoprops(theirs, name)[0, 0] for name in texture.HARALICK]
        assert np.allclose(ours[row, column], expected, atol=1e-4)


def test_binary_patterns_match_scikit_image_inside_the_border():
    theirs = feature.local_binary_pattern(PIXELS[..., 1], 8, 1, "uniform")
    assert (texture.binary_patterns(PIXELS[..., 1]) == theirs)[1:-1, 1:-1].all()


@pytest.mark.parametrize("wavelet", ["haar", "db2"])
def test_wavelet_energies_match_pywavelets(wavelet):
    plane = PIXELS[..., 2].astype(float)
    ours = texture.wavelet_energies(plane, 16, 2, wavelet)
    for level, bands in enumerate(pywt.wavedec2(plane, wavelet, "periodization", 2)[:0:-1]):
        side = 8 >> level
        expected = [np.mean(band[side:, 2 * side :] ** 2) for band in bands]
        assert np.allclose(ours[1, 2, level], expected, rtol=1e-4)


def test_context_is_a_gaussian_mean():
    values = RANDOM.random((30, 30, 2)).astype(np.float32)
    theirs = ndimage.gaussian_filter(values, (2, 2, 0))
    assert np.allclose(grid.blurred(values, 2)[10:20, 10:20], theirs[10:20, 10:20], atol=1e-4)


def test_exposure_hardly_moves_a_cells_colour():
    photo = colour.relit(PIXELS, 0.7)
    dim = colour.relit(photo, 0.4)
    assert np.abs(colour.to_lab(photo) - colour.to_lab(dim))[0].mean() > 10
    assert np.abs(cell_features(photo) - cell_features(dim))[..., :3].max() < 1


@pytest.mark.parametrize("value", [0, 255])
def test_a_blank_image_has_finite_features(value):
    blank = np.full((16, 16, 3), value, np.uint8)
    assert np.isfinite(cell_features(blank)).all()
    assert all(np.isfinite(part).all() for part in image_features(blank).values())


def test_cells_must_tile_the_image():
    with pytest.raises(SignalError, match="cells of 5"):
        grid.cell_means(PIXELS[..., 0], 5)
