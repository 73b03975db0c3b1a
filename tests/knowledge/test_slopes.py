"""Measured slopes, as further observations of the function."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import gmean, qmc
from sklearn import config_context
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from sklearn_brnn import HiddenSizeSearch

from ..helpers import BOTH_KINDS, central_differences, coverage, default, quick, rmse


def function(X):
    a, b, c, d = X.T
    return np.sin(3 * a * b) + 2 * (c - 0.4) ** 2 + np.exp(d - a)


def runs(n=12, seed=0):
    X = qmc.LatinHypercube(4, seed=seed).random(n)
    return X, function(X), central_differences(function, X)


(X, y, G), (NEW, TRUE, _) = runs(), runs(400, 9)
NOISE = np.random.default_rng(0).standard_normal(G.shape)


def error(model):
    return rmse(model.predict(NEW), TRUE)


@pytest.fixture(scope="module")
def fitted():
    return default().fit(X, y, gradients=G)


@pytest.mark.parametrize("settings", [{}, {"hidden_layer_sizes": 8}, {"noise_std": 0}])
def test_slopes_leave_a_quarter_of_the_error_and_intervals_that_hold(settings):
    model = default(**settings).fit(X, y, gradients=G)
    assert error(model) < error(default(**settings).fit(X, y)) / 4
    assert coverage(model, NEW, TRUE) > 0.85
    assert_allclose(model.predict_gradient(X), G, atol=0.05)
    assert_allclose(model.predict(X), y, atol=1e-5 if "noise_std" in settings else 0.01)


def test_a_run_is_held_out_with_its_slopes(fitted):
    ratios = []
    for X_own, y_own, G_own in (runs(seed=seed) for seed in range(3)):  # One run can sway a design.
        with config_context(enable_metadata_routing=True):
            estimator = default(hidden_layer_sizes=8, n_restarts=3).set_fit_request(gradients=True)
            known = {"gradients": G_own}
            refits = cross_val_predict(estimator, X_own, y_own, cv=LeaveOneOut(), params=known)
        held_out = estimator.fit(X_own, y_own, **known).loo_predictions_
        ratios.append(rmse(held_out, y_own) / rmse(refits, y_own))
    assert 0.5 < gmean(ratios) < 2
    assert 0.4 < rmse(fitted.loo_predictions_, y) / error(fitted) < 2.5


@BOTH_KINDS
@pytest.mark.parametrize("wrong", [-G, 3 * G, G[::-1], G + 5 * NOISE, 0 * G, 1e6 * G])
def test_wrong_slopes_cost_little(build, wrong):
    assert error(build().fit(X, y, gradients=wrong)) < 1.2 * error(build().fit(X, y))


@BOTH_KINDS
def test_noisy_slopes_help_and_leave_the_values_exact(build):
    model = build(**{"hidden_layer_sizes": 8} if build is quick else {})
    without = error(model.fit(X, y))
    assert error(model.fit(X, y, gradients=G + 0.1 * NOISE)) < 0.6 * without
    assert model.noise_std_ < 0.05


def test_exact_slopes_show_the_noise_of_the_values():
    model = default().fit(X, y + 0.1 * NOISE[:, 0], gradients=G)
    assert model.noise_std_ == pytest.approx(0.1 * NOISE[:, 0].std(ddof=1), rel=0.3)
    assert np.std(model.predict(NEW) - TRUE) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_slopes_are_kept_on_many_noisy_runs(seed):
    X, y, G = runs(150, seed)
    y = y + 0.3 * np.random.default_rng(seed).standard_normal(150)
    model = quick(hidden_layer_sizes=8).fit(X, y, gradients=G)
    assert np.std(model.predict(NEW) - TRUE) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_slopes_are_kept_where_runs_are_no_more_than_inputs(seed):
    rng = np.random.default_rng(seed)
    directions, (X, new) = (
        rng.normal(0, 0.3, (25, 2)),
        np.split(rng.uniform(-1, 1, (225, 25)), [25]),
    )
    model = quick().fit(
        X, np.sin(X @ directions).sum(1), gradients=np.cos(X @ directions) @ directions.T
    )
    assert rmse(model.predict(new), np.sin(new @ directions).sum(1)) < 0.1


@pytest.mark.parametrize("n", [2, 3])
def test_the_fewest_runs(n):
    assert np.isfinite(
        default().fit(X[:n], y[:n], gradients=G[:n]).predict(NEW, return_std=True)
    ).all()


def test_one_targets_wrong_slopes_do_not_spoil_anothers(fitted):
    model = default().fit(X, np.column_stack([y, -y]), gradients=np.stack([G, G], axis=1))
    right, wrong = rmse(model.predict(NEW), np.column_stack([TRUE, -TRUE]))
    assert right < 2 * error(fitted)
    assert wrong < 1.2 * error(default().fit(X, y))
    assert model._model.diagnostics.n_slopes == 48
    assert "at odds with the values" in default().fit(X, y, gradients=-G).summary()


def test_any_cells_may_be_unknown(fitted):
    without = default().fit(X, y)
    assert_array_equal(default().fit(X, y, gradients=np.nan * G).predict(NEW), without.predict(NEW))
    for unknown in (NOISE > 0.3, np.arange(4) == 2, np.arange(12)[:, None] % 2 == 0):
        model = default().fit(X, y, gradients=np.where(unknown, np.nan, G))
        assert error(fitted) < error(model) < 0.7 * error(without)


@pytest.mark.parametrize("seed", range(4))
def test_a_single_slope_is_kept(seed):
    X, y, G = runs(seed=seed)
    one = np.where(np.arange(48).reshape(12, 4) == 0, G, np.nan)
    assert default().fit(X, y, gradients=one)._model.diagnostics.n_slopes == 1


def test_a_slope_that_the_search_for_the_mode_has_not_seen(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._kernel.tuning.TUNING_SITES", 8)
    for row in range(4):
        one = np.where(np.arange(12)[:, None] == row, G, np.nan)
        assert error(default(n_restarts=1).fit(X, y, gradients=one)) < TRUE.std()


def test_wrong_slopes_are_set_aside_under_students_t_too():
    model = default(likelihood="student").fit(X, y, gradients=-G)
    assert_array_equal(model.predict(NEW), default(likelihood="student").fit(X, y).predict(NEW))


@pytest.mark.parametrize("scaling", ["standard", "minmax", None])
def test_units_do_not_matter(fitted, scaling):
    units = np.array([1e-3, 1, 50, 1e4])
    model = default(scaling=scaling).fit(X * units, 7 * y, gradients=7 * G / units)
    assert rmse(model.predict(NEW * units) / 7, TRUE) < 1.5 * error(fitted)


def test_an_input_in_tiny_units_is_no_rounding_error(fitted):
    units, centre = np.array([1e-20, 1, 1, 1]), np.array([0.5, 0, 0, 0])
    model = default().fit((X - centre) * units, y, gradients=G / units)
    assert rmse(model.predict((NEW - centre) * units), TRUE) < 1.5 * error(fitted)


def test_rounding_error_is_left_out_although_it_has_slopes(fitted):
    jitter = 1e-17 * np.random.default_rng(0).standard_normal(len(X))
    model = default().fit(np.c_[X, jitter], y, gradients=np.c_[G, np.ones(len(X))])
    assert model.feature_importances_[-1] == 0
    assert rmse(model.predict(np.c_[NEW, np.full(len(NEW), 1e-15)]), TRUE) < 1.5 * error(fitted)


def test_slopes_go_through_logarithms():
    def law(X):
        return X[:, 0] ** 2 / X[:, 1] * (1 + 0.3 * np.sin(np.log(X[:, 0])))

    X, new = np.split(10 ** np.random.default_rng(0).uniform(-2, 2, (210, 2)), [10])
    slopes = central_differences(lambda logs: law(np.exp(logs)), np.log(X)) / X
    model = default().fit(X, law(X), gradients=slopes)
    assert model.log_targets_.all()
    assert np.median(np.abs(model.predict(new) / law(new) - 1)) < 1e-3


def test_a_frame_goes_by_its_names_and_a_category_takes_zeros(fitted):
    names, alloy = list("abcd"), np.arange(12) % 2
    frame, slopes = pd.DataFrame(X, columns=names), pd.DataFrame(G, columns=names)
    model = default().fit(frame, y, gradients=slopes[names[::-1]])
    assert_array_equal(model.predict(frame), fitted.predict(X))
    frame.insert(1, "alloy", np.array(["brass", "zinc"])[alloy])
    model = default().fit(frame, y + alloy, gradients=np.insert(G, 1, 0, axis=1).tolist())
    assert_allclose(model.predict_gradient(frame), np.insert(G, 1, 0, axis=1), atol=0.02)


def test_copies_pool_their_slopes_and_rows_without_weight_have_no_say(fitted):
    halves = np.vstack([np.where(NOISE > 0, G, np.nan), np.where(NOISE > 0, np.nan, G), NOISE])
    weights = np.repeat([1, 1, 0], 12)
    model = default().fit(np.tile(X, (3, 1)), np.tile(y, 3), weights, gradients=halves)
    assert_array_equal(model.predict(NEW), fitted.predict(NEW))


def test_a_slope_counts_only_beside_a_value_and_all_inputs():
    X, y, G = runs(16)
    X[0, 0], y[1] = np.nan, np.nan
    model = default().fit(X, y, gradients=G)
    assert model._model.diagnostics.n_slopes == 14 * 4
    assert error(model) < error(default().fit(X, y)) / 2


def test_a_failed_run_is_set_aside_with_its_slopes():
    X, y, G = runs(24)
    y[5], G[5] = -999, 0
    model = default().fit(X, y, gradients=G)
    assert np.flatnonzero(model.outliers_).tolist() == [5]
    assert error(model) < 0.01


def test_curves_take_slopes_through_their_basis():
    def curve(X):
        t = np.linspace(0.1, 3, 50)
        return (1 + X[:, :1]) * np.exp(-t * X[:, 2:3]) + np.sin(3 * X[:, 1:2]) * t / (1 + X[:, 3:])

    model = default().fit(X, curve(X), gradients=central_differences(curve, X))
    assert model._model.predictive.basis
    without = rmse(default().fit(X, curve(X)).predict(NEW), curve(NEW)).mean()
    assert rmse(model.predict(NEW), curve(NEW)).mean() < without / 3


def test_a_search_passes_them_on():
    search = HiddenSizeSearch(quick(), sizes=[2, 8])
    assert error(search.fit(X, y, gradients=G)) < error(search.fit(X, y)) / 3
