"""The noise of a new observation."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .._blocks import BLOCK_ROWS, row_blocks


class VarianceFunction(NamedTuple):
    """A factor on each output's noise variance that follows the inputs.

    Its logarithm is a sum of curves: one for each feature, and one for the output's predicted
    value. These are held within `low` and `high`. Arrays have the outputs first.
    """

    low: np.ndarray
    high: np.ndarray
    coefs: np.ndarray

    def __call__(self, Z: np.ndarray, means: np.ndarray) -> np.ndarray:
        logs = np.zeros_like(means)
        for k, rows in product(
            np.flatnonzero(self.coefs.any(axis=1)), row_blocks(len(Z), BLOCK_ROWS)
        ):
            terms = variance_terms(Z[rows], means[rows, k], self.low[k], self.high[k])
            logs[rows, k] = terms @ self.coefs[k]
        return np.exp(logs)


def variance_terms(
    Z: np.ndarray, mean: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    held = np.clip(np.column_stack([Z, mean]), low, high)
    u = 2 * (held - low) / np.where(high > low, high - low, 1) - 1
    # The finer a term, the smaller, so that one ridge penalty keeps the curves smooth.
    waves = [np.cos(np.pi * u) / 2, np.sin(np.pi * u) / 3, np.cos(2 * np.pi * u) / 5]
    return np.column_stack([np.ones(len(u)), u, *waves])


class Noise(NamedTuple):
    """At a weight of 1, which is `weight_unit` on the user's scale.

    `variance` was inferred, and goes by scaled output. `stated` has the standard deviation that
    the user gave for each target, in its own units, or 0. Intervals are for a row of
    `typical_weight` unless the user gives weights. `group_variance` is that of a new group's
    offset, by scaled output, which no weight lessens.
    """

    variance: np.ndarray
    function: VarianceFunction | None
    stated: np.ndarray
    weight_unit: float
    typical_weight: float
    group_variance: np.ndarray

    def inferred(self, Z: np.ndarray, means: np.ndarray) -> np.ndarray:
        if not self.function:
            return np.broadcast_to(self.variance, means.shape)
        return self.variance * self.function(Z, means)
