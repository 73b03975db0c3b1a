"""A target over two inputs, with the runs and the region within limits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from .._parameters import position
from .._surrogate import Surrogate
from ..design._aims import check_probability, read_aims
from ._common import fade, legend_over, level_ticks, nearness_of, new_axes, scale_axis
from ._quantities import Quantities
from ._slice import Slice, is_present

POINTS = 61
LEVEL_WIDTH = 0.999  # A level is a strip, and the step to the next is all but sheer.


def _placed(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """A level by its position."""
    return (values[:, None] == grid).argmax(axis=1) if grid.dtype.kind == "U" else values


def _strips(grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates along one axis, and the entry of the grid that each shows."""
    places = np.arange(len(grid))
    if grid.dtype.kind != "U":
        return grid, places
    return np.add.outer(places, [-LEVEL_WIDTH / 2, LEVEL_WIDTH / 2]).ravel(), places.repeat(2)


class ContourDisplay:
    """A prediction over two inputs, with the runs, and the region where limits are met.

    Parameters
    ----------
    grids : pair of ndarray
        The values of the two inputs.
    prediction : ndarray of shape (len(grids[1]), len(grids[0]))
        NaN where no such design exists.
    excess, chance : ndarray of the same shape, default=None
        How far the predictions are beyond the limits, which is negative within them, and the chance
        that a new run meets them all.
    probability : float, default=0.9
        The chance whose contour is drawn.
    runs : pair of ndarray, default=None
        Their values of the two inputs.
    nearness : ndarray or float, default=1.0
        How near each run is to the slice, from 0 to 1. Far ones are drawn faint.
    design : pair of ndarray, default=None
        The two inputs' values at a design to mark.
    feature_names : pair of str
        Axis labels.
    target_name : str
        For the colour bar.

    Attributes
    ----------
    contours_, scatter_ : Artist
        The prediction, and the runs.
    ax_ : Axes
        Where they are drawn.
    figure_ : Figure
        The figure that holds the axes.
    """

    def __init__(
        self,
        grids: Sequence[np.ndarray],
        prediction: np.ndarray,
        *,
        excess: np.ndarray | None = None,
        chance: np.ndarray | None = None,
        probability: float = 0.9,
        runs: Sequence[np.ndarray] | None = None,
        nearness: np.ndarray | float = 1.0,
        design: Sequence[np.ndarray] | None = None,
        feature_names: Sequence[str] = ("x0", "x1"),
        target_name: str = "y",
    ) -> None:
        self.grids = grids
        self.prediction = prediction
        self.excess = excess
        self.chance = chance
        self.probability = probability
        self.runs = runs
        self.nearness = nearness
        self.design = design
        self.feature_names = feature_names
        self.target_name = target_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        *,
        features: Sequence[int | str] = (0, 1),
        target: int | str | Callable = 0,
        design: Any = None,
        limits: Mapping | None = None,
        probability: float = 0.9,
        ax: Any = None,
    ) -> Self:
        """Vary two inputs over their ranges, with the others at a design.

        A run fades as its other inputs take its prediction away from this slice.

        Parameters
        ----------
        estimator, X, design
            As for `ProfilerDisplay`. The rows of X are marked as the runs, and a design that has
            both inputs is marked too.
        features : pair of int or str, default=(0, 1)
            The inputs across and up, by position or name.
        target, limits
            As for `recommend`. Where a prediction is beyond a limit, the plot is hatched.
        probability : float, default=0.9
            A dashed line shows where a new run has this chance of meeting all limits.
        ax : Axes, default=None
            None makes a new figure.

        Returns
        -------
        display : ContourDisplay
        """
        cut, surrogate = Slice(estimator, X, design), Surrogate(estimator)
        check_probability(probability)
        keys = np.ravel(np.array(features, dtype=object))
        columns = [position(key, cut.names, "Each of features") for key in keys]
        spans = [cut.span(j, points=POINTS) for j in columns]
        grids = list(map(cut.on_axis, columns, spans))
        if len(set(columns)) != 2 or len(columns) != 2 or min(len(set(g)) for g in grids) < 2:
            raise ValueError(f"features must be two inputs that vary. Got {features!r}.")
        across, up = spans
        varied = dict(
            zip(columns, (across * len(up), [v for v in up for _ in across]), strict=True)
        )
        possible, rows = cut.is_possible(varied), cut.rows(varied)

        def on_grid(values: np.ndarray) -> np.ndarray:
            return np.where(possible, values, np.nan).reshape(len(up), len(across))

        aims = read_aims(cut.target_names, "minimize", target, limits, may_explore=False)
        quantities = Quantities(surrogate, aims)
        predicted, excess, chance = quantities.of(cut.predict(rows)), None, None
        if limits:
            excess, chance = map(on_grid, (quantities.excess(predicted), quantities.chance(rows)))
        runs = [cut.on_axis(j, cut.values(cut.table, j)) for j in columns]
        shown = is_present(runs[0]) & is_present(runs[1])
        moves = np.subtract(*map(quantities.of, cut.moves(cut.table, columns)))[shown, 0]
        return cls(
            grids,
            on_grid(predicted[:, 0]),
            excess=excess,
            chance=chance,
            probability=probability,
            runs=[each[shown] for each in runs],
            nearness=nearness_of(moves, np.ptp(predicted[possible, 0])),
            design=[cut.on_axis(j, [cut.design[j]]) for j in columns]
            if {*columns} <= cut.given
            else None,
            feature_names=[str(cut.names[j]) for j in columns],
            target_name=quantities.names[0],
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        ax = new_axes() if ax is None else ax
        (x, columns), (y, rows) = map(_strips, self.grids)
        cells = np.ix_(rows, columns)
        self.contours_ = ax.contourf(x, y, self.prediction[cells], levels=12)
        ax.figure.colorbar(self.contours_, ax=ax).set_label(self.target_name, parse_math=False)
        if self.excess is not None:
            veil = {"hatches": ["//"], "colors": [(1, 1, 1, 0.6)]}
            ax.contourf(x, y, self.excess[cells], levels=[0, np.inf], **veil)
            ax.fill([], [], facecolor="white", hatch="//", label="Predicted beyond the limits")
        if self.chance is not None and np.nanmin(self.chance) < self.probability < np.nanmax(
            self.chance
        ):
            ax.contour(x, y, self.chance[cells], [self.probability], colors="C3", linestyles="--")
            ax.plot([], [], "C3--", label=f"{100 * self.probability:g}% chance of meeting them")
        self.scatter_ = None
        if self.runs is not None:
            label = "Runs" + ", faint if off this slice" * bool(np.any(np.less(self.nearness, 0.5)))
            look = {"s": 22, "facecolor": "white", "edgecolor": "black", "clip_on": False}
            self.scatter_ = ax.scatter(
                *map(_placed, self.runs, self.grids), label=label, zorder=3, **look
            )
        if self.design is not None:
            star = {"s": 220, "marker": "*", "color": "C3", "edgecolor": "white", "clip_on": False}
            ax.scatter(*map(_placed, self.design, self.grids), label="The design", zorder=4, **star)
        for which, grid, name in zip("xy", self.grids, self.feature_names, strict=True):
            getattr(ax, f"set_{which}label")(name, parse_math=False)
            scale_axis(ax, which, grid)
        across, up = self.grids
        if across.dtype.kind == "U":
            level_ticks(ax, range(len(across)), across)
        if up.dtype.kind == "U":
            ax.set_yticks(range(len(up)), up, parse_math=False)
        ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
        if ax.get_legend_handles_labels()[0]:
            legend_over(ax)
        if self.scatter_:
            fade(self.scatter_, self.nearness)
        self.ax_, self.figure_ = ax, ax.figure
        return self
