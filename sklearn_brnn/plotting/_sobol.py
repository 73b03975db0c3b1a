"""The inputs' shares in a target's variance."""

from typing import Any, Self

import numpy as np

from .._lookup import find_fitted
from .._parameters import position
from .._regressor import BayesianRegularizedMLPRegressor
from ..inspection import sobol_indices
from ._common import legend_over, new_axes

LABELS = {"first_order": "Alone (first order)", "total_order": "With interactions (total)"}


class SobolDisplay:
    """First-order and total Sobol indices as bars with intervals, the largest on top.

    Parameters
    ----------
    result : Bunch
        From `sklearn_brnn.inspection.sobol_indices`.

    Attributes
    ----------
    bars_ : list of BarContainer
        Those of the first-order and of the total indices.
    ax_ : Axes
        Where they are drawn.
    figure_ : Figure
        The figure that holds the axes.
    """

    def __init__(self, result: Any) -> None:
        self.result = result

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        bounds: Any = None,
        *,
        target: int | str = 0,
        constraints: Any = None,
        confidence: float = 0.95,
        random_state: Any = None,
        ax: Any = None,
    ) -> Self:
        """Compute the indices and plot one target's. Arguments are as for `sobol_indices`."""
        regressor, _ = find_fitted(estimator, BayesianRegularizedMLPRegressor)
        position(target, regressor.target_names_, "target")  # Before the long part.
        result = sobol_indices(
            estimator,
            bounds,
            constraints=constraints,
            confidence=confidence,
            random_state=random_state,
        )
        return cls(result).plot(ax, target=target)

    def plot(self, ax: Any = None, *, target: int | str = 0) -> Self:
        """Draw one target, by position or name, in the given axes or in a new figure."""
        names, k = self.result.feature_names, position(target, self.result.target_names, "target")
        ax = new_axes(figsize=(6.4, 1.8 + 0.4 * len(names))) if ax is None else ax
        order = np.argsort(np.atleast_2d(self.result.total_order)[k], kind="stable").tolist()
        # Tied inputs share their indices, and so their bars.
        joined = {tied[0]: " + ".join(tied) for tied in self.result.get("tied", [])}
        repeats = {name for tied in self.result.get("tied", []) for name in tied[1:]}
        order = [column for column in order if names[column] not in repeats]
        names = [joined.get(name, name) for name in names]
        places, self.bars_ = np.arange(len(order)), []
        for offset, (kind, label) in zip((0.2, -0.2), LABELS.items(), strict=True):
            tables = self.result[kind], *self.result[f"{kind}_interval"]
            index, lower, upper = (np.atleast_2d(table)[k, order] for table in tables)
            reach = [index - lower, upper - index]
            self.bars_.append(ax.barh(places + offset, index, 0.4, xerr=reach, label=label))
        ax.set_yticks(places, [names[column] for column in order], parse_math=False)
        ax.set_xlabel(f"Share of the variance of {self.result.target_names[k]}", parse_math=False)
        ax.set_xlim(left=0)
        legend_over(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self
