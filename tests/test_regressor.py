"""Parameters and fitted attributes mean what the docs say."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from sklearn_brnn._selection import networks

from .helpers import (
    UNFINISHED_IS_FINE,
    default,
    error_on_wave,
    power_laws,
    quick,
    rmse,
    truth,
    wave,
)
from .network.textbook import FUNCTIONS

X, y = wave()
PLAIN = {"log_scale": None, "likelihood": "gaussian"}


def through_coefs(model, signal):
    for depth, (coef, intercept) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        signal = (FUNCTIONS[model.activation](signal) if depth else signal) @ coef + intercept
    return signal


@pytest.mark.parametrize("hidden", [3, (3, 2), [2, 3, 2]])
@pytest.mark.parametrize("activation", FUNCTIONS)
def test_coefs_give_predict(activation, hidden):
    inputs, targets = X * [1e-3, 50] + 7, np.column_stack([y, 100 * X[:, 0] - 3])
    model = quick(hidden_layer_sizes=hidden, activation=activation, n_restarts=3, **PLAIN)
    model.fit(inputs, targets)
    assert_allclose(through_coefs(model, inputs), model.predict(inputs), atol=1e-7)
    assert model.hidden_layer_sizes_ == tuple(np.atleast_1d(hidden))


def test_coefs_are_read_only():
    model = quick().fit(X, y)
    with pytest.raises(AttributeError, match="coefs_"):
        model.coefs_ = []
    with pytest.raises(TypeError, match="item assignment"):
        model.intercepts_[0] = np.zeros(4)
    with pytest.raises(ValueError, match="read-only"):
        model.coefs_[0][0, 0] = 1


@pytest.mark.parametrize(
    "settings",
    [{"kernel": False}, {"hidden_layer_sizes": 5}, {"activation": "relu"}, {"combine": "best"}],
)
def test_a_named_network_is_the_whole_prediction(settings):
    model = default(n_restarts=2, **settings).fit(X, y)
    assert model.kernel_share_ == 0
    assert_allclose(through_coefs(model, X)[:, 0], model.predict(X), atol=1e-9)


def test_coefs_give_the_mean_of_a_target_that_auto_has_logged():
    inputs, targets = power_laws()
    targets *= np.exp(0.3 * np.random.default_rng(1).standard_normal(targets.shape))
    model = quick().fit(inputs, targets)
    assert_allclose(np.exp(through_coefs(model, np.log(inputs))), model.predict(inputs))


def test_coefs_work_between_logarithms():
    inputs, targets = power_laws()
    model = quick(log_scale="both").fit(inputs, targets)
    assert_allclose(np.exp(through_coefs(model, np.log(inputs))), model.predict(inputs))


@pytest.mark.parametrize("scaling", ["standard", "minmax", "max", None])
@pytest.mark.parametrize("noise", ["per_output", "shared"])
@pytest.mark.parametrize("prior", ["ard", "shared"])
def test_every_model_fits(prior, noise, scaling):
    assert error_on_wave(quick(prior=prior, noise=noise, scaling=scaling).fit(X, y)) < 0.04


@pytest.mark.parametrize("noise", [0.003, 0.05, 0.5])
def test_known_noise_is_recovered(noise):
    model = quick().fit(*wave(400, noise))
    assert isinstance(model.noise_std_, float)
    assert model.noise_std_ == pytest.approx(noise, rel=0.1)


def test_evidence_is_a_density_in_the_targets_own_units():
    evidence = quick().fit(X, y).log_evidence_
    assert quick().fit(X, 1000 * y).log_evidence_ == pytest.approx(evidence - len(y) * np.log(1000))
    logged = quick(log_scale="targets").fit(X, np.exp(y)).log_evidence_
    assert logged == pytest.approx(evidence - y.sum())


@pytest.mark.parametrize(
    ("reason", "settings"),
    [
        ("tol", {}),
        ("mse_goal", {"mse_goal": 0.02}),
        ("gradient_tol", {"gradient_tol": 1.0, "tol": 0}),
        ("damping_max", {"tol": 0, "gradient_tol": 0, "hidden_layer_sizes": 1}),
        ("max_iter", {"max_iter": 150, "tol": 0, "gradient_tol": 0, "damping_max": 1e300}),
    ],
)
def test_each_stop_is_named(reason, settings):
    assert quick(**settings).fit(X, y).stop_reason_ == reason


def test_mse_goal_and_history_are_in_the_targets_units():
    model = quick(mse_goal=2e4, combine="best").fit(X, 1000 * y)
    history = pd.DataFrame(model.history_)
    assert list(history) == [
        "mse", "sse", "ssw", "effective_params", "weight_precision", "noise_precision",
        "damping", "gradient_norm", "log_evidence", "seconds",
    ]  # fmt: skip
    assert len(history) == model.n_iter_
    assert model.loss_curve_[-1] == pytest.approx(rmse(model.predict(X), 1000 * y) ** 2)
    assert model.loss_curve_[-1] <= 2e4 < model.loss_curve_[:-1].min()
    assert_allclose(history["sse"], len(y) * history["mse"])


def test_an_unfinished_fit_warns_and_says_what_to_change():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        quick(max_iter=3).fit(X, y)


def test_best_keeps_one_restart_and_average_several():
    best, average = (quick(n_restarts=6, combine=how).fit(X, y) for how in ("best", "average"))
    records = pd.DataFrame(best.restarts_)
    assert records["share"][records["log_evidence"].idxmax()] == records["share"].sum() == 1
    assert best.coefs_[0].shape == (2, 4)
    shares = pd.DataFrame(average.restarts_)["share"]
    assert shares.sum() == pytest.approx(1)
    assert average.coefs_[0].shape[1] == 4 * (shares > 0).sum() > 4
    assert average.n_weights_ == 17


def spoil_starts(monkeypatch, spoiled):
    draw = networks.draw_start

    def draw_start(model, index, *others):
        start = draw(model, index, *others)
        return start._replace(weights=start.weights * (np.nan if index in spoiled else 1))

    monkeypatch.setattr(networks, "draw_start", draw_start)


def test_a_failed_restart_is_dropped_and_recorded(monkeypatch):
    spoil_starts(monkeypatch, {1})
    model = quick(n_restarts=3).fit(X, y)
    assert (model.restarts_[1]["stop_reason"], model.restarts_[1]["share"]) == ("failed", 0)
    assert error_on_wave(model) < 0.04


def test_it_is_an_error_if_all_restarts_fail(monkeypatch):
    spoil_starts(monkeypatch, {0, 1})
    with pytest.raises(ValueError, match="All 2 restarts failed"):
        quick().fit(X, y)


def test_only_verbose_prints(capsys):
    quiet = quick().fit(X, y)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(quick(verbose=1).fit(X, y).predict(X), quiet.predict(X))
    shown = capsys.readouterr().err
    assert "2/2" in shown
    assert "Iterations" in shown


@UNFINISHED_IS_FINE
def test_twenty_warm_fits_of_five_iterations_match_one_of_a_hundred():
    data = wave(noise=0.01)
    whole, steps = quick(max_iter=100, tol=0), quick(max_iter=5, tol=0, warm_start=True)
    first = error_on_wave(steps.fit(*data))
    for _ in range(19):
        steps.fit(*data)
    assert error_on_wave(steps) == pytest.approx(error_on_wave(whole.fit(*data)), rel=0.1)
    assert error_on_wave(steps) < first / 2


def test_warm_start_goes_on_after_rows_are_added():
    inputs, targets = wave(200)
    model = quick(warm_start=True).fit(inputs[:30], targets[:30])
    before = error_on_wave(model)
    model.fit(inputs, targets)
    assert model.loss_curve_[0] < 0.01
    assert error_on_wave(model) < 0.7 * before


@pytest.mark.parametrize("n_first", [3, 70])
def test_warm_start_learns_what_the_first_rows_did_not_show(n_first):
    inputs = np.random.default_rng(0).uniform(-1, 1, (150, 2))
    inputs = inputs[np.argsort(inputs[:, 0])]
    targets = inputs[:, 0] + np.maximum(inputs[:, 0], 0) ** 2 * np.sin(4 * inputs[:, 1])
    model = default(warm_start=True, kernel=False, n_restarts=3)
    model.fit(inputs[:n_first], targets[:n_first]).fit(inputs, targets)
    assert rmse(model.predict(inputs), targets) < 0.02


def test_warm_start_chooses_again_as_the_table_grows():
    inputs, targets = power_laws(260)
    model = default(warm_start=True).fit(inputs[:3], targets[:3, 0])
    assert not model.log_inputs_.any() or not model.log_targets_.any()
    model.fit(inputs[:40], targets[:40, 0])
    assert np.median(np.abs(model.predict(inputs) / targets[:, 0] - 1)) < 0.01


def test_warm_start_carries_the_function_over_to_a_new_scale():
    inputs = np.random.default_rng(0).uniform(-1, 1, (90, 2))
    inputs[30:] = 0.3 * inputs[30:] + 0.6
    targets = truth(inputs) + 0.01 * np.random.default_rng(1).standard_normal(90)
    model = quick(warm_start=True).fit(inputs[:30], targets[:30]).fit(inputs, targets)
    assert model.loss_curve_[0] < 3 * 0.01**2


def test_warm_start_begins_afresh_for_another_size():
    model = quick(warm_start=True).fit(X, y).set_params(hidden_layer_sizes=5).fit(X, y)
    assert_array_equal(model.predict(X), quick(hidden_layer_sizes=5).fit(X, y).predict(X))
