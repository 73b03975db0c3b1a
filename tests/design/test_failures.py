"""Rows without any target are runs that failed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_brnn.design import initial_design, suggest
from sklearn_brnn.design._failures import _kernel, chance_of_running, classify

from ..helpers import default, quick


@pytest.mark.parametrize("at_random", [0, 0.2])
def test_the_chance_is_near_that_among_drawn_functions_with_these_outcomes(at_random):
    Z, failed = np.linspace(-1, 1, 9)[:, None], np.array([False, False, False, True, True])
    rng = np.random.default_rng(0)
    runs = rng.multivariate_normal(np.zeros(9), _kernel(Z, Z, 1.5), 200_000) > 0
    chances = (1 - at_random) * runs[:, ::2]
    weights = np.where(failed, 1 - chances, chances).prod(axis=1)
    found = classify(Z[::2], failed, 1.5, at_random).chance(Z[1::2])
    assert_allclose(found, weights @ runs[:, 1::2] / weights.sum(), atol=0.08)


def test_failures_at_random_mark_no_place():
    rng = np.random.default_rng(0)
    X = rng.random((80, 2))
    model = quick().fit(X, np.where(rng.random(80) < 0.2, np.nan, bowl(X)))
    assert np.mean(chance_of_running(model)(rng.random((200, 2))) > 0.8) > 0.9


def test_a_level_that_always_fails_is_avoided():
    bounds = {"time": (0, 1), "solvent": ["water", "ethanol", "toluene"]}
    X = initial_design(bounds, 15, random_state=0)
    model = default().fit(X, pd.Series(np.sin(3 * X["time"])).where(X["solvent"] != "toluene"))
    runs = suggest(model, bounds, 6, goal="maximize", random_state=0)
    assert (runs["solvent"] == "toluene").sum() <= 1


def bowl(X):
    return ((X - 0.9) ** 2).sum(axis=1) + 0.1 * np.sin(5 * X[:, 0])


def test_a_failing_region_is_learned_and_counted():
    def simulate(X):
        return np.where(X.sum(axis=1) > 1.4, np.nan, bowl(X))

    X = initial_design([(0, 1)] * 2, 14, random_state=0)
    for step in range(3):
        model = default().fit(X, simulate(X))
        X = np.vstack([X, suggest(model, [(0, 1)] * 2, 4, goal="minimize", random_state=step)])
    assert np.isnan(simulate(X[14:])).mean() <= 0.42
    assert np.nanmin(simulate(X)) < 0.05  # The least that runs is 0.024.
    assert np.isnan(simulate(suggest(model, [(0, 1)] * 2, 8, random_state=0))).sum() <= 2
    assert f"Failed runs, without any target   {np.isnan(model.y_train_).sum()}" in model.summary()


def test_a_sheet_of_planned_runs_is_told_from_failures():
    X = initial_design([(0, 1)] * 2, 20, random_state=0)
    model = quick().fit(X, np.where(np.arange(20) < 12, bowl(X), np.nan))
    with pytest.raises(ValueError, match="fit the finished rows only"):
        suggest(model, None, candidates=X[12:])
