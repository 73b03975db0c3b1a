"""Several goals, and aims that are functions of the targets."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.special import gamma

from sklearn_brnn.design import initial_design, recommend, suggest
from sklearn_brnn.design._merit import Reach, front_of

from ..helpers import curves, default

SQUARE = [(0, 1)] * 2
BOTH = {0: "minimize", 1: "minimize"}


def tradeoff(X):
    """The front is where all inputs but the first are 0.3: the line from (0, 1) to (1, 0)."""
    loss = ((X[:, 1:] - 0.3) ** 2).sum(axis=1)
    return np.column_stack([X[:, 0] + loss, 1 - X[:, 0] + 2 * loss])


@cache
def fitted(n_inputs=2):
    X = initial_design([(0, 1)] * n_inputs, 8 * n_inputs, random_state=0)
    return default().fit(X, tradeoff(X))


@cache
def waves():
    return default().fit(*curves(30))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(float, st.tuples(st.integers(1, 150), st.integers(1, 4)), elements=st.integers(0, 9)))
def test_the_front_is_that_of_comparing_all_pairs(points):
    distinct = np.unique(points, axis=0)
    unmatched = (distinct[:, None] <= distinct).all(axis=2).sum(axis=1) == 1
    assert sorted(points[front_of(points)].tolist()) == distinct[unmatched].tolist()


@pytest.mark.parametrize("k", [2, 3, 4])
def test_the_mean_of_the_best_reach_is_the_dominated_volume(k):
    rng = np.random.default_rng(0)
    reach = Reach(points := 5 * rng.dirichlet(np.ones(k), 12))
    corners = (points - reach.reference.T) / reach.width.T
    inside = (1.1 * rng.random((200_000, 1, k)) <= corners).all(axis=2).any(axis=1)
    ball = np.pi ** (k / 2) / gamma(k / 2 + 1) / 2**k
    volume = ball * reach(points[..., None]).max(axis=0).mean()
    assert volume == pytest.approx(1.1**k * inside.mean(), rel=0.03)


def test_runs_spread_along_the_front():
    runs = suggest(fitted(), SQUARE, 6, goal=BOTH, random_state=0)
    assert_allclose(runs[:, 1], 0.3, atol=0.06)
    assert np.ptp(runs[:, 0]) > 0.5
    assert pdist(runs).min() > 0.04


def test_the_front_keeps_to_limits_and_follows_each_goals_sign():
    X = fitted().X_train_
    model = default().fit(X, tradeoff(X) * [1e6, -1e-6])
    options = {"goal": {0: "minimize", 1: "maximize"}, "limits": {0: (None, 4e5)}}
    for rows in (
        suggest(model, SQUARE, 3, **options, random_state=0),
        recommend(model, SQUARE, 3, **options, random_state=0).X,
    ):
        assert_allclose(rows[:, 1], 0.3, atol=0.06)
        assert rows[:, 0].max() < 0.41
        assert np.ptp(rows[:, 0]) > 0.15


def test_a_dict_of_one_goal_is_that_goal():
    assert_array_equal(
        suggest(fitted(), SQUARE, 2, goal={1: "minimize"}, random_state=0),
        suggest(fitted(), SQUARE, 2, goal="minimize", target=1, random_state=0),
    )


def test_the_recommended_front_is_reached_and_in_order():
    result = recommend(fitted(5), [(0, 1)] * 5, 9, goal=BOTH, random_state=0)
    Y = tradeoff(result.X)
    assert_allclose(Y.sum(axis=1), np.ones(9), atol=0.02)
    steps = np.diff([0, *Y[:, 0], 1])
    assert steps[1:-1].min() > 0.03
    assert steps.max() < 0.2


def test_an_end_of_the_front_is_found_though_no_spread_row_is_near_it():
    def concave(X):
        return np.column_stack([X[:, 0], 1 - X[:, 0] ** 2 + 5 * X[:, 1:].sum(axis=1)])

    bounds = [(0, 1)] * 6
    model = default().fit(X := initial_design(bounds, 40, random_state=0), concave(X))
    options = {"n": 5, "goal": BOTH, "random_state": 0}
    for rows in (suggest(model, bounds, **options), recommend(model, bounds, **options).X):
        assert np.ptp(rows[:, 0]) > 0.7
        assert rows[:, 1:].max() < 0.02


def test_a_dense_front_of_candidates_is_spanned():
    listed = np.column_stack([np.random.default_rng(0).random(7000), np.full(7000, 0.3)])
    found = recommend(fitted(), None, 9, goal=BOTH, candidates=listed, random_state=0).X
    assert len(found) == 9
    assert np.diff([0, *found[:, 0], 1]).max() < 0.2


def test_a_short_front_of_candidates_is_given_whole():
    listed = [[0.9, 0.3], [0.5, 0.9], [0.1, 0.3], [0.1, 0.3], [0.45, 0.3], [0.1, 0.8]]
    result = recommend(fitted(), None, 5, goal=BOTH, candidates=listed)
    assert_array_equal(result.X, [[0.1, 0.3], [0.45, 0.3], [0.9, 0.3]])


@pytest.mark.parametrize("function", [suggest, recommend])
def test_a_curve_is_matched(function):
    X, Y = curves(1, seed=4)

    def misfit(table):
        table -= Y  # A user's function may write to its argument.
        return (table**2).sum(axis=1)

    found = function(waves(), SQUARE, goal="minimize", target=misfit, random_state=0)
    assert_allclose(getattr(found, "X", found), X, atol=0.01)


def test_functions_serve_as_goals_and_as_limits():
    def peak(table):
        return table.max(axis=1)

    def trough(table):
        return table.min(axis=1)

    options = {"goal": {peak: "maximize"}, "limits": {trough: (-0.7, None)}, "random_state": 0}
    result = recommend(waves(), SQUARE, **options)
    Y = curves(100_000)[1]
    assert peak(result.mean) == pytest.approx(peak(Y[trough(Y) > -0.7]).max(), rel=0.01)
    assert trough(result.mean) == pytest.approx(-0.7, abs=0.01)
    on_level = suggest(waves(), SQUARE, 3, goal=1.4, target=peak, random_state=0)
    assert_allclose(peak(waves().predict(on_level)), 1.4, atol=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": {}}, "1 to 4 different"),
        ({"goal": dict.fromkeys(range(5), "minimize")}, "1 to 4 different"),
        ({"goal": {0: "minimize", -24: "maximize"}}, "1 to 4 different"),
        ({"goal": {0: "explore"}}, "goal must be"),
        ({"goal": {"mass": "minimize"}}, "Got 'mass'"),
        ({"goal": BOTH, "target": 1}, "Leave out target"),
        ({"goal": "minimize", "target": np.max}, "max must give one finite number"),
        ({"goal": "minimize", "target": lambda Y: Y[:, 0] * np.nan}, "that are not finite"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        suggest(waves(), SQUARE, **options)
