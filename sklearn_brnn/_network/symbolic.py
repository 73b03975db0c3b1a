"""One network's pass over symbols, in the plain form that export needs."""

from typing import Any

import numpy as np

from .layers import ACTIVATIONS, Network


class SymbolicPass:
    """Each layer's `signals` end in a 1, as those of a `Trace` do. All are tables of one row."""

    def __init__(self, network: Network, weights: np.ndarray, z: Any) -> None:
        self.network, self.layers = network, network.layers(weights[None])
        self.activation, self.signals = ACTIVATIONS[network.activation], []
        for depth, (layer,) in enumerate(self.layers):
            z = self.activation.formula(z) if depth else z
            self.signals.append(np.column_stack([z, [1]]))
            z = z @ layer[:, :-1].T + layer[:, -1]
        self.outputs = z

    def sensitivities(self, output: int) -> list:
        """Derivatives of one output by each layer's net input."""
        deltas = [np.eye(self.network.n_outputs)[[output]]]
        for (layer,), signal in zip(self.layers[:0:-1], self.signals[:0:-1], strict=True):
            deltas.append(deltas[-1] @ layer[:, :-1] * self.activation.slope(signal[:, :-1]))
        return deltas[::-1]
