from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn.design import initial_design
from sklearn_brnn.inspection import infer_inputs

from ..helpers import curves, default, lab_table, quick

BOX = {"a": (-1, 1), "b": (-1, 1)}
SQUARE = [(0, 1)] * 2
X = initial_design(BOX, 24, random_state=0)


def simulate(X):
    a, b = np.asarray(X, dtype=float).T
    return pd.DataFrame({"square": a**2, "sum": a + b, "gap": a - 2 * b})


@cache
def fitted():
    return default().fit(X, simulate(X))


def infer(measured, bounds=BOX, model=None, **options):
    return infer_inputs(model or fitted(), measured, bounds, **{"random_state": 0} | options)


def test_a_linear_model_gives_the_closed_form():
    A, std, prior = np.array([[1, 1], [1, -2]]), np.array([0.05, 0.2]), np.array([0.1, 0.3])
    covariance = np.linalg.inv(A.T / std**2 @ A + np.diag(prior**-2))
    bounds = [norm(0, each) for each in prior]
    draws = infer([np.nan, 0.3, -0.4], bounds, noise_std=[0, *std], n_samples=4000)
    assert draws.shape == (4000, 2)
    assert_allclose(draws.mean(), covariance @ (A.T / std**2) @ [0.3, -0.4], atol=0.006)
    assert_allclose(draws.cov(), covariance, rtol=0.12)


def test_two_answers_keep_their_shares():
    """With b = 0.9 - a too large for one, only the other is left."""
    a = infer({"square": 0.25})["a"]
    assert_allclose(a.abs(), 0.5, atol=0.01)
    assert np.mean(a > 0) == pytest.approx(0.5, abs=0.15)
    assert_allclose(infer({"square": 0.25, "sum": 0.9}).mean(), [0.5, 0.4], atol=0.005)


def test_one_reading_of_two_inputs_gives_a_whole_line():
    draws = infer({"sum": 0.5})
    assert_allclose(draws.sum(axis=1), 0.5, atol=0.005)
    assert_allclose(np.quantile(draws["a"], [0.1, 0.5, 0.9]), [-0.35, 0.25, 0.85], atol=0.1)


@pytest.mark.parametrize(
    ("build", "n_points", "noise", "stated"),
    [
        (quick, 12, 0, None),
        (default, 12, 0, None),
        (default, 60, 0, None),
        (default, 60, 0.03, 0.03),
        (default, 60, 0.03, None),
    ],
)
def test_the_inputs_of_a_curve_are_covered(build, n_points, noise, stated):
    model, covered, widths = build().fit(*curves(12, n_points=n_points)), [], []
    assert bool(model._model.predictive.basis) == (n_points == 60)
    for truth, curve in zip(*curves(8, noise, seed=1, n_points=n_points), strict=True):
        lower, upper = np.quantile(infer(curve, SQUARE, model, noise_std=stated), [0.025, 0.975], 0)
        covered.append((lower <= truth) & (truth <= upper))
        widths.append(upper - lower)
    assert np.mean(covered) >= 0.85
    assert np.median(widths) < 0.2


def test_noise_may_take_a_logged_curve_below_zero():
    def decay(X):
        return (1 + X[:, :1]) * np.exp(-(1 + X[:, 1:]) * np.linspace(0, 6, 12))

    model = default().fit(rows := initial_design(SQUARE, 20, random_state=0), decay(rows))
    curve = decay(np.array([[0.4, 0.7]]))[0] + np.random.default_rng(0).normal(0, 0.01, 12)
    assert model.log_targets_[6:].all()
    assert curve.min() < 0
    draws = infer(curve, SQUARE, model, noise_std=0.01)
    assert (np.abs(draws.mean(axis=0) - [0.4, 0.7]) < 3 * draws.std(axis=0)).all()
    assert draws.std(axis=0).max() < 0.03


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (lambda x: np.maximum(x - 0.5, 0), {"target_bounds": (0, None)}),
        (lambda x: np.where(x > 0.5, np.exp(20 * x), 0), {}),
    ],
)
def test_a_zero_says_only_that_the_target_is_low(function, settings):
    x = np.linspace(0, 1, 30)
    draws = infer(0, [(0, 1)], default(**settings).fit(x[:, None], function(x)))
    assert_allclose(np.quantile(draws, [0.1, 0.5, 0.9]), [0.05, 0.25, 0.45], atol=0.08)


def test_every_form_of_a_row_gives_the_same_draws():
    row = {"gap": -0.4, "sum": 0.3}
    expected = infer([np.nan, 0.3, -0.4], noise_std=0.1, n_samples=5)
    assert list(expected.columns) == ["a", "b"]
    forms = [row, pd.Series(row), pd.DataFrame([row]), pl.DataFrame([row]), [[None, 0.3, -0.4]]]
    for form in [*forms, pd.Series([pd.NA, 0.3, -0.4]), pd.DataFrame([[None, 0.3, -0.4]])]:
        assert_array_equal(infer(form, noise_std=0.1, n_samples=5), expected)
    assert_array_equal(infer(row, noise_std={"sum": 0.1, "gap": 0.1}, n_samples=5), expected)


def test_a_level_is_inferred_beside_known_inputs():
    frame, y = lab_table(60)
    row, model = frame.dropna().query("alloy == 'zinc'")[:1], default().fit(frame, y)
    bounds = row.iloc[0].to_dict() | {"alloy": model.bounds_[1]}
    draws = infer(model.predict(row), bounds, model)
    assert np.mean(draws["alloy"] == "zinc") > 0.9
    assert (draws["day"] == row["day"].item()).all()


def test_a_mixture_keeps_its_sum_through_a_pipeline_in_odd_units():
    rows = 1e-6 * np.random.default_rng(0).dirichlet(np.ones(3), 25)
    model = make_pipeline(StandardScaler(), default()).fit(rows, 1e15 * rows[:, 0])
    draws = 1e6 * infer(4e8, [(0, 1e-6)] * 3, model, noise_std=1e7)
    assert_allclose(draws.sum(axis=1), 1)
    assert_allclose(draws.mean(axis=0), [0.4, 0.3, 0.3], atol=0.03)
    assert_allclose(draws.std(axis=0), [0.01, 0.6 / 12**0.5, 0.6 / 12**0.5], rtol=0.15)


def test_an_input_that_never_varied_cannot_be_inferred():
    model = default().fit(X.assign(heat=25), simulate(X))
    assert (infer({"sum": 0}, BOX | {"heat": 25}, model, noise_std=0.1)["heat"] == 25).all()
    for heat in [(20, 30), 30]:
        with pytest.raises(ValueError, match=r"'heat' was .*effect is unknown"):
            infer({"sum": 0}, BOX | {"heat": heat}, model)


@pytest.mark.parametrize(
    ("measured", "options", "cause"),
    [
        ({"sum": 5}, {}, "No inputs within bounds give"),
        ([1, 2], {}, "2 values, but there are 3 targets"),
        (simulate(X), {}, "one row of targets"),
        ({"mass": 1}, {}, "Got 'mass'"),
        ([np.nan] * 3, {}, "no value for any target"),
        ([np.inf, 0, 0], {}, "measured"),
        (["high", 0, 0], {}, "measured"),
        ({"sum": 0}, {"noise_std": -1}, "noise_std must"),
        ({"sum": 0}, {"noise_std": {"sum": -1}}, "noise_std must"),
        ({"sum": 0}, {"noise_std": [1, 2]}, "noise_std has 2 values"),
        ({"sum": 0}, {"n_samples": 0}, "n_samples must"),
        ({"sum": 0}, {"bounds": {"a": (0, 1)}}, "no entry for 'b'"),
    ],
)
def test_errors_name_their_cause(measured, options, cause):
    with pytest.raises(ValueError, match=cause):
        infer(measured, **options)
