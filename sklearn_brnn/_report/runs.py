"""The training table as the user gave it, which later decisions refer to."""

from typing import NamedTuple

import numpy as np

from .._posterior.predictive import Predictive
from . import tuning
from .domain import Domain, find_domain


class Runs(NamedTuple):
    """X is encoded. `fitted` marks the rows that had weight and a target, and were not set aside.

    `loo_interval` is the 95% interval of each leave-one-out prediction, as (2, rows, targets).
    """

    X: np.ndarray
    Y: np.ndarray
    fitted: np.ndarray
    loo_interval: np.ndarray

    @property
    def failed(self) -> np.ndarray:
        """The rows without any target."""
        return np.asarray(np.isnan(self.Y).all(axis=1))


class Support(NamedTuple):
    """The range of each column's values, or of its levels' positions, and the rows' domain."""

    low: np.ndarray
    high: np.ndarray
    had_holes: np.ndarray
    domain: Domain | None

    def holds(self, predictive: Predictive, X: np.ndarray) -> np.ndarray:
        inside = np.where(np.isnan(X), self.had_holes, (self.low <= X) & (self.high >= X))
        near = self.domain.holds(predictive.located(X)) if self.domain else True
        return np.logical_and(inside.all(axis=1), near)


def find_support(predictive: Predictive, runs: Runs, ranges: np.ndarray) -> Support:
    X, (low, high) = runs.X[runs.fitted], ranges
    margin = tuning.SAME_VALUE * np.maximum(np.abs(low), np.abs(high))
    # The domain judges the inputs that the model reads. Others were constant, up to rounding.
    read = np.bincount(predictive.columns.column_of_feature, predictive.scales.inputs.used) > 0
    margin = np.where(read, np.inf, margin + high - low)
    domain = find_domain(np.unique(predictive.located(X), axis=0)) if read.any() else None
    return Support(low - margin, high + margin, np.isnan(X).any(axis=0), domain)
