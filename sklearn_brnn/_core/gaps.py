"""Uncertainty where an input takes values that the data never showed.

A linearized posterior knows nothing of units that the network lacks. So it is too sure between
the levels of a factorial design, and it saturates far outside the data.
"""

from typing import NamedTuple

import numpy as np

GAPS_KEPT = 8
BETWEEN = 0.5
BEYOND = 4.0
KNEE = 0.5


class Gaps(NamedTuple):
    """Each input's range, its widest empty stretches, and its weight on each output's variance."""

    low: np.ndarray
    high: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray

    def variance(self, X: np.ndarray) -> np.ndarray:
        """For (inputs, rows), a variance as (outputs, rows). It is zero at every training row."""
        span = (self.high - self.low)[:, None]
        outside = np.maximum(self.low[:, None] - X, 0) + np.maximum(X - self.high[:, None], 0)
        outside /= span
        doubt = BEYOND * outside * (outside / (outside + KNEE)) ** 2
        for start, end in zip(self.starts[..., None], self.ends[..., None], strict=True):
            # An arch over the gap, as high as the 4th power of its share of the range.
            arch = 4 * np.maximum(X - start, 0) * np.maximum(end - X, 0) / span**2
            doubt += BETWEEN * arch * ((end - start) / span) ** 2
        return self.weights @ doubt**2


def find_gaps(X: np.ndarray, target_variance: np.ndarray, slopes: np.ndarray) -> Gaps:
    """X is (inputs, rows), and `slopes` has the mean squared slopes, as (outputs, inputs)."""
    starts, ends = np.zeros((2, GAPS_KEPT, len(X)))
    for column, values in enumerate(X):
        levels = np.unique(values)
        widest = np.argsort(-np.diff(levels), kind="stable")[:GAPS_KEPT]
        starts[: len(widest), column] = levels[widest]
        ends[: len(widest), column] = levels[widest + 1]
    # An input that shows no effect may still have one where it was not tried.
    effects = slopes * X.var(axis=1) + target_variance[:, None] / max(len(X), 1)
    weights = target_variance[:, None] * effects / effects.sum(axis=1, keepdims=True)
    return Gaps(X.min(axis=1), X.max(axis=1), starts, ends, weights)
