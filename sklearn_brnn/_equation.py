"""The fitted function in the user's own units: what `predict` evaluates and exports print."""

from typing import NamedTuple

import numpy as np

from ._core.committee import Committee
from ._core.network import ACTIVATIONS, Network, Trace, with_ones
from ._scaling import Scales, take_logs, undo_logs


class Equation(NamedTuple):
    """Take logarithms, subtract `centre`, pass through the layers, undo the logarithms.

    Centring first keeps the digits that a large offset in a column would cancel.
    """

    log_inputs: np.ndarray
    floor: np.ndarray
    centre: np.ndarray
    coefs: list[np.ndarray]
    intercepts: list[np.ndarray]
    activation: str
    log_targets: np.ndarray

    def _centred(self, X: np.ndarray) -> np.ndarray:
        if self.log_inputs.any():
            X = take_logs(X, self.log_inputs, self.floor)
        return X - self.centre

    def network_output(self, X: np.ndarray) -> np.ndarray:
        """Predictions, with logged targets still as logarithms."""
        signal = self._centred(X)
        for coef, intercept in zip(self.coefs[:-1], self.intercepts[:-1], strict=True):
            signal = signal @ coef
            signal += intercept
            ACTIVATIONS[self.activation].apply(signal)
        return signal @ self.coefs[-1] + self.intercepts[-1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return undo_logs(self.network_output(X), self.log_targets)

    def network_gradient(self, X: np.ndarray) -> np.ndarray:
        """Slopes between the logarithms where there are any, as (rows, outputs, inputs)."""
        network = Network((X.shape[1], *map(len, self.intercepts)), self.activation)
        layers = [np.vstack(pair).T[None] for pair in zip(self.coefs, self.intercepts, strict=True)]
        trace = Trace(network, layers, with_ones(self._centred(X)))
        return np.stack([trace.input_gradient(k)[0].T for k in range(network.n_outputs)], axis=1)

    def gradient(self, X: np.ndarray) -> np.ndarray:
        gradient = self.network_gradient(X)
        values, floor = X[:, None, self.log_inputs], self.floor[self.log_inputs]
        gradient[..., self.log_inputs] *= (values >= floor) / np.maximum(values, floor)
        if self.log_targets.any():
            gradient[:, self.log_targets] *= self.predict(X)[:, self.log_targets, None]
        return gradient

    def uncentred_intercepts(self) -> list[np.ndarray]:
        return [self.intercepts[0] - self.centre @ self.coefs[0], *self.intercepts[1:]]


def build_equation(committee: Committee, scales: Scales) -> Equation:
    inputs, targets = scales
    layers = committee.merged_layers()
    coefs = [layer[:, :-1].T.copy() for layer in layers]
    intercepts = [layer[:, -1].copy() for layer in layers]
    coefs[0] = np.zeros((len(inputs.used), len(layers[0])))
    coefs[0][inputs.used] = layers[0][:, :-1].T / inputs.divisor[:, None]
    last = targets.in_own_units(layers[-1])
    coefs[-1], intercepts[-1] = last[:-1], last[-1] + targets.centre
    activation = committee.network.activation
    return Equation(
        inputs.logged, inputs.floor, inputs.centre, coefs, intercepts, activation, targets.logged
    )
