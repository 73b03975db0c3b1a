"""The logarithm of a column that keeps to one side of zero."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from . import tuning
from .warp import Warp

MAX_EXPONENT = 700.0  # exp overflows soon after.


@dataclass(frozen=True)
class Logarithm(Warp):
    """sign * log(max(sign * value, floor)). Its inverse goes on straight from exp(`limit`).

    If the column had zeros, `resolution` is its smallest other size, and a zero means "less than
    that". So does a reading just across zero. Otherwise it is 0.
    """

    sign: float
    floor: float
    resolution: float
    limit: float = MAX_EXPONENT

    @classmethod
    def offer(cls, values: np.ndarray) -> Self | None:
        """For a column that the user left to us, or None if a logarithm could not suit it."""
        sign = -1.0 if np.fmin.reduce(values) < -np.fmax.reduce(values) else 1.0
        sizes = np.unique(sign * values[sign * values > 0])
        # On two levels a logarithm changes nothing that the data can judge.
        if len(sizes) <= 2 or sizes[-1] / tuning.MIN_LOG_RATIO < sizes[0]:
            return None
        if (lowest := np.fmin.reduce(sign * values)) < -np.median(sizes) / tuning.FLOOR_RATIO:
            return None
        smallest, (low, high) = float(sizes[0]), np.log(sizes[[0, -1]]).tolist()
        limit = min(high + max(np.log(tuning.STRAIGHT_BEYOND), (high - low) / 2), MAX_EXPONENT)
        return cls(sign, smallest / tuning.FLOOR_RATIO, smallest * bool(lowest <= 0), limit)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return self.sign * np.log(np.maximum(self.sign * values, self.floor))

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        held = np.minimum(self.sign * warped, self.limit)
        beyond = np.log1p(np.maximum(self.sign * warped - self.limit, 0))
        return self.sign * np.exp(np.minimum(held + beyond, MAX_EXPONENT))

    def slope(self, values: np.ndarray) -> np.ndarray:
        sizes = self.sign * values
        return (sizes >= self.floor) / np.maximum(sizes, self.floor)

    def inverse_slope(self, warped: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(self.sign * warped, self.limit))

    def undefined(self, values: np.ndarray) -> np.ndarray:
        return self.sign * values <= 0

    def stand_in(self, predicted: np.ndarray) -> np.ndarray:
        return self.sign * np.clip(self.inverse_slope(predicted), self.floor, self.resolution)

    def censored(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        undefined, edge = self.undefined(values), self.sign * max(self.resolution, self.floor)
        return -self.sign * undefined, np.where(undefined, edge, values)

    def shortfall(self, values: np.ndarray) -> np.ndarray:
        lowest = np.where(self.resolution, 0.0, self.floor)
        return -self.sign * np.log1p(np.maximum(lowest - self.sign * values, 0) / self.floor)

    def interval(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ends = [self.inverse(lower), self.inverse(upper)]
        inner = ends[self.sign < 0]
        inner[np.abs(inner) <= self.resolution] = 0
        return ends[0], ends[1]

    def std(self, centre: np.ndarray, warped_std: np.ndarray) -> np.ndarray:
        return self.inverse(centre + warped_std) / 2 - self.inverse(centre - warped_std) / 2

    def mean_shift(self, values: np.ndarray, predicted: np.ndarray, variance: float) -> float:
        """Log-normal noise needs half its variance, unless the total clearly needs less."""
        shares, medians = values / values.sum(), self.inverse(predicted) / values.sum()
        standard_error = np.linalg.norm(shares - medians / medians.sum())
        most = 2 * standard_error - np.log(medians.sum())
        return self.sign * float(np.clip(most, 0, variance / 2))
