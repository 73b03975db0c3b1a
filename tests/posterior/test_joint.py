"""Covariances and drawn functions."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._network.layers import Trace

from ..helpers import curves, default, lab_table, plain, power_laws, truth, wave

X, y = wave(25)
NEW = 1.1 * wave(6, seed=1)[0]


def borrowing():
    Y = np.column_stack([y, np.where(np.arange(25) < 10, 2 * y + X[:, 1] / 5, np.nan)])
    return default().fit(X, Y), NEW


CASES = {
    "committee": lambda: (default().fit(X, y), NEW),
    "sample space": lambda: (plain(hidden_layer_sizes=12).fit(X[:15], y[:15]), NEW),
    "logarithms": lambda: (default().fit(*power_laws(20)), power_laws(6, seed=1)[0]),
    "bounds": lambda: (
        default(target_bounds=(0, None)).fit(X, np.maximum(y, 0)),
        np.column_stack([np.linspace(0, 0.25, 6), np.zeros(6)]),
    ),
    "stated noise": lambda: (default(noise_std=0.05).fit(X, y, 1 + X[:, 0] ** 2), NEW),
    "holes and levels": lambda: (default().fit(*lab_table(40)), lab_table(12, seed=2)[0]),
    "borrowing": borrowing,
    "constant target": lambda: (default().fit(X, np.column_stack([0 * y + 3, y])), NEW),
    "curves": lambda: (
        default(n_restarts=2).fit(*curves(20, 0.02, n_points=16)),
        curves(4, seed=1)[0],
    ),
}


@cache
def fitted(case):
    return CASES[case]()


def with_targets(array, model, axis):
    return np.expand_dims(array, axis) if model.y_train_.ndim == 1 else array


@pytest.mark.parametrize("case", CASES)
def test_draws_intervals_and_covariance_agree(case):
    model, rows = fitted(case)
    for noise in (False, True):
        draws = model.sample_y(rows, 20_000, include_noise=noise)
        lower, upper = model.predict_interval(rows, 0.9, noise)
        for end, quantile in zip(
            (lower, upper), np.quantile(draws, [0.05, 0.95], axis=-1), strict=True
        ):
            assert np.all(np.abs(end - quantile) <= 0.04 * (upper - lower))

    (mean, std), (same, covariance) = (
        model.predict(rows, *flags) for flags in np.eye(2, dtype=bool)
    )
    assert_array_equal(mean, same)
    assert covariance.shape == (len(rows), *std.shape)
    draws, std, covariance = (
        with_targets(draws, model, 1),
        with_targets(std, model, 1),
        with_targets(covariance, model, 2),
    )
    for k in np.flatnonzero(std.all(axis=0)):
        assert_allclose(covariance[..., k].diagonal(), std[:, k] ** 2)
        correlation = covariance[..., k] / np.outer(std[:, k], std[:, k])
        assert np.linalg.eigvalsh(correlation).min() > -1e-9
        assert_allclose(np.corrcoef(draws[:, k]), correlation, atol=0.12)
        assert_allclose(draws[:, k].std(axis=1), std[:, k], rtol=0.35)


@given(st.integers(0, 100), st.integers(1, 5), st.lists(st.integers(0, 5), min_size=1, max_size=4))
def test_a_seed_gives_the_same_functions_at_any_rows(seed, count, chosen):
    model, rows = fitted("committee")
    whole = model.sample_y(rows, 5, seed)
    assert_allclose(model.sample_y(rows[chosen], count, seed), whole[chosen, :count], atol=1e-7)
    assert not np.allclose(model.sample_y(rows, 5, seed + 1), whole)


def test_functions_go_on_across_blocks_and_noise_does_not():
    model, rows = fitted("committee")[0], np.tile(NEW[:1], (2100, 1))
    assert np.ptp(model.sample_y(sparse.csr_array(rows), 2), axis=0).max() < 1e-7
    assert len(np.unique(model.sample_y(rows, include_noise=True))) == len(rows)


@pytest.mark.parametrize("case", ["constant target", "curves"])
def test_chosen_targets_are_those_of_the_whole_draw(case):
    model, rows = fitted(case)
    assert_allclose(model.sample_y(rows, 3, targets=["y1", 0]), model.sample_y(rows, 3)[:, [1, 0]])


def test_a_drawn_curve_moves_as_a_whole():
    model, rows = fitted("curves")
    draws = model.sample_y(rows + 1, 500)[0]
    assert np.corrcoef(draws[0], draws[1])[0, 1] > 0.5


@pytest.mark.parametrize("case", ["committee", "sample space", "borrowing"])
def test_a_committees_covariance_has_its_variance_on_the_diagonal(case):
    predictive = fitted(case)[0]._model.predictive
    committee, Z = predictive.committee, predictive.scaled(NEW)
    for k, variance in enumerate(committee.mean_and_variance(Z)[1].T):
        covariance = committee.covariance_with(Z[::-1], k)(Z)[1][:, ::-1]
        assert_allclose(covariance.diagonal(), variance, rtol=1e-5)
        assert_allclose(covariance, covariance.T, atol=1e-9)


def test_a_linear_networks_covariance_is_that_of_bayesian_regression():
    model = plain(hidden_layer_sizes=1, n_restarts=1, activation="identity").fit(X, y)
    predictive, state = model._model.predictive, model._model.training.best.state
    network = model._model.networks.network

    def jacobian(rows):
        trace = Trace(
            network, network.layers(state.weights[None]), with_ones(predictive.scaled(rows))
        )
        return trace.outer_products(trace.sensitivities(0))[0].T

    hessian = state.beta * jacobian(X).T @ jacobian(X) + np.diag(
        state.alpha[network.column_of_weight]
    )
    expected = jacobian(X[:5]) @ np.linalg.solve(hessian, jacobian(X[:5]).T)
    dof, off_diagonal = predictive.dof[0], ~np.eye(5, dtype=bool)
    expected *= predictive.inflation * dof / (dof - 2) * y.var()
    found = model.predict(X[:5], return_cov=True)[1]
    assert_allclose(found[off_diagonal], expected[off_diagonal], rtol=1e-4)


def test_intervals_for_differences_hold_and_are_narrower_than_the_pointwise_ones_imply():
    held, narrowing = [], []
    for seed in range(4):
        model, A = default().fit(*wave(20, 0.1, seed)), wave(100, seed=50)[0]
        first, second = model.sample_y(A, 500), model.sample_y(B := 0.9 * A + 0.05, 500)
        lower, upper = np.quantile(second - first, [0.025, 0.975], axis=1)
        held.append((lower < truth(B) - truth(A)) & (truth(B) - truth(A) < upper))
        narrowing.append((second - first).std(axis=1) / first.std(axis=1))
    assert np.mean(held) > 0.9
    assert np.median(narrowing) < 0.6


def test_bad_arguments():
    model, rows = fitted("committee")
    with pytest.raises(RuntimeError, match="At most one"):
        model.predict(rows, return_std=True, return_cov=True)
    with pytest.raises(ValueError, match="n_samples"):
        model.sample_y(rows, 0)
    with pytest.raises(ValueError, match="'stress'"):
        model.sample_y(rows, targets=["stress"])
