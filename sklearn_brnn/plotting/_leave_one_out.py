"""How well each training row is predicted by the others."""

from typing import Any, Self

import numpy as np

from .._data.reading import read_targets
from .._lookup import find_fitted
from .._parameters import position
from .._regressor import BayesianRegularizedMLPRegressor
from .._report.tuning import LOO_CONFIDENCE
from ._common import given_axes, legend_within


class LeaveOneOutDisplay:
    """Leave-one-out predictions against the measured values, with error bars, and their residuals.

    Parameters
    ----------
    measured, predicted, lower, upper : ndarray of shape (n_samples,)
        Each row's target, its leave-one-out prediction, and the 95% interval of that.
    set_aside : ndarray of bool
        Rows that were set aside as outliers. They are marked.
    target_name : str
        For the axis labels.

    Attributes
    ----------
    axes_ : ndarray of Axes
        The two panels.
    scatters_, bars_ : list of Artist
        The kept rows in each panel, and their intervals.
    figure_ : Figure
        The figure that holds them.
    """

    def __init__(
        self,
        measured: np.ndarray,
        predicted: np.ndarray,
        lower: np.ndarray,
        upper: np.ndarray,
        *,
        set_aside: np.ndarray,
        target_name: str = "y",
    ) -> None:
        self.measured = measured
        self.predicted = predicted
        self.lower = lower
        self.upper = upper
        self.set_aside = set_aside
        self.target_name = target_name

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any = None, y: Any = None, *, target: int | str = 0, ax: Any = None
    ) -> Self:
        """Plot the rows that the model was fitted to.

        Parameters
        ----------
        estimator : regressor, search or pipeline
            Fitted, and ending in a `BayesianRegularizedMLPRegressor`.
        X, y : array-like, default=None
            The training rows, in their order. Only a model that release 0.1.0 stored needs them.
            Its error bars are as wide as those of `predict_interval`.
        target : int or str, default=0
            The target to show, by position or name.
        ax : two Axes, default=None
            None makes a new figure.

        Returns
        -------
        display : LeaveOneOutDisplay
        """
        regressor, steps = find_fitted(estimator, BayesianRegularizedMLPRegressor)
        k, runs = position(target, regressor.target_names_, "target"), regressor._model.runs
        predicted = regressor._model.diagnostics.loo_predictions
        if not len(runs.Y) and (X is None or y is None):
            raise ValueError("This model was stored without its training rows. Pass them as X, y.")
        measured = runs.Y if y is None else read_targets(y)[0]
        if measured.size != predicted.size or (
            len(runs.Y) and not np.allclose(measured.ravel(), runs.Y.ravel(), 1e-6, 0, True)
        ):
            raise ValueError(f"y must be the {len(predicted)} training rows, in the order of fit.")
        ends = runs.loo_interval
        if not len(runs.Y):
            for _, step in steps:
                X = step.transform(X)
            offsets = regressor.predict_interval(X, LOO_CONFIDENCE) - regressor.predict(X)
            ends = predicted + offsets.reshape(2, *predicted.shape)
        return cls(
            measured.reshape(predicted.shape)[:, k], predicted[:, k], *ends[..., k],
            set_aside=regressor.outliers_, target_name=regressor.target_names_[k],
        ).plot(ax)  # fmt: skip

    def plot(self, ax: Any = None) -> Self:
        """Draw in two given axes, or in a new figure."""
        self.axes_ = parity, residuals = given_axes(ax, 1, 2, figsize=(9, 4.2))
        seen = ~np.isnan(self.measured)
        kept, aside = seen & ~self.set_aside, seen & self.set_aside
        measured, predicted, lower, upper = self.measured, self.predicted, self.lower, self.upper
        covered = np.mean(((lower <= measured) & (measured <= upper))[kept])
        panels = [
            (parity, measured, predicted, lower, upper),
            (residuals, predicted, measured - predicted, measured - upper, measured - lower),
        ]
        self.scatters_, self.bars_ = [], []
        for axes, across, up, low, high in panels:
            self.scatters_.append(axes.scatter(across[kept], up[kept], s=14, zorder=3))
            label = f"{LOO_CONFIDENCE:.0%} interval: holds {covered:.0%} of the rows"
            self.bars_.append(
                axes.vlines(across[kept], low[kept], high[kept], alpha=0.3, label=label)
            )
            if aside.any():
                marks = {"s": 40, "color": "C3", "marker": "x", "zorder": 3}
                axes.scatter(across[aside], up[aside], label="Set aside", **marks)
        parity.axline([measured[kept].mean()] * 2, slope=1, color="black", linewidth=0.8)
        residuals.axhline(0, color="black", linewidth=0.8)
        parity.set_xlabel(f"Measured {self.target_name}", parse_math=False)
        parity.set_ylabel("Predicted from the other rows")
        residuals.set_xlabel(f"Predicted {self.target_name}", parse_math=False)
        residuals.set_ylabel("Measured minus predicted")
        legend_within(parity)
        self.figure_ = parity.figure
        return self
