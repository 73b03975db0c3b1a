"""The profiler, the contour plot, the Pareto front and the curve."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from sklearn_brnn.plotting import (
    ContourDisplay,
    LeaveOneOutDisplay,
    ParetoDisplay,
    PredictionBandDisplay,
    ProfilerDisplay,
)

from ..helpers import curves, default, lab_table, quick, wave

X, y = wave(50, n_inputs=3)
FRAME = pd.DataFrame(X, columns=["$a", "b$ $", "c"])
TARGETS = pd.DataFrame({"wear $^$": y, "cost": 0.1 * y + X[:, 0] ** 2 - X[:, 1]})
MIXTURE = 100 * np.random.default_rng(0).dirichlet([2, 2, 2], 30)


@pytest.fixture(autouse=True)
def drawn():
    """Drawing fails on a name that is taken for mathematics."""
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()


@pytest.fixture(scope="module")
def model():
    return default().fit(FRAME, TARGETS)


def peak(Y):
    return Y.max(axis=1)


DESIGN = {"$a": 0.5, "b$ $": -0.2, "c": 3.0}


@pytest.mark.parametrize(
    "design",
    [
        DESIGN,
        pd.Series(DESIGN)[::-1],
        pd.DataFrame([DESIGN]).iloc[:, ::-1],
        pl.DataFrame([DESIGN]),
        [0.5, -0.2, 3],
        np.array([[0.5, -0.2, 3]]),
    ],
)
def test_the_profiler_varies_each_input_through_the_design(model, design):
    display = ProfilerDisplay.from_estimator(model, design=design)
    assert display.axes_.shape == (2, 3)
    grid, drawn = display.lines_[1, 0].get_data()
    rows = pd.DataFrame(DESIGN | {"$a": grid})
    assert_allclose(drawn, model.predict(rows)[:, 1])
    assert_allclose(display.bands[0][1:], model.predict_interval(rows))
    assert_allclose(display.prediction, model.predict(pd.DataFrame([DESIGN]))[0])
    assert_allclose(display.grids[2][[0, -1]], [X[:, 2].min(), 3])
    assert len({ax.get_ylim() for ax in display.axes_[0]}) == 1


def test_the_profiler_takes_levels_dates_and_a_part_of_a_design():
    frame, target = lab_table()
    display = ProfilerDisplay.from_estimator(quick().fit(frame, target), design={"alloy": "zinc"})
    assert display.grids[1].tolist() == ["brass", "steel", "zinc"]
    assert display.bands[1][0, 2] == pytest.approx(display.prediction)
    assert display.axes_[0, 3].get_xlabel().startswith("day\n2024-")


def test_a_logged_input_over_many_decades_gets_a_log_axis():
    rows = 10 ** (2 * X[:, :2] * [1, 0.1])
    axes = ProfilerDisplay.from_estimator(quick(log_scale="inputs").fit(rows, y)).axes_[0]
    assert [ax.get_xscale() for ax in axes] == ["log", "linear"]


def test_a_mixture_keeps_its_sum():
    fitted = default().fit(MIXTURE, MIXTURE @ [1, 2, 4])
    display = ProfilerDisplay.from_estimator(fitted, design=[20, 60, 20])
    grid = display.grids[0]
    assert_allclose(display.bands[0][0, :, 0], grid + (100 - grid) * 2.5, rtol=1e-3)
    contour = ContourDisplay.from_estimator(fitted)
    a, b = np.meshgrid(*contour.grids)
    assert_allclose(contour.prediction, np.where(a + b > 100, np.nan, 400 - 3 * a - 2 * b), 1e-3)


def test_the_contour_plot_has_the_prediction_the_runs_and_the_limits(model):
    display = ContourDisplay.from_estimator(
        model, features=("b$ $", "$a"), design={"c": 0}, limits={"cost": (None, 0.5)}
    )
    b, a = np.meshgrid(*display.grids)
    rows = pd.DataFrame({"$a": a.ravel(), "b$ $": b.ravel(), "c": 0})
    predicted, (_, upper) = model.predict(rows), model.predict_interval(rows, 0.8)
    assert_allclose(display.prediction.ravel(), predicted[:, 0])
    assert ((display.excess.ravel() > 0) == (predicted[:, 1] > 0.5)).all()
    assert np.mean((display.chance.ravel() >= 0.9) == (upper[:, 1] <= 0.5)) > 0.999
    assert_allclose(display.scatter_.get_offsets(), X[:, [1, 0]])
    assert display.design is None
    marked = ContourDisplay.from_estimator(model, design=DESIGN).ax_.collections[-1]
    assert marked.get_offsets().tolist() == [[0.5, -0.2]]


def test_the_contour_plot_takes_a_category_and_a_function_of_a_curve():
    frame, target = lab_table()
    fitted = quick().fit(frame, np.c_[target, -target])
    display = ContourDisplay.from_estimator(fitted, features=["alloy", "day"], target=peak)
    assert display.prediction.shape[1] == 3
    assert display.prediction.min() >= -0.01
    assert display.target_name == "peak"


def test_a_pipeline_needs_rows_only_if_it_cannot_be_undone():
    scaled = make_pipeline(StandardScaler(), quick()).fit(X + 50, y)
    assert_allclose(ProfilerDisplay.from_estimator(scaled).grids[0].min(), 50 + X[:, 0].min())
    expanded = make_pipeline(PolynomialFeatures(), quick()).fit(X, y)
    with pytest.raises(ValueError, match="Pass a table"):
        ContourDisplay.from_estimator(expanded)
    assert ContourDisplay.from_estimator(expanded, X, limits={0: (0, 1)}).chance.max() > 0.9


def test_the_front_is_what_recommend_gives(model):
    goal = dict.fromkeys(TARGETS, "minimize")
    display = ParetoDisplay.from_estimator(
        model, n=5, goal=goal, limits={1: (None, 1)}, random_state=0
    )
    assert_allclose(display.fronts_[0].get_offsets(), model.predict(display.result.X))
    assert_allclose([display.lower, display.upper], model.predict_interval(display.result.X))
    assert_allclose(display.scatters_[0].get_offsets(), TARGETS[TARGETS["cost"] <= 1])
    assert (np.diff(display.front, axis=0).prod(axis=1) < 0).all()


def test_three_goals_get_a_panel_for_each_pair(model):
    goal = {0: "minimize", 1: "minimize", peak: 0.5}
    display = ParetoDisplay.from_estimator(model, n=4, goal=goal, candidates=FRAME, random_state=0)
    assert [ax.get_ylabel() for ax in display.axes_] == [
        "cost (minimize)",
        *["peak (aim at 0.5)"] * 2,
    ]
    assert (display.lower < display.front).all()
    assert (display.front < display.upper).all()


def test_a_whole_curve():
    rows, Y = curves(noise=0.01, n_points=60)
    fitted = default().fit(rows, pd.DataFrame(Y, columns=[f"{k / 2}" for k in range(60)]))
    for design in (rows[0], rows[:1]):
        display = PredictionBandDisplay.from_curve(fitted, design, Y[0])
        assert_allclose(display.line_.get_data(), [np.arange(60) / 2, fitted.predict(rows[:1])[0]])
        assert_allclose(display.upper, fitted.predict_interval(rows[:1])[1][0])
    assert ProfilerDisplay.from_estimator(fitted).axes_.shape == (5, 2)


@pytest.mark.parametrize("feature", ["alloy", "coated", "load", None])
def test_no_legend_covers_data(feature):
    frame, target = lab_table()
    fitted = quick().fit(frame, target)
    if feature:
        ax = PredictionBandDisplay.from_estimator(fitted, frame, target, feature=feature).ax_
    else:
        ax = LeaveOneOutDisplay.from_estimator(fitted).axes_[0]
    ax.figure.canvas.draw()
    highest = ax.transData.transform((0, ax.dataLim.y1))[1]
    assert highest < ax.get_legend().get_window_extent().y0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: ProfilerDisplay.from_estimator(m, design=FRAME[:2]), "one row"),
        (lambda m: ProfilerDisplay.from_estimator(m, design={"d": 1}), "'d'"),
        (lambda m: ProfilerDisplay.from_estimator(m, features=[]), "1 to 16 features"),
        (lambda m: ContourDisplay.from_estimator(m, features=(0, 0)), "two inputs"),
        (lambda m: ContourDisplay.from_estimator(m, probability=90), "between 0 and 1"),
        (lambda m: ParetoDisplay.from_estimator(m, goal={"cost": "minimize"}), "two or more"),
        (lambda m: PredictionBandDisplay.from_curve(m, DESIGN, [1, 2, 3]), "must have 2 values"),
    ],
)
def test_refusals(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)
