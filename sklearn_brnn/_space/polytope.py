"""The points of the unit cube that meet linear constraints: drawing them, and moving among them."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from . import tuning


class Polytope:
    """G u <= h, which some point must meet. Faces that leave no room make the plane it lies in."""

    def __init__(self, G: np.ndarray, h: np.ndarray) -> None:
        sizes, cube = np.linalg.norm(G, axis=1), np.eye(G.shape[1])
        real = (sizes > 0) & np.isfinite(h)
        h = np.concatenate([h[real] / sizes[real], np.ones(len(cube)), np.zeros(len(cube))])
        G = np.vstack([G[real] / sizes[real, None], cube, -cube])
        farthest = np.array([linprog(face, G, h, bounds=(None, None)).x for face in G])
        flat = h - np.einsum("fd,fd->f", G, farthest) < tuning.FLAT
        self.centre = farthest.mean(axis=0)
        self.centre += np.linalg.pinv(G[flat], 1e-10) @ (h[flat] - G[flat] @ self.centre)
        self.plane = null_space(G[flat], 1e-10) if flat.any() else cube
        h[: real.sum()] -= tuning.INSIDE
        self.G, self.h = G[~flat], h[~flat]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Nearly uniform, by hit-and-run (Smith, 1984).

        Directions come from Dikin's ellipsoid at the centre, so a thin shape mixes as a round one.
        """
        points, dimensions = np.tile(self.centre, (count, 1)), self.plane.shape[1]
        if not dimensions:
            return points
        room = self.h - self.G @ self.centre
        _, sizes, axes = np.linalg.svd(self.G @ self.plane / room[:, None], full_matrices=False)
        shape = axes / sizes[:, None] @ self.plane.T
        for _ in range(tuning.LEAST_STEPS + dimensions**2):
            directions = rng.standard_normal((count, dimensions)) @ shape
            rates = directions @ self.G.T / np.maximum(self.h - points @ self.G.T, 1e-300)
            points += (
                rng.uniform(1 / rates.min(axis=1), 1 / rates.max(axis=1))[:, None] * directions
            )
        return points

    def projectors(self, count: int) -> np.ndarray:
        """Onto the directions in which each of so many points may move."""
        return np.tile(self.plane @ self.plane.T, (count, 1, 1))

    def slide(self, points: np.ndarray, goals: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Toward the goals, and along each face that is hit (Rosen, 1960), which `free` loses."""
        for _ in range(self.plane.shape[1] + 1):
            steps = np.einsum("nij,nj->ni", free, goals - points)
            room, speeds = np.maximum(self.h - points @ self.G.T, 0), steps @ self.G.T
            times = np.divide(room, speeds, out=np.full_like(room, 2), where=speeds > 1e-14)
            first = times.min(axis=1, initial=1)
            points = points + first[:, None] * steps
            if (first == 1).all():
                break
            hold(free, self.G[times.argmin(axis=1)] * (first < 1)[:, None])
        return points


def hold(free: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Take these directions out of the projectors. Gives the shortest move by 1 along each."""
    along = np.einsum("nij,nj->ni", free, normals)
    sizes = np.einsum("ni,ni->n", along, normals)[:, None]
    moves = along / np.where(sizes > 1e-12, sizes, np.inf)
    free -= moves[:, :, None] * along[:, None]
    return moves
