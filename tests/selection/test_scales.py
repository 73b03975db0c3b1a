"""Which columns are logged, and which are left out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from ..helpers import BOTH_KINDS, coverage, default, power_laws, rmse, truth, wave


@pytest.fixture(scope="module")
def logged():
    return default().fit(*power_laws())


def test_power_laws_are_logged(logged):
    X, Y = power_laws(300, seed=1)
    assert logged.log_inputs_.all()
    assert logged.log_targets_.all()
    assert np.median(np.abs(logged.predict(X) / Y - 1)) < 0.01
    lower, upper = logged.predict_interval(X)
    assert_allclose(lower * upper, logged.predict(X) ** 2, rtol=1e-3)


def test_a_logged_input_may_turn_up_zero_or_negative(logged):
    X = [[1e-6, 1e9], [0, 1e9], [-1, 1e9]]
    lower, upper = logged.predict_interval(X)
    assert np.isfinite([*logged.predict(X, return_std=True), lower, upper]).all()
    assert np.isfinite(logged.predict_gradient(X)).all()
    assert (upper[0] < 1.1 * lower[0]).all()
    assert (upper[1:] > 10 * lower[1:]).all()


def test_requested_logarithms_skip_other_columns_and_refuse_zero_later():
    X, y = wave()
    model = default(log_scale="both").fit(X + np.array([2, 0]), y)
    assert (model.log_inputs_.tolist(), model.log_targets_.tolist()) == ([True, False], [False])
    with pytest.raises(ValueError, match=r"logarithms of \['x0'\]"):
        model.predict([[0, 0]])


def test_positive_data_with_additive_noise_is_not_logged():
    X, y = wave()
    model = default().fit(X + 1.05, y + 1.7)
    assert not model.log_inputs_.any()
    assert not model.log_targets_.any()


def test_a_logarithm_that_gains_nothing_clear_is_not_taken():
    for seed in range(6):
        X, y = wave(25, 0.2, seed)
        model = default().fit(X + 8, y + 12)
        assert not model.log_inputs_.any()
        assert not model.log_targets_.any()


def test_only_the_skewed_inputs_are_logged_if_that_is_best():
    X, y = wave(60, 0.01)
    model = default().fit(np.column_stack([X[:, 0] + 1.001, 10 ** (4 * X[:, 1])]), y)
    assert model.log_inputs_.tolist() == [False, True]


def test_each_target_is_logged_on_its_own_merits():
    X, y = wave(60, 0.01)
    model = default().fit(X, np.column_stack([y + 1.6, np.exp(5 * y)]))
    assert model.log_targets_.tolist() == [False, True]


@BOTH_KINDS
@pytest.mark.parametrize("sign", [1, -1])
def test_auto_predicts_the_mean_and_a_requested_logarithm_the_median(build, sign):
    X, rng = wave(250)[0], np.random.default_rng(1)
    median = np.exp(3 * X[:, 0])
    y = median * np.exp(0.8 * rng.permutation(norm.ppf((np.arange(250) + 0.5) / 250)))
    model = build().fit(X, sign * y)
    assert model.log_targets_.all()
    assert np.median(sign * model.predict(X) / median) == pytest.approx(np.exp(0.32), rel=0.12)
    requested = build(log_scale="targets").fit(X, y)
    assert np.median(requested.predict(X) / median) == pytest.approx(1, rel=0.12)


def test_noise_on_the_small_targets_does_not_raise_the_large_ones():
    X, rng = wave(150)[0], np.random.default_rng(1)
    exact = np.exp(8 * X[:, 0])
    y = exact * np.exp(np.where(X[:, 0] < 0, 0.5, 0.01) * rng.standard_normal(150))
    model = default(noise="per_output").fit(X, y)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.03)


@BOTH_KINDS
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n_zeros", [0, 1, 8])
def test_zeros_and_a_negative_sign_keep_the_logarithm(build, n_zeros, sign):
    X, Y = power_laws(360)
    y = sign * np.where(Y[:, 0] < np.sort(Y[:60, 0])[n_zeros], 0, Y[:, 0])
    model, shown = build().fit(sign * X[:60], y[:60]), y != 0
    assert np.median(np.abs(model.predict(sign * X[shown]) / y[shown] - 1)) < 0.01
    assert not model.outliers_.any()
    if n_zeros:
        assert coverage(model, sign * X[~shown], 0) > 0.8


def test_a_dose_of_zero_keeps_the_logarithm():
    dose = np.r_[0, np.logspace(-4, 3, 30)]
    model = default().fit(dose[:, None], 2 * dose**0.6 / (1 + dose**0.6) - 1)
    assert model.log_inputs_.all()
    mean, std = model.predict([[0]], return_std=True)
    assert mean == pytest.approx(-1, abs=0.01)
    assert std < 0.02


def test_a_percentage_gets_no_bound_in_the_thousands():
    X, y = wave(70, 0.3)
    model = default().fit(X, np.clip(100 / (1 + np.exp(2 - 5 * y)), 0.1, None))
    assert model.predict_interval(wave(300, seed=1)[0])[1].max() < 200


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_null_component_of_a_mixture_is_not_learned(dtype, whiten):
    rng = np.random.default_rng(0)
    X = rng.dirichlet([2, 2, 2], 200).astype(dtype)
    y = truth(2 * X) + 0.1 * rng.standard_normal(200)
    model = make_pipeline(PCA(whiten=whiten), default()).fit(X[:50], y[:50])
    assert model[-1].feature_importances_[2] == 0
    assert rmse(model.predict(X.round(4)), model.predict(X)) < 1e-3


def test_an_input_that_vanishes_beside_the_others_is_left_out_unless_it_matters():
    X, y = wave(50, n_inputs=3)
    assert default().fit(X * [1, 1, 1e-17], y).feature_importances_[2] == 0
    assert default().fit(X * [1, 1e-17, 1], y).feature_importances_[1] > 0.2


def test_a_power_law_keeps_its_logarithm_with_holes():
    rng = np.random.default_rng(0)
    X = 10 ** rng.uniform(0, 0.7, (260, 4))
    y = X.prod(axis=1)
    holed = np.where(rng.random((60, 4)) < 0.15, np.nan, X[:60])
    assert np.median(np.abs(default().fit(holed, y[:60]).predict(X) / y - 1)) < 0.005


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_a_faint_input_beside_uncorrelated_ones_is_read_in_any_order(order):
    X, y = wave(40, n_inputs=3)
    X[:, :2] = PCA().fit_transform(X[:, :2])
    assert default().fit(X[:, order], y)._model.used_inputs.all()


@BOTH_KINDS
def test_a_reading_just_across_zero_keeps_the_logarithm(build):
    X, Y = power_laws(360)
    y = Y[:, 0] * np.where(Y[:, 0] <= np.sort(Y[:60, 0])[1], -1, 1)
    model = build().fit(X[:60], y[:60])
    assert model.log_targets_.all()
    assert np.median(np.abs(model.predict(X[60:]) / Y[60:, 0] - 1)) < 0.01


@BOTH_KINDS
def test_the_function_of_a_logged_target_is_what_predict_estimates(build):
    X, new = wave(250)[0], wave(40, seed=1)[0]
    y = np.exp(2 * X[:, 0] + 0.8 * np.random.default_rng(1).standard_normal(250))
    model = build().fit(X, y)
    (lower, upper), mean = model.predict_interval(new, 0.1, False), model.predict(new)
    assert model.log_targets_.all()
    assert np.all((lower < mean) & (mean < upper))
    assert np.mean(model.sample_y(new, 2000).mean(axis=1) / mean) == pytest.approx(1, abs=0.03)
    noisy = model.sample_y(new, 2000, include_noise=True)
    assert np.median(noisy.mean(axis=1) / mean) == pytest.approx(1, abs=0.15)


def test_a_logged_target_goes_on_straight_far_beyond_its_data():
    X = wave(40)[0]
    model = default().fit(X, np.exp(4 * X[:, 0] + 0.05 * wave(40, seed=1)[0][:, 0]))
    assert model.log_targets_.all()
    assert model.predict([[1.3, 0]])[0] == pytest.approx(np.exp(5.2), rel=0.2)
    assert model.predict_interval([[30, 0]])[1] < 1e6


@pytest.mark.parametrize("seed", range(3))
def test_yields_at_a_detection_limit_get_no_bound_in_the_hundreds(seed):
    X, y = wave(80, 0.25, seed, n_inputs=4)
    model = default().fit(X, np.maximum(100 / (1 + np.exp(1 - 4 * y)), 1))
    assert model.predict_interval(wave(300, seed=9, n_inputs=4)[0])[1].max() < 200
