"""Rows from which a batch is picked, and the rules on which of them are still open."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .._data.cells import NUMBER, read_cells
from .._data.columns import describe_columns
from .._space import Decades, Distribution, Levels, Range, table_at
from .._surrogate import Surrogate
from . import tuning


class Pool(NamedTuple):
    """The same rows in the unit cube, as the user has them, and as the regressor reads them."""

    unit: np.ndarray
    rows: np.ndarray
    read: np.ndarray

    def take(self, chosen: Any) -> "Pool":
        return Pool(*(table[chosen] for table in self))

    def __add__(self, other: Any) -> "Pool":  # type: ignore[override]
        return Pool(*map(np.vstack, zip(self, other, strict=True)))


def _encoded(rows: np.ndarray, named: np.ndarray) -> np.ndarray:
    cells = [read_cells(column, "A run") for column in rows.T]
    text = np.array([each.is_text() for each in cells])
    return describe_columns(cells, named | text).encode(cells)


def _searched(axis: Any, logged: bool) -> Any:
    """Even steps would all but skip the lower decades of an input that the model logs."""
    is_number = isinstance(axis, Range) and axis.kind == NUMBER
    wide = is_number and 0 < tuning.WIDE_RATIO * axis.low < axis.high
    return Decades(axis.low, axis.high) if logged and wide else axis


class Space:
    """The allowed inputs of a model, and the runs that are made or pending."""

    def __init__(self, surrogate: Surrogate, axes: list, pending: np.ndarray) -> None:
        for name, axis in zip(surrogate.names, axes, strict=True):
            if isinstance(axis, Distribution):
                raise ValueError(f"bounds for {name!r} must be (low, high) or a list of levels.")
        logged = [False] * len(axes) if surrogate.steps else surrogate.regressor.log_inputs_
        self.surrogate, self.axes = surrogate, list(map(_searched, axes, logged))
        self.discrete = np.array([isinstance(axis, Levels) for axis in axes])
        self.fixed = np.array([
            len(axis.levels) == 1 if isinstance(axis, Levels) else axis.low == axis.high
            for axis in axes
        ])  # fmt: skip
        self.runs = surrogate.regressor.X_train_
        self.pending = self.of_rows(pending) if len(pending) else None

    def of_rows(self, rows: np.ndarray) -> Pool:
        return Pool(self.unit(rows), rows, self.surrogate.read(rows))

    def unit(self, rows: np.ndarray) -> np.ndarray:
        each = zip(self.axes, rows.T, self.surrogate.names, strict=True)
        return np.column_stack([a.unit(read_cells(c, f"Column {n!r}")) for a, c, n in each])

    def at(self, unit: np.ndarray) -> Pool:
        unit = np.where(self.fixed, 0.5, np.clip(unit, 0, 1))
        for column in np.flatnonzero(self.discrete):
            axis = self.axes[column]
            unit[:, column] = (axis.place(unit[:, column]) + 0.5) / len(axis.levels)
        rows = table_at(self.axes, unit := np.unique(unit, axis=0))
        return Pool(unit, rows, self.surrogate.read(rows))

    def is_new(self, pool: Pool) -> np.ndarray:
        """False for a run that was made or is pending."""
        known = np.vstack([self.runs, self.pending.read]) if self.pending else self.runs
        table = _encoded(np.vstack([known, pool.read]), self.surrogate.regressor.is_categorical_)
        positive = np.fmin.reduce(table) > 0  # Small values of a column over decades differ too.
        table[:, positive] = np.log(table[:, positive])
        table -= np.fmin.reduce(table)
        table = np.nan_to_num(table / np.maximum(np.fmax.reduce(table), 1e-300), nan=-1)
        nearest = KDTree(table[: len(known)]).query(
            table[len(known) :], p=np.inf, distance_upper_bound=tuning.SAME_RUN
        )
        return np.isinf(nearest[0])

    def runs_among(self, pool: Pool) -> np.ndarray:
        """A mask of the runs whose inputs lie within the ranges and levels of these rows."""
        categorical = self.surrogate.regressor.is_categorical_
        runs, rows = np.split(
            _encoded(np.vstack([self.runs, pool.read]), categorical), [len(self.runs)]
        )
        margin = tuning.SAME_RUN * np.fmax.reduce(np.abs(rows))
        outside = (runs < np.fmin.reduce(rows) - margin) | (runs > np.fmax.reduce(rows) + margin)
        for column in np.flatnonzero(categorical):
            outside[:, column] = ~np.isin(runs[:, column], rows[:, column])
        return ~outside.any(axis=1)

    def distances(self, unit: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Another level is a whole range away, and so is a missing value."""
        steps = np.nan_to_num(unit - point, nan=1)
        return np.linalg.norm(np.where(self.discrete, steps != 0, steps), axis=1)

    def spacing(self, n_runs: int) -> float:
        n_free = max((~self.fixed & ~self.discrete).sum(), 1)
        return tuning.SPACING * np.sqrt(n_free) * n_runs ** (-1 / n_free)
