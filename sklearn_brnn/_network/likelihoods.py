"""Distributions of the noise."""

import numpy as np
from scipy.special import gammaln

from . import tuning
from .data import Point


def _squared_distances(point: Point, beta: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Each row's squared residual in noise standard deviations, as (restarts, rows)."""
    return np.einsum("rk,rkn->rn", beta, point.residuals**2 * (point.data.weights * seen))


def _targets_per_row(point: Point, seen: np.ndarray) -> np.ndarray:
    return np.broadcast_to(seen, point.residuals.shape).sum(axis=1)


class Gaussian:
    def row_weights(
        self, point: Point, beta: np.ndarray, old: np.ndarray, leverage: np.ndarray | float
    ) -> np.ndarray:
        """The factor on each residual's precision. Zeros among the `old` ones stay."""
        return old

    def log_density(self, point: Point, beta: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Of the residuals in noise standard deviations."""
        constants = _targets_per_row(point, seen) * np.log(2 * np.pi)
        return -(_squared_distances(point, beta, seen) + constants).sum(axis=1) / 2


class Student(Gaussian):
    """A Gaussian whose precision varies by row. Training uses each row's expected precision."""

    def row_weights(
        self, point: Point, beta: np.ndarray, old: np.ndarray, leverage: np.ndarray | float
    ) -> np.ndarray:
        seen, dof = old > 0, tuning.STUDENT_DOF
        # A fitted residual understates the true one by the mean leverage.
        distances = _squared_distances(point, beta, seen) + leverage
        expected = (dof + _targets_per_row(point, seen)) / (dof + distances)
        return point.data.weights * seen * expected[:, None]

    def log_density(self, point: Point, beta: np.ndarray, seen: np.ndarray) -> np.ndarray:
        size, dof = _targets_per_row(point, seen), tuning.STUDENT_DOF
        power = (dof + size) / 2
        constants = gammaln(power) - gammaln(dof / 2) - size / 2 * np.log(dof * np.pi)
        misfits = power * np.log1p(_squared_distances(point, beta, seen) / dof)
        return (constants - misfits).sum(axis=1)
