import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ..helpers import UNFINISHED_IS_FINE, lab_table, plain

pytestmark = UNFINISHED_IS_FINE


def fitted(X):
    return plain(n_restarts=1, max_iter=3).fit(X, np.sin(np.arange(len(X))))


def correlated(n_rows, rng):
    X = rng.standard_normal((n_rows, 6))
    X[:, 1] = X[:, 0] + 0.15 * X[:, 1]
    return X


def ring(n_rows, rng):
    angle, radius = rng.uniform(0, 2 * np.pi, n_rows), rng.uniform(0.8, 1, n_rows)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def cube(n_rows, rng):
    return rng.random((n_rows, 10))


@pytest.mark.parametrize("n_rows", [60, 400])
@pytest.mark.parametrize(
    ("draw", "stranger"),
    [(ring, [0, 0.1]), (correlated, [1, -1, 0, 0, 0, 0]), (cube, [1.3] + [0.5] * 9)],
)
def test_most_new_rows_pass_and_a_stranger_does_not(draw, stranger, n_rows):
    rng, passed = np.random.default_rng(0), []
    for _ in range(4):
        model = fitted(X := draw(n_rows, rng))
        assert model.in_domain(X).all()
        assert not model.in_domain([stranger])[0]
        passed.append(model.in_domain(draw(1000, rng)).mean())
    assert 0.92 < np.mean(passed) < 0.99


def test_levels_holes_and_constants():
    frame = lab_table()[0].assign(oven=2.7)
    frame.loc[:9, "alloy"] = None
    rows = pd.concat([frame.iloc[[20]]] * 6, ignore_index=True)
    rows.loc[1, "alloy"] = "gold"
    rows.loc[2, "alloy"] = None
    rows.loc[3, "oven"] = 2.8
    rows.loc[4, "oven"] = np.float32(2.7).item()
    rows.loc[5, "day"] = pd.NaT
    assert_array_equal(fitted(frame).in_domain(rows), [1, 0, 1, 0, 1, 0])


def test_rows_without_weight_give_no_support():
    X = np.vstack([ring(60, np.random.default_rng(0)), [[0, 0]]])
    model = plain(n_restarts=1, max_iter=3).fit(X, X[:, 0], np.arange(61) < 60)
    assert not model.in_domain(X)[-1]


def test_the_training_rows_are_the_models_own_copy():
    X = cube(20, np.random.default_rng(0))
    model, before = fitted(X), X.copy()
    X[:], model.X_train_[:] = 0, 0
    assert_array_equal(model.X_train_, before)
    assert model.bounds_ == list(zip(before.min(axis=0), before.max(axis=0), strict=True))
