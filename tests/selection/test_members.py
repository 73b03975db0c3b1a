"""What the two kinds of member achieve together, on few runs."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from sklearn_brnn._data.training import HeldOut
from sklearn_brnn._selection.shares import Candidate, shares_by_error

from ..helpers import BOTH_KINDS, default, rmse, truth, wave


def test_ten_exact_runs_of_a_wavy_function_are_signal():
    def forrester(x):
        return (6 * x - 2) ** 2 * np.sin(12 * x - 4)

    x, grid = np.linspace(0, 1, 10), np.linspace(0, 1, 200)
    model = default().fit(x[:, None], forrester(x))
    assert rmse(model.predict(grid[:, None]), forrester(grid)) < 0.6


def test_a_response_surface_design_is_fitted_as_well_as_by_a_quadratic():
    def dome(X):
        return 5 + X @ [1, -2, 0.5] - X**2 @ [3, 1, 2] + X[:, 1] * X[:, 2]

    X = np.array(
        [*product([-1, 1], repeat=3), *1.7 * np.eye(3), *-1.7 * np.eye(3), *np.zeros((4, 3))]
    )
    grid, errors = wave(300, n_inputs=3)[0], []
    for seed in range(3):
        y = dome(X) + 0.3 * np.random.default_rng(seed).standard_normal(len(X))
        models = default(), make_pipeline(PolynomialFeatures(2), LinearRegression())
        errors.append([rmse(model.fit(X, y).predict(grid), dome(grid)) for model in models])
    ours, quadratic = np.mean(errors, axis=0)
    assert ours < 1.3 * quadratic


def test_a_sum_of_curves_is_learned_from_few_runs_per_input():
    X = wave(550, n_inputs=6)[0]
    y = np.sin(3 * X + np.arange(6)).sum(axis=1)
    model = default().fit(X[:50], y[:50])
    assert rmse(model.predict(X[50:]), y[50:]) < 0.05 * y.std()
    assert model.kernel_share_ > 0.9


def test_networks_take_the_lead_on_a_slanted_ridge():
    X = wave(580, n_inputs=6)[0]
    y = np.tanh(3 * X.sum(axis=1))
    model = default().fit(X[:80], y[:80])
    assert model.kernel_share_ < 0.1
    assert rmse(model.predict(X[80:]), y[80:]) < 0.02


def test_a_long_table_gets_no_rows_by_rows_matrix():
    assert default(n_restarts=1, tol=0.5).fit(*wave(2100)).kernel_share_ == 0


def test_a_noise_of_zero_interpolates():
    X, y = wave(40, 0.05)
    model = default(noise_std=0).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-4)
    assert model.noise_std_ == 0
    assert_allclose(model.predict_interval(X), model.predict_interval(X, include_noise=False))


@BOTH_KINDS
def test_a_stated_noise_is_taken_at_its_word(build):
    X, y = wave(60, 0.05)
    models = [build(noise_std=noise).fit(X, y) for noise in (0.05, 2)]
    assert [model.noise_std_ for model in models] == pytest.approx([0.05, 2])
    close, smooth = (rmse(model.predict(X), truth(X)) for model in models)
    assert close < 0.03 < 0.1 < smooth
    assert np.median(models[0].predict(X, return_std=True)[1]) == pytest.approx(0.055, abs=0.005)


def test_with_a_stated_noise_weights_are_absolute():
    X, sigma = wave(60)[0], np.tile([0.01, 0.4], 30)
    y = truth(X) + sigma * np.random.default_rng(1).standard_normal(60)
    model = default(noise_std=1).fit(X, y, sigma**-2)
    assert model.noise_std_ == pytest.approx(np.sqrt(np.mean(sigma**2)))
    assert rmse(model.predict(X), truth(X)) < 0.02
    lower, upper = model.predict_interval(X, sample_weight=1 / 9)
    assert_allclose(upper - lower, 2 * 1.96 * 3, rtol=0.01)


def test_a_stated_noise_is_in_the_targets_own_units_under_a_logarithm():
    X = wave(80)[0]
    exact = np.exp(3 * X[:, 0] + X[:, 1]) + 1
    y = exact + 0.1 * np.random.default_rng(1).standard_normal(80)
    model = default(noise_std=0.1, log_scale="targets").fit(X, y)
    assert rmse(model.predict(X), exact) < 0.1
    assert np.median(model.predict(X, return_std=True)[1]) == pytest.approx(0.105, abs=0.01)


def coarse_and_fine(X):
    coarse = np.sin(4 * X[:, 0]) * np.cos(2 * X[:, 1])
    return np.column_stack([coarse, 1.4 * coarse + 0.3 * X[:, 1] + 2])


def test_a_few_fine_runs_borrow_from_many_coarse_ones():
    X, new = wave(80)[0], wave(300, seed=1)[0]
    Y, exact = coarse_and_fine(X), coarse_and_fine(new)[:, 1]
    Y[10:, 1] = np.nan
    together, alone = default().fit(X, Y), default().fit(X[:10], Y[:10, 1])
    assert rmse(together.predict(new)[:, 1], exact) < 0.2 * rmse(alone.predict(new), exact)
    assert_allclose(together.loo_predictions_[10:, 1], together.predict(X[10:])[:, 1], atol=1e-8)
    assert together.score(X, Y) > 0.99


def test_an_unrelated_output_costs_nothing():
    new, errors = wave(300, seed=9)[0], []
    for seed in range(12):
        X, y = wave(60, seed=seed)
        Y = np.column_stack([np.cos(5 * X[:, 1]), np.where(np.arange(60) < 20, y, np.nan)])
        together, alone = default().fit(X, Y), default().fit(X[:20], y[:20])
        members = together._model.predictive.committee.members
        assert not any(member.auxiliaries for member in members[1:] if member.output == 1)
        predictions = np.column_stack([together.predict(new)[:, 1], alone.predict(new)])
        errors.append(rmse(predictions, truth(new)[:, None]))
    assert np.divide(*np.mean(errors, axis=0)) < 1.15


def test_a_noisy_plane_is_fitted_about_as_well_as_by_least_squares():
    errors = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, slopes = rng.standard_normal((240, 12)), rng.standard_normal(12)
        y = X[:40] @ slopes + 0.5 * rng.standard_normal(40)
        models = default().fit(X[:40], y), LinearRegression().fit(X[:40], y)
        errors.append([rmse(model.predict(X[40:]), X[40:] @ slopes) for model in models])
    assert np.divide(*np.mean(errors, axis=0)) < 1.1


@pytest.mark.parametrize(("network_error", "winner"), [(0.5, 0), (2.0, 2)])
def test_processes_share_by_evidence_and_meet_the_networks_by_error(network_error, winner):
    ones = np.ones((30, 1))
    training = SimpleNamespace(T=0 * ones, factor=ones, known=0 * ones, group=None)
    candidates = [
        Candidate(SimpleNamespace(outputs=[0]), HeldOut(error * ones, ones, 0, 0, 0), evidence)
        for error, evidence in [(network_error, -np.inf), (0.9, -20.0), (1.0, -15.0)]
    ]
    assert shares_by_error(training, candidates)[winner] > 0.9


def test_a_process_that_interpolates_by_chance_does_not_outweigh_the_evidence():
    ones = np.ones((30, 1))
    training = SimpleNamespace(T=0 * ones, factor=ones, known=0 * ones, group=None)
    candidates = [
        Candidate(SimpleNamespace(outputs=[0]), HeldOut(error * ones, ones, 0, 0, 0), evidence)
        for error, evidence in [(1e-4, 0.0), (1.0, 4.0)]
    ]
    assert shares_by_error(training, candidates)[1] > 0.9


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n_power_laws", [1, 3])
def test_each_target_gets_its_own_scale_of_the_inputs(sign, n_power_laws):
    X = 10 ** np.random.default_rng(0).uniform(-1, 1, (240, 2))
    laws = [X[:, 0] ** -power * X[:, 1] for power in np.linspace(1.5, 2.5, n_power_laws)]
    Y = np.column_stack([*laws, X @ [3, -1], X[:, 0] * (X[:, 1] - 2) - 1])
    predicted = default().fit(sign * X[:40], Y[:40]).predict(sign * X[40:])
    assert np.median(np.abs(predicted / Y[40:] - 1), axis=0).max() < 1e-4


def test_a_chain_that_outruns_the_mode_does_not_lend_it_its_errors(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._kernel.tuning.MAX_STEPS", 1)
    X, y = wave(540, noise=0, n_inputs=4)
    model = default(max_iter=1, tol=0, n_restarts=1)
    with pytest.warns(ConvergenceWarning):
        model.fit(X[:40], y[:40])
    assert rmse(model.loo_predictions_, y[:40]) > rmse(model.predict(X[40:]), y[40:]) / 2
