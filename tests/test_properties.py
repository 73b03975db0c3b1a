"""What must hold for the default estimator on any table: short or long, exact or noisy."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_brnn.export import to_source

from .export.runners import run_python
from .helpers import branin, central_differences, coverage, default, rmse

# Each has its number of inputs.
FUNCTIONS = {
    "wave": (1, lambda X: np.sin(7 * X[:, 0]) + X[:, 0]),
    "branin": (2, branin),
    "cubic": (3, lambda X: X[:, 0] ** 3 * X[:, 1] - X[:, 2] ** 2),
    "ridge": (3, lambda X: np.tanh(X @ [3, -3, 1.5])),
    "kink": (1, lambda X: np.abs(X[:, 0] - 0.37)),
    "crease": (2, lambda X: np.maximum(X.sum(axis=1) - 0.9, 0) + np.sin(2 * X[:, 0])),
}


@cache
def fitted(name, n_rows, noise, seed):
    """The model, its training rows, and new rows with their true values. The spread is 1."""
    (n_inputs, function), rng = FUNCTIONS[name], np.random.default_rng(seed)
    new, X = rng.random((500, n_inputs)), rng.random((n_rows, n_inputs))
    spread = function(new).std()
    y = function(X) / spread + noise * rng.standard_normal(n_rows)
    return default().fit(X, y), X, y, new, function(new) / spread


@settings(max_examples=20)
@given(
    st.sampled_from(list(FUNCTIONS)),
    st.sampled_from([8, 13, 25, 50, 100, 200, 400]),
    st.sampled_from([0, 0.05]),
    st.integers(0, 999),
)
@example("branin", 250, 0, 0)
@example("wave", 400, 0, 400)
@example("kink", 400, 0, 400)
@example("cubic", 400, 0.05, 0)
def test_a_fit_agrees_with_itself(name, n_rows, noise, seed):
    model, X, y, new, _ = fitted(name, n_rows, noise, seed)
    trained, held_out = model.predict(X), model.loo_predictions_
    assert rmse(trained, y) <= rmse(held_out, y)

    rows = new[:5]
    batch = model.predict(new)[:5]
    assert_allclose([model.predict([row])[0] for row in rows], batch, rtol=0, atol=1e-10)
    assert (model.predict(new, return_std=True)[0] == model.predict(new)).all()
    exported = run_python(to_source(model, "python", name="net"), rows, None, None)
    assert_allclose(exported, batch, rtol=0, atol=1e-6)
    for step in (1e-5, 1.5e-8):  # The second is scipy's.
        slopes = central_differences(model.predict, rows, step)
        assert_allclose(slopes, model.predict_gradient(rows), rtol=0.01, atol=0.01)

    # A row's own reading holds the function about as closely as the other rows do.
    lower, upper = model.predict_interval(X, 0.68, include_noise=False)
    assert np.max(upper - lower) / 2 < 3 * np.abs(held_out - y).max() + 1e-5


@settings(max_examples=6)
@given(st.sampled_from(list(FUNCTIONS)), st.sampled_from([12, 25, 60, 100]), st.integers(0, 999))
@example("branin", 60, 0)
def test_four_times_the_exact_runs_never_double_the_error(name, n_rows, seed):
    (few, *_, new, truth), (many, *_) = (fitted(name, n, 0, seed) for n in (n_rows, 4 * n_rows))
    assert rmse(many.predict(new), truth) < max(2 * rmse(few.predict(new), truth), 1e-6)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_intervals_hold_on_many_exact_runs(name):
    model, *_, new, truth = fitted(name, 250, 0, 0)
    assert coverage(model, new, truth) > 0.9
    lower, upper = model.predict_interval(new, include_noise=False)
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.85
    assert rmse(model.predict(new), truth) < max(
        10 * rmse(model.loo_predictions_, model.y_train_), 1e-6
    )


@pytest.mark.parametrize("n_inputs", [1, 6])
def test_no_row_of_a_long_table_is_remote_from_the_data(n_inputs):
    rng = np.random.default_rng(0)
    X = rng.standard_t(4, (3000, n_inputs))
    y = np.tanh(X[:, 0]) + 0.05 * rng.standard_normal(3000)
    model = default(n_restarts=2).fit(X, y)
    lower, upper = model.predict_interval(X[~model.outliers_], 0.68, include_noise=False)
    assert np.max(upper - lower) / 2 < np.abs(model.loo_predictions_ - y).max()
