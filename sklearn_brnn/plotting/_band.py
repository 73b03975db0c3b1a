"""A prediction and its interval along one input."""

from typing import Any, Self

import numpy as np

from .._blocks import dense
from .._data.frames import as_given, as_table, columns_of, values_of
from .._data.reading import read_targets
from .._extras import import_extra
from .._lookup import find_fitted
from .._parameters import position
from .._regressor import BayesianRegularizedMLPRegressor
from .._space.axes import as_rows
from ._common import new_axes
from ._sweep import axis_values, column_of, is_present, on_slice, sweep

Points = tuple[np.ndarray, np.ndarray]
FAINTEST = 0.08


class PredictionBandDisplay:
    """A prediction and its interval along one input, with training and test points.

    Parameters
    ----------
    grid, prediction, lower, upper : ndarray
        The input's values, and the model's answers there.
    confidence : float
        Of the interval.
    train, test : pair of ndarray, default=None
        Points to mark, as input and target values.
    train_nearness, test_nearness : ndarray or float, default=1.0
        How near each point is to the slice, from 0 to 1. Far ones are drawn faint.
    feature_name, target_name : str
        Axis labels.

    Attributes
    ----------
    line_, band_ : Artist
        The prediction and the interval.
    ax_ : Axes
        Where they are drawn.
    figure_ : Figure
        The figure that holds the axes.
    """

    def __init__(
        self,
        grid: np.ndarray,
        prediction: np.ndarray,
        lower: np.ndarray,
        upper: np.ndarray,
        *,
        confidence: float = 0.95,
        train: Points | None = None,
        test: Points | None = None,
        train_nearness: np.ndarray | float = 1.0,
        test_nearness: np.ndarray | float = 1.0,
        feature_name: str = "x",
        target_name: str = "y",
    ) -> None:
        self.grid = grid
        self.prediction = prediction
        self.lower = lower
        self.upper = upper
        self.confidence = confidence
        self.train = train
        self.test = test
        self.train_nearness = train_nearness
        self.test_nearness = test_nearness
        self.feature_name = feature_name
        self.target_name = target_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        feature: int | str = 0,
        target: int | str = 0,
        X_test: Any = None,
        y_test: Any = None,
        confidence: float = 0.95,
        include_noise: bool = True,
        ax: Any = None,
    ) -> Self:
        """Vary one input over the range of the points, with the others at their medians.

        Other categories are at their most common level. A category is drawn level by level.
        A row fades as its other inputs take its prediction away from this slice.

        Parameters
        ----------
        estimator : regressor, search or pipeline
            Fitted, and ending in a `BayesianRegularizedMLPRegressor`.
        X, y : array-like
            Training rows. They are marked if y is given.
        feature, target : int or str, default=0
            The input and the target to show, by position or name.
        X_test, y_test : array-like, default=None
            Test rows.
        confidence, include_noise
            As for `predict_interval`.
        ax : Axes, default=None
            None makes a new figure.

        Returns
        -------
        display : PredictionBandDisplay
        """
        regressor, steps = find_fitted(estimator, BayesianRegularizedMLPRegressor)
        target_names, table = regressor._model.target_names, dense(as_table(X))
        names = list(getattr(table, "columns", [f"x{i}" for i in range(table.shape[1])]))
        column = position(feature, names, "feature")
        output = position(target, target_names, "target")
        tables = [table] if X_test is None else [table, dense(as_table(X_test))]
        categorical = np.zeros(len(names), dtype=bool) if steps else regressor.is_categorical_
        blank_level = bool(categorical[column] and regressor.informative_blanks_[column])
        grid, rows = sweep(tables, column, categorical, blank_level)

        def read(table: Any) -> Any:
            table = as_given(table)
            for _, step in steps:
                table = step.transform(table)
            return table

        def predicted(table: Any) -> np.ndarray:
            return regressor.predict(read(table)).reshape(table.shape[0], -1)[:, output]

        ends = regressor.predict_interval(read(rows), confidence, include_noise)
        lower, upper = (end.reshape(len(grid), -1)[:, output] for end in ends)
        # The eye takes a move for a miss once it is a tenth of the curve's height, band included.
        curve = predicted(rows)
        unit = (np.ptp(curve) + np.median(upper - lower)) / 10 or 1

        def points(own: Any, y: Any) -> tuple[Points | None, np.ndarray | float]:
            if y is None:
                return None, 1.0
            inputs = axis_values(column_of(own, column), categorical[column], blank_level)
            targets = read_targets(y)[0].reshape(len(inputs), -1)[:, output]
            moved = on_slice(
                table,
                column,
                list(as_rows([values_of(columns_of(own)[column])])[:, 0]),
                categorical,
            )
            distances, shown = (predicted(own) - predicted(moved)) / unit, is_present(inputs)
            return (inputs[shown], targets[shown]), 1 / (1 + distances[shown] ** 2)

        train, train_nearness = points(table, y)
        test, test_nearness = points(tables[-1], None if X_test is None else y_test)
        return cls(
            grid,
            curve,
            lower,
            upper,
            confidence=confidence,
            train=train,
            test=test,
            train_nearness=train_nearness,
            test_nearness=test_nearness,
            feature_name=str(names[column]),
            target_name=target_names[output],
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        ax = new_axes() if ax is None else ax
        label = f"{100 * self.confidence:g}% interval"
        if self.grid.dtype.kind == "U":
            (self.line_,) = ax.plot(self.grid, self.prediction, "_", ms=24, label="Prediction")
            style = {"color": self.line_.get_color(), "alpha": 0.25, "linewidth": 24}
            self.band_ = ax.vlines(self.grid, self.lower, self.upper, label=label, **style)
            ax.set_xticks(self.grid, self.grid, parse_math=False)
            ax.margins(x=0.5 / len(self.grid))
        else:
            (self.line_,) = ax.plot(self.grid, self.prediction, label="Prediction")
            style = {"color": self.line_.get_color(), "alpha": 0.25, "linewidth": 0}
            self.band_ = ax.fill_between(self.grid, self.lower, self.upper, label=label, **style)
        if self.grid.dtype.kind == "M":
            dates = import_extra("matplotlib.dates", "plot")
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        marks = [
            (self.train, self.train_nearness, {"s": 14, "color": "black", "label": "Training"}),
            (
                self.test,
                self.test_nearness,
                {"s": 40, "color": "C3", "marker": "x", "label": "Test"},
            ),
        ]
        drawn = [(ax.scatter(*xy, zorder=3, **look), near) for xy, near, look in marks if xy]
        ax.set_xlabel(self.feature_name, parse_math=False)
        ax.set_ylabel(self.target_name, parse_math=False)
        faded = any(np.any(np.less(nearness, 0.5)) for _, nearness in drawn)
        ax.legend(title="Faint rows lie off this slice" if faded else None)
        for scatter, nearness in drawn:  # Only now, so that the legend's marks stay solid.
            if np.size(nearness):
                scatter.set_alpha(np.maximum(nearness, FAINTEST))
        self.ax_, self.figure_ = ax, ax.figure
        return self
