"""The prior and the noise model: their evidence, and MacKay's re-estimates of their precisions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .curvature import Complexity, Curvature, Precisions
from .network import Network
from .problem import Point, Problem

STUDENT_DOF = 4.0
MAX_SIGNAL_TO_NOISE = 1e10  # In variance. Beyond it, H drowns the prior in rounding.
MIN_NOISE_DOF = 0.1
ALPHA_RANGE = 1e8
MAX_LATER_VARIANCE = 100.0


class Temper(NamedTuple):
    """How a restart restrains its weight precisions: numbers, or (restarts, 1) for a stack.

    `caution` inflates gamma where there is noise, `pooling` draws the inputs' precisions
    together, and `reach` bounds the variance of later layers' weights where there is noise.
    """

    caution: Any
    pooling: Any
    reach: Any


@dataclass(frozen=True)
class Model:
    """A network and its data, with the assumptions that are made about weights and noise."""

    network: Network
    problem: Problem
    ard: bool
    shared_noise: bool
    student: bool

    @cached_property
    def _group_starts(self) -> np.ndarray:
        """The first column of each run of columns that share a precision."""
        if not self.ard:
            return np.array([0])
        first, *later = self.network.column_slices
        starts = [column for layer in later for column in (layer.start, layer.stop - 1)]
        return np.array([*range(first.stop), *starts])

    @cached_property
    def _group_widths(self) -> np.ndarray:
        return np.diff(self._group_starts, append=self.network.column_slices[-1].stop)

    @cached_property
    def natural_variance(self) -> np.ndarray:
        """By column, the square of a weight that would be 1 on standardized data."""
        variance = np.ones(self.network.column_slices[-1].stop)
        variance[: self.network.sizes[0]] = 1 / self.problem.inputs[:-1].var(axis=1)
        variance[self.network.column_slices[-1]] = self.problem.target_variance.mean()
        return variance

    def estimate_alpha(
        self, weights: np.ndarray, column_gamma: np.ndarray, beta: np.ndarray, temper: Temper
    ) -> np.ndarray:
        """gamma_g / |w_g|^2 for each group g of columns, restrained if there are several."""
        starts, natural = self._group_starts, self.natural_variance
        gamma = np.maximum(np.add.reduceat(column_gamma, starts, axis=1), 0)
        squares = np.add.reduceat(self.network.sum_by_column(weights**2), starts, axis=1)
        if self.ard:
            unit = natural[starts]
            alpha = self._restrained_alpha(gamma, squares / unit, beta, temper) / unit
        else:
            alpha = gamma / np.maximum(squares, np.finfo(float).tiny)
            largest = max(natural.max(), (self.problem.targets**2).mean())
            alpha = np.clip(alpha, 1 / (ALPHA_RANGE * largest), ALPHA_RANGE / natural.min())
        return np.repeat(alpha, self._group_widths, axis=1)

    def _restrained_alpha(
        self, gamma: np.ndarray, squares: np.ndarray, beta: np.ndarray, temper: Temper
    ) -> np.ndarray:
        """(c gamma + h) / (|w|^2 + h s^2), in natural units."""
        n_inputs = self.network.sizes[0]
        h, s2 = np.ones_like(gamma), np.ones_like(gamma)
        # Inputs are drawn toward their common variance, the more so the fewer rows each has.
        h[:, :n_inputs] = temper.pooling + (n_inputs / self.problem.n_observations) ** 4
        pooled_squares = squares[:, :n_inputs].sum(axis=1) + 1 / max(n_inputs, 1)
        s2[:, :n_inputs] = (pooled_squares / (gamma[:, :n_inputs].sum(axis=1) + 1))[:, None]
        # A network picks its directions to suit the noise, which gamma does not count.
        noise_share = np.minimum(1 / self.problem.signal_to_noise(beta), 1)[:, None]
        c = 1 + temper.caution * noise_share**0.25
        alpha = (c * gamma + h) / (squares + h * s2)
        # Unchecked, ever larger later weights trade against ever smaller first ones.
        later_weights = alpha[:, n_inputs + 1 :: 2]
        largest = np.clip(0.1 / np.sqrt(noise_share), temper.reach, MAX_LATER_VARIANCE)
        np.maximum(later_weights, 1 / largest, out=later_weights)
        return alpha

    def noise_dof(self, output_gamma: np.ndarray) -> np.ndarray:
        """n - gamma_k: the observations that are left to measure the noise."""
        if self.shared_noise:
            output_gamma = np.broadcast_to(output_gamma.mean(1, keepdims=True), output_gamma.shape)
        return np.maximum(self.problem.n_observations - output_gamma, MIN_NOISE_DOF)

    def estimate_beta(self, sse: np.ndarray, output_gamma: np.ndarray) -> np.ndarray:
        """(n - gamma_k) / SSE_k, within the bound on the signal-to-noise ratio."""
        floor = self.problem.target_variance / MAX_SIGNAL_TO_NOISE
        noise_variance = np.maximum(sse / self.noise_dof(output_gamma), floor)
        if self.shared_noise:
            noise_variance[:] = noise_variance.mean(axis=1, keepdims=True)
        return 1 / noise_variance

    def _squared_distance(self, point: Point, beta: np.ndarray) -> np.ndarray:
        """Each row's squared residual, in noise standard deviations of one observation."""
        squares = np.einsum("rk,rkn->rn", beta, point.residuals**2)
        return squares * (self.problem.weights / self.problem.counts)

    def row_weights(self, point: Point, beta: np.ndarray, gamma: np.ndarray | float) -> np.ndarray:
        """The user's weights; for Student's t, times each row's expected precision."""
        if not self.student:
            return np.broadcast_to(self.problem.weights, (len(beta), len(self.problem.weights)))
        # A fitted residual understates the true one by the mean leverage.
        distance = self._squared_distance(point, beta) + gamma / self.problem.n_observations
        return self.problem.weights * (STUDENT_DOF + beta.shape[1]) / (STUDENT_DOF + distance)

    def reestimate(
        self,
        point: Point,
        old: Precisions,
        complexity: Complexity,
        temper: Temper,
        held: np.ndarray,
    ) -> Precisions:
        """New precisions, except that `held` restarts keep their alpha and beta."""
        sse = np.einsum("rn,rkn->rk", old.row_weights, point.residuals**2)
        beta = self.estimate_beta(sse, complexity.output_gamma)
        alpha = self.estimate_alpha(point.weights, complexity.column_gamma, beta, temper)
        alpha[held], beta[held] = old.alpha[held], old.beta[held]
        gamma = complexity.output_gamma.sum(axis=1, keepdims=True)
        return Precisions(alpha, beta, self.row_weights(point, beta, gamma))

    def log_evidence(self, curvature: Curvature, complexity: Complexity) -> np.ndarray:
        """Laplace's approximation to the log density of the scaled targets."""
        point, beta, problem = curvature.point, curvature.precisions.beta, self.problem
        n_outputs = beta.shape[1]
        distance = self._squared_distance(point, beta)
        if self.student:
            power = (STUDENT_DOF + n_outputs) / 2
            constant = gammaln(power) - gammaln(STUDENT_DOF / 2)
            constant -= n_outputs / 2 * np.log(STUDENT_DOF * np.pi)
            misfit = power * np.log1p(distance / STUDENT_DOF)
        else:
            constant, misfit = -n_outputs / 2 * np.log(2 * np.pi), distance / 2
        per_row = constant + (np.log(beta) + problem.mean_log_weight).sum(axis=1) / 2
        log_likelihood = problem.n_observations * per_row - misfit @ problem.counts
        penalty = (curvature.A * point.weights**2).sum(axis=1)
        return log_likelihood - (penalty + complexity.log_volume_ratio) / 2
