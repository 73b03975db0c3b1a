"""Rows from which a batch is picked, and the rules on which of them are still open."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .._data.cells import read_cells
from .._data.columns import describe_columns
from .._space.axes import Distribution, Levels, is_fixed, on_levels, table_at
from .._space.constraints import Constraints
from .._space.region import Region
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


class Space:
    """The allowed inputs of a model, and the runs that are made or pending."""

    def __init__(
        self, surrogate: Surrogate, axes: list, constraints: Constraints, pending: np.ndarray | None
    ) -> None:
        for name, axis in zip(surrogate.names, axes, strict=True):
            if isinstance(axis, Distribution):
                raise ValueError(f"bounds for {name!r} must be (low, high) or a list of levels.")
        self.axes = surrogate.searched(axes, constraints)
        self.surrogate, self.constraints = surrogate, constraints
        self.discrete = np.array([isinstance(axis, Levels) for axis in axes])
        self.fixed = np.array(list(map(is_fixed, axes)))
        self.runs = surrogate.regressor.X_train_
        self.pending = self.of_rows(pending) if pending is not None and len(pending) else None

    @cached_property
    def region(self) -> Region:
        return Region(self.axes, self.surrogate.names, self.constraints)

    @property
    def rounds(self) -> int:
        """Of steps, to close in on an optimum."""
        return tuning.ROUNDS + tuning.ROUNDS_PER_INPUT * int(np.sum(~self.fixed))

    def of_rows(self, rows: np.ndarray) -> Pool:
        return Pool(self.unit(rows), rows, self.surrogate.read(rows))

    def unit(self, rows: np.ndarray) -> np.ndarray:
        each = zip(self.axes, rows.T, self.surrogate.names, strict=True)
        return np.column_stack([a.unit(read_cells(c, f"Column {n!r}")) for a, c, n in each])

    def at(self, unit: np.ndarray) -> Pool:
        rows = table_at(self.axes, unit := np.unique(on_levels(self.axes, unit), axis=0))
        met = self.constraints.met(rows)
        return Pool(unit[met], rows[met], self.surrogate.read(rows[met]))

    def near(self, elites: np.ndarray, count: int, rng: np.random.Generator) -> Pool:
        """Rows around good ones, which are (groups, points best first, inputs).

        Half are steps of any size from the best. The others are drawn around a group's centre as
        its points lie, so that they follow a ridge, as in an evolution strategy.
        """
        points = np.nan_to_num(elites, nan=0.5)[np.arange(count) % len(elites)]
        start = points[np.arange(count), np.minimum(rng.geometric(0.5, count), points.shape[1]) - 1]
        sizes, shape = rng.permutation(np.geomspace(*tuning.STEPS, count))[:, None], start.shape
        # Leaving some inputs alone keeps a point on the faces of the box that it has reached.
        stepped = start + sizes * rng.standard_normal(shape) * (rng.random(shape) < 0.7)
        centre, weights = points.mean(axis=1), rng.standard_normal((*points.shape[:2], 1))
        along = ((points - centre[:, None]) * weights).sum(axis=1) / np.sqrt(points.shape[1])
        across = points.std(axis=1) * rng.standard_normal(shape)
        drawn = centre + rng.lognormal(0, 0.5, (count, 1)) * (along + across) / np.sqrt(2)
        is_drawn = (rng.random((count, 1)) < 0.5) & ~self.discrete
        return self.at(self.region.moved(start, np.where(is_drawn, drawn, stepped)))

    def is_new(self, pool: Pool) -> np.ndarray:
        """False for a run that was made or is pending."""
        return self.differs(
            pool, np.vstack([self.runs, self.pending.read]) if self.pending else self.runs
        )

    def differs(self, pool: Pool, known: np.ndarray) -> np.ndarray:
        """Whether each row is none of the known ones."""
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
        """A mask of the runs whose inputs lie within the constraints, and these rows' ranges."""
        categorical = self.surrogate.regressor.is_categorical_
        runs, rows = np.split(
            _encoded(np.vstack([self.runs, pool.read]), categorical), [len(self.runs)]
        )
        margin = tuning.SAME_RUN * np.fmax.reduce(np.abs(rows))
        outside = (runs < np.fmin.reduce(rows) - margin) | (runs > np.fmax.reduce(rows) + margin)
        for column in np.flatnonzero(categorical):
            outside[:, column] = ~np.isin(runs[:, column], rows[:, column])
        own = self.surrogate.own_runs if self.constraints.labels else None
        within = ~outside.any(axis=1)
        if own is not None:
            within[within] = self.constraints.met(own[within], rounded=True)
        return within

    def distances(self, unit: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Another level is a whole range away, and so is a missing value."""
        steps = np.nan_to_num(unit - point, nan=1)
        return np.linalg.norm(np.where(self.discrete, steps != 0, steps), axis=1)

    def spacing(self, n_runs: int) -> float:
        n_free = max((~self.fixed & ~self.discrete).sum(), 1)
        return tuning.SPACING * np.sqrt(n_free) * n_runs ** (-1 / n_free)
