"""A Gaussian process that has seen its training sites: the second kind of committee member."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from .._program import Program
from . import tuning
from .kernel import Kernel


@dataclass(frozen=True)
class Process:
    """Predicts one output as level + unit * k(z, sites) @ weights, with z standardized.

    `cholesky` is L, where L L' is the sites' covariance with their noise. On exact runs that is
    nearly singular, so L is only ever solved with: a product with its inverse loses all digits.
    `nugget` is the function's variance that the kernel does not resolve, such as its rounding.
    The predictions of the `lenders`, which are processes for other outputs, are further features.
    """

    output: int
    kernel: Kernel
    centre: np.ndarray
    spread: np.ndarray
    level: float
    unit: float
    sites: np.ndarray
    weights: np.ndarray
    cholesky: np.ndarray
    nugget: float
    lenders: tuple["Process", ...] = ()

    @property
    def outputs(self) -> list[int]:
        return [self.output]

    @cached_property
    def _is_rough_by_rounding(self) -> bool:
        terms = self.kernel.diagonal(self.sites) * self.weights
        return bool(np.finfo(float).eps * np.linalg.norm(terms) > tuning.MAX_ROUNDING)

    def _standardized(self, Z: np.ndarray) -> np.ndarray:
        return (with_loans(Z, self.lenders) - self.centre) / self.spread

    def _own_slope(self, Z: np.ndarray) -> np.ndarray:
        slope = self.kernel.slope(self._standardized(Z), self.sites, self.weights)
        return self.unit * slope / self.spread

    def mean(self, Z: np.ndarray) -> np.ndarray:
        """Where rounding would swamp a finite difference, this integrates the slope from the
        nearest node of a fine grid. Close rows then share their rounding error, which cancels.
        """
        z, kernel, step = self._standardized(Z), self.kernel, tuning.GRID_STEP
        node = np.round(z / step) * step if self._is_rough_by_rounding else z
        total = kernel.weighted_sum(node, self.sites, self.weights)
        if self._is_rough_by_rounding:
            total += np.sum((z - node) * kernel.slope((z + node) / 2, self.sites, self.weights), 1)
        return self.level + self.unit * total[:, None]

    def slope(self, Z: np.ndarray) -> np.ndarray:
        slope, by_loan = np.hsplit(self._own_slope(Z), [Z.shape[1]])
        for lender, factor in zip(self.lenders, by_loan.T, strict=True):
            slope += factor[:, None] * lender.slope(Z)[:, 0]
        return slope[:, None]

    def mean_and_variance(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = self._standardized(Z)
        covariance = self.kernel(z, self.sites)
        unexplained = self.kernel.diagonal(z) - (self._whitened(covariance) ** 2).sum(axis=0)
        variance = self.unit**2 * (np.maximum(unexplained, 0) + self.nugget)[:, None]
        for lender, factor in zip(self.lenders, self._loan_slopes(Z), strict=True):
            variance += factor[:, None] ** 2 * lender.mean_and_variance(Z)[1]
        return self.level + self.unit * (covariance @ self.weights)[:, None], variance

    def _whitened(self, covariance: np.ndarray) -> np.ndarray:
        """inv(L) k, as (sites, rows)."""
        return solve_triangular(self.cholesky, covariance.T, lower=True, check_finite=False)

    def _loan_slopes(self, Z: np.ndarray) -> np.ndarray:
        return self._own_slope(Z)[:, Z.shape[1] :].T if self.lenders else np.empty((0, len(Z)))

    def covariance(self, A: np.ndarray, B: np.ndarray, output: int) -> np.ndarray:
        a, b = self._standardized(A), self._standardized(B)
        of_a, of_b = (self._whitened(self.kernel(z, self.sites)) for z in (a, b))
        total = self.unit**2 * (self.kernel(a, b) - of_a.T @ of_b)
        for lender, *factors in zip(self.lenders, *map(self._loan_slopes, (A, B)), strict=True):
            total += np.outer(*factors) * lender.covariance(A, B, lender.output)
        return total

    def through(self, values: np.ndarray) -> "Process":
        """A process of the same kernel and of mean zero, given these values at its sites."""
        weights = cho_solve((self.cholesky, True), values / self.unit)
        return replace(self, level=0.0, weights=weights)

    def write(self, program: Program, z: str) -> str:
        n_own = len(self.centre) - len(self.lenders)
        features = program.vector(len(self.centre))
        with program.loop(n_own) as j:
            program.let(f"{features}[{j}]", f"{z}[{j}]")
        for index, lender in enumerate(self.lenders, start=n_own):
            program.let(f"{features}[{index}]", f"{lender.write(program, z)}[0]")
        centre, spread = program.constant(self.centre), program.constant(self.spread)
        entry = f"({features}[{{i}}] - {centre}[{{i}}]) / {spread}[{{i}}]"
        standardized = program.vector(len(self.centre), entry)
        total = self.kernel.write(program, standardized, self.sites, self.weights)
        return program.vector(1, f"{self.level} + {self.unit} * {total}")


def with_loans(Z: np.ndarray, lenders: tuple[Process, ...]) -> np.ndarray:
    return np.hstack([Z, *(lender.mean(Z) for lender in lenders)])
