from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn import load, save
from sklearn_brnn.design import initial_design, recommend

from ..helpers import BOTH_KINDS, default, lab_table, wave

BOX = {"a": (-1, 1), "b": (-1, 1)}
X = initial_design(BOX, 24, random_state=0)
LIMITED = {"goal": "minimize", "limits": {"sum": (None, -0.5)}, "random_state": 0}


def simulate(X):
    a, b = np.asarray(X, dtype=float).T
    return pd.DataFrame({"cost": (a - 0.3) ** 2 + (b + 0.2) ** 2, "sum": a + b})


@cache
def bowl():
    return default().fit(X, simulate(X))


@pytest.mark.parametrize(
    ("options", "optimum"),
    [
        ({"goal": "minimize"}, [0.3, -0.2]),
        ({"goal": "maximize"}, [-1, 1]),
        (LIMITED, [0, -0.5]),
        ({"goal": "minimize", "constraints": [({"a": 1, "b": -1}, 0, 0)]}, [0.05, 0.05]),
        ({"goal": 1.5, "target": "sum", "constraints": [([1, -1], 0, 0)]}, [0.75, 0.75]),
    ],
)
def test_it_gives_the_optimum_with_the_models_own_intervals(options, optimum):
    result = recommend(bowl(), BOX, **{"random_state": 0} | options)
    assert_allclose(result.X, [optimum], atol=0.005)
    assert_allclose(result.mean, bowl().predict(result.X))
    assert_allclose([result.lower, result.upper], bowl().predict_interval(result.X))
    assert result.probability >= [0.9]


def test_further_designs_lie_apart_and_in_order():
    result = recommend(bowl(), BOX, 4, **LIMITED)
    assert pdist(result.X).min() > 0.06
    assert (np.diff(result.mean[:, 0]) > 0).all()
    assert result.mean[-1, 0] < result.mean[0, 0] + 0.03


@pytest.mark.parametrize("probability", [0.6, 0.9, 0.99])
def test_scatter_moves_the_design_from_its_limit_as_the_closed_form_says(probability):
    result = recommend(
        bowl(), BOX, scatter={"a": 0.06, "b": 0.08}, probability=probability, **LIMITED
    )
    total = result.X.sum(axis=1).item()
    assert norm.cdf(-0.5, total, 0.1) == pytest.approx(probability, abs=0.012)
    assert result.probability == pytest.approx(probability, abs=0.003)
    assert_allclose(result.mean, simulate(result.X) + np.array([0.01, 0]), atol=1e-3)
    assert_allclose(
        [result.lower[0, 1], result.upper[0, 1]], norm.interval(0.95, total, 0.1), atol=0.015
    )


def test_scatter_prefers_a_broad_peak_to_a_higher_narrow_one():
    x = np.linspace(0, 1, 60)[:, None]
    y = np.exp(-(((x - 0.2) / 0.05) ** 2)) + 0.8 * np.exp(-(((x - 0.7) / 0.2) ** 2))
    ask = {"model": default().fit(x, y[:, 0]), "bounds": [(0, 1)], "goal": "maximize"}
    assert recommend(**ask, random_state=0).X.item() == pytest.approx(0.2, abs=0.01)
    assert recommend(**ask, scatter=[0.05], random_state=0).X.item() == pytest.approx(0.7, abs=0.01)


@BOTH_KINDS
def test_designs_given_nine_in_ten_pass_as_often(build):
    passed = []
    for seed in range(12):
        rows, rng = wave(30, seed=seed)[0], np.random.default_rng(seed)
        model = build().fit(rows, simulate(rows) + rng.normal(0, 0.1, (30, 2)))
        result = recommend(model, list(BOX.values()), **LIMITED)
        assert result.probability >= 0.9
        passed.append(norm.cdf(-0.5, result.X.sum(), 0.1))
    assert 0.85 <= np.mean(passed) <= 0.96


def test_where_nothing_is_sure_it_takes_the_likeliest_and_says_so():
    narrow = {"goal": "minimize", "limits": {"sum": (0.9, 1.1)}, "scatter": [0.1, 0]}
    result = recommend(bowl(), BOX, **narrow, random_state=0)
    assert result.X.sum(axis=1).item() == pytest.approx(1, abs=0.02)
    assert result.probability == pytest.approx(0.683, abs=0.01)
    for goal in ("minimize", {"cost": "minimize", "sum": "minimize"}):
        result = recommend(bowl(), BOX, goal=goal, limits={"sum": (50, None)}, random_state=0)
        assert_allclose(result.X, [[1, 1]], atol=0.01)
        assert result.probability < 0.01


def test_a_run_may_be_the_best_of_the_candidates():
    result = recommend(bowl(), None, 50, candidates=pl.from_pandas(X), **LIMITED)
    Y, sure = simulate(X), result.probability >= 0.9
    assert_allclose(result.mean[sure, 0], np.sort(Y["cost"][Y["sum"] < -0.5]), atol=1e-3)
    assert len(result.X) == len(X)


def test_a_mixture_keeps_its_sum_and_so_does_its_scatter():
    rows = np.random.default_rng(0).dirichlet(np.ones(3), 25)
    model = default().fit(rows, np.c_[((rows - [0.5, 0.3, 0.2]) ** 2).sum(axis=1), rows[:, 1]])
    result = recommend(model, [(0, 1)] * 3, goal="minimize", scatter=[0.03, 0, 0], random_state=0)
    assert_allclose(result.X, [[0.5, 0.3, 0.2]], atol=0.005)
    assert result.X.sum() == pytest.approx(1, abs=1e-9)
    assert result.upper[0, 1] - result.lower[0, 1] == pytest.approx(3.92 * 0.01, rel=0.1)


def test_it_keeps_out_of_where_runs_fail():
    rows = initial_design(BOX, 40, random_state=0)
    model = default().fit(rows, simulate(rows)["cost"].where(rows["a"] < 0))
    result = recommend(model, BOX, goal="minimize", random_state=0)
    assert -0.3 < result.X["a"].item() < 0
    assert 0.9 <= result.probability < 0.95


def test_an_input_that_never_varied_is_not_recommended_elsewhere():
    model = default().fit(X.assign(heat=25, oil="olive"), simulate(X))
    free = BOX | {"heat": (20, 80), "oil": ["olive", "palm"]}
    listed = pd.concat([X.assign(heat=30, oil="olive"), X[:3].assign(heat=25, oil="olive")])
    for options in ({"bounds": free}, {"bounds": None, "candidates": listed}):
        found = recommend(model, n=3, goal="minimize", **options, random_state=0).X
        assert found[["heat", "oil"]].to_numpy().tolist() == [[25, "olive"]] * 3
    with pytest.raises(ValueError, match=r"'heat' was 25(\.0)? in all runs"):
        recommend(model, free | {"heat": (30, 80)}, goal="minimize")
    with pytest.raises(ValueError, match="'heat', whose effect is unknown"):
        recommend(model, free, goal="minimize", scatter={"heat": 1})


def test_a_blank_that_means_no_is_a_level_to_recommend():
    frame = X.assign(primer=["yes", None] * 12)
    model = default().fit(frame, simulate(X)["cost"] + frame["primer"].notna())
    found = recommend(model, BOX | {"primer": ["yes", None]}, goal="minimize", random_state=0).X
    assert found["primer"].isna().all()


def test_levels_dates_and_steps_beside_scatter():
    model = default().fit(*lab_table(40))
    bounds = dict(zip(model.feature_names_in_, model.bounds_, strict=True)) | {
        "load": {-0.5, 0, 0.5}
    }
    found = recommend(model, bounds, goal="maximize", scatter={"load": 0.02}, random_state=0).X
    assert found.iloc[0, :3].tolist() == [0.5, "steel", True]
    for name in ("alloy", "coated", "day"):
        with pytest.raises(ValueError, match=f"'{name}', but only an input of numbers"):
            recommend(model, bounds, goal="maximize", scatter={name: 1})


def test_a_pipeline_a_loaded_model_and_odd_units(tmp_path):
    save(bowl(), tmp_path / "bowl.npz")
    assert_array_equal(
        *(recommend(m, BOX, **LIMITED).X for m in (bowl(), load(tmp_path / "bowl.npz")))
    )
    pipeline = make_pipeline(StandardScaler(), default()).fit(1e-9 * X, 1e12 * simulate(X))
    options = {"limits": {"sum": (None, -5e11)}, "scatter": [1e-10, 0], "random_state": 0}
    found = recommend(pipeline, [(-1e-9, 1e-9)] * 2, goal="minimize", **options).X
    assert_allclose(1e9 * found, [[-0.064, -0.564]], atol=0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "explore"}, "goal must be 'minimize'"),
        ({"probability": 90}, "probability must"),
        ({"scatter": 0.05}, "scatter must be a dict"),
        ({"scatter": {"c": 1}}, "A key of scatter"),
        ({"scatter": [-1, 0]}, "scatter for 'a'"),
        ({"n": 501}, "limit is 500"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        recommend(bowl(), BOX, **{"goal": "minimize"} | options)


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError, match="initial_design"):
        recommend(default(), BOX, goal="minimize")
