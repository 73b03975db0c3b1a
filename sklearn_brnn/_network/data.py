"""Training data as a network reads it, and a network's residuals on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._blocks import row_blocks
from . import tuning
from .layers import Network, Trace


@dataclass(frozen=True)
class NetworkData:
    """Scaled rows. `input_of` numbers the column of each input, since a category gives several.

    `weights` has one row for all outputs or one for each, with 0 where a target is missing.
    `noise_bounds` has the lowest and highest noise variance of each output, at a weight of 1.
    The lowest was measured with `floor_dof` degrees of freedom, so enough rows can overrule it.
    `hole_variance` is what each input has lost of its variance by having its holes filled.
    With `allows_single`, a Gram matrix is in single precision where noise hides its rounding.
    """

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    input_of: np.ndarray
    noise_bounds: np.ndarray
    floor_dof: np.ndarray
    hole_variance: np.ndarray | float = 0.0
    allows_single: bool = False

    @property
    def n_rows(self) -> int:
        return self.targets.shape[1]

    @cached_property
    def seen(self) -> np.ndarray:
        return np.broadcast_to(self.weights > 0, self.targets.shape)

    @cached_property
    def n_residuals(self) -> float:
        return float(self.seen.sum())

    @cached_property
    def log_weights(self) -> np.ndarray:
        return np.log(np.where(self.weights > 0, self.weights, 1))

    @cached_property
    def target_mean(self) -> np.ndarray:
        return self.targets.mean(axis=1, where=self.seen)

    @cached_property
    def target_variance(self) -> np.ndarray:
        variance = self.targets.var(axis=1, where=self.seen)
        return np.where(variance > 0, variance, 1.0)

    @cached_property
    def nugget(self) -> np.ndarray:
        """By output, the least noise variance that the arithmetic resolves."""
        return self.target_variance / tuning.MAX_SIGNAL_TO_NOISE

    def signal_to_noise(self, beta: np.ndarray) -> np.ndarray:
        """Target variance over noise variance: the geometric mean over outputs, by restart."""
        return np.exp(np.log(beta * self.target_variance).sum(axis=1) / beta.shape[1])


def prefers_sample_space(network: Network, data: NetworkData) -> bool:
    return network.n_weights > data.targets.size


class Point:
    """A stack of weight vectors, evaluated on the data in blocks of rows."""

    def __init__(self, network: Network, data: NetworkData, weights: np.ndarray) -> None:
        self.network, self.data, self.weights = network, data, weights
        self.layers = network.layers(weights)
        n_rows = data.n_rows
        whole = prefers_sample_space(network, data)
        self.blocks = row_blocks(n_rows, n_rows if whole else tuning.BLOCK_ROWS)
        self._kept: list[tuple[slice, Trace]] = []
        if whole or n_rows * sum(network.sizes[1:]) <= tuning.MAX_CACHED_SIGNALS:
            self._kept = list(self.traces())
        self.residuals = np.concatenate([trace.outputs for _, trace in self.traces()], axis=2)
        self.residuals -= data.targets

    def traces(self) -> Iterator[tuple[slice, Trace]]:
        if self._kept:
            return iter(self._kept)
        inputs = self.data.inputs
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
