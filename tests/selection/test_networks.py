"""The size of the networks, and the restraint that keeps them sound."""

import numpy as np
import pytest

from ..helpers import default, error_on_wave, quick, rmse, wave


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
    assert default(n_restarts=2, kernel=False).fit(X, y).loss_curve_[-1] > 0.02**2


def test_a_network_far_larger_than_the_data():
    assert error_on_wave(quick(hidden_layer_sizes=(100, 100)).fit(*wave(60))) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_networks_alone_do_not_flatten_a_few_exact_runs(seed):
    def forrester(x):
        return (6 * x - 2) ** 2 * np.sin(12 * x - 4)

    x, grid = np.linspace(0, 1, 10 + seed), np.linspace(0, 1, 200)
    model = default(kernel=False, random_state=seed).fit(x[:, None], forrester(x))
    assert rmse(model.predict(grid[:, None]), forrester(grid)) < 1.5
