"""Which targets follow each other so closely that a few shapes can stand for them."""

from typing import NamedTuple

import numpy as np

from .._data.observations import Observations
from .._data.scale import Scale
from .._data.shapes import (
    common_spreads,
    filled,
    infer_amounts,
    leading_shapes,
    residuals_by_others,
)
from .._data.training import thinned
from .._data.warp import Warp
from .._kernel.fitting import generic_residuals
from . import tuning


class Shapes(NamedTuple):
    """`scale` uses the related targets. `amounts` is (rows, shapes).

    `table` is the scaled targets without holes. Beyond the first `clear` shapes lies only noise.
    """

    scale: Scale
    table: np.ndarray
    shapes: np.ndarray
    amounts: np.ndarray
    clear: int


def _scaled(
    Y: np.ndarray, warps: list[Warp | None], trusted: np.ndarray
) -> tuple[Scale, np.ndarray]:
    """`fit_scale` would do, but takes the columns one by one."""
    used, kept = np.array([warp is not None for warp in warps]), tuple(w or Warp() for w in warps)
    centre, spread = np.nan_to_num(np.fmin.reduce(Y)), np.zeros(len(used))
    warped = Scale(used, kept, 0 * centre, spread).apply(Y)
    low = np.fmin.reduce(warped[trusted])
    width = np.fmax.reduce(warped[trusted]) - low
    unit = (warped[trusted] - low) / width
    centre[used], spread[used] = (
        low + width * np.nanmean(unit, 0),
        common_spreads(width * np.nanstd(unit, 0)),
    )
    return Scale(used, kept, centre, spread), (warped - centre[used]) / spread[used]


def _most(table: np.ndarray) -> int:
    return max(min(tuning.MOST_SHAPES, table.shape[1] // 2, len(table) // 2), 1)


def find_related(
    rows: Observations, Z: np.ndarray, warps: list[Warp | None], trusted: np.ndarray
) -> np.ndarray:
    """A mask of the targets. `Z` has each row's scaled inputs. A target without a warp is left out.

    A target is on its own if the others say little of it, or leave a part that the inputs predict.
    """
    chosen = np.flatnonzero(trusted)[thinned(int(trusted.sum()), tuning.PILOT_SITES)]
    scale, T = _scaled(rows.Y, warps, trusted)
    residuals = residuals_by_others(filled(T[chosen], _most(T[chosen])), _most(T[chosen]))[0]
    unique = np.mean(residuals**2, axis=0)
    smooth = (
        np.mean(generic_residuals(Z[chosen], residuals) ** 2, axis=0) < tuning.PREDICTABLE * unique
    )
    related = scale.used.copy()
    related[related] = unique < np.where(smooth, *tuning.MOST_UNIQUE)
    return related


def find_shapes(rows: Observations, warps: list[Warp | None], trusted: np.ndarray) -> Shapes:
    """From the trusted rows, with amounts for all."""
    scale, T = _scaled(rows.Y, warps, trusted)
    weights, table = rows.weights[trusted], filled(T[trusted], _most(T[trusted]))
    mean = weights @ table / weights.sum()
    scale.centre[scale.used] += mean * scale.divisor
    table, T = table - mean, T - mean
    clear = residuals_by_others(table[thinned(len(table), tuning.PILOT_SITES)], _most(table))[1]
    squares, shapes = leading_shapes(np.sqrt(weights)[:, None] * table, T.shape[1] // 2 + 1)
    whole = np.nan_to_num(T)
    whole[trusted] = table
    amounts = whole @ shapes.T
    if np.isnan(T).any():
        # A row with a long gap may say next to nothing of some amounts. They are then missing too.
        count = min(max(clear, 1), len(shapes))
        doubt = infer_amounts(T, shapes[:count], squares[count - 1] / squares[:count])[1]
        amounts[:, :count][doubt > tuning.MOST_DOUBT * np.median(doubt, axis=0)] = np.nan
    return Shapes(scale, whole, shapes, amounts, clear)
