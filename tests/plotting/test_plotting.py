import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn import HiddenSizeSearch
from sklearn_brnn.plotting import (
    HiddenSizeDisplay,
    LeaveOneOutDisplay,
    PredictionBandDisplay,
    SobolDisplay,
    TrainingDisplay,
)

from ..helpers import default, lab_table, quick, wave

X, y = wave(41)


def test_training_display():
    model = default().fit(X, y)
    display = TrainingDisplay.from_estimator(model)
    columns = ["mse", "effective_params", "damping", "gradient_norm"]
    for line, column in zip(display.lines_, columns, strict=True):
        assert_array_equal(line.get_ydata(), model.history_[column])
    assert f"{model.history_['effective_params'][-1]:.1f} in the best restart" in model.summary()
    assert "best restart" in display.axes_[1].get_ylabel()
    assert model.stop_reason_ in display.figure_.texts[0].get_text()
    with pytest.raises(NotFittedError):
        TrainingDisplay.from_estimator(default())


def test_hidden_size_display():
    search = HiddenSizeSearch(quick(), sizes=[1, 2, 4]).fit(X, y)
    display = HiddenSizeDisplay.from_estimator(search)
    assert_array_equal(display.line_.get_data(), [[1, 2, 4], search.results_["mse"]])
    assert display.marker_.get_offsets()[0, 0] == search.best_size_
    evidence = search.results_["log_evidence"]
    assert_array_equal(display.evidence_line_.get_ydata(), evidence - evidence.max())
    HiddenSizeDisplay.from_estimator(search, ax=display.ax_)
    assert len(display.figure_.axes) == 2


def test_band_display_sweeps_one_input_with_the_rest_at_their_medians():
    model = default().fit(X, y)
    display = PredictionBandDisplay.from_estimator(
        model, X, y, feature=1, X_test=[[0, 2]], y_test=[1], confidence=0.8
    )
    sweep = np.column_stack([np.full(200, np.median(X[:, 0])), np.linspace(X[:, 1].min(), 2, 200)])
    assert_allclose(display.line_.get_ydata(), model.predict(sweep))
    assert_allclose([display.lower, display.upper], model.predict_interval(sweep, 0.8))
    assert [len(points.get_offsets()) for points in display.ax_.collections[1:]] == [41, 1]


def test_band_display_takes_a_pipeline_and_draws_names_as_text():
    name = r"cost in $\nonsense{$"
    frame, targets = pd.DataFrame(X, columns=["a", name]), pd.DataFrame({"p": y, name: 100 + y})
    pipeline = make_pipeline(StandardScaler(), default()).fit(frame, targets)
    display = PredictionBandDisplay.from_estimator(
        pipeline, frame, targets, feature=name, target=name
    )
    display.figure_.canvas.draw()
    assert display.ax_.get_xlabel() == display.ax_.get_ylabel() == name
    assert display.prediction.mean() == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    "hold", [lambda X: X.astype(object), np.ndarray.tolist, lambda X: pl.DataFrame(X, orient="row")]
)
def test_band_display_takes_any_table_with_holes(hold):
    holed = np.where(np.arange(X.size).reshape(X.shape) % 9, X, np.nan)
    expected = PredictionBandDisplay.from_estimator(default().fit(holed, y), holed, y)
    display = PredictionBandDisplay.from_estimator(default().fit(hold(holed), y), hold(holed), y)
    assert np.isfinite(display.grid).all()
    assert_allclose([display.grid, display.upper], [expected.grid, expected.upper])


def test_band_display_takes_categories_and_dates():
    frame, targets = lab_table()
    frame["alloy"] = frame["alloy"].replace("zinc", name := r"z$\nonsense{$")
    model = default().fit(frame, targets)
    by_alloy = PredictionBandDisplay.from_estimator(model, frame, targets, feature="alloy")
    by_alloy.figure_.canvas.draw()
    assert by_alloy.grid.tolist() == ["brass", "steel", name]
    assert_allclose(by_alloy.prediction - by_alloy.prediction[0], [0, 1.5, -1], atol=0.15)
    by_day = PredictionBandDisplay.from_estimator(model, frame, targets, feature="day")
    by_day.figure_.canvas.draw()
    assert (by_day.grid[0], by_day.grid[-1]) == (frame["day"].min(), frame["day"].max())
    assert np.ptp(by_day.prediction) == pytest.approx(1, abs=0.15)


def test_band_display_shows_a_blank_level():
    X, y = wave(40)
    frame = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "tick": ["x", None] * 20})
    model = quick().fit(frame, y := y + 2 * frame["tick"].isna())
    display = PredictionBandDisplay.from_estimator(model, frame, y, feature="tick")
    assert display.grid.tolist() == ["x", "(blank)"]
    assert np.diff(display.prediction) == pytest.approx(2, abs=0.1)
    assert len(display.train[0]) == 40


def test_band_display_fades_rows_by_the_inputs_that_matter():
    rows, targets = wave(60, n_inputs=3)
    display = PredictionBandDisplay.from_estimator(default().fit(rows, targets), rows, targets)
    alpha, off = display.ax_.collections[1].get_alpha(), np.abs(rows - np.median(rows, axis=0))
    assert alpha[off[:, 1] < 0.1].min() > 0.9
    assert alpha[off[:, 1] > 0.8].max() < 0.4


def test_leave_one_out_display():
    name = r"cost in $\nonsense{$"
    targets = pd.DataFrame({"other": -y, name: y})
    targets.loc[3, name], targets.loc[4, name] = 30, np.nan
    model = make_pipeline(StandardScaler(), quick()).fit(X, targets)
    display = LeaveOneOutDisplay.from_estimator(model, X, targets, target=name)
    display.figure_.canvas.draw()
    points = np.column_stack([targets[name], model[-1].loo_predictions_[:, 1]])
    assert_allclose(display.scatters_[0].get_offsets(), np.delete(points, [3, 4], axis=0))
    assert_allclose(display.axes_[0].collections[-1].get_offsets(), points[[3]])
    assert np.mean((display.lower < points[:, 0]) & (points[:, 0] < display.upper)) > 0.85
    errors = np.delete(points[:, 0] - points[:, 1], [3, 4])
    width = np.nanmedian(display.upper - display.lower)
    assert width == pytest.approx(2 * 1.96 * errors.std(), rel=0.25)
    assert width < 0.4
    assert_array_equal(LeaveOneOutDisplay.from_estimator(model, target=1).lower, display.lower)
    with pytest.raises(ValueError, match="41 training rows"):
        LeaveOneOutDisplay.from_estimator(model, X[::-1], targets[::-1])


def test_sobol_display():
    frame = pd.DataFrame(X, columns=["large", name := r"$\nonsense{$"])
    display = SobolDisplay.from_estimator(default().fit(frame, y), random_state=0)
    display.figure_.canvas.draw()
    assert [label.get_text() for label in display.ax_.get_yticklabels()] == [name, "large"]
    assert_allclose([bar.get_width() for bar in display.bars_[1]], display.result.total_order[::-1])
