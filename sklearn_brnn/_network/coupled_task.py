"""The evidence and the re-estimates where there are offsets of groups, or slopes."""

from dataclasses import dataclass

import numpy as np

from .._data.tuning import GROUP_POWER, NOISE_RATE
from .coupled import Coupled
from .curvature import Complexity, Curvature, Precisions
from .data import Point
from .task import MIN_NOISE_DOF, Task


@dataclass(frozen=True)
class CoupledTask(Task):
    """The noise is Gaussian. `pilot_variances` is ([offsets, slopes], outputs)."""

    pilot_variances: np.ndarray

    def first_variances(self, beta: np.ndarray) -> np.ndarray:
        return np.maximum(self.pilot_variances, [self.data.nugget, 1 / beta])

    def noise_dof(self, precisions: Precisions, complexity: Complexity) -> np.ndarray:
        values = precisions._replace(row_weights=precisions.row_weights[..., : self.data.n_sites])
        gamma = complexity.output_gamma - np.asarray(complexity.parts)[:, 1]
        return super().noise_dof(values, complexity._replace(output_gamma=gamma))

    def reestimate(
        self,
        point: Point,
        old: Curvature,
        complexity: Complexity,
        caution: np.ndarray,
        held: np.ndarray,
    ) -> Precisions:
        """Each variance is a sum of squares over its degrees of freedom, as MacKay's are."""
        assert isinstance(old, Coupled)
        data, (_, _, row_weights, before) = self.data, old.precisions
        offsets, left = old.offsets(point.residuals)
        squares, n = row_weights * left**2, data.n_sites
        new = super().reestimate(point, old, complexity, caution, held)

        gamma, leverage = np.asarray(complexity.parts).swapaxes(0, 1)
        tau2 = old.group_variance[..., 0]
        # The gamma prior on their spread is that of the processes.
        of_groups = (offsets**2).sum(axis=2) + 2 * GROUP_POWER * tau2
        of_groups /= np.maximum(gamma, 0) + NOISE_RATE * np.sqrt(tau2 / data.target_variance)
        dof = np.maximum(np.count_nonzero(row_weights[..., n:], axis=2) - leverage, MIN_NOISE_DOF)
        variances = np.stack([of_groups, squares[..., n:].sum(axis=2) / dof], axis=1)
        variances = np.where(
            held[:, None, None], np.asarray(before), np.maximum(variances, data.nugget)
        )
        return new._replace(variances=variances)

    def log_evidence(self, curvature: Curvature, complexity: Complexity) -> np.ndarray:
        seen, twice = curvature.B > 0, 2 * curvature.objective(curvature.point)
        count, factor = seen.sum(axis=(1, 2)), np.ones(len(twice))
        if np.equal(*self.data.noise_bounds).any():
            factor /= np.maximum(twice / count, 1)
        log_precisions = np.log(np.where(seen, curvature.B, 1)).sum(axis=(1, 2))
        log_precisions += count * np.log(factor / (2 * np.pi))
        return (log_precisions - factor * twice - complexity.log_volume_ratio) / 2
