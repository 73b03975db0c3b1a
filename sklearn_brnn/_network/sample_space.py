"""H through a residuals-by-residuals matrix, for networks with more weights than residuals.

With S = sqrt(B), everything follows from M = I + S J inv(A) J' S. A layer's part of the
kernel J inv(A) J' is (delta' delta) * (a' inv(A) a), elementwise, so J is never formed.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._cholesky import Cholesky, diagonal, gram_of_lower
from .curvature import Complexity, Curvature, Posterior, Precisions, Solver
from .data import Point
from .layers import Network, Trace
from .symbolic import SymbolicPass

Factors = list[tuple[np.ndarray, np.ndarray]]  # Each layer's deltas and whitened signals.


def scaled_deltas(trace: Trace, scale: np.ndarray) -> list[np.ndarray]:
    """Every output's sensitivities times `scale`, by layer, as (restarts, units, residuals)."""
    n_outputs = scale.shape[1]
    if n_outputs == 1:
        return trace.backpropagate(scale)
    each = [trace.backpropagate(scale * unit[:, None]) for unit in np.eye(n_outputs)]
    return [np.concatenate(layer, axis=2) for layer in zip(*each, strict=True)]


def whitened_signals(trace: Trace, alpha: np.ndarray) -> list[np.ndarray]:
    pairs = zip(trace.signals, trace.network.column_slices, strict=True)
    return [signal / np.sqrt(alpha[:, columns, None]) for signal, columns in pairs]


class SamplePosterior(NamedTuple):
    """The training inputs and what turns a kernel with them into explained variance."""

    inputs: np.ndarray
    alpha: np.ndarray
    whitener: np.ndarray  # inv(L) S, where M = L L'

    def _factors(self, trace: Trace, output: int) -> Factors:
        unit = np.ones_like(trace.outputs) * np.eye(trace.network.n_outputs)[output, :, None]
        pairs = zip(
            trace.backpropagate(unit), whitened_signals(trace, self.alpha[None]), strict=True
        )
        return [(delta[0], signal[0]) for delta, signal in pairs]

    def _kernels(self, trace: Trace, each: Iterable[Factors]) -> Iterator[np.ndarray]:
        """J inv(A) g for each output's factors, as (residuals, traced rows)."""
        train = Trace(trace.network, trace.layers, self.inputs)
        deltas = scaled_deltas(train, np.ones_like(train.outputs))
        old, new = (whitened_signals(rows, self.alpha[None]) for rows in (train, trace))
        overlaps = [a[0].T @ b[0] for a, b in zip(old, new, strict=True)]
        for factors in each:
            kernel = np.zeros((trace.network.n_outputs, *overlaps[0].shape))
            for before, (now, _), overlap in zip(deltas, factors, overlaps, strict=True):
                kernel += (before[0].T @ now).reshape(kernel.shape) * overlap
            yield kernel.reshape(len(self.whitener), -1)

    def variance(self, network: Network, trace: Trace) -> np.ndarray:
        each = [self._factors(trace, output) for output in range(network.n_outputs)]
        priors = [sum((d**2).sum(axis=0) * (s**2).sum(axis=0) for d, s in own) for own in each]
        explained = [((self.whitener @ k) ** 2).sum(axis=0) for k in self._kernels(trace, each)]
        return np.maximum(np.subtract(priors, explained), 0)

    def against(self, second: Trace, output: int) -> Callable[[Trace], np.ndarray]:
        b = self._factors(second, output)
        gains = self.whitener.T @ (self.whitener @ next(self._kernels(second, [b])))
        return partial(self._between, b, gains, output)

    def _between(self, b: Factors, gains: np.ndarray, output: int, first: Trace) -> np.ndarray:
        a = self._factors(first, output)
        prior = sum((da.T @ db) * (sa.T @ sb) for (da, sa), (db, sb) in zip(a, b, strict=True))
        return prior - next(self._kernels(first, [a])).T @ gains

    def write(self, symbols: SymbolicPass) -> list:
        network, variances = symbols.network, []
        train = Trace(network, symbols.layers, self.inputs)
        deltas = scaled_deltas(train, np.ones_like(train.outputs))
        alphas = [self.alpha[columns] for columns in network.column_slices]
        overlaps = [
            new @ np.tile(old[0] / alpha[:, None], network.n_outputs)
            for new, old, alpha in zip(symbols.signals, train.signals, alphas, strict=True)
        ]
        sizes = [new**2 @ (1 / alpha) for new, alpha in zip(symbols.signals, alphas, strict=True)]
        for output in range(network.n_outputs):
            layers = list(zip(symbols.sensitivities(output), deltas, overlaps, sizes, strict=True))
            kernel = sum(now @ before[0] * overlap for now, before, overlap, _ in layers)
            prior = sum((now**2).sum(axis=1) * size for now, *_, size in layers)
            variances.append(prior - ((kernel @ self.whitener.T) ** 2).sum(axis=1))
        return variances


class SampleSpace(Curvature):
    """Damping is a multiple of A, so every trial step reuses the kernel."""

    def __init__(self, point: Point, precisions: Precisions) -> None:
        super().__init__(point, precisions)
        self.S = np.sqrt(self.B)
        restarts, n_outputs, n_rows = self.S.shape
        self._blocks = (restarts, n_outputs, n_rows, n_outputs, n_rows)
        self.kernel = self._kernel()
        if self.dtype is np.float32 and np.isnan(self._factor.log_determinant()).any():
            del self._factor  # Rounding made it indefinite.
            self.dtype = np.float64
            self.kernel = self._kernel()

    def _kernel(self) -> np.ndarray:
        ((_, trace),) = self.point.traces()
        signals, deltas = (
            whitened_signals(trace, self.precisions.alpha),
            scaled_deltas(trace, self.S),
        )
        self._signals = [np.asarray(each, self.dtype) for each in signals]
        deltas = [np.asarray(each, self.dtype) for each in deltas]
        self._delta_grams = [(d.swapaxes(1, 2).copy() @ d).reshape(self._blocks) for d in deltas]
        kernel = np.zeros(self._blocks, self.dtype)
        for delta_gram, signal in zip(self._delta_grams, self._signals, strict=True):
            kernel += delta_gram * (signal.swapaxes(1, 2).copy() @ signal)[:, None, :, None]
        return kernel.reshape(len(kernel), self.S[0].size, -1)

    def _factorized(self, stiffness: np.ndarray) -> Cholesky:
        return Cholesky(self.kernel, stiffness)

    def solver(self, damping: np.ndarray) -> Solver:
        stiffness = 1 + damping
        factor = self._factorized(stiffness)

        def solve(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
            # Step to the prior's pull first, then fit what is left of the residuals.
            # Unlike Woodbury's identity on the gradient, this does not cancel at large beta.
            shrink = weights / stiffness
            left = self.S * (residuals - self.point.push_forward(shrink))
            dual = factor.solve(left.reshape(len(left), -1)).reshape(left.shape)
            return -shrink - self.point.pull_back(self.S * dual) / self.A

        return solve

    @cached_property
    def _factor(self) -> Cholesky:
        return self._factorized(np.ones((1, 1)))

    @cached_property
    def _inverse(self) -> np.ndarray:
        return gram_of_lower(self._factor.inverse_factor())

    def complexity(self) -> Complexity:
        inverse, gammas = self._inverse.reshape(self._blocks), []
        for delta_gram, signal in zip(self._delta_grams, self._signals, strict=True):
            coupling = np.einsum("rkilj,rkilj->rij", inverse, delta_gram)
            gammas.append(np.einsum("rcn,rcn->rc", signal @ coupling, signal))
        return Complexity(
            np.concatenate(gammas, axis=1, dtype=float),
            (1 - diagonal(self._inverse)).reshape(self.S.shape).sum(axis=2, dtype=float),
            self._factor.log_determinant(),
        )

    def leverages(self, rows: slice, trace: Trace) -> np.ndarray:
        blocks = np.einsum("kili->ikl", self._inverse.reshape(self._blocks)[0])
        return np.eye(self.network.n_outputs) - blocks

    def posterior(self) -> Posterior:
        whitener = self._factor.inverse_factor()[0] * self.S[0].ravel()
        return SamplePosterior(self.point.data.inputs, self.precisions.alpha[0], whitener)
