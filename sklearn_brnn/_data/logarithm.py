"""The logarithm of a column that keeps to one side of zero."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from . import tuning
from .warp import Warp

MAX_EXPONENT = 700.0  # exp overflows soon after.


@dataclass(frozen=True)
class Logarithm(Warp):
    """sign * log(max(sign * value, floor)).

    If the column had zeros, `resolution` is its smallest other size, and a zero means "less than
    that". Otherwise it is 0.
    """

    sign: float
    floor: float
    resolution: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        sizes = np.abs(values)
        smallest = float(sizes[sizes > 0].min())
        resolution = smallest if (sizes == 0).any() else 0.0
        return cls(-1.0 if (values < 0).any() else 1.0, smallest / tuning.FLOOR_RATIO, resolution)

    @classmethod
    def offer(cls, values: np.ndarray) -> Self | None:
        sizes = np.unique(np.abs(values[(values > 0) | (values < 0)]))
        one_sided = not ((values > 0).any() and (values < 0).any())
        # On two levels a logarithm changes nothing that the data can judge.
        if one_sided and len(sizes) > 2 and sizes[-1] / tuning.MIN_LOG_RATIO > sizes[0]:
            return cls.of(values)
        return None

    def forward(self, values: np.ndarray) -> np.ndarray:
        return self.sign * np.log(np.maximum(self.sign * values, self.floor))

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        return self.sign * self.inverse_slope(warped)

    def slope(self, values: np.ndarray) -> np.ndarray:
        sizes = self.sign * values
        return (sizes >= self.floor) / np.maximum(sizes, self.floor)

    def inverse_slope(self, warped: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(self.sign * warped, MAX_EXPONENT))

    def write_forward(self, value: str) -> str:
        sign = "-" if self.sign < 0 else ""
        return f"{sign}log(max({sign}({value}), {self.floor!r}))"

    def write_inverse(self, warped: str) -> str:
        sign = "-" if self.sign < 0 else ""
        return f"{sign}exp(min({sign}({warped}), {MAX_EXPONENT}))"

    def undefined(self, values: np.ndarray) -> np.ndarray:
        return self.sign * values <= 0

    def stand_in(self, predicted: np.ndarray) -> np.ndarray:
        return self.sign * np.clip(self.inverse_slope(predicted), self.floor, self.resolution)

    def shortfall(self, values: np.ndarray) -> np.ndarray:
        lowest = 0.0 if self.resolution else self.floor
        return -self.sign * np.log1p(np.maximum(lowest - self.sign * values, 0) / self.floor)

    def interval(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ends = [self.inverse(lower), self.inverse(upper)]
        inner = ends[self.sign < 0]
        inner[np.abs(inner) <= self.resolution] = 0
        return ends[0], ends[1]

    def std(self, centre: np.ndarray, warped_std: np.ndarray) -> np.ndarray:
        outer = self.inverse_slope(centre + self.sign * warped_std)
        return -outer * np.expm1(-2 * warped_std) / 2

    def mean_shift(self, values: np.ndarray, predicted: np.ndarray, variance: float) -> float:
        """Log-normal noise needs half its variance, unless the total clearly needs less."""
        shares, medians = values / values.sum(), self.inverse(predicted) / values.sum()
        standard_error = np.linalg.norm(shares - medians / medians.sum())
        most = 2 * standard_error - np.log(medians.sum())
        return self.sign * float(np.clip(most, 0, variance / 2))
