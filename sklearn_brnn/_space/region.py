"""The rows within bounds that meet the constraints, as points of the axes' unit cube."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.stats import qmc

from . import tuning
from .axes import Levels, holds_numbers, table_at
from .constraints import Constraints
from .polytope import Polytope, hold


class Region:
    """The columns that linear constraints tie make a point of a polytope.

    There, each goes from 0 at its least value to 1 at its greatest. Those with steps are rounded to
    them one by one, while the others make up for it.
    """

    def __init__(self, axes: list, names: list, constraints: Constraints) -> None:
        self.axes, self.constraints = axes, constraints
        self.tied = np.flatnonzero(constraints.tied)
        if not self.tied.size:
            return
        values = [_numbers_of(axes[column], names[column]) for column in self.tied]
        low, width = np.array([(each.min(), np.ptp(each)) for each in values]).T
        self.steps = {
            j: (values[j] - low[j]) / (width[j] or 1)
            for j, column in enumerate(self.tied)
            if isinstance(axes[column], Levels)
        }
        matrix = constraints.matrix[:, self.tied]
        sizes = np.linalg.norm(matrix * width, axis=1)
        sizes = np.where(sizes > 0, sizes, np.abs(matrix) @ np.abs(low) + np.finfo(float).tiny)
        self.matrix = matrix * width / sizes[:, None]
        self.low, self.high = ((end - matrix @ low) / sizes for end in constraints[1:3])
        self._refuse_the_impossible()
        self.polytope = Polytope(
            np.vstack([self.matrix, -self.matrix]), np.append(self.high, -self.low)
        )

    def _solve(self, rows: list[int], costs: np.ndarray) -> np.ndarray | None:
        """A point that meets these constraints, with a 0 or 1 for whether each step is taken."""
        parts = [self.steps.get(j, np.ones(1))[None] for j in range(len(self.tied))]
        to_point = block_diag(*parts)
        choices = block_diag(*map(np.ones_like, parts))[list(self.steps)]
        linear = LinearConstraint(
            np.vstack([self.matrix[rows] @ to_point, choices]),
            *(np.append(end[rows], np.ones(len(choices))) for end in (self.low, self.high)),
        )
        found = milp(
            costs @ to_point,
            constraints=linear,
            integrality=choices.any(axis=0),
            bounds=Bounds(0, 1),
        )
        return to_point @ found.x if found.success else None

    def _refuse_the_impossible(self) -> None:
        """Naming only constraints without which the others could be met."""
        rows, costs = list(range(len(self.matrix))), np.zeros(len(self.tied))
        if self._solve(rows, costs) is None:
            for row in rows.copy():
                if self._solve(others := [r for r in rows if r != row], costs) is None:
                    rows = others
            raise self.constraints.refusal("No row within bounds meets", rows)

    def meets(self, unit: np.ndarray) -> np.ndarray:
        return self.constraints.met(table_at(self.axes, unit))

    def _points(self, unit: np.ndarray) -> np.ndarray:
        points = unit[:, self.tied]
        for j, steps in self.steps.items():
            points[:, j] = steps[self.axes[self.tied[j]].place(points[:, j])]
        return points

    def _with_points(self, unit: np.ndarray, points: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The unit rows with these points in their tied columns, rounded to the steps."""
        unit, places = unit.copy(), {}
        for j, steps in self.steps.items():
            places[j] = np.abs(points[:, j, None] - steps).argmin(axis=1)
            normals = np.broadcast_to(np.eye(len(self.tied))[j], points.shape)
            points = points + (steps[places[j]] - points[:, j])[:, None] * hold(free, normals)
        unit[:, self.tied] = points
        for j, steps in self.steps.items():
            unit[:, self.tied[j]] = (places[j] + 0.5) / len(steps)
        return np.clip(unit, 0, 1)

    def moved(self, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """As near to the goals as the linear constraints allow. Where that fails, the starts."""
        if not self.constraints.labels:
            return goals
        ends = np.clip(goals, 0, 1)
        if self.tied.size:
            free = self.polytope.projectors(len(starts))
            points = self.polytope.slide(self._points(starts), self._points(goals), free)
            ends = self._with_points(ends, points, free)
        return np.where(self.meets(ends)[:, None], ends, starts)

    def stepped(self, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """As `moved`, but one whose goal is beyond the cube stays, as a Metropolis step must."""
        inside = (np.abs(goals - 0.5) <= 0.5).all(axis=1, keepdims=True)
        return self.moved(starts, np.where(inside, goals, starts))

    def _trials(self, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.tied.size:
            points = self.polytope.draw(len(unit), rng)
            free = self.polytope.projectors(len(unit) * bool(self.steps))
            unit = self._with_points(unit, points, free)
        return unit[self.meets(unit)]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Spread evenly over the region. Where it has few rows, they repeat."""
        sobol = qmc.Sobol(len(self.axes), seed=rng)
        found = self._trials(sobol.random_base2(int(np.ceil(np.log2(count)))), rng)
        if len(found) < count and self.tied.size and self.steps:
            # Rounding may seldom hit a combination of steps that adds up. A solver finds them.
            rows, costs = list(range(len(self.matrix))), rng.standard_normal((8, len(self.tied)))
            points = np.array([self._solve(rows, each) for each in costs])
            solved = self._with_points(
                rng.random((len(points), len(self.axes))),
                points,
                self.polytope.projectors(len(points)),
            )
            found = np.vstack([found, solved[self.meets(solved)]])
        # A draw from a polytope takes many steps, so fewer are tried.
        size = tuning.TRIALS_AT_ONCE // (tuning.LEAST_STEPS if self.tied.size else 1)
        for _ in range(tuning.MOST_TRIALS // tuning.TRIALS_AT_ONCE):
            if len(found) >= count:
                return found[:count]
            found = np.vstack([found, self._trials(rng.random((size, len(self.axes))), rng)])
            if 0 < len(found) < count / tuning.LEAST_STEPS:
                break
        if not len(found):
            raise self.constraints.refusal("No row that was tried within bounds meets")
        return self._walk(found[np.arange(count) % len(found)], rng)

    def _walk(self, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Metropolis steps: of any size, or along the difference of two other rows."""
        for step in range(tuning.WALK_STEPS):
            if step % 2:
                moves = (rng.permutation(unit) - rng.permutation(unit)) * rng.random((len(unit), 1))
            else:
                sizes = rng.permutation(np.geomspace(*tuning.WALK_SIZES, len(unit)))[:, None]
                moves = sizes * rng.standard_normal(unit.shape) * (rng.random(unit.shape) < 0.5)
            unit = self.stepped(unit, unit + moves)
        return unit


def _numbers_of(axis: Any, name: str) -> np.ndarray:
    """A range's ends, or the allowed numbers."""
    if holds_numbers(axis):
        return np.array(axis.levels if isinstance(axis, Levels) else axis[:2], dtype=float)
    raise ValueError(
        f"A linear constraint has {name!r}, whose bounds must then be a range or a set of numbers. "
        "For a category or a date, use a function of the rows."
    )
