"""Blanks that mean "no" or "does not apply", beside those that are only missing."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_brnn import load, save
from sklearn_brnn._data.columns import Columns
from sklearn_brnn._data.knowledge import Known
from sklearn_brnn._data.observations import observe
from sklearn_brnn.design import suggest
from sklearn_brnn.inspection import sobol_indices

from ..helpers import BOTH_KINDS, coverage, default, quick, rmse, truth, wave


def lab(kind, n_rows=50, seed=0):
    """A table whose last column has blanks, the target, and the truth. 300 more rows follow."""
    X, y = wave(n_rows + 300, seed=seed)
    rng, runs = np.random.default_rng(seed + 1), pd.DataFrame(X, columns=["u", "v"])
    blank, dose = rng.random(len(X)) < 0.4, rng.uniform(1, 5, len(X))
    level = rng.choice(["A", "B"], len(X))
    rare = np.arange(len(X)) % (n_rows // 3) == 0
    runs["c"], effect = {
        "tick": (np.where(blank, None, "x"), 1.0 * ~blank),
        "one": (np.where(blank, np.nan, 1), 1.0 * ~blank),
        "slope": (np.where(blank, np.nan, 1), np.where(blank, 1, -1) * X[:, 1]),
        "zero": (np.where(blank, np.nan, dose), 0.4 * dose * ~blank),
        "control": (np.where(blank, None, level), (1 + 0.5 * (level == "B")) * ~blank),
        "rare": (np.where(rare, np.nan, dose), np.where(rare, 6, 0.2 * dose)),
        "missing": (np.where(blank, np.nan, dose), 0.4 * dose),
    }[kind]
    return runs, y + effect, truth(X) + effect


@cache
def fitted(kind, build=default):
    runs, y, _ = lab(kind)
    return build().fit(runs[:50], y[:50])


@BOTH_KINDS
@pytest.mark.parametrize("kind", ["tick", "one", "slope", "zero", "control", "rare"])
def test_a_blank_that_says_something_is_a_value(build, kind):
    model, (runs, y, exact) = fitted(kind, build), (each[50:] for each in lab(kind))
    blank = runs["c"].isna().to_numpy()
    assert model.informative_blanks_.tolist() == [False, False, True]
    assert not model.outliers_.any()
    assert rmse(model.predict(runs), exact) < 0.08
    assert coverage(model, runs[blank], y[blank]) > 0.8
    assert "blanks say something" in str(model.summary())


@pytest.mark.parametrize("seed", range(5))
def test_cells_that_are_missing_at_random_stay_missing(seed):
    runs, y, _ = lab("missing", seed=seed)
    assert not quick().fit(runs[:50], y[:50]).informative_blanks_.any()


def test_a_few_blanks_are_found_in_a_long_table():
    runs, y, exact = lab("rare", 900)
    assert rmse(quick().fit(runs[:900], y[:900]).predict(runs[900:]), exact[900:]) < 0.03


def test_an_outlier_among_blank_rows_hides_nothing():
    runs, y, exact = lab("zero")
    y[runs["c"].isna().argmax()] = 1e4
    assert rmse(default().fit(runs[:50], y[:50]).predict(runs[50:]), exact[50:]) < 0.08


def test_blanks_are_found_beside_curves():
    runs, y, _ = lab("zero")
    Y = np.outer(y, np.linspace(1, 2, 40)) + np.outer(runs["u"], np.linspace(0, 1, 40) ** 2)
    assert default().fit(runs[:50], Y[:50]).informative_blanks_[2]


def test_a_tick_column_gives_the_fit_of_booleans():
    runs, y, _ = lab("tick")
    flags = runs.assign(c=runs["c"].isna())
    expected = default().fit(flags[:50], y[:50]).predict(flags)
    assert_array_equal(fitted("tick").predict(runs), expected)


@pytest.mark.parametrize("seed", [0, 3])
def test_an_input_that_does_not_apply_leaves_exact_runs_exact(seed):
    runs = lab("zero", 40, seed)[0]
    runs["tool"] = np.where(runs["c"].isna(), "file", "mill")
    y = np.where(runs["c"].isna(), np.cos(runs["u"]), runs["v"] - 0.3 * runs["c"])
    assert rmse(default().fit(runs[:40], y[:40]).predict(runs[40:]), y[40:]) < 1e-3


def test_a_blank_that_one_level_always_has_needs_few_runs():
    runs, y, _ = lab("zero", 16)
    runs["tool"] = np.where(runs["c"].isna(), "file", "mill")
    assert default().fit(runs[:16], y[:16]).informative_blanks_[2]


def test_an_unseen_level_is_not_the_blank_one():
    model = fitted("control")
    new = pd.DataFrame({"u": 0.0, "v": 0.0, "c": [None, "A", "Z"]})
    mean, std = model.predict(new, return_std=True)
    assert model.categories_[0].tolist() == ["A", "B", None]
    assert mean[0] + 0.4 < mean[2] < mean[1]
    assert std[2] > 4 * std[0]
    assert model.in_domain(new).tolist() == [True, True, False]


def test_slopes_are_those_of_predict_and_zero_at_a_blank():
    model, X = fitted("zero"), lab("zero")[0][50:70]
    slopes = [(model.predict(X + h) - model.predict(X - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert_allclose(model.predict_gradient(X), np.transpose(slopes), atol=1e-5)


@pytest.mark.parametrize("log_scale", [None, "inputs"])
def test_coefs_read_a_blank_as_zero_beside_an_indicator(log_scale):
    runs, y, _ = lab("zero")
    X = runs.to_numpy() + np.array([2, 2, 0])
    model = quick(log_scale=log_scale).fit(X[:50], y[:50])
    features = np.column_stack([np.nan_to_num(np.log(X) if log_scale else X), np.isnan(X[:, 2])])
    (first, last), (hidden, bias) = model.coefs_, model.intercepts_
    assert_allclose((np.tanh(features @ first + hidden) @ last + bias)[:, 0], model.predict(X))


@pytest.mark.parametrize("kind", ["tick", "one", "zero", "control"])
def test_a_stored_model_keeps_the_meaning(kind, tmp_path):
    model, runs = fitted(kind), lab(kind)[0][:20]
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict(runs), model.predict(runs))
    assert pd.isna(model.X_train_[:20, 2]).tolist() == runs["c"].isna().tolist()


def test_decisions_take_the_blank_level_as_a_choice():
    model = fitted("control")
    assert suggest(model, model.bounds_, 1, goal="minimize", random_state=0)["c"].isna().all()
    assert sobol_indices(model, random_state=0).total_order[2] > 0.2
    assert model.feature_importances_[2] > 0.2
    draws = model.sample_y(lab("control")[0][:20], 200, random_state=0)
    assert_allclose(draws.mean(axis=1), model.predict(lab("control")[0][:20]), atol=0.03)


@pytest.mark.parametrize("kind", ["zero", "control"])
def test_candidates_may_be_blank_where_that_says_something(kind):
    candidates = lab(kind)[0][50:]
    model = fitted(kind)
    bounds = {"c": model.bounds_[2]}
    chosen = suggest(model, bounds, 3, goal="minimize", candidates=candidates, random_state=0)
    assert pd.isna(chosen["c"][0])
    assert len(chosen.drop_duplicates()) == 3
    with pytest.raises(ValueError, match="no value for 'c'"):
        suggest(fitted("missing"), None, candidates=lab("missing")[0])


@pytest.mark.parametrize("kind", ["zero", "control"])
def test_a_warm_start_goes_on(kind):
    runs, y, _ = lab(kind)
    model = quick(warm_start=True).fit(runs[:50], y[:50])
    first = model.n_iter_
    assert model.fit(runs[:50], y[:50]).n_iter_ < first
    assert model.informative_blanks_[2]


def specimens():
    X, y = wave(20, 0.3)
    return np.repeat(X, 3, axis=0), np.repeat(y, 3) + np.random.default_rng(0).normal(0, 0.02, 60)


@BOTH_KINDS
def test_an_empty_column_changes_nothing(build):
    X, y = specimens()
    wider = np.column_stack([np.full(60, np.nan), X])
    expected, found = build().fit(X, y), build().fit(wider, y)
    assert_array_equal(found.loo_predictions_, expected.loo_predictions_)
    assert_array_equal(found.predict_interval(wider + 0.1), expected.predict_interval(X + 0.1))


def n_sites(X):
    y = np.arange(len(X), dtype=float)[:, None]
    return observe(Columns.of_numbers(X.shape[1]), X, y, np.ones(len(X)), Known())[0].site[-1] + 1


def test_replicates_with_the_same_holes_stay_replicates():
    X = specimens()[0]
    X[:15, 0] = np.nan
    assert n_sites(X) == 20


def test_runs_of_a_factorial_with_the_same_holes_may_differ():
    X = np.indices((3, 3, 3)).reshape(3, -1).T.astype(float)
    X[:2, 2] = np.nan
    assert n_sites(X) == 27
