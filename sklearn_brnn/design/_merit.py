"""One number for how good a row's outcome is, whatever the goals and limits.

The volume that some points dominate is an average over directions: of how far the best of them
reaches that way, to the power of the number of goals (Zhang and Golovin, 2020). So with a direction
for each draw, a rise of the best merit is one of the hypervolume. One goal has one direction.
"""

from functools import cache, reduce

import numpy as np
from scipy.stats import beta, qmc

from . import tuning
from ._aims import Aims


@cache
def directions(n_goals: int) -> np.ndarray:
    """Even over the unit sphere's positive part, as (goals, directions)."""
    if n_goals == 1:
        return np.ones((1, 1))
    unit = qmc.Sobol(n_goals - 1, scramble=False).random(tuning.DIRECTIONS)
    # Their squares follow Dirichlet's distribution, so they break off a stick one by one.
    shares = beta.ppf(unit + 0.5 / len(unit), 0.5, np.arange(n_goals - 1, 0, -1) / 2).T
    ones = np.ones((1, len(unit)))
    return np.sqrt(np.vstack([shares, ones]) * np.vstack([ones, np.cumprod(1 - shares, axis=0)]))


def front_of(points: np.ndarray) -> np.ndarray:
    """The positions of the points that no other matches in every column."""
    left, front = np.argsort(-points.sum(axis=1), kind="stable"), []
    while left.size:  # Only one with a larger sum can match a point.
        head = min(len(left), 64)
        matches = [column[left, None] <= column[left[:head]] for column in points.T]
        kept = ~np.all([*matches, np.tri(len(left), head, -1, dtype=bool)], axis=0).any(axis=1)
        front.append(left[:head][kept[:head]])
        left = left[head:][kept[head:]]
    return np.concatenate(front)


def traded(points: np.ndarray) -> np.ndarray:
    """Each goal with a little of all, so that no slight gain in one is worth any loss."""
    return points + tuning.LEAST_TRADE * points.sum(axis=1, keepdims=True)


def spread_of(predicted: np.ndarray) -> np.ndarray:
    """Over the rows, to make the quantities' units comparable."""
    spread = np.abs(predicted - np.median(predicted, axis=0)).mean(axis=0)
    return np.where(spread > 0, spread, 1)


class Reach:
    """How far objectives reach in each direction, from a reference point below these points.

    That is below their front or, for one goal, below them all. The points are in units of spreads.
    """

    def __init__(self, points: np.ndarray) -> None:
        self.directions = directions(points.shape[1])
        if points.shape[1] > 1:
            points = points[front_of(traded(points))]
        self.width = np.maximum(np.ptp(points, axis=0), 1)[:, None]
        self.reference = points.min(axis=0)[:, None] - tuning.BELOW_FRONT * self.width

    def repeated(self, draws: np.ndarray) -> np.ndarray:
        """Until all directions have one."""
        return draws.repeat(max(self.directions.shape[1] // draws.shape[1], 1), axis=1)

    def __call__(self, objectives: np.ndarray) -> np.ndarray:
        """From (rows, goals, draws) to (rows, repeated draws)."""
        heights = np.maximum(objectives - self.reference, 0) / self.width
        pairs = zip(heights.swapaxes(0, 1), self.directions, strict=True)
        return reduce(np.minimum, (self.repeated(h) / d for h, d in pairs)) ** len(self.directions)


class Merit:
    """Values are (rows, quantities, draws). The `predicted` ones of many rows set the scales."""

    def __init__(self, aims: Aims, predicted: np.ndarray) -> None:
        self.aims, self.spread = aims, spread_of(predicted)
        beyond = aims.violation(predicted, self.spread)[:, 0]
        within = (beyond <= np.quantile(beyond, tuning.CLOSEST)) | (len(aims.goals) == 1)
        self.reach = Reach(aims.objectives(predicted[within], self.spread)[..., 0])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Beyond the limits it is minus the violation, so that coming closer is a rise too."""
        beyond = self.reach.repeated(self.aims.violation(values, self.spread))
        return np.where(beyond > 0, -beyond, self.reach(self.aims.objectives(values, self.spread)))
