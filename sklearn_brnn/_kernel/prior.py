"""The prior on a process's hyperparameters, which lie in one vector, in named blocks."""

from typing import NamedTuple

import numpy as np

from .._data.tuning import NOISE_RATE
from . import tuning

Hyperparameters = dict[str, np.ndarray]


class Normal(NamedTuple):
    """The prior on one block. Its members also share a level, of variance `shared`."""

    mean: np.ndarray | float
    std: float
    shared: float = 0.0
    bounds: tuple = tuning.VARIANCE_BOUNDS


class Prior:
    """The blocks are normal, but for the logarithms of "noise", "groups" and "kappa".

    The first two have gamma priors on their standard deviations, whose `powers` keep them from
    collapsing. Kappa has what replicates with `within_dof` degrees of freedom say of it.
    As a normal distribution, its precision is diag(1 / spreads^2) - levels' levels.
    """

    def __init__(
        self, blocks: dict[str, Normal], powers: dict[str, float], within_dof: float
    ) -> None:
        means, std, shared, bounds = zip(*blocks.values(), strict=True)
        self._counts = list(map(np.size, means))
        self._starts = np.cumsum(self._counts) - self._counts
        pairs = zip(blocks, self._starts.tolist(), self._counts, strict=True)
        self.places = {name: slice(start, start + count) for name, start, count in pairs}
        self.mean, self._within_dof = np.hstack(means) + 0.0, within_dof
        self._powers = {self.places[name].start: powers[name] for name in powers if name in blocks}
        self._std, pooled, sizes, self.bounds = (
            np.repeat(each, self._counts, axis=0) for each in (std, shared, self._counts, bounds)
        )
        self._pooling = pooled / (self._std**2 + sizes * pooled)
        self.spreads = np.where(np.isinf(self._std), tuning.NOISE_SPREAD, self._std)
        if kappa := self.places.get("kappa"):
            self.spreads[kappa] = np.sqrt(2 / within_dof)
        self._level = (np.sqrt(self.spreads**2 + sizes * pooled) - self.spreads) / sizes
        members = np.eye(len(blocks))[np.nonzero(shared)].repeat(self._counts, axis=1)
        self.levels = members * np.sqrt(self._pooling) / self.spreads

    def named(self, theta: np.ndarray) -> Hyperparameters:
        return {name: theta[place] for name, place in self.places.items()}

    def vector(self, named: Hyperparameters) -> np.ndarray:
        """With the mean for any block that is not named."""
        theta = self.mean.copy()
        for name in self.places.keys() & named:
            theta[self.places[name]] = named[name]
        return theta

    def _block_sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts, axis=-1).repeat(self._counts, axis=-1)

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The log density, up to a constant, and its gradient."""
        offsets = theta - self.mean
        gradient = (self._pooling * self._block_sums(offsets) - offsets) / self._std**2
        density = gradient @ offsets / 2
        for place, power in self._powers.items():
            penalty = NOISE_RATE * np.exp(theta[place] / 2)
            density = density + power * theta[place] - penalty
            gradient[place] = power - penalty / 2
        if kappa := self.places.get("kappa"):
            ratio = np.exp(-theta[kappa.start])
            density += self._within_dof * (1 - ratio - theta[kappa.start]) / 2
            gradient[kappa] = self._within_dof * (ratio - 1) / 2
        return density, gradient

    def root(self, values: np.ndarray) -> np.ndarray:
        """Multiply by the symmetric root of the covariance, along the last axis."""
        return self.spreads * values + self._level * self._block_sums(values)
