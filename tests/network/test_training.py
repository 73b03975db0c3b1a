"""Each rule of training, on a case that goes wrong without it."""

import numpy as np
import pytest

from sklearn_brnn._network import tuning
from sklearn_brnn._network.stopping import EVIDENCE, HISTORY_COLUMNS, drift

from ..helpers import UNFINISHED_IS_FINE, plain, truth, wave


@UNFINISHED_IS_FINE
def test_bending_the_step_speeds_up_an_exact_fit(monkeypatch):
    def error():
        models = [plain(max_iter=80, tol=0, random_state=seed) for seed in range(3)]
        return np.mean([np.log(model.fit(*wave(60, 0)).loss_curve_[-1]) for model in models])

    bent = error()
    monkeypatch.setattr(tuning, "MAX_BEND", 0)
    assert bent < error() - np.log(2)


def test_an_idle_input_is_damped_but_can_come_back():
    X = wave(400, n_inputs=4)[0]
    model = plain(tol=1e-4).fit(X, truth(X) + 0.05 * np.random.default_rng(1).standard_normal(400))
    idle = model._model.training.best.state.alpha[2:4]
    assert 1e3 < idle.max() < 1e7


def test_later_weights_do_not_grow_without_end_on_a_plane():
    X = wave(100)[0]
    y = X @ [2, -1] + 0.05 * np.random.default_rng(1).standard_normal(100)
    model = plain(tol=1e-4, combine="best", hidden_layer_sizes=8).fit(X, y)
    assert np.abs(model.coefs_[1]).max() < 6 * y.std()


@UNFINISHED_IS_FINE
def test_a_restart_that_converges_while_held_goes_on_to_adapt():
    X, y = wave(60)
    model = plain(activation="identity", hidden_layer_sizes=1, n_restarts=1, damping_max=1e3)
    history = model.fit(X, y).history_
    residual = np.linalg.lstsq(np.c_[X, np.ones(60)], y, rcond=None)[1][0]
    assert history["damping"].max() < 1e7
    assert 1 / history["noise_precision"][-1] == pytest.approx(residual / 57 / y.var(), rel=0.05)


def test_restarts_of_no_account_are_left_out_of_the_average():
    x = np.linspace(0, 12, 60)
    model = plain(hidden_layer_sizes=6, n_restarts=8).fit(x[:, None], np.sin(x))
    shares = np.array([restart["share"] for restart in model.restarts_])
    assert 0 < np.count_nonzero(shares) < 8
    assert shares[shares > 0].min() > 0.01 * shares.max()


def test_a_slow_cycle_counts_as_settled():
    history = np.zeros((200, len(HISTORY_COLUMNS)))
    history[:, EVIDENCE] = 20 * np.sin(np.arange(200) * 2 * np.pi / 50)
    assert drift(history[:-60], n_residuals=50) > 0.02
    assert drift(history, n_residuals=50) < 1e-3
