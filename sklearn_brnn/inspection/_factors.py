"""Which inputs constraints tie together, so that they can only count as one factor."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from .._space.region import Region

TRIALS = 4096  # Ties that so many rows do not show hardly move an index.


def factors_of(region: Region, rng: np.random.Generator) -> np.ndarray:
    """Each input's factor, numbered from 0.

    A rule does not say what it ties. So an input is tied if another row's value can break it, and
    all such inputs are taken together.
    """
    constraints = region.constraints
    ties = constraints.matrix != 0
    if constraints.rules:
        unit, groups = region.draw(TRIALS, rng), _components(ties)
        other = rng.permutation(unit)
        breaks = [not region.meets(np.where(groups == g, other, unit)).all() for g in groups]
        ties = np.vstack([ties, breaks])
    return _components(ties)


def _components(ties: np.ndarray) -> np.ndarray:
    return connected_components(ties.T @ ties, directed=False)[1]
