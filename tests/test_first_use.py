"""What only error bars and reports need is computed on first use, with the same result."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

from sklearn_brnn import _fitting, load, save

from .helpers import default, wave

X, y = wave(40)
y = np.exp(2 * y)  # So that the mean is shifted under a logarithm.
WEIGHTS = np.linspace(0.5, 2, len(y))
KINDS = pytest.mark.parametrize("settings", [{}, {"hidden_layer_sizes": 4, "n_restarts": 2}])


@pytest.fixture
def finishes(monkeypatch):
    calls, finish = [], _fitting._finish

    def counted(*arguments):
        calls.append(None)
        return finish(*arguments)

    monkeypatch.setattr(_fitting, "_finish", counted)
    return calls


def fitted(settings):
    return default(**settings).fit(X, y, sample_weight=WEIGHTS)


def answers(model):
    rows = X[:5] + 0.1
    found = *model.predict(rows, True), model.sample_y(rows, 3), model.loo_predictions_
    return np.concatenate([*map(np.ravel, found), model.X_train_.ravel(), model.y_train_])


def test_a_search_does_not_pay_for_error_bars(finishes):
    search = GridSearchCV(default(n_restarts=1), {"hidden_layer_sizes": [2, 3]}, cv=2).fit(X, y)
    search.predict(X)
    assert not finishes
    search.best_estimator_.predict_interval(X)
    assert len(finishes) == 1


@KINDS
def test_the_first_use_leaves_the_mean_as_it_was(settings):
    model = fitted(settings)
    before = model.predict(X)
    assert_array_equal(model.predict(X, return_std=True)[0], before)
    assert_array_equal(model.predict(X), before)


@KINDS
def test_a_copy_is_whole(settings, finishes, tmp_path):
    save(fitted(settings), tmp_path / "model.npz")
    pickled, copied = pickle.dumps(fitted(settings)), deepcopy(fitted(settings))
    expected = answers(fitted(settings))
    for model in (load(tmp_path / "model.npz"), pickle.loads(pickled), copied):
        assert_array_equal(answers(model), expected)
    assert len(finishes) == 4


@KINDS
def test_threads_share_one_first_use(settings, finishes):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(answers, [fitted(settings)] * 8))
    assert len(finishes) == 1
    assert_array_equal(found, [answers(fitted(settings))] * 8)


@pytest.mark.parametrize("known", ["sample_weight", "groups", "gradients"])
def test_later_changes_to_the_tables_and_parameters_do_not_reach_the_model(known):
    def given():
        extra = {"sample_weight": WEIGHTS, "groups": np.arange(40) // 4, "gradients": np.cos(X)}
        return X.copy(), y.copy(), extra[known].copy(), np.array([0.01]), np.random.RandomState(0)

    def fit(inputs, targets, extra, noise, rng):
        model = default(hidden_layer_sizes=4, n_restarts=2, noise_std=noise, random_state=rng)
        return model.fit(inputs, targets, **{known: extra})

    *tables, rng = given()
    model = fit(*tables, rng).set_params(n_restarts=5, likelihood="student")
    for table in tables:
        table[:] = 1
    rng.random(10)
    assert_array_equal(answers(model), answers(fit(*given())))
