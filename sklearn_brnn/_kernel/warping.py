"""The transforms that a process learns: each column between its own values and their logarithm.

A column's range is mapped to [0, 1], and then by log(1 + (e^c - 1) u) / c. The curvature c = 0
changes nothing, and c = log(max / min) gives the logarithm. A column that comes as logarithms is
mapped by the inverse function instead, which gives the powers of its values.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.tuning import STRAIGHT_BEYOND
from . import tuning

Curve = tuple[np.ndarray, np.ndarray]  # Values, and their slopes.
STEPS = tuning.DIFFERENCE_STEP * np.array([[[0]], [[1]], [[-1]]])


def _logarithmic(u: np.ndarray, c: np.ndarray) -> Curve:
    """It goes on straight well before its pole."""
    k, edge = np.expm1(c), np.exp(np.minimum(c, 0)) / STRAIGHT_BEYOND
    held = np.maximum(k * u, edge - 1)
    return (np.log1p(held) + (k * u - held) / edge) / c, k / c / (1 + held)


def _exponential(u: np.ndarray, c: np.ndarray) -> Curve:
    """The inverse function. It goes on straight well before it explodes."""
    k, held = np.expm1(c), np.minimum(c * u, np.maximum(c, 0) + np.log(STRAIGHT_BEYOND))
    growth = np.exp(held)
    return (np.expm1(held) + growth * (c * u - held)) / k, growth * (c / k)


def bend(u: np.ndarray, curvature: np.ndarray, exponential: np.ndarray) -> Curve:
    c = np.where(curvature == 0, np.finfo(float).eps ** 2, curvature)
    if exponential.all() or not exponential.any():
        return (_exponential if exponential.any() else _logarithmic)(u, c)
    pairs = zip(_exponential(u, c), _logarithmic(u, c), strict=True)
    values, slopes = (np.where(exponential, *pair) for pair in pairs)
    return values, slopes


@dataclass(frozen=True)
class Warping:
    """By column, (bend((x - low) / width) - centre) / spread."""

    low: np.ndarray
    width: np.ndarray
    curvature: np.ndarray
    exponential: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    def __call__(self, table: np.ndarray) -> Curve:
        values, slopes = bend((table - self.low) / self.width, self.curvature, self.exponential)
        return (values - self.centre) / self.spread, slopes / (self.width * self.spread)

    @cached_property
    def inverse(self) -> "Warping":
        centre, spread = -self.low / self.width, 1 / self.width
        low, width = -self.centre / self.spread, 1 / self.spread
        return Warping(low, width, self.curvature, ~self.exponential, centre, spread)


@dataclass(frozen=True)
class Standardized:
    """Training columns under any curvature, with the `typical` rows at a mean of 0.

    `typical` has weights that sum to 1 for each column. `size` is the spread that each is given.
    Curvatures are those of the `free` columns, or None for zeros. They add to the `base`.
    """

    table: np.ndarray
    low: np.ndarray
    width: np.ndarray
    exponential: np.ndarray
    typical: np.ndarray
    size: np.ndarray
    free: np.ndarray
    base: np.ndarray | float = 0.0

    @cached_property
    def unit(self) -> np.ndarray:
        return (self.table - self.low) / self.width

    def _bent(self, curvature: np.ndarray) -> tuple[np.ndarray, ...]:
        values, slopes = bend(self.unit, curvature, self.exponential)
        centre = (self.typical * values).sum(axis=-2, keepdims=True)
        spread = np.sqrt((self.typical * (values - centre) ** 2).sum(axis=-2, keepdims=True))
        return values, slopes, centre, np.where(spread > 0, spread / self.size, 1)

    def _of_all(self, curvature: np.ndarray | None) -> np.ndarray:
        every = np.zeros(len(self.free))
        every[self.free] = 0 if curvature is None else curvature
        return every + self.base

    def warping(self, curvature: np.ndarray | None) -> Warping:
        *_, centre, spread = self._bent(every := self._of_all(curvature))
        return Warping(self.low, self.width, every, self.exponential, centre[0], spread[0])

    @cached_property
    def _straight(self) -> Curve:
        values, slopes = self.warping(None)(self.table)
        return values[None], slopes[None]

    def __call__(self, curvature: np.ndarray | None) -> Curve:
        """At the curvature and a small step to either side, as (3, rows, columns)."""
        if curvature is None:
            return self._straight
        values, slopes, centre, spread = self._bent(self._of_all(curvature) + STEPS)
        return (values - centre) / spread, slopes / (self.width * spread)


def by_curvature(values: np.ndarray) -> np.ndarray:
    """The central difference of what `Standardized` gives."""
    return (values[1] - values[2]) / (2 * tuning.DIFFERENCE_STEP)
