"""Every target against every input, through one design."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._parameters import position
from ._common import draw_band, given_axes
from ._slice import Slice

MOST_PANELS = 16  # Along one side.
CURVE_POINTS = 5
LEGEND_INCHES = 0.35
CROSSHAIR = {"color": "C3", "linestyle": ":", "linewidth": 1}


def _chosen(keys: Any, names: list, what: str, usual: Sequence[int]) -> list[int]:
    given = usual if keys is None else np.ravel(np.array(keys, dtype=object))
    if not 0 < len(given) <= MOST_PANELS:
        raise ValueError(f"Name 1 to {MOST_PANELS} {what} to show. There are {len(given)}.")
    return (
        list(usual) if keys is None else [position(key, names, f"Each of {what}") for key in given]
    )


class ProfilerDisplay:
    """A grid of predictions with their intervals: a row for each target, a column for each input.

    In each column one input varies, and the others stay at a design, which is marked.

    Parameters
    ----------
    grids : list of ndarray
        The values of each input.
    bands : list of ndarray of shape (3, n_values, n_targets)
        For each input, the predictions and the lower and upper ends of their intervals.
    design : list
        Each input's value at the design.
    prediction : ndarray of shape (n_targets,)
        At the design.
    feature_names, target_names : list of str
        Axis labels.
    confidence : float, default=0.95
        Of the intervals.

    Attributes
    ----------
    axes_, lines_, bands_ : ndarray of shape (n_targets, n_inputs)
        The panels, and the prediction and the interval in each.
    figure_ : Figure
        The figure that holds them.
    """

    def __init__(
        self,
        grids: list[np.ndarray],
        bands: list[np.ndarray],
        design: list,
        prediction: np.ndarray,
        *,
        feature_names: list[str],
        target_names: list[str],
        confidence: float = 0.95,
    ) -> None:
        self.grids = grids
        self.bands = bands
        self.design = design
        self.prediction = prediction
        self.feature_names = feature_names
        self.target_names = target_names
        self.confidence = confidence

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        *,
        design: Any = None,
        features: Sequence[int | str] | None = None,
        targets: Sequence[int | str] | None = None,
        confidence: float = 0.95,
        include_noise: bool = True,
        ax: Any = None,
    ) -> Self:
        """Vary each input over its range, with the others at the design.

        The parts of a constant sum make up for the one that varies, in proportion.

        Parameters
        ----------
        estimator : regressor, search or pipeline
            Fitted, and ending in a `BayesianRegularizedMLPRegressor`.
        X : array-like, default=None
            Rows that give the ranges. None takes the training rows.
        design : dict or one row, default=None
            Such as ``recommend(...).X``. An input that it lacks is at its median, or at its most
            common level.
        features, targets : sequence of int or str, default=None
            Up to 16 of each, by position or name. None shows every input that varies, and every
            target, or five evenly spread ones of a longer curve.
        confidence, include_noise
            As for `predict_interval`.
        ax : array of Axes, default=None
            One for each target and input. None makes a new figure.

        Returns
        -------
        display : ProfilerDisplay
        """
        cut = Slice(estimator, X, design)
        spans, n_targets = list(map(cut.span, range(len(cut.names)))), len(cut.target_names)
        grids = list(map(cut.on_axis, range(len(spans)), spans))
        varying = [j for j, grid in enumerate(grids) if len(np.unique(grid)) > 1]
        count = n_targets if n_targets <= MOST_PANELS else CURVE_POINTS
        spread = np.linspace(0, n_targets - 1, count).round().astype(int).tolist()
        columns = _chosen(features, cut.names, "features", varying)
        outputs = _chosen(targets, cut.target_names, "targets", spread)
        bands = [cut.band(cut.rows({j: spans[j]}), confidence, include_noise) for j in columns]
        return cls(
            [grids[j] for j in columns],
            [band[..., outputs] for band in bands],
            [cut.on_axis(j, [cut.design[j]])[0] for j in columns],
            cut.predict(cut.rows({}))[0, outputs],
            feature_names=[str(cut.names[j]) for j in columns],
            target_names=[cut.target_names[k] for k in outputs],
            confidence=confidence,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        shape = rows, columns = len(self.target_names), len(self.feature_names)
        size = max(1 + 2.1 * columns, 5.5), 1.2 + 1.7 * rows
        self.axes_ = given_axes(ax, *shape, sharex="col", sharey="row", figsize=size).reshape(shape)
        self.lines_, self.bands_ = np.empty((2, *shape), dtype=object)
        for (k, j), axes in np.ndenumerate(self.axes_):
            drawn = draw_band(axes, self.grids[j], self.bands[j][..., k], self.confidence)
            self.lines_[k, j], self.bands_[k, j] = drawn
            mark = axes.axhline(self.prediction[k], label="The design", **CROSSHAIR)
            if self.design[j] != "":
                axes.axvline(self.design[j], **CROSSHAIR)
        for axes, name, value in zip(self.axes_[-1], self.feature_names, self.design, strict=True):
            axes.set_xlabel(f"{name}\n{_brief(value)}", parse_math=False)
        for axes, name, value in zip(
            self.axes_[:, 0], self.target_names, self.prediction, strict=True
        ):
            axes.set_ylabel(f"{name}\n{_brief(value)}", parse_math=False)
        self.figure_ = self.axes_[0, 0].figure
        if ax is None:
            self.figure_.legend(handles=[*drawn, mark], loc="upper center", ncol=3, frameon=False)
            self.figure_.get_layout_engine().set(rect=(0, 0, 1, 1 - LEGEND_INCHES / size[1]))
        return self


def _brief(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value.astype("M8[s]"), "auto"))
    return value if isinstance(value, str) else f"{value:.4g}"
