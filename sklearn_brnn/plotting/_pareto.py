"""The best trade-offs between goals, beside the runs."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np

from .._surrogate import Surrogate
from ..design import recommend
from ..design._aims import read_aims
from ._common import given_axes, legend_within
from ._quantities import Quantities


class ParetoDisplay:
    """Designs along a Pareto front with their intervals, and the runs, for each pair of goals.

    Parameters
    ----------
    front, lower, upper : ndarray of shape (n_designs, n_goals)
        The predictions, and the 95% intervals of new runs.
    runs : ndarray of shape (n_runs, n_goals)
        What was measured.
    beyond : ndarray of bool, shape (n_runs,)
        The runs that broke a limit. They are drawn hollow.
    labels : list of str
        For each goal's axis.
    result : Bunch, default=None
        What `recommend` gave, whose `X` has the designs.

    Attributes
    ----------
    axes_ : ndarray of Axes
        A panel for each pair of goals.
    fronts_, scatters_ : list of Artist
        The designs in each panel, and the runs within the limits.
    figure_ : Figure
        The figure that holds them.
    """

    def __init__(
        self,
        front: np.ndarray,
        lower: np.ndarray,
        upper: np.ndarray,
        *,
        runs: np.ndarray,
        beyond: np.ndarray,
        labels: Sequence[str],
        result: Any = None,
    ) -> None:
        self.front = front
        self.lower = lower
        self.upper = upper
        self.runs = runs
        self.beyond = beyond
        self.labels = labels
        self.result = result

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        bounds: Any = None,
        n: int = 15,
        *,
        goal: Mapping,
        limits: Mapping | None = None,
        constraints: Any = None,
        candidates: Any = None,
        probability: float = 0.9,
        random_state: Any = None,
        ax: Any = None,
    ) -> Self:
        """Find n designs along the front with `recommend`, and plot them.

        Parameters
        ----------
        estimator : regressor, search or pipeline
            Fitted, and ending in a `BayesianRegularizedMLPRegressor`.
        bounds : dict or sequence, default=None
            As for `recommend`. None takes the training ranges, unless there are candidates.
        goal : dict
            Two to four goals by target.
        n, limits, constraints, candidates, probability, random_state
            As for `recommend`.
        ax : Axes or array of Axes, default=None
            One for each pair of goals. None makes a new figure.

        Returns
        -------
        display : ParetoDisplay
        """
        if not isinstance(goal, Mapping) or len(goal) < 2:
            raise ValueError(f"goal must be a dict of two or more goals by target. Got {goal!r}.")
        surrogate = Surrogate(estimator)
        aims = read_aims(surrogate.target_names, goal, 0, limits, may_explore=False)
        if bounds is None and candidates is None:
            bounds = surrogate.training_bounds()
        result = recommend(
            estimator, bounds, n, goal=goal, limits=limits, constraints=constraints,
            candidates=candidates, probability=probability, random_state=random_state,
        )  # fmt: skip
        quantities, goals = Quantities(surrogate, aims), slice(len(goal))
        ends = quantities.intervals(result.X)[:, goals]
        for place, each in enumerate(aims.quantities[goals]):
            if not callable(each):  # These need no draws.
                ends[:, place] = np.column_stack([result.lower[:, each], result.upper[:, each]])
        runs = quantities.of(surrogate.regressor._model.runs.Y)
        wishes = [each if isinstance(each, str) else f"aim at {each:g}" for each in aims.goals]
        return cls(
            quantities.of(result.mean)[:, goals],
            ends[..., 0],
            ends[..., 1],
            runs=runs[:, goals],
            beyond=((runs < aims.limits[0]) | (runs > aims.limits[1])).any(axis=1),
            labels=[
                f"{name} ({wish})" for name, wish in zip(quantities.names, wishes, strict=False)
            ],
            result=result,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw in the given axes, or in a new figure."""
        pairs = list(map(list, combinations(range(len(self.labels)), 2)))
        rows, columns = -(-len(pairs) // 3), min(len(pairs), 3)
        size = (12, 4 * rows) if len(pairs) > 1 else None
        self.axes_, self.fronts_, self.scatters_ = (
            given_axes(ax, rows, columns, figsize=size),
            [],
            [],
        )
        for axes, pair in zip(self.axes_, pairs, strict=True):
            runs, (x, y) = self.runs[:, pair], self.front[:, pair].T
            self.scatters_.append(
                axes.scatter(*runs[~self.beyond].T, s=14, color="black", label="Runs")
            )
            if self.beyond.any():
                hollow = {"s": 14, "facecolor": "none", "edgecolor": "gray"}
                axes.scatter(*runs[self.beyond].T, label="Runs beyond the limits", **hollow)
            (across, up), bars = (
                zip(self.lower[:, pair].T, self.upper[:, pair].T, strict=True),
                {"color": "C0", "alpha": 0.35},
            )
            self.fronts_.append(axes.scatter(x, y, color="C0", zorder=3, label="Best trade-offs"))
            axes.hlines(y, *across, label="95% interval", **bars)
            axes.vlines(x, *up, **bars)
            axes.set_xlabel(self.labels[pair[0]], parse_math=False)
            axes.set_ylabel(self.labels[pair[1]], parse_math=False)
        legend_within(self.axes_[0])
        self.figure_ = self.axes_[0].figure
        return self
