"""A prediction and its interval along one input."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from .._regressor import BayesianRegularizedMLPRegressor
from .._validation import dense, is_integer
from ._common import find_fitted, new_axes

Points = tuple[np.ndarray, np.ndarray]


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
        target_names = find_fitted(estimator, BayesianRegularizedMLPRegressor)._fit.target_names
        table = _table(X)
        names = list(getattr(X, "columns", [f"x{i}" for i in range(table.shape[1])]))
        column, output = (
            _position(feature, names, "feature"),
            _position(target, target_names, "target"),
        )

        def points(X: Any, y: Any) -> Points | None:
            if X is None or y is None:
                return None
            return _table(X)[:, column].astype(float), _table(y)[:, output].astype(float)

        seen = np.concatenate([_table(each)[:, column] for each in (X, X_test) if each is not None])
        grid = np.linspace(float(seen.min()), float(seen.max()), 200)
        rows = np.repeat(np.sort(table, axis=0)[None, (len(table) - 1) // 2], len(grid), axis=0)
        rows = rows.astype(object)
        rows[:, column] = grid
        sweep = type(X)(rows, columns=names).infer_objects() if hasattr(X, "columns") else rows
        answers = _answers(estimator, sweep, confidence, include_noise)
        return cls(
            grid,
            *(_table(answer)[:, output] for answer in answers),
            confidence=confidence,
            train=points(X, y),
            test=points(X_test, y_test),
            feature_name=str(names[column]),
            target_name=target_names[output],
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        ax = new_axes() if ax is None else ax
        (self.line_,) = ax.plot(self.grid, self.prediction, label="Prediction")
        self.band_ = ax.fill_between(
            self.grid, self.lower, self.upper, color=self.line_.get_color(), alpha=0.25,
            linewidth=0, label=f"{100 * self.confidence:g}% interval",
        )  # fmt: skip
        if self.train is not None:
            ax.scatter(*self.train, s=14, color="black", zorder=3, label="Training")
        if self.test is not None:
            ax.scatter(*self.test, s=40, color="C3", marker="x", zorder=3, label="Test")
        ax.set_xlabel(self.feature_name, parse_math=False)
        ax.set_ylabel(self.target_name, parse_math=False)
        ax.legend()
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _table(values: Any) -> np.ndarray:
    table = np.asarray(dense(values))
    return table.reshape(len(table), -1)


def _position(key: int | str, names: Sequence, what: str) -> int:
    if is_integer(key) and -len(names) <= int(key) < len(names):
        return int(key)
    if key not in names:
        raise ValueError(f"{what} must be a position or one of {list(names)}. Got {key!r}.")
    return names.index(key)


def _answers(estimator: Any, X: Any, *options: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prediction, lower end and upper end."""
    if isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        return _answers(estimator[-1], X, *options)
    if hasattr(estimator, "best_estimator_"):
        return _answers(estimator.best_estimator_, X, *options)
    return estimator.predict(X), *estimator.predict_interval(X, *options)
