from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import uniform
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_brnn import load, save
from sklearn_brnn.design import suggest
from sklearn_brnn.inspection import sobol_indices

from ..helpers import default, lab_table, wave

BOX = [(-1, 1)] * 2
X = pd.DataFrame(wave(20)[0], columns=["a", "b"])


def simulate(X):
    a, b = np.asarray(X).T
    return pd.DataFrame({"cost": (a - 0.3) ** 2 + (b + 0.2) ** 2, "stress": np.sin(a) + b})


@cache
def bowl():
    return default().fit(X, simulate(X))


@cache
def lab():
    return default().fit(*lab_table(40))


def ask(model=None, bounds=BOX, n=3, **options):
    return suggest(model or bowl(), bounds, n, **{"random_state": 0} | options)


@pytest.mark.parametrize(
    ("options", "optimum"),
    [
        ({"goal": "minimize"}, [0.3, -0.2]),
        ({"goal": "maximize", "target": "stress"}, [1, 1]),
        ({"goal": "minimize", "limits": {"stress": (None, -0.6)}}, [-0.057, -0.553]),
    ],
)
def test_the_batch_starts_at_the_optimum_and_does_not_cluster(options, optimum):
    runs = ask(**options)
    assert list(runs.columns) == ["a", "b"]
    assert_allclose(runs.iloc[0], optimum, atol=0.03)
    assert pdist(runs).min() > 0.06
    assert np.abs(runs).max(axis=None) <= 1


def test_beside_an_unsure_limit_a_batch_may_try_twice():
    nearest = []
    for seed in range(4):
        rows = wave(16, seed=seed)[0]
        total = rows.sum(axis=1)
        model = default().fit(
            rows, np.c_[(rows**2).sum(axis=1), total + np.sin(4 * rows[:, 0]) / 2]
        )
        runs = ask(model, n=4, goal="minimize", limits={1: (1, None)})
        nearest.append(pdist(runs).min())
    assert 0 < min(nearest) < 0.06


def test_exploring_fills_the_empty_half_and_keeps_off_pending_runs():
    left, y = wave(40)
    model = default().fit(left[kept := left[:, 0] < 0], y[kept])
    first = ask(model)
    assert isinstance(first, np.ndarray)
    assert (first[:, 0] > 0).all()
    assert pdist(first).min() > 0.3
    # For one seed, how close the nearest two runs come is largely chance.
    kept_off, free = (
        np.mean(
            [cdist(first, ask(model, pending=given, random_state=s)).min() for s in range(1, 6)]
        )
        for given in (first, None)
    )
    assert kept_off > max(0.2, 2 * free)


def test_pending_runs_count_as_improvements_to_come():
    first = ask(n=2, goal="minimize")
    assert cdist(first, ask(n=2, goal="minimize", pending=first)).min() > 0.05


def test_a_level_gets_runs_along_its_contour():
    rows = wave(30)[0]
    runs = ask(default().fit(rows, np.sin(3 * rows[:, 0]) * rows[:, 1] ** 2 + rows[:, 1]), goal=0.5)
    assert_allclose(np.sin(3 * runs[:, 0]) * runs[:, 1] ** 2 + runs[:, 1], 0.5, atol=0.3)


@pytest.mark.parametrize("goal", ["minimize", "explore"])
@pytest.mark.parametrize("least", [1.82, 50])
def test_with_no_feasible_run_it_heads_for_the_limits(goal, least):
    assert simulate(X)["stress"].max() < least
    runs = ask(n=1, goal=goal, limits={"stress": (least, None)})
    assert simulate(runs)["stress"].item() > 1.5


@pytest.mark.parametrize("goal", ["minimize", "explore"])
def test_candidates_are_never_repeated(goal):
    new = pd.DataFrame(wave(4, seed=3)[0], columns=["a", "b"])
    listed = pd.concat([X, new, new])[["b", "a"]].assign(note="x")
    runs = ask(bounds=None, goal=goal, candidates=listed, pending=new[:1])
    assert sorted(runs["a"]) == sorted(new["a"][1:])
    with pytest.raises(ValueError, match="only 3 of the allowed rows"):
        ask(bounds=None, n=4, goal=goal, candidates=listed, pending=new[:1])


def test_bounds_filter_a_long_list_of_candidates():
    listed = wave(5000, seed=3)[0]
    runs = ask(bounds={"a": (-0.9, 0)}, candidates=listed)
    assert runs["a"].between(-0.9, 0).all()
    assert not cdist(runs, listed).min(axis=1).any()
    assert_allclose(
        ask(bounds=None, candidates=listed, goal="minimize")[:1], [[0.3, -0.2]], atol=0.04
    )


def test_an_input_that_spans_decades_is_searched_in_all_of_them():
    rows = np.geomspace(1e-8, 1, 12)[:, None]
    model = default().fit(rows, (np.log10(rows[:, 0]) + 6.2) ** 2 - 9)
    assert ask(model, [(1e-8, 1)], goal="minimize")[0, 0] == pytest.approx(10**-6.2, rel=0.1)


def test_an_optimum_in_a_corner_that_has_been_run_is_not_run_again():
    rows = np.vstack([X, [[1, 1]]])
    runs = ask(default().fit(rows, rows.sum(axis=1)), goal="maximize")
    assert cdist(runs, rows).min() > 0


def test_a_better_run_outside_the_bounds_does_not_hide_the_optimum_within_them():
    runs = ask(bounds=[(-1, -0.6), (-1, 1)], goal="minimize")
    assert_allclose(runs.iloc[0], [-0.6, -0.2], atol=0.03)


def test_a_failed_run_is_no_result():
    rows = pd.concat([X, pd.DataFrame({"a": [0.3], "b": [-0.2]})], ignore_index=True)
    model = default().fit(rows, simulate(X)["cost"].reindex(rows.index))
    assert 0 < cdist(ask(model, n=2, goal="minimize"), [[0.3, -0.2]])[0, 0] < 0.05


def test_levels_dates_lists_and_fixed_values():
    days = (pd.Timestamp("2024-02-01"), np.datetime64("2024-06-01"))
    bounds = {"alloy": ["brass", "steel"], "load": [-0.5, 0, 0.5], "coated": True, "day": days}
    runs = ask(lab(), bounds, goal="maximize")
    assert runs.iloc[0, :3].tolist() == [0.5, "steel", True]
    assert runs["day"].between(*days).all()
    assert runs["load"].isin(bounds["load"]).all()
    assert lab().in_domain(runs[:1])


def test_polars_candidates_and_pending_runs_with_holes():
    frame = lab_table(30, seed=5)[0]
    listed = frame.dropna()
    runs = ask(
        lab(),
        None,
        candidates=pl.DataFrame(listed.to_dict("list")),
        pending=frame[frame["load"].isna()],
    )
    assert runs["load"].isin(listed["load"]).all()
    with pytest.raises(ValueError, match="no value for 'load' in row"):
        ask(lab(), None, candidates=frame)


def test_a_search_a_pipeline_and_a_loaded_model(tmp_path):
    save(bowl(), tmp_path / "bowl.npz")
    assert_array_equal(ask(load(tmp_path / "bowl.npz"), n=1), ask(n=1))
    frame, y = lab_table(40)
    frame = frame[["load", "alloy"]].fillna(0)
    encode = make_column_transformer((OneHotEncoder(), ["alloy"]), (StandardScaler(), ["load"]))
    search = GridSearchCV(make_pipeline(encode, default()), {}, cv=2).fit(frame, y)
    runs = ask(search, {"load": (-1, 1), "alloy": ["steel", "zinc"]}, goal="minimize")
    assert runs["alloy"][0] == "zinc"
    assert runs["load"][0] < -0.4


def test_odd_units_give_the_same_runs():
    model = default().fit(1e-9 * X, 1e12 * simulate(X))
    runs = ask(model, [(-1e-9, 1e-9)] * 2, goal="minimize", limits={1: (None, -0.6e12)})
    assert_allclose(1e9 * runs[:1], [[-0.057, -0.553]], atol=0.03)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bounds": [(-1, 1)]}, "each of the 2 inputs"),
        ({"bounds": None}, "no entry for 'a'"),
        ({"bounds": {"a": (0, 1)}}, "no entry for 'b'"),
        ({"bounds": {"a": (0, 1), "c": (0, 1)}}, "Got 'c'"),
        ({"bounds": [(0, 1), (1, 0)]}, "'b' must be finite, with low before high"),
        ({"bounds": [(0, np.inf), (0, 1)]}, "'a' must be finite"),
        ({"bounds": [(0, None), (0, 1)]}, "'a' must be"),
        ({"bounds": [["x", "y"], (0, 1)]}, "'a' must be numbers"),
        ({"bounds": [uniform(), (0, 1)]}, "'a' must be"),
        ({"target": "mass"}, "Got 'mass'"),
        ({"target": 2}, "Got 2"),
        ({"goal": "best"}, "Got 'best'"),
        ({"limits": {"mass": (0, 1)}}, "Got 'mass'"),
        ({"limits": {"stress": 250}}, "limits for 'stress'"),
        ({"n": 0}, "n must be"),
        ({"n": 501}, "limit is 500"),
        ({"pending": X[["a"]]}, r"pending lacks the columns \['b'\]"),
        ({"candidates": [[5, 5]]}, "None of the candidates"),
        ({"candidates": [0.1, 0.2]}, "candidates must have 2 columns"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        ask(**options)


def test_bounds_must_suit_their_columns():
    with pytest.raises(ValueError, match="'alloy' has 'gold'"):
        sobol_indices(lab(), [(0, 1), ["gold"], True, lab().bounds_[3]])
    with pytest.raises(ValueError, match="'day'"):
        ask(lab(), [*lab().bounds_[:3], (0, 1)])
