"""Data and models that several test files use."""

import numpy as np
import pandas as pd
import pytest

from sklearn_brnn import BayesianRegularizedMLPRegressor

UNFINISHED_IS_FINE = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def default(**settings):
    return BayesianRegularizedMLPRegressor(**{"random_state": 0} | settings)


def quick(**settings):
    return default(**{"hidden_layer_sizes": 4, "n_restarts": 2, "tol": 0.02} | settings)


def plain(**settings):
    """Quick networks that leave nothing to a pilot."""
    return quick(**{"log_scale": None, "likelihood": "gaussian", "noise": "per_output"} | settings)


def mixed(**settings):
    """Quick networks, with Gaussian processes beside them."""
    return quick(**{"kernel": True} | settings)


# A promise of accuracy or of error bars holds for the defaults, and for a network of a named size.
BOTH_KINDS = pytest.mark.parametrize("build", [default, quick])


def not_yet(*arguments, reason):
    """Arguments for which a test is right and the model is not. Passing fails, to remove this."""
    miss = pytest.mark.xfail(raises=AssertionError, reason=reason, strict=True)
    return pytest.param(*arguments, marks=miss)


def truth(X):
    return np.sin(2 * X[:, 0]) + 0.5 * X[:, 1]


def wave(n_rows=60, noise=0.05, seed=0, n_inputs=2):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, n_inputs))
    return X, truth(X) + noise * rng.standard_normal(n_rows)


def power_laws(n_rows=50, seed=0):
    """Two positive targets over several decades, with 1% noise."""
    rng = np.random.default_rng(seed)
    X = 10 ** rng.uniform([-7, 8], [-5, 10], (n_rows, 2))
    Y = np.column_stack([X[:, 0] ** 2 * X[:, 1], np.sqrt(X[:, 1]) / X[:, 0]])
    return X, Y * np.exp(0.01 * rng.standard_normal(Y.shape))


def friedman(X):
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def branin(X):
    """On the unit square. Its spread is 51, and its three minima are 0.397887."""
    u, v = 15 * X.T - [[5], [0]]
    valley = v - 5.1 * (u / np.pi) ** 2 / 4 + 5 * u / np.pi - 6
    return valley**2 + (10 - 1.25 / np.pi) * np.cos(u) + 10


def lab_table(n_rows=80, seed=0, noise=0.05):
    """A frame with a number that has holes, a text, a boolean and a date; and its target."""
    rng = np.random.default_rng(seed)
    load, alloy = rng.uniform(-1, 1, n_rows), rng.integers(3, size=n_rows)
    coated, days = rng.random(n_rows) < 0.5, rng.integers(300, size=n_rows)
    y = np.sin(2 * load) + np.array([0, 1.5, -1])[alloy] + 0.5 * coated + days / 300
    frame = pd.DataFrame(
        {
            "load": np.where(rng.random(n_rows) < 0.1, np.nan, load),
            "alloy": np.array(["brass", "steel", "zinc"])[alloy],
            "coated": coated,
            "day": np.datetime64("2024-01-01") + days.astype("m8[D]"),
        }
    )
    return frame, y + noise * rng.standard_normal(n_rows)


def curves(n_rows=30, noise=0.0, seed=0, n_points=24):
    """A decaying wave by amplitude and frequency."""
    rng = np.random.default_rng(seed)
    X, t = rng.random((n_rows, 2)), np.linspace(0.1, 3, n_points)
    Y = (1 + X[:, :1]) * np.exp(-t / 2) * np.cos((2 + X[:, 1:]) * t)
    return X, Y + noise * rng.standard_normal(Y.shape)


def central_differences(function, X, step=1e-5):
    """With the inputs on the last axis."""
    steps = step * np.eye(X.shape[1])
    return np.stack([function(X + h) - function(X - h) for h in steps], axis=-1) / (2 * step)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2, axis=0))


def error_on_wave(model, n_inputs=2):
    X, y = wave(500, noise=0, seed=99, n_inputs=n_inputs)
    return rmse(model.predict(X), y)


def coverage(model, X, y, confidence=0.95):
    lower, upper = model.predict_interval(X, confidence)
    return np.mean((lower <= y) & (y <= upper))
