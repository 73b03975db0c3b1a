"""Held-out errors must be those of the fit that predicts, or its intervals miss."""

import numpy as np
import pytest

from ..helpers import UNFINISHED_IS_FINE, coverage, default, rmse


def sparse_table(n_rows, n_inputs, seed=0):
    """With 500 further rows, to test."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows + 500, n_inputs))
    y = rng.normal(2 * X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3], 0.1)
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def test_many_idle_inputs_do_not_flatter_a_fit():
    covers, ratios = [], []
    for X, y, X_new, y_new in (sparse_table(80, 60, seed) for seed in range(4)):
        model = default().fit(X, y)
        covers.append(coverage(model, X_new, y_new))
        ratios.append(rmse(model.loo_predictions_, y) / rmse(model.predict(X_new), y_new))
    assert np.mean(covers) > 0.92
    assert 0.85 < np.median(ratios) < 1.5


@pytest.mark.parametrize(("n_rows", "n_groups"), [(2, 0), (3, 0), (12, 2), (12, 4)])
def test_many_inputs_can_be_folded_however_few_the_rows_or_groups(n_rows, n_groups):
    X, y, X_new, _ = sparse_table(n_rows, 40)
    Y, groups = np.column_stack([y, y**2]), np.arange(n_rows) % n_groups if n_groups else None
    if n_groups:
        Y[groups > 0, 1] = np.nan  # The second target was measured in one group only.
    mean, std = default().fit(X, Y, groups=groups).predict(X_new, return_std=True)
    assert np.isfinite([mean, std]).all()
    assert (std > 0).all()


def test_many_inputs_can_be_folded_with_slopes():
    X, _, X_new, _ = sparse_table(6, 33)
    slopes = np.linspace(-1, 1, 33)
    model = default().fit(X, X @ slopes, gradients=np.tile(slopes, (6, 1)))
    assert rmse(model.predict(X_new), X_new @ slopes) < 0.05


@UNFINISHED_IS_FINE
def test_a_network_that_was_cut_short_does_not_get_the_errors_of_better_refits():
    X, y, X_new, y_new = sparse_table(80, 4)
    model = default(hidden_layer_sizes=8, n_restarts=1, max_iter=3).fit(X, y)
    assert rmse(model.loo_predictions_, y) > 0.7 * rmse(model.predict(X_new), y_new)
    assert coverage(model, X_new, y_new) > 0.85
