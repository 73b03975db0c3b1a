"""Deterministic simulators, on which a kernel matrix is nearly singular."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares, minimize

from sklearn_brnn.export import to_source

from .export.runners import RUNNERS
from .helpers import branin, default, rmse, truth, wave

RUNS = np.random.default_rng(0).random((340, 3))


def step_response(X):
    t = np.linspace(0.1, 3, 90)
    return (2 + X[:, :1]) * (1 - np.exp(-(0.5 + X[:, 1:2]) * t) * np.cos((2 + 2 * X[:, 2:]) * t))


@cache
def of_curves(noise_std):
    return default(noise_std=noise_std).fit(RUNS[:36], step_response(RUNS[:36]))


@pytest.mark.parametrize("n_rows", [80, 250])
def test_an_optimizer_that_takes_finite_differences_finds_branins_minimum(n_rows):
    X = RUNS[:n_rows, :2]
    model = default().fit(X, branin(X))
    assert rmse(model.predict(RUNS[250:, :2]), branin(RUNS[250:, :2])) < 0.02
    for start in X[:4]:
        found = minimize(lambda x: model.predict([x])[0], start, bounds=[(0, 1)] * 2)
        assert branin(found.x[None]) == pytest.approx(0.397887, abs=1e-3)


@pytest.mark.parametrize("noise_std", [0, 1e-6])
def test_curves_of_no_noise_are_smooth_enough_to_invert(noise_std):
    model, wanted = of_curves(noise_std), np.array([0.3, 0.6, 0.4])
    curve = model.predict([wanted])[0]
    assert_allclose(model.predict([wanted, *RUNS])[0], curve, rtol=1e-12)
    assert_allclose(
        least_squares(lambda x: model.predict([x])[0] - curve, [0.5] * 3).x, wanted, 1e-6
    )
    assert abs(model.log_evidence_) < 20 * model.y_train_.size


@pytest.mark.parametrize("language", RUNNERS)
def test_curves_of_no_noise_are_exported_to_eight_digits(language, tmp_path):
    model, rows = of_curves(0), RUNS[100:101]
    found = RUNNERS[language](to_source(model, language, name="net"), rows, 90, tmp_path)
    assert_allclose(found, model.predict(rows)[0], atol=1e-8)


def test_saying_that_runs_are_exact_costs_no_accuracy():
    X = wave(400, n_inputs=3)[0]
    y = np.tanh(X @ [2, -2, 1])
    model = default(noise_std=0).fit(X[:60], y[:60])
    assert rmse(model.predict(X[60:]), y[60:]) < 1e-6
    assert 0 < model.kernel_share_ < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_left_open_at_a_run_that_is_said_to_be_exact(seed):
    X = np.random.default_rng(seed).random((9, 2))
    mean, std = default(noise_std=0).fit(X, branin(X)).predict(X, return_std=True)
    assert_allclose(mean, branin(X), atol=1e-6)
    assert std.max() < 1e-3 * branin(X).std()


def test_a_network_too_small_for_a_stated_noise_has_the_evidence_of_its_misfit():
    X = wave()[0]
    model = default(hidden_layer_sizes=1, noise_std=0, log_scale=None).fit(X, truth(X))
    likelihood = -len(X) * np.log(2 * np.pi * np.e * model.loss_curve_[-1]) / 2
    # Each weight costs a few units, since the prior is all but flat.
    assert likelihood - 15 * model.n_weights_ < model.log_evidence_ < likelihood
