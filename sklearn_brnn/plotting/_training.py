"""The course of training."""

from typing import Any, Self

import numpy as np

from .._lookup import find_fitted
from .._regressor import BayesianRegularizedMLPRegressor
from ._common import given_axes

PANELS = {
    "mse": "Training MSE",
    "effective_params": "Gamma of the best restart",
    "damping": "Damping",
    "gradient_norm": "Gradient norm",
}


class TrainingDisplay:
    """The best restart's error, gamma, damping and gradient by iteration, and its stop reason.

    Parameters
    ----------
    history : dict of ndarray
        A model's `history_`.
    stop_reason : str
        Its `stop_reason_`.

    Attributes
    ----------
    axes_ : ndarray of Axes
        The four panels.
    lines_ : list of Line2D
        Their curves.
    figure_ : Figure
        The figure that holds them.
    """

    def __init__(self, history: dict[str, np.ndarray], stop_reason: str) -> None:
        self.history = history
        self.stop_reason = stop_reason

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Plot the best restart of a fitted regressor, search or pipeline, in four axes `ax`."""
        model, _ = find_fitted(estimator, BayesianRegularizedMLPRegressor)
        return cls(model.history_, model.stop_reason_).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in four given axes, or in a new figure."""
        self.axes_ = given_axes(ax, 2, 2, figsize=(8, 5.5), sharex=True)
        iterations = np.arange(1, len(self.history["mse"]) + 1)
        self.lines_ = []
        for axes, (column, label) in zip(self.axes_, PANELS.items(), strict=True):
            values = self.history[column]
            self.lines_ += axes.plot(iterations, values, marker="o", markevery=[-1])
            logarithmic = column != "effective_params" and (values > 0).any()
            axes.set(xlabel="Iteration", ylabel=label, yscale="log" if logarithmic else "linear")
        self.figure_ = self.axes_[0].figure
        self.figure_.suptitle(
            f"Best restart: stopped by {self.stop_reason} at iteration {len(iterations)}"
        )
        return self
