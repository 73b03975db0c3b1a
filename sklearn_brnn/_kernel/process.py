"""A Gaussian process that has seen its training sites: the second kind of committee member."""

from dataclasses import dataclass, replace

import numpy as np

from .._program import Program
from .kernel import Kernel


@dataclass(frozen=True)
class Process:
    """Predicts one output as level + unit * k(z, sites) @ weights, with z standardized.

    `whitener` is inv(L), where L L' is the sites' covariance with their noise. The predictions of
    the `lenders`, which are processes for other outputs, are further features.
    """

    output: int
    kernel: Kernel
    centre: np.ndarray
    spread: np.ndarray
    level: float
    unit: float
    sites: np.ndarray
    weights: np.ndarray
    whitener: np.ndarray
    lenders: tuple["Process", ...] = ()

    @property
    def outputs(self) -> list[int]:
        return [self.output]

    def _standardized(self, Z: np.ndarray) -> np.ndarray:
        return (with_loans(Z, self.lenders) - self.centre) / self.spread

    def _own_slope(self, Z: np.ndarray) -> np.ndarray:
        slope = self.kernel.slope(self._standardized(Z), self.sites, self.weights)
        return self.unit * slope / self.spread

    def mean(self, Z: np.ndarray) -> np.ndarray:
        return self._mean(self.kernel(self._standardized(Z), self.sites))

    def _mean(self, covariance: np.ndarray) -> np.ndarray:
        return self.level + self.unit * (covariance @ self.weights)[:, None]

    def slope(self, Z: np.ndarray) -> np.ndarray:
        slope, by_loan = np.hsplit(self._own_slope(Z), [Z.shape[1]])
        for lender, factor in zip(self.lenders, by_loan.T, strict=True):
            slope += factor[:, None] * lender.slope(Z)[:, 0]
        return slope[:, None]

    def mean_and_variance(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = self._standardized(Z)
        covariance = self.kernel(z, self.sites)
        explained = ((covariance @ self.whitener.T) ** 2).sum(axis=1)
        variance = self.unit**2 * np.maximum(self.kernel.diagonal(z) - explained, 0)[:, None]
        for lender, factor in zip(self.lenders, self._loan_slopes(Z), strict=True):
            variance += factor[:, None] ** 2 * lender.mean_and_variance(Z)[1]
        return self._mean(covariance), variance

    def _loan_slopes(self, Z: np.ndarray) -> np.ndarray:
        return self._own_slope(Z)[:, Z.shape[1] :].T if self.lenders else np.empty((0, len(Z)))

    def covariance(self, A: np.ndarray, B: np.ndarray, output: int) -> np.ndarray:
        a, b = self._standardized(A), self._standardized(B)
        of_a, of_b = (self.kernel(z, self.sites) @ self.whitener.T for z in (a, b))
        total = self.unit**2 * (self.kernel(a, b) - of_a @ of_b.T)
        for lender, *factors in zip(self.lenders, *map(self._loan_slopes, (A, B)), strict=True):
            total += np.outer(*factors) * lender.covariance(A, B, lender.output)
        return total

    def moved_by(self, changes: np.ndarray) -> "Process":
        """The same process, had its sites' targets been higher by these."""
        extra = self.whitener.T @ (self.whitener @ changes) / self.unit
        return replace(self, weights=self.weights + extra)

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
