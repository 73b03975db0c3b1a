"""What a restart is asked to do: its evidence, and the re-estimates of its precisions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from . import tuning
from .curvature import Complexity, Curvature, Precisions
from .data import NetworkData, Point
from .layers import Network
from .likelihoods import Gaussian
from .priors import SharedPrior

MIN_NOISE_DOF = 0.1  # Keeps the noise defined when a fit interpolates.


def each_output(values: np.ndarray) -> np.ndarray:
    return values


def all_outputs(values: np.ndarray) -> np.ndarray:
    return np.broadcast_to(values.mean(axis=-1, keepdims=True), values.shape)


class OwnError(Protocol):
    def __call__(self, residuals: np.ndarray) -> np.ndarray:
        """The mean squared error of each restart and output, in the targets' own units."""

    def take(self, rows: np.ndarray) -> Self: ...


@dataclass(frozen=True)
class Task:
    """A network, its data, and the assumptions that are made about weights and noise.

    `pool_noise` averages over the outputs that share a noise level.
    """

    network: Network
    data: NetworkData
    prior: SharedPrior
    likelihood: Gaussian
    pool_noise: Callable[[np.ndarray], np.ndarray]
    own_mse: OwnError

    def hurried(self) -> Self:
        """For steps only. A posterior needs full precision."""
        return replace(
            self, data=replace(self.data, allows_single=self.data.n_rows >= tuning.MANY_ROWS)
        )

    def take(self, sites: np.ndarray) -> Self:
        data = self.data
        rows = sites[data.site]
        part = replace(
            data,
            inputs=data.inputs.compress(sites, axis=1),
            targets=data.targets.compress(rows, axis=1),
            weights=data.weights.compress(rows, axis=1),
            group=None if data.group is None else data.group[sites],
            slopes=data.slopes and data.slopes.at(np.flatnonzero(sites)),
        )
        return replace(self, data=part, own_mse=self.own_mse.take(sites))

    def first_variances(self, beta: np.ndarray) -> np.ndarray | None:
        return None

    def noise_dof(self, precisions: Precisions, complexity: Complexity) -> np.ndarray:
        """n - gamma_k: the rows that are left to measure the noise."""
        free = np.count_nonzero(precisions.row_weights, axis=2) - complexity.output_gamma
        return np.maximum(self.pool_noise(free), MIN_NOISE_DOF)

    def _beta(self, sse: np.ndarray, dof: np.ndarray) -> np.ndarray:
        """(n - gamma_k) / SSE_k, within what is known of the noise."""
        (lowest, highest), floor_dof = self.data.noise_bounds, self.data.floor_dof
        variance = np.maximum(sse / dof, (sse + floor_dof * lowest) / (dof + floor_dof))
        return 1 / self.pool_noise(np.maximum(np.minimum(variance, highest), self.data.nugget))

    def reestimate(
        self,
        point: Point,
        old: Curvature,
        complexity: Complexity,
        caution: np.ndarray,
        held: np.ndarray,
    ) -> Precisions:
        """New precisions, except that `held` restarts keep their alpha and beta."""
        before = old.precisions
        squares = (before.row_weights * old.unshared(point.residuals) ** 2)[
            ..., : self.data.n_sites
        ]
        beta = self._beta(self.pool_noise(squares.sum(axis=2)), self.noise_dof(before, complexity))
        gamma = complexity.column_gamma
        if self.data.signs is not None:  # The barrier holds a weight out as far as data would.
            gamma = gamma + tuning.BARRIER * self.network.sum_by_column(abs(self.data.signs)[None])
        alpha = self.prior.estimate(point.weights, gamma, beta, caution)
        alpha[held], beta[held] = before.alpha[held], before.beta[held]
        leverage = complexity.output_gamma.sum(axis=1, keepdims=True) / self.data.n_rows
        row_weights = self.likelihood.row_weights(point, beta, before.row_weights, leverage)
        return before._replace(alpha=alpha, beta=beta, row_weights=row_weights)

    def log_evidence(self, curvature: Curvature, complexity: Complexity) -> np.ndarray:
        """Laplace's approximation to the log density of the scaled targets.

        A network may be too small to come within a stated noise. Its evidence is then that of
        precisions lowered by one factor to suit its misfit, under which its weights are the same.
        """
        point, (_, beta, row_weights, _) = curvature.point, curvature.precisions
        seen, factor = row_weights > 0, np.ones((len(beta), 1))
        if np.equal(*self.data.noise_bounds).any():
            misfit = (curvature.B * point.residuals**2).mean(axis=(1, 2), where=seen)
            factor /= np.maximum(misfit, 1)[:, None]
        beta = factor * beta
        log_precisions = seen.sum(axis=2) * np.log(beta) + (seen * self.data.log_weights).sum(2)
        fit = self.likelihood.log_density(point, beta, seen) + log_precisions.sum(axis=1) / 2
        penalty = factor[:, 0] * curvature.penalty(point.weights)
        return fit - (penalty + complexity.log_volume_ratio) / 2
