"""The map between features or targets and what members see: a warp, then a shift and a scale."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from . import tuning
from .observations import Observations
from .warp import Warp


def varies(table: np.ndarray) -> np.ndarray:
    """Columns whose values differ by more than rounding."""
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    return high - low > 4 * np.finfo(float).eps * np.maximum(high, -low)


def is_wild(values: np.ndarray) -> np.ndarray:
    """The few values that a gap, several times as wide as the rest, cuts off from the middle."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < tuning.WILD_MIN_ROWS:
        return np.zeros(len(values), dtype=bool)
    low, high = ordered[len(ordered) // 4], ordered[-1 - len(ordered) // 4]
    while high > low:
        reach = tuning.WILD_GAP * (high - low)
        inside = ordered[(ordered >= low - reach) & (ordered <= high + reach)]
        if (inside[0], inside[-1]) == (low, high):
            few = len(inside) >= (1 - tuning.MOST_WILD) * len(ordered)
            return ((values < low) | (values > high)) & few
        low, high = inside[0], inside[-1]
    return np.zeros(len(values), dtype=bool)


def is_isolated(Z: np.ndarray) -> np.ndarray:
    """Rows far out or alone in their level, which the others cannot predict."""
    isolated = np.zeros(len(Z), dtype=bool)
    for values in Z.T:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        isolated |= counts[places] == 1 if len(counts) == 2 else is_wild(values)
    return isolated & (2 * isolated.sum() < len(Z))


@dataclass(frozen=True)
class Scale:
    """By column. Members see only the `used` ones; a constant one has a spread of zero."""

    used: np.ndarray
    warps: tuple[Warp, ...]
    centre: np.ndarray
    spread: np.ndarray

    @cached_property
    def divisor(self) -> np.ndarray:
        return np.where(self.spread > 0, self.spread, 1.0)[self.used]

    @cached_property
    def _reach(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return tuning.FARTHEST * self.divisor

    @cached_property
    def warped(self) -> list[tuple[int, Warp]]:
        """The columns that a warp changes."""
        return [(column, warp) for column, warp in enumerate(self.warps) if type(warp) is not Warp]

    @cached_property
    def stacked(self) -> list[tuple[list[int], Warp]]:
        """Each kind's columns, and one warp with an array for each field, which takes them all."""
        stacks = []
        for kind in {type(warp) for _, warp in self.warped}:
            columns = [column for column, warp in self.warped if type(warp) is kind]
            stacks.append((columns, kind(*np.transpose([astuple(self.warps[j]) for j in columns]))))
        return stacks

    @cached_property
    def logged(self) -> np.ndarray:
        """By used column."""
        return np.array([type(warp) is not Warp for warp in self.warps], dtype=bool)[self.used]

    def output_of(self, column: int) -> int:
        """The place of a used column among the used."""
        return int(self.used[:column].sum())

    def apply(self, table: np.ndarray) -> np.ndarray:
        scaled = table - self.centre
        for columns, warp in self.stacked:
            scaled[:, columns] = warp.forward(table[:, columns]) - self.centre[columns]
        if not self.used.all():
            scaled = scaled[:, self.used].copy()  # Row by row again, or BLAS would round otherwise.
        np.maximum(np.minimum(scaled, self._reach, out=scaled), -self._reach, out=scaled)
        scaled /= self.divisor
        return scaled

    def slope(self, table: np.ndarray) -> np.ndarray:
        """Of `apply`, for each cell that it returns."""
        slope = np.ones_like(table)
        for columns, warp in self.stacked:
            slope[:, columns] = warp.slope(table[:, columns])
        return slope[:, self.used] / self.divisor

    def stretch(self, differences: np.ndarray) -> np.ndarray:
        """Scaled differences as differences of warped values, with every column."""
        table = np.zeros_like(differences, dtype=float, shape=(len(differences), len(self.used)))
        table[:, self.used] = differences
        return table * self.spread

    def unwarp(self, table: np.ndarray) -> np.ndarray:
        """In place."""
        for columns, warp in self.stacked:
            table[:, columns] = warp.inverse(table[:, columns])
        return table

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return self.unwarp(self.stretch(scaled) + self.centre)

    def undo_slope(self, scaled: np.ndarray) -> np.ndarray:
        warped = self.stretch(scaled) + self.centre
        slope = np.ones_like(warped)
        for columns, warp in self.stacked:
            slope[:, columns] = warp.inverse_slope(warped[:, columns])
        return slope * self.spread


def centre_and_spread(values: np.ndarray, method: str | None) -> tuple[float, float]:
    low, high = values.min(), values.max()
    if method == "standard":
        # Dividing by the range first keeps the squares from overflowing.
        return values.mean(), ((values - low) / (high - low)).std() * (high - low)
    if method == "minmax":
        return (low + high) / 2, (high - low) / 2
    return 0.0, max(high, -low) if method == "max" else 1.0


def fit_scale(
    table: np.ndarray, method: str | None, warps: Sequence[Warp | None], *, robust: bool
) -> Scale:
    """A column without a warp is left out, as if it were constant.

    With `robust`, standardizing ignores wild values, which would squeeze the rest together.
    """
    used = varies(table) & [warp is not None for warp in warps]
    kept = tuple(warp if warp and use else Warp() for warp, use in zip(warps, used, strict=True))
    first_seen = table[np.isnan(table).argmin(axis=0), np.arange(len(used))]
    centre, spread = np.nan_to_num(first_seen), np.zeros(len(used))
    for column in np.flatnonzero(used):
        values = kept[column].forward(table[:, column])
        dropped = np.isnan(values) | (robust and method == "standard" and is_wild(values))
        centre[column], spread[column] = centre_and_spread(values[~dropped], method)
    return Scale(used, kept, centre, spread)


class Warps(NamedTuple):
    """For each feature and each target. None leaves a feature out.

    `own_inputs` has, for each target, the warps of the features that its processes prefer.
    """

    inputs: tuple[Warp | None, ...]
    targets: tuple[Warp, ...]
    own_inputs: tuple[tuple[Warp | None, ...], ...] = ()


class Scales(NamedTuple):
    inputs: Scale
    targets: Scale


def fit_scales(rows: Observations, method: str | None, warps: Warps, *, student: bool) -> Scales:
    inputs = fit_scale(rows.X, method, warps.inputs, robust=True)
    for column in np.flatnonzero(rows.columns.categorical):
        # A category as a whole gets the variance of one input, however rare some levels are.
        features = (rows.columns.column_of_feature == column) & inputs.used
        if features.any():
            shares = np.nanmean(rows.X[:, features], axis=0)
            inputs.centre[features] = shares
            inputs.spread[features] = np.sqrt(shares @ (1 - shares))
    targets = fit_scale(rows.Y, method, warps.targets, robust=student)
    if not targets.used.any():
        targets.used[0] = True  # A network needs an output. A spread of zero discards this one.
    return Scales(inputs, targets)
