"""Model discrepancy: where there were no runs, and where a value was set aside.

A member's variance takes its form as given. So it is too sure between the levels of a factorial
design or off the axes of a one-at-a-time design, and it levels off far from the data. Each term
gives a variance as (rows, outputs), and is zero at the training rows.
"""

from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from .._blocks import by_blocks
from .._data.training import TrainingSet, thinned
from .._program.symbols import Symbols, squared_distances
from . import tuning


class Discrepancy(Protocol):
    def variance(self, Z: np.ndarray) -> np.ndarray: ...


def _soft_onset(distance: np.ndarray, knee: float) -> np.ndarray:
    return distance * (distance / (distance + knee)) ** 2


class Gaps(NamedTuple):
    """Each feature's range, its widest empty stretches, and its weight on each output."""

    low: np.ndarray
    high: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    between: float
    beyond: float
    knee: float

    def variance(self, Z: np.ndarray) -> np.ndarray:
        span = self.high - self.low
        outside = (np.maximum(self.low - Z, 0) + np.maximum(Z - self.high, 0)) / span
        std = self.beyond * _soft_onset(outside, self.knee)
        for start, end in zip(self.starts, self.ends, strict=True):
            # An arch over the gap, as high as the 4th power of its share of the range.
            arch = 4 * np.maximum(Z - start, 0) * np.maximum(end - Z, 0) / span**2
            std += self.between * arch * ((end - start) / span) ** 2
        return std**2 @ self.weights.T


def find_gaps(Z: np.ndarray, weights: np.ndarray) -> Gaps:
    starts, ends = np.zeros((2, tuning.GAPS_KEPT, Z.shape[1]))
    for feature, values in enumerate(Z.T):
        levels = np.unique(values)
        widest = np.argsort(-np.diff(levels), kind="stable")[: tuning.GAPS_KEPT]
        starts[: len(widest), feature] = levels[widest]
        ends[: len(widest), feature] = levels[widest + 1]
    shape = tuning.BETWEEN, tuning.BEYOND, tuning.KNEE
    return Gaps(Z.min(axis=0), Z.max(axis=0), starts, ends, weights, *shape)


def _to_nearest(rows: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Each row's distance to the nearest site, which a matrix product finds quickest."""
    if isinstance(rows, Symbols):
        return np.sqrt(squared_distances(rows, sites).least())
    centred = sites - sites[0]
    nearness = (rows - sites[0]) @ centred.T
    nearness -= (centred**2).sum(axis=1) / 2
    return np.linalg.norm(rows - sites[nearness.argmax(axis=1)], axis=1)


class Distance(NamedTuple):
    """Grows with the distance to the nearest site, once that passes `reach`.

    `metric` multiplies the features, and `sites` have been multiplied by it.
    """

    metric: np.ndarray
    sites: np.ndarray
    reach: float
    knee: float
    weights: np.ndarray

    def variance(self, Z: np.ndarray) -> np.ndarray:
        excess = np.maximum(_to_nearest(Z * self.metric, self.sites) - self.reach, 0)
        return np.outer(_soft_onset(excess, self.knee) ** 2, self.weights)


def find_distance(Z: np.ndarray, metric: np.ndarray, target_variance: np.ndarray) -> Distance:
    """A long table is thinned to a few sites, and to more until all its rows are within reach."""

    def distances(rows: np.ndarray) -> np.ndarray:
        return _to_nearest(rows * metric, newest)

    chosen = thinned(len(Z), tuning.REFERENCE_SITES)
    sites = newest = np.unique(Z[chosen] * metric, axis=0)
    nearest = np.sort(cdist(sites, sites), axis=1)[:, :2].max(axis=1)
    reach = tuning.REACH * float(np.quantile(nearest, tuning.REACH_QUANTILE))
    while len(Z := Z[(by_blocks(distances, Z) > reach) & ~chosen]):
        chosen = thinned(len(Z), tuning.REFERENCE_SITES)
        sites = np.vstack([sites, newest := np.unique(Z[chosen] * metric, axis=0)])
    return Distance(metric, sites, reach, tuning.REMOTE_KNEE, tuning.REMOTE**2 * target_variance)


class NearOutliers(NamedTuple):
    """A row that was set aside may be real, so the std there is as large as its residual.

    It falls to zero at `radii`, the distances to the nearest sites that were kept.
    """

    metric: np.ndarray
    rows: np.ndarray
    radii: np.ndarray
    squared_residuals: np.ndarray

    def variance(self, Z: np.ndarray) -> np.ndarray:
        closeness = np.maximum(1 - squared_distances(Z * self.metric, self.rows) / self.radii**2, 0)
        return closeness**2 @ self.squared_residuals


def near_outliers(
    training: TrainingSet, metric: np.ndarray, outliers: np.ndarray, residuals: np.ndarray
) -> NearOutliers:
    """One entry for each cell of `residuals` that is not zero."""
    rows, outputs = np.nonzero(residuals)
    radii = np.zeros(len(rows))
    for output in np.unique(outputs):
        sites, own = training.Z[~np.isnan(training.T[:, output])] * metric, outputs == output
        radii[own] = by_blocks(partial(_to_nearest, sites=sites), outliers[rows[own]] * metric)
    squares = residuals[rows] ** 2 * np.eye(residuals.shape[1])[outputs]
    # Beside other readings of the same inputs, a lone one is no sign of a feature.
    alone = radii > 1e-6
    return NearOutliers(metric, outliers[rows[alone]] * metric, radii[alone], squares[alone])
