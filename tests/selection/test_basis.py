"""Curves and fields."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_brnn import load, save
from sklearn_brnn._data.components import (
    common_spreads,
    filled,
    leading_components,
    residuals_by_others,
)
from sklearn_brnn._data.training import folds
from sklearn_brnn._selection import rank
from sklearn_brnn.export import to_source

from ..export.runners import run_python
from ..helpers import central_differences, coverage, curves, default, rmse

X, Y = curves(noise=0.02)
NEW, TRUTH = curves(200, seed=1)


def fit(Y, X=X, **settings):
    return default(**{"n_restarts": 2, "tol": 0.02} | settings).fit(X, Y)


@cache
def noisy():
    return fit(Y)


def n_outputs(model):
    return model._model.networks.network.n_outputs


def stop(pilot, earlier):
    """In place of the training, tell how many outputs it would have."""
    raise LookupError(pilot.training.T.shape[1])


def error(model, columns=slice(None)):
    return rmse(model.predict(NEW)[:, columns].ravel(), TRUTH.ravel())


@given(st.integers(0, 99), st.sampled_from([(6, 11), (11, 6)]))
def test_components_are_the_singular_vectors(seed, component):
    T = np.random.default_rng(seed).standard_normal(component)
    (squares, components), (_, values, vectors) = leading_components(T, 3), np.linalg.svd(T)
    assert_allclose(squares, values[:3] ** 2)
    assert_allclose(np.abs(components @ vectors[:3].T), np.eye(3), atol=1e-7)


def test_residuals_are_those_of_leaving_each_cell_out():
    residuals, count = residuals_by_others(Y, 6)
    out = folds(len(Y))[0]
    mean, row = Y[~out].mean(axis=0), out.argmax()
    components = np.linalg.svd(Y[~out] - mean)[2][:count]
    scores = np.linalg.lstsq(components[:, 1:].T, (Y[row] - mean)[1:], rcond=None)[0]
    assert 1 < count < 6
    assert residuals[row, 0] == pytest.approx(Y[row, 0] - mean[0] - scores @ components[:, 0])


def test_holes_in_a_low_rank_table_are_recovered():
    holes = np.random.default_rng(0).random(TRUTH.shape) < 0.2
    assert_allclose(filled(np.where(holes, np.nan, TRUTH), 8), TRUTH, atol=0.01)


def test_a_peak_keeps_one_scale_and_other_units_get_their_own():
    peak = np.exp(-(np.linspace(-4, 4, 21) ** 2))
    spreads = common_spreads(np.concatenate([peak[:12], [7e5], 1e3 * np.ones(4)]))
    assert_allclose(spreads, [np.sqrt(np.mean(peak[:12] ** 2))] * 12 + [7e5] + [1e3] * 4)


def test_noisy_curves_get_few_components_and_honest_errors():
    model = noisy()
    assert n_outputs(model) <= 5
    assert error(model) < 0.012
    measured = curves(200, 0.02, seed=1)[1]
    assert 0.92 < coverage(model, NEW, measured) < 0.99
    lower, upper = model.predict_interval(NEW, include_noise=False)
    assert np.mean((lower < TRUTH) & (upper > TRUTH)) > 0.92
    assert np.median(model.noise_std_) == pytest.approx(0.02, rel=0.25)
    assert rmse(model.loo_predictions_.ravel(), Y.ravel()) == pytest.approx(
        rmse(model.predict(NEW).ravel(), measured.ravel()), rel=0.1
    )
    assert "stand for 24 targets" in model.summary()


def test_the_components_that_are_left_out_count_in_the_error_bars(monkeypatch):
    monkeypatch.setattr(rank.tuning, "AFFORDABLE_TARGETS", 0)
    monkeypatch.setattr(rank.tuning, "SMALL_GAIN", 1e6)
    model = fit(curves()[1])
    lower, upper = model.predict_interval(NEW, include_noise=False)
    assert n_outputs(model) == 1
    assert np.mean((lower < TRUTH) & (upper > TRUTH)) > 0.9


def test_slopes_storage_and_export(tmp_path):
    model, rows = noisy(), NEW[:3]
    assert_allclose(
        model.predict_gradient(rows), central_differences(model.predict, rows), atol=1e-5
    )
    save(model, tmp_path / "curves.npz")
    assert_array_equal(load(tmp_path / "curves.npz").sample_y(rows), model.sample_y(rows))
    exported = run_python(to_source(model, "python", name="net"), rows, None, None)
    assert_allclose(exported, model.predict(rows).ravel(), atol=1e-8)


def test_coefs_hold_the_basis_and_a_warm_start_goes_on():
    model = fit(Y, kernel=False, log_scale=None, warm_start=True)
    (first, last), (bias, offset), curve = model.coefs_, model.intercepts_, model.loss_curve_
    assert_allclose(np.tanh(NEW @ first + bias) @ last + offset, model.predict(NEW), atol=1e-10)
    assert model.fit(X, Y).loss_curve_[0] < curve[0] / 3
    assert error(model.fit(*curves(35, 0.02))) < 0.014


def test_missing_cells_and_curves_that_stop_early():
    holes = np.random.default_rng(0).random(Y.shape) < 0.15
    holes[:3, 4:] = True
    model = fit(np.where(holes, np.nan, Y))
    assert n_outputs(model) <= 5
    assert error(model) < 1.4 * error(noisy())


def test_a_wrong_run_does_not_bend_the_components():
    model = fit(Y * np.where(np.arange(len(Y)) == 7, 30, 1)[:, None])
    assert np.flatnonzero(model.outliers_).tolist() == [7]
    assert error(model) < 1.05 * error(fit(np.delete(Y, 7, axis=0), np.delete(X, 7, axis=0)))


def test_a_small_ripple_on_one_curve_is_no_slip():
    X, Y = curves(40)
    Y[7] += 0.02 * np.cos(9 * np.linspace(0.1, 3, 24))
    assert not fit(Y, X).outliers_.any()


def test_other_units_a_constant_and_an_unrelated_target_beside_a_curve():
    def unrelated(X):
        return np.exp(8 * np.sin(5 * X[:, 0]) * X[:, 0] / 3)

    units = np.repeat([1e-6, 1e6], 12)
    model = fit(np.column_stack([units * Y, np.ones(len(X)), unrelated(X)]))
    predicted, alone = model.predict(NEW), fit(unrelated(X)).predict(NEW)
    assert n_outputs(model) <= 7
    assert rmse((predicted[:, :24] / units).ravel(), TRUTH.ravel()) < 1.3 * error(noisy())
    assert_array_equal(predicted[:, 24], 1)
    assert rmse(predicted[:, 25], unrelated(NEW)) < 2 * rmse(alone, unrelated(NEW)) + 1e-3


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("n_inputs", [2, 6])
def test_unrelated_targets_are_fitted_one_by_one(n_inputs, noise, monkeypatch):
    monkeypatch.setattr("sklearn_brnn._fitting.form_committee", stop)
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (40, n_inputs))
    Y = np.sin(X @ rng.normal(0, 3 / n_inputs**0.5, (n_inputs, 14)) + rng.uniform(0, 6, 14))
    with pytest.raises(LookupError, match="14"):
        fit(Y + noise * rng.standard_normal(Y.shape), X, likelihood="gaussian")


def test_a_basis_that_saves_little_is_not_used(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._fitting.form_committee", stop)
    with pytest.raises(LookupError, match="12"):
        fit(*curves(60, n_points=12)[::-1], likelihood="gaussian")


def test_targets_that_need_their_own_logarithms_get_no_basis(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._fitting.form_committee", stop)
    Y = np.exp(X @ [np.linspace(9, 10, 24), np.linspace(4, 5, 24)]) * np.repeat([-1, 1], 12)
    with pytest.raises(LookupError, match="24"):
        fit(Y, likelihood="gaussian")


def test_decays_are_logged():
    def decays(X):
        return (1 + X[:, :1]) * np.exp(-(1 + 2 * X[:, 1:]) * np.linspace(0.1, 4, 16))

    model = fit(decays(X))
    assert model.log_targets_.all()
    assert_allclose(model.predict(NEW), decays(NEW), rtol=0.01)


def test_stated_noise_and_bounds():
    X, Y = curves(14, n_points=48)
    exact = fit(Y, X, noise_std=0)
    assert n_outputs(exact) < 14
    assert_allclose(exact.predict(X), Y, atol=1e-4)
    model = fit(np.maximum(Y, -0.3), X, noise_std=0.05, target_bounds=(-0.3, None))
    assert n_outputs(model) < 12
    assert np.median(model.noise_std_) == pytest.approx(0.05, rel=0.05)
    assert model.predict_interval(NEW)[0].min() == -0.3


def test_the_tail_of_a_decay_is_as_accurate_as_its_start():
    def decays(X):
        return (2 + X[:, :1]) * np.exp(-np.linspace(0, 12, 30) * (0.4 + X[:, 1:]))

    noisy = decays(X) * np.exp(0.02 * np.random.default_rng(0).standard_normal((len(X), 30)))
    assert np.median(np.abs(fit(noisy).predict(NEW) / decays(NEW) - 1), axis=0).max() < 0.02
