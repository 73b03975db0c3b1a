"""What training needs from the Gauss-Newton Hessian H = J'BJ + A, in whichever form."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from . import tuning
from .data import Point
from .layers import Network, Trace
from .symbolic import SymbolicPass

# Leverages carry rounding errors, so 1 - h is kept off zero.
SLACK = 1e-9

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Precisions(NamedTuple):
    """Alpha for each column of each layer, beta for each output, and a factor on each residual.

    `row_weights` is (restarts, 1 or outputs, rows), and 0 for what a restart does not see.
    With groups or slopes, `variances` is (restarts, [offsets, slopes], outputs).
    """

    alpha: np.ndarray
    beta: np.ndarray
    row_weights: np.ndarray
    variances: np.ndarray | None = None


class Complexity(NamedTuple):
    """Gamma by column and by output, and logdet(H) - logdet(A).

    With groups or slopes, `parts` is (restarts, [offsets, slopes], outputs): the offsets' gamma,
    and the slopes' leverage. An output's gamma includes both.
    """

    column_gamma: np.ndarray
    output_gamma: np.ndarray
    log_volume_ratio: np.ndarray
    parts: np.ndarray | None = None


class Posterior(Protocol):
    """The weight uncertainty of one restart."""

    def variance(self, network: Network, trace: Trace) -> np.ndarray:
        """g' inv(H) g for the traced rows, as (outputs, rows)."""

    def against(self, second: Trace, output: int) -> Callable[[Trace], np.ndarray]:
        """The same form between any trace's rows and these, for one output."""

    def write(self, symbols: SymbolicPass) -> list:
        """Each output's `variance`, for symbols."""


class Curvature(ABC):
    """H at a point, for given precisions."""

    def __init__(self, point: Point, precisions: Precisions) -> None:
        self.point, self.precisions, self.network = point, precisions, point.network
        self.A, data = self._prior_curvature(), point.data
        self.dtype: Any = np.float64  # Of the large matrices.
        if data.allows_single:
            information = data.n_rows * (precisions.beta * data.target_variance).max()
            self.dtype = np.float32 if information < tuning.SINGLE_INFORMATION else np.float64
        self.B = precisions.beta[..., None] * precisions.row_weights
        if precisions.variances is not None:
            slopes = np.s_[..., point.data.n_sites :]
            self.B[slopes] = precisions.row_weights[slopes] / precisions.variances[:, 1, :, None]

    def _prior_curvature(self) -> np.ndarray:
        return self.precisions.alpha[:, self.network.column_of_weight]

    def penalty(self, weights: np.ndarray) -> np.ndarray:
        """w'Aw."""
        return np.einsum("rp,rp,rp->r", self.A, weights, weights)

    def pull(self, weights: np.ndarray) -> np.ndarray:
        """Aw."""
        return self.A * weights

    def unshared(self, residuals: np.ndarray) -> np.ndarray:
        """What is left of the residuals once any offsets are taken off."""
        return residuals

    def weighted(self, residuals: np.ndarray) -> np.ndarray:
        """Be."""
        return self.B * self.unshared(residuals)

    def objective(self, point: Point) -> np.ndarray:
        """F = (e'Be + w'Aw) / 2."""
        misfit = np.einsum("rkn,rkn,rkn->r", self.B, point.residuals, point.residuals)
        return (misfit + self.penalty(point.weights)) / 2

    @cached_property
    def gradient(self) -> np.ndarray:
        """J'Be + Aw."""
        return self.point.pull_back(self.weighted(self.point.residuals)) + self.pull(
            self.point.weights
        )

    @abstractmethod
    def solver(self, damping: np.ndarray) -> Solver:
        """The map from (e, w) to -inv(H + damping A) (J'Be + Aw); damping is (restarts, 1)."""

    @abstractmethod
    def complexity(self) -> Complexity: ...

    @abstractmethod
    def leverages(self, rows: slice, trace: Trace) -> np.ndarray:
        """For the first restart, each row's block of sqrt(B) J inv(H) J' sqrt(B)."""

    @abstractmethod
    def posterior(self) -> Posterior:
        """For the first restart."""
