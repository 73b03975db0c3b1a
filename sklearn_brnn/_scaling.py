"""The map between the user's columns and the network's: logarithms, then a shift and a scale."""

from typing import NamedTuple

import numpy as np

from ._core.network import Network, with_ones
from ._core.problem import Problem
from ._rows import Rows

WILD_DISTANCE = 3.0
FLOOR_RATIO = 100.0
MAX_EXPONENT = 700.0


def varies(table: np.ndarray) -> np.ndarray:
    """Columns that differ by more than rounding."""
    low, high = table.min(axis=0), table.max(axis=0)
    return high - low > 4 * np.finfo(float).eps * np.maximum(high, -low)


def is_wild(values: np.ndarray) -> np.ndarray:
    """Values that lie several times the width of the central 90% outside it."""
    trimmed = max(len(values) // 20, 1)
    low, high = np.partition(values, [trimmed, -1 - trimmed])[[trimmed, -1 - trimmed]]
    reach = WILD_DISTANCE * (high - low) if high > low and len(values) >= 10 else np.inf
    return (values < low - reach) | (values > high + reach)


def take_logs(table: np.ndarray, logged: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A copy in which the logged columns, raised to their floor, are logarithms."""
    table = table.copy()
    table[:, logged] = np.log(np.maximum(table[:, logged], floor[logged]))
    return table


def undo_logs(table: np.ndarray, logged: np.ndarray) -> np.ndarray:
    """In place."""
    if logged.any():
        table[:, logged] = np.exp(np.minimum(table[:, logged], MAX_EXPONENT))
    return table


class Scale(NamedTuple):
    """By column. The network sees only the `used` ones; a constant one has a spread of zero."""

    used: np.ndarray
    logged: np.ndarray
    floor: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @property
    def divisor(self) -> np.ndarray:
        return np.where(self.spread > 0, self.spread, 1.0)[self.used]

    def apply(self, table: np.ndarray) -> np.ndarray:
        scaled = take_logs(table, self.logged, self.floor)[:, self.used]
        scaled -= self.centre[self.used]
        scaled /= self.divisor
        return scaled

    def in_own_units(self, differences: np.ndarray) -> np.ndarray:
        """Turn scaled differences, (used columns, rows), into (rows, all columns) before logs."""
        table = np.zeros((differences.shape[1], len(self.used)))
        table[:, self.used] = differences.T
        return table * self.spread

    def suits(self, table: np.ndarray) -> bool:
        """Whether another table can be scaled this way without losing anything."""
        if table.shape[1] != len(self.used) or (varies(table) != (self.spread > 0)).any():
            return False
        constant = self.spread == 0
        return bool(
            np.allclose(table[0, constant], self.centre[constant], rtol=1e-14, atol=0)
            and (table[:, self.logged] >= self.floor[self.logged]).all()
        )


def fit_scale(table: np.ndarray, method: str | None, logged: np.ndarray, *, robust: bool) -> Scale:
    """With `robust`, standardizing ignores wild values, which would squeeze the rest together."""
    used = varies(table)
    logged = logged & used
    centre, spread = table[0].copy(), np.zeros(len(used))
    for column in np.flatnonzero(used):
        values = np.log(table[:, column]) if logged[column] else table[:, column]
        if robust and method == "standard":
            values = values[~is_wild(values)]
        centre[column], spread[column] = _centre_and_spread(values, method)
    return Scale(used, logged, np.where(logged, table.min(axis=0) / FLOOR_RATIO, 0), centre, spread)


def _centre_and_spread(values: np.ndarray, method: str | None) -> tuple[float, float]:
    low, high = values.min(), values.max()
    if method == "standard":
        # Dividing by the range first keeps the squares from overflowing.
        return values.mean(), ((values - low) / (high - low)).std() * (high - low)
    if method == "minmax":
        return (low + high) / 2, (high - low) / 2
    return 0.0, max(high, -low) if method == "max" else 1.0


class Logs(NamedTuple):
    """Masks of the columns to take logarithms of."""

    inputs: np.ndarray
    targets: np.ndarray


class Scales(NamedTuple):
    inputs: Scale
    targets: Scale

    @property
    def logs(self) -> Logs:
        return Logs(self.inputs.logged, self.targets.logged)

    def network(self, hidden: tuple[int, ...], activation: str) -> Network:
        """A network between the used columns."""
        n_inputs, n_outputs = (int(scale.used.sum()) for scale in self)
        return Network((n_inputs, *hidden, n_outputs), activation)

    def problem(self, rows: Rows) -> Problem:
        logged, used = self.targets.logged, self.targets.used
        return Problem(
            inputs=with_ones(_snap(self.inputs.apply(rows.X))),
            targets=np.ascontiguousarray(_snap(self.targets.apply(rows.Y)).T),
            weights=rows.weights * (rows.counts.sum() / rows.weights.sum()),
            counts=rows.counts,
            units=self.targets.spread[used],
            logged=logged[used],
            magnitudes=np.ascontiguousarray(rows.Y[:, logged].T),
        )

    def slopes(self, gradient: np.ndarray) -> np.ndarray:
        """Turn (rows, targets, inputs) into slopes between the scaled, used columns."""
        used = gradient[:, self.targets.used][..., self.inputs.used]
        return used * self.inputs.divisor / self.targets.divisor[:, None]

    def log_jacobian(self, rows: Rows) -> np.ndarray:
        """By used target, what turns a log density of scaled targets into one in own units."""
        jacobian = -rows.counts.sum() * np.log(self.targets.divisor)
        logged = self.targets.logged
        jacobian[logged[self.targets.used]] -= rows.counts @ np.log(rows.Y[:, logged])
        return jacobian


def fit_scales(rows: Rows, method: str | None, logs: Logs, *, student: bool) -> Scales:
    targets = fit_scale(rows.Y, method, logs.targets, robust=student)
    if not targets.used.any():
        # A network needs an output. This one learns zeros, and a spread of zero discards them.
        targets = targets._replace(used=np.arange(len(targets.used)) == 0)
    return Scales(fit_scale(rows.X, method, logs.inputs, robust=True), targets)


def _snap(table: np.ndarray) -> np.ndarray:
    """Round, in place, to ten digits of each column's spread.

    Training amplifies differences in the last bit, such as a change of units leaves behind.
    """
    for column in table.T:
        if spread := np.abs(column - column.mean()).mean() / np.pi:
            grid = 2.0 ** (np.floor(np.log2(spread)) - 30)
            column[:] = np.round(column / grid) * grid
    return table
