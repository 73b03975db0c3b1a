"""Plausible values for missing inputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.covariance import ledoit_wolf_shrinkage

from .._blocks import BLOCK_ROWS, by_blocks
from . import tuning


@dataclass(frozen=True)
class Completion:
    """Scaled features as a Gaussian of covariance L L' + diag(unique), with L the `loadings`.

    A row is completed once from each donor: the donor's value, moved by the regression on how the
    row differs from the donor where it has values. That is a draw from the conditional
    distribution (Matheron's rule). Categories are not `movable`, so that they stay levels.
    """

    donors: np.ndarray
    loadings: np.ndarray
    unique: np.ndarray
    movable: np.ndarray

    def ignoring(self, features: np.ndarray) -> "Completion":
        """So that these move no other's stand-ins, which could work against their own direction."""
        return replace(self, unique=np.where(features, tuning.FARTHEST, self.unique))

    def _gain(self, seen: np.ndarray) -> np.ndarray:
        """From a row's differences to its factors, as (rows, factors, features)."""
        weighted = self.loadings.T * (seen / self.unique)[:, None]
        return np.linalg.solve(np.eye(self.loadings.shape[1]) + weighted @ self.loadings, weighted)

    def complete(self, Z: np.ndarray) -> np.ndarray:
        """As (rows, donors, features)."""
        seen = ~np.isnan(Z)
        differences = np.nan_to_num(Z)[:, None] - self.donors
        moves = differences @ self._gain(seen).swapaxes(1, 2) @ self.loadings.T
        return np.where(seen[:, None], Z[:, None], self.donors + self.movable * moves)

    def pull_back(self, Z: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """From slopes by completed features to those by given ones: (rows, outputs, features)."""
        seen = ~np.isnan(Z)
        through_holes = (slopes * (~seen & self.movable)[:, None]) @ self.loadings
        return slopes * seen[:, None] + through_holes @ self._gain(seen)

    def fill(self, Z: np.ndarray) -> np.ndarray:
        """Each hole at its mean, in place. Completing is linear, so the mean donor gives that."""
        mean = replace(self, donors=self.donors.mean(axis=0, keepdims=True))
        if (incomplete := np.isnan(Z).any(axis=1)).any():
            Z[incomplete] = by_blocks(mean.complete, Z[incomplete])[:, 0]
        return Z

    def apply(self, function: Callable, Z: np.ndarray, combine: Callable) -> np.ndarray:
        """A function of complete rows, for any rows.

        `combine` reduces the results for a row's completions, which lie along axis 1.
        """
        incomplete = np.isnan(Z).any(axis=1)
        if not incomplete.any():
            return function(Z)

        def combined(block: np.ndarray) -> np.ndarray:
            results = function(self.complete(block).reshape(-1, Z.shape[1]))
            return combine(results.reshape(len(block), len(self.donors), *results.shape[1:]))

        partial = by_blocks(combined, Z[incomplete], BLOCK_ROWS // len(self.donors))
        results = np.empty((len(Z), *partial.shape[1:]))
        results[incomplete] = partial
        if not incomplete.all():
            results[~incomplete] = function(Z[~incomplete])
        return results

    def write(self, z: Any, seen: Any, donor: Any) -> Any:
        """`complete` for symbols and one donor. The sweep operator gives minus the inverse."""
        L, precision, q = self.loadings, seen / self.unique, self.loadings.shape[1]
        swept = np.eye(q) + (precision @ (L[:, :, None] * L[:, None]).reshape(-1, q * q)).reshape(
            q, q
        )
        for pivot, unit in enumerate(np.eye(q)):
            others = 1 - unit
            row = swept[pivot] * others - unit
            swept = swept * np.outer(others, others) - np.outer(row, row / swept[pivot, pivot])
        factors = (swept * (((donor - z) * precision) @ L)).sum(axis=1)
        return seen * z + (1 - seen) * (donor + factors @ (L.T * self.movable))


def total_moments(moments: np.ndarray) -> np.ndarray:
    """Combines (rows, completions, [mean, variance], outputs) by the law of total variance."""
    total = moments.mean(axis=1)
    total[:, 1] += moments[:, :, 0].var(axis=1)
    return total


def fit_completion(Z: np.ndarray, input_of: np.ndarray, categorical: np.ndarray) -> Completion:
    """`input_of` numbers each feature's column, and `categorical` marks those of categories."""
    rng, n_features = np.random.default_rng(0), Z.shape[1]
    holes = np.isnan(Z)
    # A thinned table must still show every feature.
    chosen = rng.permutation(len(Z)) < tuning.FACTOR_ROWS
    chosen[holes.argmin(axis=0)] = True
    Z, holes = Z[chosen], holes[chosen]
    mean, spread = np.nanmean(Z, axis=0), np.nanstd(Z, axis=0)
    spread[spread == 0] = 1
    filled = np.where(holes, mean, Z)
    for _ in range(tuning.FACTOR_ROUNDS if holes.any() else 1):
        loadings, unique = _factors((filled - mean) / spread, 1 - holes.mean(axis=0))
        model = Completion(mean[None], loadings * spread[:, None], unique * spread**2, ~categorical)
        filled = model.fill(Z.copy())

    # Donors take each column's own quantiles, in an order that has the columns' correlations.
    scores = rng.standard_normal((tuning.DONORS, loadings.shape[1])) @ loadings.T
    scores += rng.standard_normal((tuning.DONORS, n_features)) * np.sqrt(unique)
    quantiles = (rankdata(scores, "ordinal", axis=0) - 0.5) / tuning.DONORS
    donors = np.empty_like(scores)
    for j in np.unique(input_of):
        features = np.flatnonzero(input_of == j)
        seen = Z[np.ix_(~holes[:, features[0]], features)]
        ordered = seen[np.lexsort(seen.T)]
        donors[:, features] = ordered[(quantiles[:, features[0]] * len(seen)).astype(int)]
    return replace(model, donors=donors)


def _factors(standardized: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading directions of the correlation matrix, shrunk by Ledoit and Wolf's rule.

    Filled cells only repeat the correlations that filled them, so those of a feature shrink
    further with the share of it that was not `seen`.
    """
    if not standardized.size:
        return np.empty((0, 0)), np.empty(0)
    shrinkage = np.clip(ledoit_wolf_shrinkage(standardized, assume_centered=True), 0, 1)
    _, sizes, directions = np.linalg.svd(standardized, full_matrices=False)
    loadings = (directions.T * sizes)[:, : tuning.FACTORS]
    loadings = loadings * np.sqrt((1 - shrinkage) / len(standardized) * seen[:, None])
    return loadings, np.maximum(1 - (loadings**2).sum(axis=1), 1 / len(standardized))
