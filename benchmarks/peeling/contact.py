"""Lennard-Jones adhesion and adhesive friction, per unit of reference area."""

import numpy as np

HAMAKER = 0.1
R0 = 0.4
FRICTION = 0.3
PENALTY = 5.0
REST_GAP = R0 / 15 ** (1 / 6)
FRICTION_CUTOFF = R0 / 5 ** (1 / 6)


def normal_traction(gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The traction, repulsion positive, and its derivative by the gap."""
    strength = HAMAKER / (2 * np.pi * R0**3)
    cube = (R0 / gap) ** 3
    return strength * (cube**3 / 45 - cube / 3), strength * (cube - cube**3 / 5) / gap


def respond(positions: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, ...]:
    """Resisting tractions (nodes, 2), their tangents (nodes, 2, 2) and the new anchors.

    A node sticks to its anchor through a penalty spring. The return map drags the anchor
    along once the spring would pass the sliding threshold.
    """
    x, gap = positions.T
    normal, normal_slope = normal_traction(gap)
    near = gap < FRICTION_CUTOFF
    strongest_adhesion = normal_traction(np.array(FRICTION_CUTOFF))[0]
    threshold = near * FRICTION * (normal - strongest_adhesion)
    spring = PENALTY * (x - anchors)
    sticks = np.abs(spring) < threshold
    friction = np.where(sticks, spring, np.sign(spring) * threshold)

    tangents = np.zeros((len(x), 2, 2))
    tangents[:, 0, 0] = PENALTY * sticks
    tangents[:, 0, 1] = (near & ~sticks) * np.sign(spring) * FRICTION * normal_slope
    tangents[:, 1, 1] = -normal_slope
    return np.column_stack([friction, -normal]), tangents, x - friction / PENALTY
