"""Restarts of "auto" size, which race by successive halving."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_brnn._network import race, tuning
from sklearn_brnn._network.task import Task

from ..helpers import UNFINISHED_IS_FINE, default, error_on_wave, quick, wave


@pytest.fixture(autouse=True)
def small_networks(monkeypatch):
    """So that a few hundred rows make a long table."""
    monkeypatch.setattr("sklearn_brnn._selection.task.auto_size", lambda *_, **__: (4,))


@pytest.fixture
def work(monkeypatch):
    """The rows, restarts and iterations of each rung."""
    rungs, train = [], race.train_restarts

    def recorded(task, starts, *more):
        restarts = train(task, starts, *more)
        rungs.append((task.data.n_rows, len(starts), sum(len(each.history) for each in restarts)))
        return restarts

    monkeypatch.setattr(race, "train_restarts", recorded)
    return rungs


def networks(**settings):
    return default(**{"kernel": False, "log_scale": None, "likelihood": "gaussian"} | settings)


def reasons(model):
    return [restart["stop_reason"] for restart in model.restarts_]


def test_a_long_table_gets_the_same_error_for_a_third_of_the_work(work):
    X, y = wave(600)
    raced, whole = networks().fit(X, y), networks(hidden_layer_sizes=4).fit(X, y)
    assert error_on_wave(raced) < 1.1 * error_on_wave(whole)
    assert (
        sum(rows * count for rows, _, count in work)
        < sum(600 * r["n_iter"] for r in whole.restarts_) / 3
    )
    assert (work[0][:2], work[-1][0]) == ((34, 8), 600)  # Two rows for each weight.
    assert reasons(raced).count("outrun") >= 4
    assert "outrun" not in reasons(whole)
    # All are judged on all rows.
    assert min(restart["log_evidence"] for restart in raced.restarts_ if restart["share"]) > 600
    assert len(raced.loss_curve_) == raced.n_iter_
    assert np.all(np.diff(raced.history_["seconds"]) > 0)


@UNFINISHED_IS_FINE
@pytest.mark.parametrize("max_iter", [1, 12, 13, 27])
def test_however_few_the_iterations_the_last_see_all_rows(work, max_iter):
    model = networks(max_iter=max_iter, tol=0).fit(*wave(600, noise=0))
    assert work[-1][0] == 600
    assert max(restart["n_iter"] for restart in model.restarts_) == max_iter


@UNFINISHED_IS_FINE
def test_each_rung_has_half_the_restarts_for_twice_as_long(work, monkeypatch):
    monkeypatch.setattr("sklearn_brnn._selection.task.auto_size", lambda *_, **__: (6,))
    monkeypatch.setattr(tuning, "ROWS_PER_WEIGHT", 10)  # So that the table is not long.
    X = wave(210)[0]
    model = networks(max_iter=220, tol=0).fit(X, np.sin(3 * X.prod(axis=1)))
    assert [rung[1:] for rung in work] == [(8, 240), (4, 240), (2, 240), (1, 10)]
    assert (model.n_iter_, model.stop_reason_) == (220, "max_iter")


def test_the_result_does_not_depend_on_n_jobs():
    X, y = wave(600)
    assert_array_equal(*(networks(n_jobs=n_jobs).fit(X, y).predict(X) for n_jobs in (1, 2)))


def test_networks_that_cannot_earn_a_share_stop():
    X = wave(40)[0]
    model = default().fit(X, X[:, 0] ** 2 + X[:, 0] * X[:, 1])
    assert model.kernel_share_ == 1
    assert max(restart["n_iter"] for restart in model.restarts_) <= 90
    assert "outrun" in reasons(model)
    assert model.stop_reason_ in model.summary()


def test_single_precision_changes_nothing_that_matters(monkeypatch):
    X, y = wave(400, 0.1)
    single = networks(n_restarts=1).fit(X, y).predict(X)
    monkeypatch.setattr(Task, "hurried", lambda task: task)
    double = networks(n_restarts=1).fit(X, y).predict(X)
    assert 0 < np.abs(single - double).max() < 0.01


def test_a_gram_matrix_that_rounding_spoils_is_formed_again(monkeypatch):
    monkeypatch.setattr(tuning, "SINGLE_JITTER", -0.5)
    assert "failed" not in reasons(networks(n_restarts=2).fit(*wave(400, 0.1)))


def test_a_longer_table_refits_some_folds_and_takes_the_optimism_out_of_all(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((100, 12)), rng.standard_normal(100)
    y = 0.3 * y + np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + np.abs(X[:, 3])

    def loo_error(**changes):
        for name, value in changes.items():
            monkeypatch.setattr(tuning, name, value)
        model = quick(hidden_layer_sizes=6, likelihood="gaussian").fit(X, y)
        return np.sqrt(np.mean((model.loo_predictions_ - y) ** 2))

    every, some, none = loo_error(), loo_error(REFIT_ROWS=40), loo_error(TRUSTED_LEVERAGE=2)
    assert none < every / 1.2
    assert some == pytest.approx(every, rel=0.15)
