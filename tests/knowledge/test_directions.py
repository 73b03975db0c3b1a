"""`monotonic_cst` holds for `predict` everywhere, whatever the data say."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.ensemble import HistGradientBoostingRegressor

from sklearn_brnn import HiddenSizeSearch

from ..helpers import UNFINISHED_IS_FINE, coverage, curves, default, quick, rmse, wave

pytestmark = UNFINISHED_IS_FINE


def saturating(n, noise=0.05, seed=0, wiggle=0.3):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 3))
    true = 1 - np.exp(-6 * X[:, 0] / (1 + X[:, 1])) + wiggle * np.sin(5 * X[:, 2])
    return X, true + noise * rng.standard_normal(n), true


def assert_monotone(predict, directions, holes=0.0):
    """Near the data and far from them, for short steps and long ones."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((600, len(directions))) * rng.choice([1, 10, 1e4], (600, 1))
    rows[rng.random(rows.shape) < holes] = np.nan
    before = np.reshape(predict(rows), (600, -1))
    for column in np.flatnonzero(directions):
        moved = rows.copy()
        moved[:, column] += directions[column] * rng.choice([1e-3, 0.3, 100], 600)
        change = np.reshape(predict(moved), (600, -1)) - before
        assert (change >= -1e-12 * (1 + np.abs(before))).all()


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([1, -1, 0]), min_size=3, max_size=3).filter(any),
    st.sampled_from(["tanh", "logistic", "relu", "identity"]),
    st.sampled_from([3, (3, 2), (2, 3, 2)]),
    st.integers(1, 3),
)
def test_any_network_keeps_any_directions_against_the_data(directions, activation, sizes, k):
    X, y = wave(25, n_inputs=3)
    model = quick(monotonic_cst=directions, activation=activation, hidden_layer_sizes=sizes)
    model.fit(X, np.column_stack([y, -y, np.sin(5 * X[:, 2])])[:, :k])
    assert_monotone(model.predict, directions)
    assert (model.predict_gradient(X) * directions >= 0).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"kernel": True}, {"noise_std": 0}, {"target_bounds": (-1, 2)}, {"likelihood": "student"}],
)
def test_the_default_keeps_them_beside_other_options(options):
    X, y, _ = saturating(30)
    model = default(monotonic_cst=[1, -1, 0], **options).fit(X, y)
    assert_monotone(model.predict, [1, -1, 0])
    assert model.kernel_share_ == 0


def test_they_hold_through_logarithms_and_holes():
    X = np.exp(np.cumsum(np.random.default_rng(0).standard_normal((60, 3)), axis=1))
    y = X[:, 0] ** 0.2 / X[:, 1] ** 2 * X[:, 2]
    X[::7, 1] = np.nan
    model = default(monotonic_cst=[1, -1, 0]).fit(X, y)
    assert model.log_targets_.all()
    assert_monotone(model.predict, [1, -1, 0], holes=0.3)


def test_they_hold_for_every_point_of_a_curve():
    assert_monotone(
        default(monotonic_cst=[1, 0]).fit(*curves(20, 0.02, n_points=14)).predict, [1, 0]
    )


def test_they_lower_the_error_on_few_noisy_runs_with_intervals_that_hold():
    (new, noisy, true), errors, covered = saturating(500, seed=99, wiggle=0), [], []
    for seed in range(8):
        X, y, _ = saturating(20, seed=seed, wiggle=0)
        trees = HistGradientBoostingRegressor(min_samples_leaf=2, monotonic_cst=[1, -1, 0])
        models = default(monotonic_cst=[1, -1, 0]), default(), trees
        errors.append([rmse(model.fit(X, y).predict(new), true) for model in models])
        covered.append(coverage(models[0], new, noisy))
    bound, free, boosted = np.mean(errors, axis=0)
    assert bound < min(free, 0.6 * boosted)
    assert np.mean(covered) > 0.9


def test_many_exact_runs_are_fitted_closely():
    (X, y, _), (new, true, _) = saturating(200, 0), saturating(500, 0, seed=1)
    model = default(monotonic_cst=[1, -1, 0]).fit(X, y)
    assert rmse(model.predict(new), true) < 0.01 * true.std()
    assert coverage(model, new, true) > 0.9


def test_a_direction_that_the_data_deny_gives_a_level_line_and_wide_intervals():
    (X, y), new = wave(40), wave(300, seed=1)
    model = default(monotonic_cst=[0, -1]).fit(X, y)
    assert np.abs(model.predict_gradient(X)[:, 1]).mean() < 0.1
    assert coverage(model, *new) > 0.85


def test_a_dict_goes_by_name_and_zeros_change_nothing():
    X, y, _ = saturating(30)
    frame = pd.DataFrame(X, columns=["time", "load", "angle"])
    named = quick(monotonic_cst={"load": -1, "time": 1}).fit(frame, y)
    listed = quick(monotonic_cst=np.array([1.0, -1.0, 0.0])).fit(X, y)
    assert_array_equal(named.predict(frame), listed.predict(X))
    assert "Never rising in" in named.summary()
    assert_array_equal(*(default(monotonic_cst=c).fit(X, y).predict(X) for c in ([0] * 3, None)))


def test_a_warm_start_and_a_search_keep_them():
    X, y, _ = saturating(40)
    model = quick(warm_start=True).fit(X[:30], y[:30])
    for directions, n in [([1, -1, 0], 30), ([1, -1, 0], 40), ([-1, -1, 1], 40)]:
        assert_monotone(
            model.set_params(monotonic_cst=directions).fit(X[:n], y[:n]).predict, directions
        )
    search = HiddenSizeSearch(quick(monotonic_cst=[0, 0, 1]), sizes=[1, 3])
    assert_monotone(search.fit(X, y).predict, [0, 0, 1])
