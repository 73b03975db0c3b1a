"""Restarts averaged by their evidence: the first kind of committee member."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import block_diag

from .._blocks import with_ones
from .._data.training import Covariance, mixed_covariance
from .curvature import Posterior
from .layers import ACTIVATIONS, Network, Trace
from .symbolic import SymbolicPass


@dataclass(frozen=True)
class NetworkAverage:
    """The restarts that have a share. It predicts every output.

    `nugget` is the variance of each output that is too small for training to resolve.
    """

    network: Network
    weights: np.ndarray
    shares: np.ndarray
    posteriors: tuple[Posterior, ...]
    nugget: np.ndarray
    is_rough_by_rounding: ClassVar[bool] = False

    @property
    def outputs(self) -> list[int]:
        return list(range(self.network.n_outputs))

    @cached_property
    def layers(self) -> list[np.ndarray]:
        """The restarts side by side: one wider network that computes their average."""
        first, *middle, last = self.network.layers(self.weights)
        layers = [np.concatenate(first)]
        for layer in middle:
            layers.append(np.column_stack([block_diag(*layer[..., :-1]), layer[..., -1].ravel()]))
        last = last * self.shares[:, None, None]
        return [*layers, np.column_stack([*last[..., :-1], last[..., -1].sum(axis=0)])]

    def mean(self, Z: np.ndarray) -> np.ndarray:
        for depth, layer in enumerate(self.layers):
            if depth:
                ACTIVATIONS[self.network.activation].apply(Z)
            Z = Z @ layer[:, :-1].T
            Z += layer[:, -1]
        return Z

    def slope(self, Z: np.ndarray) -> np.ndarray:
        trace = Trace(self.network, self.network.layers(self.weights), with_ones(Z))
        slopes = [np.tensordot(self.shares, trace.input_gradient(k), 1).T for k in self.outputs]
        return np.stack(slopes, axis=1)

    def mean_and_variance(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The restarts' own variances, plus their disagreement."""
        means, variances, inputs = [], [], with_ones(Z)
        for weights, posterior in zip(self.weights, self.posteriors, strict=True):
            trace = self._trace(weights, inputs)
            means.append(trace.outputs[0])
            variances.append(posterior.variance(self.network, trace))
        mean = self.mean(Z)
        return mean, np.tensordot(self.shares, variances + (means - mean.T) ** 2, 1).T + self.nugget

    def covariance_with(self, B: np.ndarray, output: int) -> Covariance:
        members: list[Covariance] = []
        for weights, posterior in zip(self.weights, self.posteriors, strict=True):
            against = posterior.against(self._trace(weights, with_ones(B)), output)
            members.append(partial(self._covariance, weights, against, output))
        return mixed_covariance(self.shares, members, B)

    def _covariance(
        self, weights: np.ndarray, against: Callable, output: int, A: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        trace = self._trace(weights, with_ones(A))
        return trace.outputs[0, output], against(trace)

    def _trace(self, weights: np.ndarray, inputs: np.ndarray) -> Trace:
        return Trace(self.network, self.network.layers(weights[None]), inputs)

    def write(self, z: Any, with_variance: bool) -> tuple[Any, Any]:
        passes = [SymbolicPass(self.network, weights, z) for weights in self.weights]
        mean = sum(share * each.outputs for share, each in zip(self.shares, passes, strict=True))
        variance = self.nugget
        for share, each, posterior in zip(self.shares, passes, self.posteriors, strict=True):
            if with_variance:
                own = np.maximum(np.column_stack(posterior.write(each)), 0)
                variance = variance + share * (own + (each.outputs - mean) ** 2)
        return mean, variance
