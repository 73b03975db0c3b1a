"""A prediction and its interval along one input, or along a curve."""

from typing import Any, Self

import numpy as np

from .._blocks import dense
from .._data.frames import as_table
from .._data.reading import read_targets
from .._data.text import is_number
from .._parameters import position
from ._common import draw_band, fade, legend_within, nearness_of, new_axes
from ._slice import Slice, is_present

Points = tuple[np.ndarray, np.ndarray]


class PredictionBandDisplay:
    """A prediction and its interval along one input or a curve, with training and test points.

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
        cut = Slice(estimator, X)
        column = position(feature, cut.names, "feature")
        output = position(target, cut.target_names, "target")
        tested = [] if X_test is None else [dense(as_table(X_test))]
        values = cut.span(column, *tested)
        curve, lower, upper = cut.band(cut.rows({column: values}), confidence, include_noise)[
            ..., output
        ]

        def points(own: Any, y: Any) -> tuple[Points | None, np.ndarray | float]:
            if y is None:
                return None, 1.0
            inputs = cut.on_axis(column, cut.values(own, column))
            targets, shown = (
                read_targets(y)[0].reshape(len(inputs), -1)[:, output],
                is_present(inputs),
            )
            moves = np.subtract(*cut.moves(own, [column]))[shown, output]
            nearness = nearness_of(moves, np.ptp(curve) + np.median(upper - lower))
            return (inputs[shown], targets[shown]), nearness

        train, train_nearness = points(cut.table, y)
        test, test_nearness = points(tested[0], y_test) if tested else (None, 1.0)
        return cls(
            cut.on_axis(column, values),
            curve,
            lower,
            upper,
            confidence=confidence,
            train=train,
            test=test,
            train_nearness=train_nearness,
            test_nearness=test_nearness,
            feature_name=str(cut.names[column]),
            target_name=cut.target_names[output],
        ).plot(ax)

    @classmethod
    def from_curve(
        cls,
        estimator: Any,
        design: Any,
        measured: Any = None,
        *,
        grid: Any = None,
        confidence: float = 0.95,
        include_noise: bool = True,
        ax: Any = None,
    ) -> Self:
        """Show all targets at one design, as the points of a curve.

        Parameters
        ----------
        estimator : regressor, search or pipeline
            Fitted, and ending in a `BayesianRegularizedMLPRegressor`.
        design : dict or one row
            The inputs. Any that a dict lacks are at their medians in the training rows.
        measured : array-like of shape (n_outputs,), default=None
            A curve to mark beside the prediction.
        grid : array-like of shape (n_outputs,), default=None
            Where each target lies along the curve. None takes their names if those are numbers,
            and else their positions.
        confidence, include_noise
            As for `predict_interval`.
        ax : Axes, default=None
            None makes a new figure.

        Returns
        -------
        display : PredictionBandDisplay
        """
        cut = Slice(estimator, design if np.ndim(design) == 2 else None, design)
        names = cut.target_names
        if grid is None:
            grid = list(map(float, names)) if all(map(is_number, names)) else range(len(names))
        grid, marks = np.ravel(grid), None if measured is None else np.ravel(measured).astype(float)
        for name, given in [("grid", grid), ("measured", marks)]:
            if given is not None and len(given) != len(names):
                raise ValueError(f"{name} must have {len(names)} values. Got {len(given)}.")
        return cls(
            grid,
            *cut.band(cut.rows({}), confidence, include_noise)[:, 0],
            confidence=confidence,
            test=None if marks is None else (grid, marks),
            feature_name="Point of the curve",
            target_name="Value",
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        ax = new_axes() if ax is None else ax
        band = self.prediction, self.lower, self.upper
        self.line_, self.band_ = draw_band(ax, self.grid, band, self.confidence)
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
        legend_within(ax, title="Faint rows lie off this slice" if faded else None)
        for scatter, nearness in drawn:
            fade(scatter, nearness)
        self.ax_, self.figure_ = ax, ax.figure
        return self
