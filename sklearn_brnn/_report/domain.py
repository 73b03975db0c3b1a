"""Where the training rows support the model.

A row must lie near one of them, in units that undo the inputs' correlations, and not far beyond
their range in any input. Held-out training rows set both limits, as in conformal prediction.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .._data.training import folds, thinned
from . import tuning


class _Cloud(NamedTuple):
    whitener: np.ndarray
    sites: np.ndarray
    middle: np.ndarray
    half_range: np.ndarray

    @classmethod
    def of(cls, Z: np.ndarray, spread: np.ndarray) -> "_Cloud":
        standardized = (Z - Z.mean(axis=0)) / spread
        values, vectors = np.linalg.eigh(standardized.T @ standardized / len(Z))
        # Few rows are thin in some directions by chance.
        floor = tuning.THINNEST + (Z.shape[1] / len(Z)) ** 2
        whitener = vectors / np.sqrt(np.abs(values) + floor) / spread[:, None]
        half_range = np.ptp(Z, axis=0) / 2
        middle = Z.min(axis=0) + half_range
        return cls(whitener, Z @ whitener, middle, np.where(half_range > 0, half_range, np.inf))

    def strangeness(self, Z: np.ndarray) -> np.ndarray:
        """Each row's distance to the nearest site, and its furthest input in half ranges."""
        distance = cdist(Z @ self.whitener, self.sites).min(axis=1)
        reach = (np.abs(Z - self.middle) / self.half_range).max(axis=1, initial=0)
        return np.column_stack([distance, reach])


class Domain(NamedTuple):
    cloud: _Cloud
    limits: np.ndarray

    def holds(self, Z: np.ndarray) -> np.ndarray:
        return (self.cloud.strangeness(Z) <= self.limits * (1 + 1e-6)).all(axis=1)


def find_domain(Z: np.ndarray) -> Domain:
    """From the distinct, scaled training rows."""
    spread, chosen = Z.std(axis=0), thinned(len(Z), tuning.DOMAIN_SITES)
    spread[spread == 0] = 1
    chosen[Z.argmin(axis=0)] = chosen[Z.argmax(axis=0)] = True
    Z = Z[chosen]
    cloud = _Cloud.of(Z, spread)
    if len(Z) < 2:
        return Domain(cloud, np.zeros(2))
    masks = folds(len(Z), tuning.DOMAIN_FOLDS)
    held_out = np.vstack([_Cloud.of(Z[~out], spread).strangeness(Z[out]) for out in masks])
    rank = min(int((1 - tuning.STRANGE_SHARE / 2) * (len(Z) + 1)), len(Z))
    distance, reach = np.sort(held_out, axis=0)[rank - 1]
    return Domain(cloud, np.array([distance, max(reach, 1)]))
