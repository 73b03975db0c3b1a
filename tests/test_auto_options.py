"""What the "auto" values of log_scale, likelihood and hidden_layer_sizes decide."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .helpers import default, error_on_wave, power_laws, quick, truth, wave


@pytest.fixture(scope="module")
def logged():
    return default().fit(*power_laws())


def test_power_laws_are_logged(logged):
    X, Y = power_laws(300, seed=1)
    assert logged.log_inputs_.all()
    assert logged.log_targets_.all()
    assert np.median(np.abs(logged.predict(X) / Y - 1)) < 0.01
    lower, upper = logged.predict_interval(X)
    assert_allclose(lower * upper, logged.predict(X) ** 2)


def test_a_logged_input_may_turn_up_zero_or_negative(logged):
    X = [[1e-6, 1e9], [0, 1e9], [-1, 1e9]]
    lower, upper = logged.predict_interval(X)
    assert np.isfinite([*logged.predict(X, return_std=True), lower, upper]).all()
    assert np.isfinite(logged.predict_gradient(X)).all()
    assert (upper[0] < 1.1 * lower[0]).all()
    assert (upper[1:] > 10 * lower[1:]).all()


def test_requested_logarithms_skip_other_columns_and_refuse_zero_later():
    X, y = wave()
    model = quick(log_scale="both").fit(X + np.array([2, 0]), y)
    assert (model.log_inputs_.tolist(), model.log_targets_.tolist()) == ([True, False], [False])
    with pytest.raises(ValueError, match=r"logarithms of \['x0'\]"):
        model.predict([[0, 0]])


def test_positive_data_with_additive_noise_is_not_logged():
    X, y = wave()
    model = quick().fit(X + 1.05, y + 1.7)
    assert not model.log_inputs_.any()
    assert not model.log_targets_.any()


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize(("where", "size"), [("y", 3), ("y", 1e6), ("X", 1e6)])
def test_one_gross_outlier_is_set_aside(where, size, noise):
    X, y = wave(100, noise)
    expected = quick().fit(np.delete(X, 17, axis=0), np.delete(y, 17))
    (y if where == "y" else X[:, 0])[17] += size
    model = quick().fit(X, y)
    assert np.flatnonzero(model.outliers_).tolist() == [17]
    assert_allclose(model.predict(wave()[0]), expected.predict(wave()[0]), atol=1e-9)


def test_a_moderately_wild_input_does_little_harm():
    X, y = wave(100)
    clean = error_on_wave(default().fit(X, y))
    X[17, 0] += 30
    assert error_on_wave(default().fit(X, y)) < 1.5 * clean


@pytest.mark.parametrize("noise", [0, 0.05])
def test_clean_data_is_fitted_as_gaussian(noise):
    X, y = wave(100, noise)
    gaussian = quick(likelihood="gaussian").fit(X, y)
    assert_array_equal(quick().fit(X, y).predict(X), gaussian.predict(X))


def test_a_narrow_peak_is_no_outlier():
    x = np.linspace(-1, 1, 100)
    model = default().fit(x[:, None], np.exp(-((x / 0.06) ** 2)) + 0.01 * wave(100)[0][:, 0])
    assert not model.outliers_.any()
    assert model.predict([[0]])[0] == pytest.approx(1, abs=0.05)


def test_the_only_rows_where_a_target_varies_are_kept():
    assert not default().fit(wave(30)[0], np.r_[5, 3, np.zeros(28)]).outliers_.any()


def test_a_distant_row_that_fits_is_kept():
    X = np.vstack([wave(40)[0], [0, 50]])
    model = default().fit(X, truth(X))
    assert not model.outliers_.any()
    assert model.predict(X[-1:])[0] == pytest.approx(25, rel=0.01)


def test_student_resists_heavy_tails():
    X = wave(200)[0]
    y = truth(X) + 0.03 * np.random.default_rng(1).standard_t(1.5, 200)
    student, gaussian = (quick(likelihood=kind).fit(X, y) for kind in ("student", "gaussian"))
    assert error_on_wave(student) < 0.5 * error_on_wave(gaussian)


@pytest.mark.parametrize(("n_rows", "noise", "depth"), [(50, 0.01, 1), (400, 0.01, 2), (400, 1, 1)])
def test_two_layers_need_many_rows_and_little_noise(n_rows, noise, depth):
    model = quick(hidden_layer_sizes="auto").fit(*wave(n_rows, noise))
    assert len(model.hidden_layer_sizes_) == depth


def test_many_outputs_keep_one_layer():
    X, y = wave(400, 0.01)
    model = quick(hidden_layer_sizes="auto").fit(X, y[:, None] + X @ np.arange(12).reshape(2, 6))
    assert len(model.hidden_layer_sizes_) == 1


def test_a_large_network_leaves_some_noise_unfitted():
    X, y = wave(150, 0.3, n_inputs=150)
    assert default(n_restarts=2).fit(X, y).noise_std_ > 0.05


def test_a_network_far_larger_than_the_data():
    assert error_on_wave(quick(hidden_layer_sizes=(100, 100)).fit(*wave(60))) < 0.04
