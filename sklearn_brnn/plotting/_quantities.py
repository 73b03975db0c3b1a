"""The targets, and functions of them, that goals and limits are about."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._blocks import by_blocks
from .._surrogate import Surrogate
from ..design._aims import Aims
from ..design._merit import spread_of

DRAWS = 400
VALUES_AT_ONCE = 2**22


class Quantities:
    """Those with a goal come first."""

    def __init__(self, surrogate: Surrogate, aims: Aims) -> None:
        self.surrogate, self.aims = surrogate, aims
        self.names = [
            getattr(each, "__name__", "").strip("<>") or "function"
            if callable(each)
            else surrogate.target_names[each]
            for each in aims.quantities
        ]

    def of(self, targets: np.ndarray) -> np.ndarray:
        """From (rows, targets) to (rows, quantities). A function of a row with a hole is NaN."""
        values = np.full((len(targets), len(self.names)), np.nan)
        whole = ~np.isnan(targets).any(axis=1)
        if whole.any():
            values[whole] = self.aims.of(targets[whole][:, self.aims.targets, None])[..., 0]
        for place, each in enumerate(self.aims.quantities):
            if not callable(each):
                values[:, place] = targets[:, each]
        return values

    def excess(self, values: np.ndarray) -> np.ndarray:
        """How far each row is beyond its nearest limit, in that quantity's spread."""
        low, high = self.aims.limits
        return (np.maximum(low - values, values - high) / spread_of(values)).max(axis=1)

    def _of_new_runs(self, table: Any, reduce: Callable) -> np.ndarray:
        """`reduce` takes draws as (rows, quantities, draws)."""
        surrogate, targets = self.surrogate, self.aims.targets
        draws = surrogate.row_draws(targets, DRAWS, 0)
        moments = surrogate.moments(surrogate.read(surrogate.rows_of(table, "X")))[:, None]
        size = max(VALUES_AT_ONCE // (DRAWS * len(targets)), 1)
        return by_blocks(lambda own: reduce(self.aims.of(draws(own, noisy=True))), moments, size)

    def chance(self, table: Any) -> np.ndarray:
        """That a new run at each row meets all limits."""
        return self._of_new_runs(
            table, lambda own: (self.aims.violation(own, np.ones(1)) == 0).mean(axis=1)
        )

    def intervals(self, table: Any) -> np.ndarray:
        """The 95% interval of a new run, as (rows, quantities, 2)."""
        return self._of_new_runs(
            table, lambda own: np.moveaxis(np.quantile(own, [0.025, 0.975], axis=2), 0, 2)
        )
