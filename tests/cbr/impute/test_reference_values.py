import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.impute import KNNImputer

from cbr import CaseBaseError
from cbr.impute.donors import NearestImputer, RowsImputer
from cbr.impute.multiple import MultipleImputer, pool
from cbr.impute.normal import Normal, em_step, fit_em, gap_batches
from cbr.impute.recurrent import AutoAssociator, fit_rem, train_auto_associator


def correlated(size, width=5, correlation=0.7, missing=0.2, seed=0):
    random = np.random.default_rng(seed)
    covariance = correlation + (1 - correlation) * np.eye(width)
    whole = random.multivariate_normal(np.zeros(width), covariance, size)
    return whole, np.where(random.random(whole.shape) < missing, np.nan, whole)


@pytest.mark.parametrize(("k", "missing"), [(5, 0.08), (10, 0.35), (1, 0.7)])
def test_knn_equals_scikit_learn(k, missing):
    values = correlated(400, 7, missing=missing)[1] * [1, 2, 3, 5, 1, 1, 0.5]
    values[0] = np.nan
    fitted, asked = values[:300], values[280:] * 3
    for queries in (fitted, asked):
        expected = KNNImputer(n_neighbors=k).fit(fitted).transform(queries)
        assert NearestImputer(fitted, k).fill(queries).values == approx(expected)


def test_ls_rows_recovers_an_affine_copy_of_a_donor():
    donors = np.random.default_rng(0).normal(size=(40, 8))
    row, sparse = 3 - 2 * donors[7], donors[3].copy()
    asked = np.array([[np.nan, *row[1:]], [*[np.nan] * 4, *sparse[4:]]])
    filled = RowsImputer(donors).fill(asked).values
    assert filled[0] == approx(row)
    assert filled[1, :4] == approx(donors.mean(axis=0)[:4])  # Four shared columns are too few.


def test_em_never_lowers_the_likelihood():
    values = correlated(60, 3, missing=0.3)[1]
    normal, likelihoods = Normal(np.ones(3), 4 * np.eye(3)), []
    for _ in range(8):
        logs = [
            stats.multivariate_normal.logpdf(row[o], normal.mean[o], normal.covariance[o][:, o])
            for row in values
            if (o := ~np.isnan(row)).any()
        ]
        likelihoods.append(sum(logs))
        normal = em_step(normal, values, gap_batches(values))
    assert (np.diff(likelihoods) > 0).all()


def test_complete_data_give_the_sample_moments():
    whole = correlated(200)[0]
    for normal in (fit_em(whole), fit_rem(whole, 1)[0]):
        assert normal.mean == approx(whole.mean(axis=0))
        assert normal.covariance == approx(np.cov(whole.T, bias=True))


def test_em_with_one_incomplete_column_is_the_regression():
    values = correlated(200, 2, missing=0)[0]
    line = np.polyfit(*values[60:].T, 1)
    values[:60, 1] = np.nan
    filled = fit_em(values, tolerance=1e-10).fill(values).values
    assert filled[:60, 1] == approx(np.polyval(line, values[:60, 0]))


def test_norm_draws_average_to_em_and_keep_the_spread():
    values = correlated(1500, 3)[1]
    gaps, expected = np.isnan(values), fit_em(values).fill(values)
    imputer = MultipleImputer(values, completions=100, spacing=2)
    draws = imputer.complete(values)
    assert (draws[:, ~gaps] == values[~gaps]).all()
    assert np.abs(draws.mean(axis=0) - expected.values)[gaps].mean() < 0.08
    assert draws.std(axis=0)[gaps].mean() == approx(expected.spread[gaps].mean(), rel=0.03)
    assert imputer.fill(values).values == approx(expected.values, abs=0.03)


def test_rubins_rules():
    pooled = pool([1, 2, 3], [0.5, 1, 1.5])
    assert (pooled.estimate, pooled.variance) == approx((2, 1 + 4 / 3))
    freedom = 2 * (1 + 1 / (4 / 3)) ** 2
    assert pooled.interval() == approx(stats.t.interval(0.95, freedom, 2, (7 / 3) ** 0.5))


def test_one_hidden_unit_copies_a_correlated_attribute():
    normal = Normal(np.zeros(2), np.array([[1, 0.8], [0.8, 1]]))
    asked = np.array([[1, np.nan]])
    slope = AutoAssociator.linear(normal, 1).fill(asked).values[0, 1]
    assert (slope, 1 - 2 * slope * 0.8 + slope**2) == approx((1, 0.40))
    assert normal.fill(asked).spread[0, 1] ** 2 == approx(0.36)


def test_the_recurrence_reaches_its_limit_only_with_enough_known():
    whole, values = correlated(80, 6, missing=0.4)
    network, missing = train_auto_associator(whole, hidden=3), np.isnan(values)
    filled, basis = network.fill(values), network.encoder
    radius = network.radius(missing, filled.values)
    for row, gaps, found in zip(filled.values, missing, radius, strict=True):
        block = (basis @ basis.T)[gaps][:, gaps]
        assert found == approx(max(np.linalg.eigvalsh(block), default=0), abs=1e-9)
        limit = basis[gaps] @ np.linalg.pinv(basis[~gaps]) @ (row - network.mean)[~gaps]
        assert (row - network.mean)[gaps] == approx(limit, rel=1e-4)
    too_few = (~missing).sum(axis=1) < 3
    assert too_few.any() and filled.poor[too_few].all() and radius[too_few] == approx(1)
    assert network.recur(values)[0][~filled.poor] == approx(filled.values[~filled.poor], abs=1e-6)


def test_a_tanh_network_settles_and_beats_the_mean():
    whole, values = correlated(300)
    filled = train_auto_associator(values, 1, "tanh").fill(values)
    assert filled.poor.mean() < 0.05
    assert ((filled.values - whole)[np.isnan(values)] ** 2).mean() < 0.5
    with pytest.raises(CaseBaseError, match="complete cases"):
        train_auto_associator(correlated(50, 20, missing=0.5)[1])


@pytest.mark.parametrize("omit_poor", [False, True])
def test_rem_is_slightly_worse_than_em(omit_poor):
    whole, values = correlated(20_000)
    normal, network = fit_rem(values, 1, omit_poor)
    rem, em = (
        ((imputer.fill(values).values - whole)[np.isnan(values)] ** 2).mean()
        for imputer in (network, fit_em(values))
    )
    # With n of the other four known: 0.3 + 0.3/n against 0.3 + 0.21/(0.3 + 0.7n).
    assert (rem, em) == approx((0.4035, 0.3890), abs=0.005)
    assert (rem, em) == approx((0.39, 0.38), abs=0.02) and rem - em == approx(0.0145, abs=0.003)
    assert normal.covariance == approx(np.cov(whole.T), abs=0.02)


def test_rem_flags_a_pattern_that_hides_a_whole_factor():
    values = np.hstack([correlated(500, 3, 0.9, 0.1, seed)[1] for seed in (1, 2)])
    asked = np.array([[1, 1, 1, np.nan, np.nan, np.nan], [1, np.nan, 1, 1, np.nan, 1]])
    assert fit_rem(values)[1].fill(asked).poor.tolist() == [True, False]
