"""Inputs that break other tools, all at default settings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ..helpers import BOTH_KINDS, coverage, default, error_on_wave, rmse, truth, wave

X, y = wave(40)
NEW = wave(300, seed=1)


@pytest.fixture(scope="module")
def clean():
    return default().fit(X, y)


@pytest.mark.parametrize("extra_rows", [-10, 0, 10])
def test_rows_around_the_number_of_weights(clean, extra_rows):
    model = default(hidden_layer_sizes=clean.hidden_layer_sizes_)
    model.fit(*wave(clean.n_weights_ + extra_rows))
    assert error_on_wave(model) < 0.05
    assert model.noise_std_ == pytest.approx(0.05, rel=0.35)


def test_two_rows():
    model = default().fit([[0], [1]], [1, 3])
    assert 1 <= model.predict([[0]])[0] <= model.predict([[1]])[0] <= 3
    assert coverage(model, [[0], [0.5], [1]], [1, 2, 3]) == 1


def test_duplicated_columns():
    model = default().fit(np.tile(X, 3), y)
    assert rmse(model.predict(np.tile(NEW[0], 3)), truth(NEW[0])) < 0.05


def test_every_row_twice_is_no_more_evidence(clean):
    model = default().fit(np.vstack([X, X]), np.tile(y, 2))
    assert model.noise_std_ == clean.noise_std_ == pytest.approx(0.05, rel=0.35)


@BOTH_KINDS
@pytest.mark.parametrize("rounded", [np.float32, lambda table: table.round(3)])
def test_a_rounded_copy_of_the_table_is_no_more_evidence(build, rounded):
    inputs, targets = wave(40, 0.2, n_inputs=4)
    once = build().fit(inputs, targets)
    twice = build().fit(*(np.concatenate([each, rounded(each)]) for each in (inputs, targets)))
    assert twice.noise_std_ == pytest.approx(once.noise_std_, rel=0.05)
    assert_allclose(twice.predict(inputs), once.predict(inputs), atol=0.02)


@BOTH_KINDS
def test_close_rows_with_different_targets_are_not_copies(build):
    inputs, targets = wave(30, 0)
    model = build().fit(np.vstack([inputs, inputs + 1e-6]), np.r_[targets + 0.1, targets - 0.1])
    assert model.noise_std_ == pytest.approx(0.1, rel=0.4)


@BOTH_KINDS
def test_readings_of_one_specimen_do_not_measure_the_scatter_between_specimens(build):
    inputs, specimens = wave(30, 0.25)
    readings = specimens[:, None] + 0.01 * np.random.default_rng(1).standard_normal((30, 4))
    each = build().fit(np.repeat(inputs, 4, axis=0), readings.ravel())
    assert error_on_wave(each) < 1.15 * error_on_wave(build().fit(inputs, specimens))
    assert coverage(each, *wave(300, 0.25, seed=1)) > 0.88


def test_replicates_measure_the_noise_on_few_settings():
    inputs = np.repeat(wave(8)[0], 10, axis=0)
    noise = 0.1 * np.random.default_rng(1).standard_normal(80)
    assert default().fit(inputs, truth(inputs) + noise).noise_std_ == pytest.approx(0.1, rel=0.25)


def test_ratings_by_group():
    rng = np.random.default_rng(0)
    group = rng.integers(6, size=20_000)
    rating = 1 + rng.binomial(4, np.array([0.2, 0.7, 0.4, 0.9, 0.5, 0.3])[group])
    model = default().fit(np.eye(6)[group], rating)
    means = pd.Series(rating).groupby(group).mean().to_numpy()
    assert_allclose(model.predict(np.eye(6)), means, atol=0.01)
    assert model.noise_std_ == pytest.approx(rmse(rating, means[group]), rel=0.02)


def test_a_constant_column_is_ignored_even_if_it_varies_later(clean):
    model = default().fit(np.insert(X, 1, 7.0, axis=1), y)
    later = np.insert(NEW[0], 1, np.linspace(-1e6, 1e6, 300), axis=1)
    assert_allclose(model.predict(later, True), clean.predict(NEW[0], True), atol=1e-9)
    assert model.feature_importances_[1] == 0


def test_all_columns_constant():
    model = default().fit(np.ones((40, 2)), y)
    mean, std = model.predict([[1, 1], [5, -3]], return_std=True)
    assert_allclose(mean, y.mean(), atol=0.01)
    assert_allclose(std, y.std(), rtol=0.15)
    assert not model.feature_importances_.any()


def test_constant_targets(clean):
    model = default().fit(X, np.column_stack([np.full(40, 2.5), y]))
    assert_array_equal(model.predict(NEW[0])[:, 0], 2.5)
    assert_allclose(model.predict(NEW[0])[:, 1], clean.predict(NEW[0]), atol=1e-9)
    assert model.noise_std_[0] == 0
    assert_array_equal(default().fit(X, np.full(40, 2.5)).predict(NEW[0]), 2.5)


def test_noise_free_target():
    assert error_on_wave(default().fit(X, truth(X))) < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_a_staircase_settles(seed):
    inputs = 3 * np.random.RandomState(0).uniform(size=(20, 3))
    model = default(random_state=seed, kernel=False).fit(inputs, inputs[:, 0].astype(int))
    assert "max_iter" not in [restart["stop_reason"] for restart in model.restarts_]


def test_exactly_linear_target():
    model = default().fit(X, X @ [2, -3] + 1)
    assert_allclose(model.predict(NEW[0]), NEW[0] @ [2, -3] + 1, atol=1e-3)


@pytest.mark.parametrize("kernel", ["auto", False])
@pytest.mark.parametrize("seed", range(3))
def test_pure_noise(seed, kernel):
    rng = np.random.default_rng(seed)
    noise = 10 + rng.standard_normal(60)
    model = default(kernel=kernel).fit(rng.random((60, 4)), noise)
    assert rmse(model.predict(rng.random((300, 4))), noise.mean()) < 0.3


@pytest.mark.parametrize("kernel", ["auto", False])
@pytest.mark.parametrize("seed", range(3))
def test_three_periods_of_a_sine(seed, kernel):
    rng, grid = np.random.default_rng(seed), np.linspace(0, 6 * np.pi, 200)
    x = np.linspace(0, 6 * np.pi, 40)
    model = default(random_state=seed, kernel=kernel).fit(
        x[:, None], np.sin(x) + 0.15 * rng.standard_normal(40)
    )
    assert rmse(model.predict(grid[:, None]), np.sin(grid)) < 0.15


@pytest.mark.parametrize(("factor", "offset"), [([1e-25, 1e9], 0), (1, [1e9, -1e6])])
def test_odd_units(clean, factor, offset):
    model = default().fit(X * factor + offset, y * 1e-20)
    assert_allclose(
        model.predict(NEW[0] * factor + offset) * 1e20, clean.predict(NEW[0]), atol=0.01
    )


@pytest.mark.parametrize("far", [1e200, -1e308])
@pytest.mark.parametrize("settings", [{}, {"activation": "relu", "n_restarts": 2}])
def test_an_input_whose_square_overflows_gets_a_wide_interval(settings, far):
    model, rows = default(**settings).fit(X / 100, y), [[far, 0], [0, far], [far, np.nan]]
    lower, upper = model.predict_interval(rows)
    assert np.all((lower < -1e50) & (upper > 1e50))
    assert np.isfinite([*model.predict(rows, True), lower, upper, model.sample_y(rows)[:, 0]]).all()
    assert not model.in_domain(rows).any()


def test_a_training_input_whose_square_overflows_is_set_aside():
    model = default().fit(np.vstack([[1e200, 0], X]), np.r_[0, y])
    assert np.flatnonzero(model.outliers_).tolist() == [0]
    assert error_on_wave(model) < 0.05


def test_outputs_of_very_different_size_and_noise():
    rng, inputs = np.random.default_rng(0), wave(120)[0]
    exact = np.column_stack([1e8 * truth(inputs), 1e-8 * inputs[:, 1] ** 2])
    model = default().fit(inputs, exact + [1e5, 1e-9] * rng.standard_normal((120, 2)))
    assert_allclose(model.noise_std_, [1e5, 1e-9], rtol=0.2)
    assert (rmse(model.predict(inputs), exact) < [0.6e5, 0.6e-9]).all()


@pytest.mark.parametrize("weight", [1 / 40, 10_000])
def test_the_scale_of_weights_is_irrelevant(clean, weight):
    assert_array_equal(default().fit(X, y, np.full(40, weight)).predict(X), clean.predict(X))


def test_inverse_variance_weights():
    inputs, sigma = wave(200)[0], np.tile([0.01, 0.5], 100)
    noisy = truth(inputs) + sigma * np.random.default_rng(5).standard_normal(200)
    model = default().fit(inputs, noisy, sigma**-2)
    assert error_on_wave(model) < 0.01
    assert model.noise_std_ == pytest.approx(np.mean(sigma**2) ** 0.5, rel=0.15)
    assert not model.outliers_.any()


@pytest.mark.parametrize(
    "hold",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csc_array,
        np.asfortranarray,
        lambda table: table.astype(np.int16),
        lambda table: table.astype(np.float32),
        lambda table: pd.DataFrame(table).astype("Int64"),
        lambda table: table.astype(str).astype(object),
    ],
)
def test_any_container_gives_the_same_fit(hold):
    whole = np.round(100 * X)
    expected = default().fit(whole, y).predict(whole)
    assert_allclose(default().fit(hold(whole), list(y)).predict(hold(whole)), expected, atol=1e-12)


@BOTH_KINDS
@settings(max_examples=5)
@given(st.permutations(range(40)), st.integers(-60, 60))
def test_row_order_and_units_do_not_matter(build, order, exponent):
    expected, unit = build().fit(X, y), 2.0**exponent
    model = build().fit(X[order] * unit, y[order] / unit)
    assert_allclose(model.predict(X * unit) * unit, expected.predict(X), atol=1e-9)
    assert_allclose(model.loo_predictions_ * unit, expected.loo_predictions_[order], atol=1e-9)


def test_inputs_are_never_modified():
    arrays = [np.exp(X), np.exp(y), np.linspace(0, 2, 40)]
    for array in arrays:
        array.flags.writeable = False
    model = default(log_scale="both").fit(*arrays)
    model.predict(arrays[0], return_std=True)
    model.predict_gradient(arrays[0])
    assert_array_equal(arrays[0], np.exp(X))


def test_distant_levels_of_a_design_count_in_its_scale():
    X = wave(50)[0]
    X[:, 0] = np.tile([-2.5, -0.1, 0, 0.1, 2.5], 10)
    spread = default().fit(X, truth(X))._model.predictive.scales.inputs.spread
    assert spread[0] == pytest.approx(X[:, 0].std())


@BOTH_KINDS
def test_a_few_wild_replicates_do_not_set_the_noise_of_all_rows(build):
    X, y = wave(400, 0.02)
    X[:4], y[:4] = X[4:8], y[4:8] + np.array([0.3, -0.3, 0.3, -0.3])
    assert build(likelihood="gaussian").fit(X, y).noise_std_ < 0.05
