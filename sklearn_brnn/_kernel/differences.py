"""From a process's values at its points to what was observed, and back.

The points are the sites, and then for each slope a point a step ahead, and then one a step behind.
The observations are the values at the sites, and then the central differences. Both maps are
linear, work along the first axis, and change nothing where there are no `steps`.
"""

import numpy as np


def observed(at_points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    if not len(steps):
        return at_points
    values, ahead, behind = np.split(at_points, [-2 * len(steps), -len(steps)])
    return np.concatenate([values, ((ahead - behind).T / (2 * steps)).T])


def by_point(by_observation: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The transpose of `observed`."""
    if not len(steps):
        return by_observation
    values, slopes = np.split(by_observation, [-len(steps)])
    return np.concatenate([values, ahead := (slopes.T / (2 * steps)).T, -ahead])
