import numpy as np
import pytest
import pywt
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator

from cbr.estimators.wavelets import WaveletFeatures
from signals.abr import features, sweeps
from signals.abr.waveform import Waveform


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_wavelet_ratio_equals_pywavelets():
    windows = noise(2, 5, 256)
    before, after = np.abs(pywt.wavedec(windows, "db4", "periodization", 4)[1]).sum(axis=-1)
    np.testing.assert_allclose(features.wavelet_ratio(*windows), before / after)


@pytest.mark.parametrize("rate", [15_000, 24414.0625, 100_000])
def test_other_rates_use_the_same_band(rate):
    def tones(rate):
        times = np.arange(int(0.014 * rate)) / rate
        return np.sin(2 * np.pi * np.outer([900, 200, 4000], times))

    expected = features.d4_size(tones(20_000))
    assert expected[0] > 5 * expected[1:].max()
    np.testing.assert_allclose(features.d4_size(tones(rate), rate), expected, atol=0.05)


def test_a_flat_baseline_gives_no_ratio():
    assert np.isnan(features.wavelet_ratio(np.zeros(256), noise(256)))
    assert np.isnan(features.wavelet_ratio(np.full(256, 3.0), noise(256)))


def test_powers_correlation_and_noise():
    tone = np.sin(2 * np.pi * 500 * np.arange(2000) / 20_000)
    np.testing.assert_allclose(features.band_powers(tone, 20_000), [0, 0.5, 0], atol=1e-9)
    assert features.power_ratio(tone, 2 * tone) == pytest.approx(0.25)
    a, b = tone + noise(2, 2000)
    assert features.half_correlation(a, b) == pytest.approx(np.corrcoef(a, b)[0, 1])
    assert features.residual_noise(a, b) == pytest.approx(0.5**0.5, rel=0.05)


def test_fsp_and_hotelling_follow_their_definitions():
    values = noise(50, 16) + 0.2
    mean = values.mean(axis=0)
    assert sweeps.hotelling_t2(values) == pytest.approx(
        50 * mean @ np.linalg.solve(np.cov(values.T), mean)
    )
    assert sweeps.fsp(values) == pytest.approx(mean.var() / (values[:, 8].var(ddof=1) / 50))
    assert sweeps.fsp(np.array([values, values])).shape == (2,)


@pytest.mark.parametrize("statistic", [sweeps.fsp, sweeps.hotelling_t2])
def test_bootstrap_p_is_uniform_on_noise_and_small_on_a_response(statistic):
    p_values = [sweeps.bootstrap_p(statistic, s.cumsum(axis=1), 99) for s in noise(150, 60, 32)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert sweeps.bootstrap_p(statistic, noise(60, 32) + np.sin(np.arange(32) / 3)) == 0.001


def test_the_transformer():
    check_estimator(WaveletFeatures())
    traces, transformer = noise(3, 512), WaveletFeatures(before=256)
    named = dict(
        zip(transformer.get_feature_names_out(), transformer.fit_transform(traces).T, strict=True)
    )
    np.testing.assert_allclose(
        named["wavelet_ratio"], features.wavelet_ratio(*np.hsplit(traces, 2))
    )
    waveforms = [Waveform(trace, 20_000, -12.8) for trace in traces]
    np.testing.assert_allclose(
        WaveletFeatures().fit_transform(waveforms)[:, 2], named["D4_mean_abs"]
    )
