"""Scaled training data, and a network's residuals on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .network import Network, Trace, row_blocks

BLOCK_ROWS = 4096
MAX_CACHED_SIGNALS = 2_500_000  # Past this, forward passes are repeated rather than kept.


@dataclass(frozen=True)
class Problem:
    """Distinct rows, each standing for `counts` observations of total weight `weights`.

    `units` is the size of one scaled unit of each target. For a logged target it is in
    logarithms, and `magnitudes` has the target's own values.
    """

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    counts: np.ndarray
    units: np.ndarray
    logged: np.ndarray
    magnitudes: np.ndarray

    @cached_property
    def n_observations(self) -> float:
        return float(self.counts.sum())

    @property
    def n_residuals(self) -> float:
        return self.n_observations * len(self.targets)

    @cached_property
    def mean_log_weight(self) -> float:
        return float(self.counts @ np.log(self.weights / self.counts)) / self.n_observations

    @cached_property
    def target_variance(self) -> np.ndarray:
        variance = self.targets.var(axis=1)
        return np.where(variance > 0, variance, 1.0)

    def signal_to_noise(self, beta: np.ndarray) -> np.ndarray:
        """Target variance over noise variance: the geometric mean over outputs, by restart."""
        return np.exp(np.log(beta * self.target_variance).sum(axis=1) / beta.shape[1])

    def mse_in_own_units(self, residuals: np.ndarray) -> np.ndarray:
        """Weighted mean squared error of each restart and output, with scaling undone."""
        errors = residuals * self.units[:, None]
        if self.magnitudes.size:
            errors[:, self.logged] = np.expm1(errors[:, self.logged]) * self.magnitudes
        return errors**2 @ self.weights / self.n_observations


def prefers_sample_space(network: Network, problem: Problem) -> bool:
    return network.n_weights > problem.targets.size


class Point:
    """A stack of weight vectors, evaluated on a problem in blocks of rows."""

    def __init__(self, network: Network, problem: Problem, weights: np.ndarray) -> None:
        self.network, self.problem, self.weights = network, problem, weights
        self.layers = network.layers(weights)
        n_rows = len(problem.weights)
        whole = prefers_sample_space(network, problem)
        self.blocks = row_blocks(n_rows, n_rows if whole else BLOCK_ROWS)
        self._kept: list[tuple[slice, Trace]] = []
        if whole or n_rows * sum(network.sizes[1:]) <= MAX_CACHED_SIGNALS:
            self._kept = list(self.traces())
        self.residuals = np.concatenate([trace.outputs for _, trace in self.traces()], axis=2)
        self.residuals -= problem.targets

    def traces(self) -> Iterator[tuple[slice, Trace]]:
        if self._kept:
            return iter(self._kept)
        inputs = self.problem.inputs
        return ((rows, Trace(self.network, self.layers, inputs[:, rows])) for rows in self.blocks)

    def pull_back(self, cotangent: np.ndarray) -> np.ndarray:
        """J' cotangent."""
        total = np.zeros_like(self.weights)
        for rows, trace in self.traces():
            total += trace.pull_back(cotangent[..., rows])
        return total

    def push_forward(self, direction: np.ndarray) -> np.ndarray:
        """J direction."""
        return np.concatenate([trace.push_forward(direction) for _, trace in self.traces()], axis=2)
