"""Which targets follow each other so closely that a few components can stand for them."""

from typing import NamedTuple

import numpy as np

from .._data.components import (
    common_spreads,
    filled,
    infer_scores,
    leading_components,
    residuals_by_others,
)
from .._data.observations import Observations
from .._data.scale import Scale
from .._data.training import thinned
from .._data.warp import Warp
from . import tuning


class Components(NamedTuple):
    """`scale` uses the related targets. `scores` is (rows, components).

    `table` is the scaled targets without holes. Only noise follows the first `clear` components.
    """

    scale: Scale
    table: np.ndarray
    components: np.ndarray
    scores: np.ndarray
    clear: int

    def slopes_of(self, rows: Observations, chosen: slice) -> np.ndarray | None:
        """The slopes of some scores. Each needs those of all related targets."""
        if rows.slopes is None:
            return None
        scaled = rows.slopes[:, self.scale.used] * self.scale.slope(rows.Y)[..., None]
        return self.components[chosen] @ scaled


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
    return max(min(tuning.MOST_COMPONENTS, table.shape[1] // 2, len(table) // 2), 1)


def find_related(rows: Observations, warps: list[Warp | None], trusted: np.ndarray) -> np.ndarray:
    """A mask of the targets that have a warp, and that the others predict."""
    chosen = np.flatnonzero(trusted)[thinned(int(trusted.sum()), tuning.PILOT_SITES)]
    scale, T = _scaled(rows.Y, warps, trusted)
    residuals = residuals_by_others(filled(T[chosen], _most(T[chosen])), _most(T[chosen]))[0]
    related = scale.used.copy()
    related[related] = np.mean(residuals**2, axis=0) < tuning.MOST_UNIQUE
    return related


def find_components(
    rows: Observations, warps: list[Warp | None], trusted: np.ndarray
) -> Components:
    """From the trusted rows, with scores for all."""
    scale, T = _scaled(rows.Y, warps, trusted)
    weights, table = rows.weights[trusted], filled(T[trusted], _most(T[trusted]))
    mean = weights @ table / weights.sum()
    scale.centre[scale.used] += mean * scale.divisor
    table, T = table - mean, T - mean
    clear = residuals_by_others(table[thinned(len(table), tuning.PILOT_SITES)], _most(table))[1]
    squares, components = leading_components(np.sqrt(weights)[:, None] * table, T.shape[1] // 2 + 1)
    whole = np.nan_to_num(T)
    whole[trusted] = table
    scores = whole @ components.T
    if np.isnan(T).any():
        # A row with a long gap may say next to nothing of some scores. They are then missing too.
        count = min(max(clear, 1), len(components))
        variance = infer_scores(T, components[:count], squares[count - 1] / squares[:count])[1]
        scores[:, :count][variance > tuning.MOST_VAGUE * np.median(variance, axis=0)] = np.nan
    return Components(scale, whole, components, scores, clear)
