"""The noise of a new observation."""

from typing import NamedTuple

import numpy as np


class Loudness(NamedTuple):
    """A factor on each output's noise variance that follows the inputs.

    Its logarithm is a quadratic in each feature and in the output's predicted value. These are
    held within `low` and `high`, and mapped to [-1, 1]. Arrays have the outputs first.
    """

    low: np.ndarray
    high: np.ndarray
    coefs: np.ndarray

    def __call__(self, Z: np.ndarray, means: np.ndarray) -> np.ndarray:
        each = zip(means.T, self.low, self.high, self.coefs, strict=True)
        logs = [loudness_terms(Z, mean, low, high) @ coefs for mean, low, high, coefs in each]
        return np.exp(np.column_stack(logs))


def loudness_terms(
    Z: np.ndarray, mean: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    held = np.clip(np.column_stack([Z, mean]), low, high)
    u = 2 * (held - low) / np.where(high > low, high - low, 1) - 1
    return np.column_stack([np.ones(len(u)), u, u**2])


class Noise(NamedTuple):
    """At a weight of 1, which is `weight_unit` on the user's scale.

    `variance` was inferred, and goes by scaled output. `stated` has the standard deviation that
    the user gave for each target, in its own units, or 0. Intervals are for a row of
    `typical_weight` unless the user gives weights.
    """

    variance: np.ndarray
    loudness: Loudness | None
    stated: np.ndarray
    weight_unit: float
    typical_weight: float

    def inferred(self, Z: np.ndarray, means: np.ndarray) -> np.ndarray:
        return self.variance * (self.loudness(Z, means) if self.loudness else np.ones_like(means))
