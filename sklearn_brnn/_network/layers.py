"""A multilayer perceptron and its derivatives, for a stack of weight vectors at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Activation(NamedTuple):
    """A function that overwrites its argument, and its slope as a function of its value.

    `formula` is the function for export, in a form that cannot overflow.
    """

    apply: Callable[[np.ndarray], object]
    slope: Callable[[np.ndarray], np.ndarray]
    formula: Callable[[np.ndarray], np.ndarray]


def _tanh(z: np.ndarray) -> None:
    """On all but tiny arrays, 1 - 2 / (exp(2z) + 1) takes half the time of numpy's tanh."""
    if z.size < 1000:
        np.tanh(z, out=z)
        return
    with np.errstate(over="ignore", under="ignore"):
        power = np.multiply(z, 2)
        np.exp(power, out=power)
        power += 1
        np.subtract(1, np.divide(2, power, out=power), out=z)


def _tanh_slope(a: np.ndarray) -> np.ndarray:
    square = np.square(a)
    return np.subtract(1, square, out=square)


ACTIVATIONS = {
    "tanh": Activation(_tanh, _tanh_slope, np.tanh),
    "logistic": Activation(
        lambda z: expit(z, out=z), lambda a: a * (1 - a), lambda z: (1 + np.tanh(z / 2)) / 2
    ),
    "relu": Activation(lambda z: np.maximum(z, 0, out=z), np.sign, lambda z: np.maximum(z, 0)),
    "identity": Activation(lambda z: z, np.ones_like, lambda z: z),
}


@dataclass(frozen=True)
class Network:
    """The widths of all layers, inputs and outputs included, and the hidden activation.

    A layer is a (units, columns) matrix whose last column is the bias, and what it reads ends
    in a row of ones. The weight vector is these matrices, flattened in turn.
    """

    sizes: tuple[int, ...]
    activation: str

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        return [(units, fan_in + 1) for fan_in, units in pairwise(self.sizes)]

    @cached_property
    def n_weights(self) -> int:
        return sum(units * columns for units, columns in self.shapes)

    @property
    def n_outputs(self) -> int:
        return self.sizes[-1]

    @property
    def n_hidden_weights(self) -> int:
        return self.n_weights - self.n_outputs * (self.sizes[-2] + 1)

    def layers(self, weights: np.ndarray) -> list[np.ndarray]:
        """Views of (restarts, weights, ...) as (restarts, units, columns, ...) by layer."""
        layers, start = [], 0
        for units, columns in self.shapes:
            layer = weights[:, start : start + units * columns]
            layers.append(layer.reshape(len(weights), units, columns, *weights.shape[2:]))
            start += units * columns
        return layers

    def sum_by_column(self, values: np.ndarray) -> np.ndarray:
        """Add up a value per weight over each column of each layer."""
        return np.concatenate([layer.sum(axis=1) for layer in self.layers(values)], axis=1)

    @cached_property
    def column_slices(self) -> list[slice]:
        ends = np.cumsum([0] + [columns for _, columns in self.shapes]).tolist()
        return [slice(start, end) for start, end in pairwise(ends)]

    @cached_property
    def column_of_weight(self) -> np.ndarray:
        pairs = zip(self.column_slices, self.sizes[1:], strict=True)
        return np.concatenate([np.tile(np.arange(s.start, s.stop), units) for s, units in pairs])

    def weights_of_output(self, output: int) -> np.ndarray:
        """Indices of the weights that reach one output: all hidden ones, then its own."""
        shared, own = self.n_hidden_weights, self.sizes[-2] + 1
        return np.append(np.arange(shared), shared + output * own + np.arange(own))


class Trace:
    """One forward pass over some rows, with all that its derivatives need."""

    def __init__(self, network: Network, layers: list[np.ndarray], inputs: np.ndarray) -> None:
        self.network, self.layers = network, layers
        self.signals = [inputs[None]]
        for layer in layers[:-1]:
            signal = np.empty((len(layer), layer.shape[1] + 1, inputs.shape[1]))
            np.matmul(layer, self.signals[-1], out=signal[:, :-1])
            ACTIVATIONS[network.activation].apply(signal[:, :-1])
            signal[:, -1] = 1
            self.signals.append(signal)
        self.outputs = layers[-1] @ self.signals[-1]

    @cached_property
    def slopes(self) -> list[np.ndarray]:
        slope = ACTIVATIONS[self.network.activation].slope
        return [slope(signal[:, :-1]) for signal in self.signals[1:]]

    def backpropagate(self, delta: np.ndarray, outputs: slice = slice(None)) -> list[np.ndarray]:
        """Derivatives of sum(delta * outputs) by each layer's net input, row by row."""
        deltas = [delta]
        matrices = [*self.layers[1:-1], self.layers[-1][:, outputs]]
        for matrix, slope in zip(matrices[::-1], self.slopes[::-1], strict=True):
            transposed = matrix[..., :-1].swapaxes(1, 2)
            # A product over one term is faster by broadcasting than by matmul.
            delta = transposed * delta if matrix.shape[1] == 1 else transposed @ delta
            delta *= slope
            deltas.append(delta)
        return deltas[::-1]

    def sensitivities(self, output: int, scale: np.ndarray | None = None) -> list[np.ndarray]:
        """Derivatives of one output by each layer's net input, times a scale per row."""
        delta = np.ones_like(self.outputs[:, :1]) if scale is None else scale[:, None]
        return self.backpropagate(delta, slice(output, output + 1))

    def outer_products(self, deltas: list[np.ndarray], dtype: type = np.float64) -> np.ndarray:
        """Each layer's delta times its signal, as (restarts, weights, rows).

        For the sensitivities of an output, this is its Jacobian by `weights_of_output`.
        """
        restarts, _, rows = self.outputs.shape
        pairs: list[tuple[np.ndarray, np.ndarray]] = [
            (delta.astype(dtype, copy=False), signal.astype(dtype, copy=False))
            for delta, signal in zip(deltas, self.signals, strict=True)
        ]
        shapes = [(delta.shape[1], signal.shape[1]) for delta, signal in pairs]
        products, start = np.empty((restarts, sum(a * b for a, b in shapes), rows), dtype), 0
        for (delta, signal), (units, columns) in zip(pairs, shapes, strict=True):
            part = products[:, start : start + units * columns].reshape(-1, units, columns, rows)
            np.multiply(delta[:, :, None], signal[:, None], out=part)
            start += units * columns
        return products

    def jacobian(
        self, output: int, scale: np.ndarray | None = None, dtype: type = np.float64
    ) -> np.ndarray:
        """Of one output by `weights_of_output`, times a scale per row."""
        return self.outer_products(self.sensitivities(output, scale), dtype)

    def pull_back(self, cotangent: np.ndarray) -> np.ndarray:
        """J' cotangent, without forming J."""
        pairs = zip(self.backpropagate(cotangent), self.signals, strict=True)
        parts = [delta @ signal.swapaxes(1, 2) for delta, signal in pairs]
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)

    def push_forward(self, direction: np.ndarray) -> np.ndarray:
        """J direction, without forming J."""
        changes = self.network.layers(direction)
        tangent = changes[0] @ self.signals[0]
        for index, slope in enumerate(self.slopes, start=1):
            carried = self.layers[index][..., :-1] @ (slope * tangent)
            tangent = carried + changes[index] @ self.signals[index]
        return tangent

    def input_gradient(self, output: int) -> np.ndarray:
        """Derivatives of one output by the inputs, as (restarts, inputs, rows)."""
        return self.layers[0][..., :-1].swapaxes(1, 2) @ self.sensitivities(output)[0]


class Differences:
    """One pass minus another, over their distance: slopes, where a `Trace` has values.

    In each row, the two differ in one input, the `feature`.
    """

    def __init__(self, ahead: Trace, behind: Trace, feature: np.ndarray, width: float) -> None:
        self.ahead, self.behind, self.feature, self.width = ahead, behind, feature, width
        self.outputs = (ahead.outputs - behind.outputs) / width

    def jacobian(self, output: int, scale: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """A layer's d x - d' x' is (d - d') x + d' (x - x'), which loses no digits in `dtype`."""
        ahead, behind = (
            t.sensitivities(output, scale / self.width) for t in (self.ahead, self.behind)
        )
        jacobian = self.ahead.outer_products(list(map(np.subtract, ahead, behind)), dtype)
        start, rows = 0, np.arange(len(self.feature))
        for delta, new, old in zip(behind, self.ahead.signals, self.behind.signals, strict=True):
            shape = len(delta), delta.shape[1], new.shape[1], len(rows)
            part = jacobian[:, start : start + shape[1] * shape[2]].reshape(shape)
            if start:
                part += delta.astype(dtype)[:, :, None] * (new - old).astype(dtype)[:, None]
            else:
                moved = np.s_[..., self.feature, rows]
                part[moved] += delta * (new[moved] - old[moved])
            start += shape[1] * shape[2]
        return jacobian

    def pull_back(self, cotangent: np.ndarray) -> np.ndarray:
        return (self.ahead.pull_back(cotangent) - self.behind.pull_back(cotangent)) / self.width

    def push_forward(self, direction: np.ndarray) -> np.ndarray:
        ahead, behind = (each.push_forward(direction) for each in (self.ahead, self.behind))
        return (ahead - behind) / self.width
