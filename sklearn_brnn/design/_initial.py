"""The first runs, before there is a model."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc, rankdata

from .._data.frames import as_own_table
from .._kernel.terms import PROFILES
from .._parameters import check_count, seed_of
from .._space.axes import Levels, by_input, on_levels, read_axis, table_at
from .._space.constraints import read_constraints
from .._space.region import Region
from . import tuning


def initial_design(
    bounds: Any, n: int, *, constraints: Any = None, random_state: Any = None
) -> Any:
    """Spread the first runs evenly, with each level of an input about as often as the others.

    Parameters
    ----------
    bounds : sequence or dict
        For each input, in order or by name: ``(low, high)``, a set of allowed values, a list of a
        category's levels, one value that is held fixed, or a scipy distribution.
    n : int
        Runs. Beyond 500, they are drawn evenly but not picked with care.
    constraints : list, default=None
        As for `suggest`.
    random_state : int, RandomState or None, default=None
        Seeds the design.

    Returns
    -------
    runs : DataFrame or ndarray of shape (n, n_features)
        A frame if `bounds` is a dict.
    """
    check_count(n, "n")
    if not (hasattr(bounds, "__len__") and len(bounds)):
        raise ValueError(
            f"bounds must be a dict or a list, with an entry per input. Got {bounds!r}."
        )
    named = list(bounds) if isinstance(bounds, Mapping) else []
    names = named or [f"x{column}" for column in range(len(bounds))]
    entries = list(bounds.values()) if named else by_input(bounds, names)
    axes = [read_axis(entry, name, None) for entry, name in zip(entries, names, strict=True)]
    labelled = partial(as_own_table, names=named, library=None)
    region = Region(axes, names, read_constraints(constraints or [], names, labelled))
    rng = np.random.default_rng(seed_of(random_state))
    is_small, is_free = n <= tuning.MOST_RUNS, not region.constraints.labels
    unit = _hypercube(axes, n, rng) if is_free else region.draw(max(n, tuning.SPREAD_POINTS), rng)
    if is_small and not (is_free and len(np.unique(unit, axis=0)) == n):
        pool = on_levels(axes, region.draw(tuning.SPREAD_POINTS, rng) if is_free else unit)
        unit = _most_telling(np.unique(pool, axis=0), region, n)
    return labelled(table_at(axes, unit[:n]))


def _hypercube(axes: list, n: int, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube of low discrepancy. Levels take its cells' middles, to be balanced."""
    improved = len(axes) > 1 and 2 < n <= tuning.MOST_RUNS
    unit = qmc.LatinHypercube(
        len(axes), optimization="random-cd" if improved else None, seed=rng
    ).random(n)
    has_levels = [isinstance(axis, Levels) for axis in axes]
    return on_levels(axes, np.where(has_levels, (rankdata(unit, axis=0) - 0.5) / n, unit))


def _most_telling(pool: np.ndarray, region: Region, n: int) -> np.ndarray:
    """Row by row, the one that takes most variance from all others under a Matern process.

    It is one of the rows used least so far, and among those, one whose levels were used least.
    """
    axes, spread = region.axes, pool.std(axis=0)
    levelled = [
        j for j, axis in enumerate(axes) if isinstance(axis, Levels) and j not in region.tied
    ]
    places = [np.unique(pool[:, j], return_inverse=True)[1] for j in levelled]
    plain = np.delete(pool / np.where(spread > 0, spread, 1), levelled, axis=1)
    squares = cdist(plain, plain, "sqeuclidean") + sum(
        2 * (each[:, None] != each) for each in places
    )
    K = PROFILES["matern"].evaluate(squares / (squares.mean() or 1))[0]
    chosen, (uses, crowding) = [], np.zeros((2, len(pool)))
    for _ in range(n):
        totals = K.diagonal() + tuning.FIRST_NOISE
        row = np.lexsort([-np.einsum("ij,ij->i", K, K) / totals, crowding, uses])[0]
        chosen.append(row)
        uses[row] += 1
        crowding += sum(each == each[row] for each in places)
        K -= np.outer(K[row], K[row] / totals[row])
    return pool[chosen]
