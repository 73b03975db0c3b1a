"""A Gaussian process that has seen its training sites: the second kind of committee member."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular

from .._blocks import by_blocks, row_blocks
from .._data.training import Covariance
from . import tuning
from .differences import observed
from .terms import Kernel
from .warping import Curve, Warping

NO_STEPS = np.empty(0)


@dataclass(frozen=True)
class Process:
    """Predicts one output. Its warped value is k(z, sites) @ weights, with z the warped inputs.

    `noise_std` is that of the warped output: the prediction is the mean over that noise.
    `cholesky` is L, where L L' is the sites' covariance with their noise. On exact runs that is
    nearly singular, so L is only ever solved with: a product with its inverse loses all digits.
    `nugget` is the function's variance that the kernel does not resolve, such as its rounding.
    The predictions of the `auxiliaries`, which are processes for other outputs, are further inputs.
    Where slopes were observed, `sites` also has the points that lie these `steps` to either side.
    """

    output: int
    kernel: Kernel
    inputs: Warping
    target: Warping
    noise_std: float
    sites: np.ndarray
    weights: np.ndarray
    cholesky: np.ndarray
    nugget: float
    auxiliaries: tuple["Process", ...] = ()
    steps: np.ndarray = field(default_factory=lambda: NO_STEPS)

    @property
    def outputs(self) -> list[int]:
        return [self.output]

    @cached_property
    def is_rough_by_rounding(self) -> bool:
        terms = self.kernel.diagonal(self.sites) * self.weights
        return bool(np.finfo(float).eps * np.linalg.norm(terms) > tuning.MAX_ROUNDING)

    @cached_property
    def _weighted_sum(self) -> Callable:
        return self.kernel.weighted(self.sites, self.weights)

    def __getstate__(self) -> dict[str, Any]:
        """A cached function is not pickled."""
        return {name: value for name, value in vars(self).items() if name != "_weighted_sum"}

    def _warped(self, Z: np.ndarray) -> Curve:
        return self.inputs(with_auxiliaries(Z, self.auxiliaries))

    def _latent(self, z: np.ndarray) -> np.ndarray:
        """Where rounding would swamp a finite difference, this integrates the slope from the
        nearest node of a fine grid. Close rows then share their rounding error, which cancels.
        """
        step = tuning.GRID_STEP
        node = np.round(z / step) * step if self.is_rough_by_rounding else z
        total = by_blocks(self._weighted_sum, node, block_rows(self.sites))
        if self.is_rough_by_rounding:
            total += np.sum((z - node) * self._latent_slope((z + node) / 2), axis=1)
        return total[:, None]

    def _latent_slope(self, z: np.ndarray) -> np.ndarray:
        slope = partial(self.kernel.slope, B=self.sites, weights=self.weights)
        return by_blocks(slope, z, block_rows(self.sites))

    def mean(self, Z: np.ndarray) -> np.ndarray:
        return unwarped(self.target, self._latent(self._warped(Z)[0]), self.noise_std)[0]

    def _own_slope(self, Z: np.ndarray) -> np.ndarray:
        z, slopes = self._warped(Z)
        stretch = unwarped(self.target, self._latent(z), self.noise_std)[1]
        return stretch * self._latent_slope(z) * slopes

    def _by_auxiliary(self, Z: np.ndarray) -> np.ndarray:
        return self._own_slope(Z)[:, Z.shape[1] :].T if self.auxiliaries else np.empty((0, len(Z)))

    def slope(self, Z: np.ndarray) -> np.ndarray:
        slope, by_auxiliary = np.hsplit(self._own_slope(Z), [Z.shape[1]])
        for auxiliary, factor in zip(self.auxiliaries, by_auxiliary.T, strict=True):
            slope += factor[:, None] * auxiliary.slope(Z)[:, 0]
        return slope[:, None]

    def _conditioned(
        self, Z: np.ndarray, shared: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, ...]:
        """z, inv(L) k as (sites, rows), the mean, and its slope by the warped output."""
        z = self._warped(Z)[0]
        covariance, latent = np.empty((len(z), len(self.sites))), np.empty((len(z), 1))
        for rows in row_blocks(len(z), block_rows(self.sites)):  # As `_latent`, to the last bit.
            terms = self.kernel.by_term(z[rows], self.sites)
            covariance[rows] = sum(terms, shared)
            latent[rows, 0] = self._weighted_sum(z[rows], terms)
        latent += np.sum(shared * self.weights)
        with_data = observed(covariance.T, self.steps)
        whitened = solve_triangular(self.cholesky, with_data, lower=True, check_finite=False)
        return z, whitened, *unwarped(self.target, latent, self.noise_std)

    def mean_and_variance(
        self, Z: np.ndarray, offset: float = 0.0, shared: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the function plus an `offset` of this variance, and this covariance with each site."""
        z, whitened, mean, stretch = self._conditioned(Z, shared)
        unexplained = self.kernel.diagonal(z) + offset - (whitened**2).sum(axis=0)
        variance = stretch**2 * (np.maximum(unexplained, 0) + self.nugget)[:, None]
        for auxiliary, factor in zip(self.auxiliaries, self._by_auxiliary(Z), strict=True):
            variance += factor[:, None] ** 2 * auxiliary.mean_and_variance(Z)[1]
        return mean, variance

    def covariance_with(self, B: np.ndarray, output: int) -> Covariance:
        b, of_b, _, stretch = self._conditioned(B)
        lent = [each.covariance_with(B, each.output) for each in self.auxiliaries]
        return partial(self._covariance, b, of_b, stretch.T, lent, self._by_auxiliary(B))

    def _covariance(
        self,
        b: np.ndarray,
        of_b: np.ndarray,
        at_b: np.ndarray,
        lent: list[Covariance],
        by_lent: np.ndarray,
        A: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        a, of_a, mean, at_a = self._conditioned(A)
        total = at_a * (self.kernel(a, b) - of_a.T @ of_b) * at_b
        for each, *factors in zip(lent, self._by_auxiliary(A), by_lent, strict=True):
            total += np.outer(*factors) * each(A)[1]
        return mean[:, 0], total

    def write(self, Z: Any, with_variance: bool) -> tuple[Any, Any]:
        lent = [auxiliary.write(Z, with_variance) for auxiliary in self.auxiliaries]
        z, slopes = self.inputs(np.hstack([Z, *(mean for mean, _ in lent)]))
        latent = self._weighted_sum
        mean, stretch = unwarped(self.target, latent(z)[:, None], self.noise_std)
        if not with_variance:
            return mean, 0.0
        with_data = observed(self.kernel.write(z, self.sites).T, self.steps).T
        whitened = _write_solution(self.cholesky, with_data)
        variance = np.maximum(self.kernel.diagonal(z) - (whitened**2).sum(axis=1), 0) + self.nugget
        for j, (_, own) in enumerate(lent, start=Z.shape[1]):
            step = tuning.DIFFERENCE_STEP * (np.arange(z.shape[1]) == j)
            slope = (latent(z + step) - latent(z - step)) / (2 * step[j])
            variance = variance + (slope * slopes[:, j]) ** 2 * own[:, 0]
        return mean, stretch**2 * variance[:, None]


def _write_solution(lower: np.ndarray, row: Any) -> Any:
    """inv(L) k by products alone. One step of refinement wins back the digits that they lose."""
    inverse = lapack.dtrtri(lower, lower=True)[0]
    first = row @ inverse.T
    if np.abs(lower).max() * np.abs(inverse).max() < tuning.WELL_CONDITIONED:
        return first
    return first + (row - first @ lower.T) @ inverse.T


def block_rows(sites: np.ndarray) -> int:
    """So many that their kernel with the sites stays in the cache."""
    return max(tuning.BLOCK_CELLS // len(sites), 1)


def unwarped(target: Warping, latent: np.ndarray, noise_std: float) -> Curve:
    """The mean over the noise, by Gauss-Hermite quadrature with two nodes."""
    values, slopes = target.inverse(latent + np.array([noise_std, -noise_std]))
    return values.sum(axis=1, keepdims=True) / 2, slopes.sum(axis=1, keepdims=True) / 2


def with_auxiliaries(Z: np.ndarray, auxiliaries: tuple[Process, ...]) -> np.ndarray:
    return np.hstack([Z, *(auxiliary.mean(Z) for auxiliary in auxiliaries)])
