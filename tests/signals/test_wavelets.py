import numpy as np
import pytest
import pywt

from signals.errors import SignalError
from signals.wavelets import WAVELETS, detail_matrix, dwt, wavedec

pytestmark = pytest.mark.filterwarnings("ignore:Level value")


@pytest.mark.parametrize("wavelet", WAVELETS)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_equals_pywavelets_along_any_axis_and_for_odd_lengths(wavelet, axis):
    values = np.random.default_rng(0).normal(size=(5, 37, 64))
    expected = pywt.wavedec(values, wavelet, "periodization", 3, axis)
    for ours, theirs in zip(wavedec(values, wavelet, 3, axis), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_the_detail_matrix_gives_sixteen_coefficients_of_256_samples():
    traces = np.random.default_rng(0).normal(size=(3, 256))
    expected = pywt.wavedec(traces, "db4", "periodization", 4)[1]
    assert expected.shape == (3, 16)
    np.testing.assert_allclose(traces @ detail_matrix(256), expected, atol=1e-10)


def test_single_precision_is_kept_and_bytes_do_not_overflow():
    assert dwt(np.ones(8, np.float32))[0].dtype == np.float32
    assert dwt(np.full(2, 255, np.uint8), "haar")[0] == pytest.approx(255 * 2**0.5)


def test_an_unknown_wavelet_is_named():
    with pytest.raises(SignalError, match="sym4"):
        dwt([1, 2], "sym4")
