"""What making a design would give: over the model's error, the noise and the inputs' scatter."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.stats import norm, qmc

from .._blocks import by_blocks
from .._data.cells import read_cells
from .._space.axes import by_input, holds_numbers
from . import tuning
from ._criteria import trimmed
from ._pool import Space
from ._request import Request


def read_scatter(scatter: Any, space: Space) -> np.ndarray:
    """From standard normals to changes of the inputs, as (scattered inputs, inputs).

    Where constraints fix a sum, its parts make up for each other.
    """
    surrogate, names, constraints = space.surrogate, space.surrogate.names, space.constraints
    given = [None] * len(names) if scatter is None else by_input(scatter, names, "scatter")
    for j, (name, std) in enumerate(zip(names, given, strict=True)):
        if not (std is None or (isinstance(std, Real) and 0 <= float(std) < np.inf)):
            raise ValueError(f"scatter for {name!r} must be a number of 0 or more. Got {std!r}.")
        is_category = not surrogate.steps and surrogate.regressor.is_categorical_[j]
        if std and (is_category or not holds_numbers(space.axes[j])):
            raise ValueError(f"scatter has {name!r}, but only an input of numbers can scatter.")
        if std and j in surrogate.never_varied:
            raise ValueError(f"scatter has {name!r}, whose effect is unknown: no run varied it.")
    stds = np.array([std or 0 for std in given], dtype=float)
    steps, sums = np.diag(stds)[stds > 0], constraints.matrix[constraints.low == constraints.high]
    if (tied := sums.any(axis=0)).any():
        plane = null_space(sums[:, tied])
        steps[:, tied] = steps[:, tied] @ plane @ plane.T
    return steps


class Verdicts(NamedTuple):
    """By row: the chance of running and meeting all limits, and the means of the others.

    Those are in units of the quantities' spreads. `objectives` has a column for each goal.
    """

    chance: np.ndarray
    violation: np.ndarray
    objectives: np.ndarray

    def __add__(self, other: Any) -> "Verdicts":  # type: ignore[override]
        return Verdicts(*map(np.concatenate, zip(self, other, strict=True)))


class Outcomes:
    """Of rows as the user has them. The same draws and scattered copies serve for every row."""

    def __init__(
        self, request: Request, spread: np.ndarray, scatter: np.ndarray, draws: int, copies: int
    ) -> None:
        self.request, self.surrogate, self.spread = request, request.space.surrogate, spread
        self.count, self.changes = draws, np.zeros((1, scatter.shape[1]))
        self.draws = self.surrogate.row_draws(request.aims.targets, draws, request.seed)
        if len(scatter):
            half = norm.ppf(qmc.Sobol(len(scatter), seed=request.seed).random(copies // 2))
            normals = np.hstack([half, -half]).reshape(copies, -1)
            self.changes = normals / normals.std(axis=0) @ scatter

    def _copies(self, rows: np.ndarray) -> np.ndarray:
        """As the regressor reads them. Those of one row follow each other."""
        copies = np.repeat(rows, len(self.changes), axis=0)
        for j in np.flatnonzero(self.changes.any(axis=0)):
            settings = read_cells(rows[:, j], "An input in scatter").numbers()
            copies[:, j] = np.add.outer(settings, self.changes[:, j]).ravel()
        return self.surrogate.read(copies)

    def _by_row(self, table: np.ndarray) -> np.ndarray:
        return table.reshape(-1, len(self.changes), *table.shape[1:])

    def _judged(self, rows: np.ndarray) -> np.ndarray:
        aims, read = self.request.aims, self._copies(rows)
        moments = self._by_row(flat := self.surrogate.moments(read))
        if aims.are_linear:
            means = self._by_row(self.surrogate.predictive.point(flat[:, 0])).mean(axis=1)
            values = means[:, aims.targets, None]
        else:
            values = self.draws(moments, noisy=False)
        objectives = trimmed(aims.objectives(aims.of(values), self.spread)).mean(axis=2)
        beyond = np.zeros((len(rows), 1))
        if np.isfinite(aims.limits).any():
            beyond = aims.violation(aims.of(self.draws(moments, noisy=True)), self.spread)
        few = self._by_row(read)[:, : tuning.ROUGH_COPIES]
        running = self.request.chance(few.reshape(-1, read.shape[1])).reshape(len(rows), -1)
        chance = running.mean(axis=1) * (beyond == 0).mean(axis=1)
        return np.column_stack([chance, beyond.mean(axis=1), objectives])

    def verdicts(self, rows: np.ndarray) -> Verdicts:
        size = min(self.request.rows_at_once(self.count), tuning.MOST_COPIES // len(self.changes))
        table = by_blocks(self._judged, rows, size)
        return Verdicts(table[:, 0], table[:, 1], table[:, 2:])

    def intervals(self, rows: np.ndarray) -> np.ndarray:
        """The mean of all targets and the 95% interval of a new run, as (3, rows, targets)."""
        surrogate, draws = self.surrogate, None
        if len(self.changes) > 1:
            targets = list(range(len(surrogate.target_names)))
            draws = surrogate.row_draws(targets, self.count, self.request.seed)

        def of_row(row: np.ndarray) -> np.ndarray:
            moments = surrogate.moments(read := self._copies(row))
            if draws:
                ends = np.quantile(draws(moments[None], noisy=True), [0.025, 0.975], axis=2)
            else:
                ends = np.array(surrogate.predictive.interval(moments, 0.95, None))
            return np.vstack([surrogate.predict(read).mean(axis=0), *ends])[None]

        return by_blocks(of_row, rows, 1).swapaxes(0, 1)
