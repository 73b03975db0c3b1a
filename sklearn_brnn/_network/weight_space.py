"""H as a weights-by-weights matrix, added up over blocks of rows."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from .._cholesky import Cholesky, diagonal, gram_of_lower, gram_of_rows
from . import tuning
from .curvature import Complexity, Curvature, Posterior, Precisions, Solver
from .data import Point
from .layers import Network, Trace
from .symbolic import SymbolicPass


class WeightPosterior(NamedTuple):
    """inv(H) itself."""

    covariance: np.ndarray

    def variance(self, network: Network, trace: Trace) -> np.ndarray:
        variances = []
        for output in range(network.n_outputs):
            reach = network.weights_of_output(output)
            jacobian = trace.jacobian(output)[0]
            spread = self.covariance[reach][:, reach] @ jacobian
            variances.append(np.einsum("pn,pn->n", jacobian, spread))
        return np.maximum(variances, 0)

    def against(self, second: Trace, output: int) -> Callable[[Trace], np.ndarray]:
        reach = second.network.weights_of_output(output)
        spread = self.covariance[reach][:, reach] @ second.jacobian(output)[0]
        return partial(self._between, spread, output)

    def _between(self, spread: np.ndarray, output: int, first: Trace) -> np.ndarray:
        return first.jacobian(output)[0].T @ spread

    def write(self, symbols: SymbolicPass) -> list:
        """By blocks, so that all outputs share the large one of the hidden weights."""
        network, (*signals, last), variances = symbols.network, symbols.signals, []
        hidden = slice(network.n_hidden_weights)
        for output in range(network.n_outputs):
            own = network.weights_of_output(output)[hidden.stop :]
            pairs = zip(symbols.sensitivities(output)[:-1], signals, strict=True)
            jacobian = np.hstack([(delta.T * signal).reshape(1, -1) for delta, signal in pairs])
            spread = jacobian @ self.covariance[hidden, hidden]
            spread += last @ (2 * self.covariance[own, hidden])
            of_own = last @ self.covariance[np.ix_(own, own)] * last
            variances.append((jacobian * spread).sum(axis=1) + of_own.sum(axis=1))
        return variances


class WeightSpace(Curvature):
    """The general form: one symmetric product per output and block."""

    def __init__(self, point: Point, precisions: Precisions) -> None:
        super().__init__(point, precisions)
        self.gram = self._gram()
        if self.dtype is np.float32 and np.isnan(self._inverse[1]).any():
            del self._inverse  # Rounding made it indefinite.
            self.dtype = np.float64
            self.gram = self._gram()

    def _scaled_jacobian(
        self, rows: slice, trace: Trace, output: int, dtype: type = np.float64
    ) -> np.ndarray:
        return trace.jacobian(output, np.sqrt(self.B[:, output, rows]), dtype)

    def _output_gram(self, output: int) -> np.ndarray:
        blocks = (self._scaled_jacobian(*each, output, self.dtype) for each in self.point.traces())
        gram = gram_of_rows(next(blocks))
        for jacobian in blocks:
            gram += gram_of_rows(jacobian)
        if self.dtype is np.float32:
            diagonal(gram)[:] *= 1 + tuning.SINGLE_JITTER
        return gram

    def _gram(self) -> np.ndarray:
        """J'BJ."""
        if self.network.n_outputs == 1:
            return self._output_gram(0)
        gram = np.zeros((*self.A.shape, self.network.n_weights), self.dtype)
        for output in range(self.network.n_outputs):
            reach = self.network.weights_of_output(output)
            gram[:, reach[:, None], reach] += self._output_gram(output)
        return gram

    def solver(self, damping: np.ndarray) -> Solver:
        factor = Cholesky(self.gram, (1 + damping) * self.A)

        def solve(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
            if residuals is self.point.residuals and weights is self.point.weights:
                return -factor.solve(self.gradient)
            return -factor.solve(
                self.point.pull_back(self.weighted(residuals)) + self.pull(weights)
            )

        return solve

    @cached_property
    def _inverse(self) -> tuple[np.ndarray, np.ndarray]:
        """inv(L) and logdet(H), where H = L L'."""
        factor = Cholesky(self.gram, self.A)
        return factor.inverse_factor(), factor.log_determinant()

    @cached_property
    def covariance(self) -> np.ndarray:
        return gram_of_lower(self._inverse[0])

    def complexity(self) -> Complexity:
        inverse, log_determinant = self._inverse
        gamma = 1 - self.A * np.einsum("rij,rij->rj", inverse, inverse)
        single = self.network.n_outputs == 1
        return Complexity(
            self.network.sum_by_column(gamma),
            gamma.sum(axis=1, keepdims=True) if single else self._output_gamma(),
            log_determinant - np.log(self.A).sum(axis=1),
        )

    def _output_gamma(self) -> np.ndarray:
        # Forming each output's Gram matrix again keeps the memory independent of their number.
        gamma = np.empty_like(self.precisions.beta)
        for output in range(self.network.n_outputs):
            reach = self.network.weights_of_output(output)
            covariance = self.covariance[:, reach[:, None], reach]
            gamma[:, output] = np.einsum("rij,rij->r", covariance, self._output_gram(output))
        return gamma

    def leverages(self, rows: slice, trace: Trace) -> np.ndarray:
        outputs = range(self.network.n_outputs)
        if len(outputs) == 1:  # A triangular product is half the work.
            jacobian = self._scaled_jacobian(rows, trace, 0)[0].T
            whitened = blas.dtrmm(1, self._inverse[0][0].T, jacobian, side=1, overwrite_b=True)
            return np.einsum("np,np->n", whitened, whitened)[:, None, None]
        leverages = np.empty((trace.outputs.shape[2], len(outputs), len(outputs)))
        scale = np.sqrt(self.B[0, :, rows])
        for output in outputs:
            reach = self.network.weights_of_output(output)
            directions = self.covariance[0, reach].T @ self._scaled_jacobian(rows, trace, output)[0]
            leverages[:, output] = (scale * push_each_row(trace, directions)).T
        return leverages

    def posterior(self) -> Posterior:
        return WeightPosterior(self.covariance[0])


def push_each_row(trace: Trace, directions: np.ndarray) -> np.ndarray:
    """J_i d_i for each row i, given (weights, rows): `push_forward` with a direction per row."""
    changes = zip(trace.network.layers(directions[None]), trace.signals, strict=True)
    direct = [np.einsum("ucn,cn->un", change[0], signal[0]) for change, signal in changes]
    tangent = direct[0]
    for layer, slope, own in zip(trace.layers[1:], trace.slopes, direct[1:], strict=True):
        tangent = layer[0, :, :-1] @ (slope[0] * tangent) + own
    return tangent


class SharedGram(WeightSpace):
    """One hidden layer and many outputs that weigh the rows alike.

    Output k's Jacobian is [h' (x) x, h] with unit u's entries multiplied by its output weight
    V[k, u]. So one Gram matrix of these features serves every output.
    """

    def _gram(self) -> np.ndarray:
        units, columns = self.network.shapes[0]
        shared, own = units * columns, units + 1
        beta, restarts = self.precisions.beta, len(self.A)
        features = np.zeros((restarts, shared + own, shared + own))
        for rows, trace in self.point.traces():
            root = np.sqrt(self.precisions.row_weights[..., rows])
            features += gram_of_rows(trace.outer_products([root * trace.slopes[0], root]))
        self._hidden = features[:, :shared, :shared]
        self._cross = features[:, :shared, shared:]
        self._own = features[:, shared:, shared:]
        self._V = np.repeat(self.point.layers[1][..., :-1], columns, axis=2)
        weighted = (beta[..., None] * self._V).swapaxes(1, 2)

        gram = np.zeros((*self.A.shape, self.network.n_weights))
        gram[:, :shared, :shared] = self._hidden * (weighted @ self._V)
        cross = (weighted[..., None] * self._cross[:, :, None]).reshape(restarts, shared, -1)
        gram[:, :shared, shared:] = cross
        gram[:, shared:, :shared] = cross.swapaxes(1, 2)
        self._own_blocks(gram)[:] = beta[..., None, None] * self._own[:, None]
        return gram

    def _own_blocks(self, matrix: np.ndarray) -> np.ndarray:
        """A view of the diagonal blocks that belong to each output's own weights."""
        shared, shape = self.network.n_hidden_weights, self.network.shapes[1]
        return np.einsum("rkikj->rkij", matrix[:, shared:, shared:].reshape(-1, *shape, *shape))

    def _output_gamma(self) -> np.ndarray:
        shared, V = self.network.n_hidden_weights, self._V
        hidden = V @ (self.covariance[:, :shared, :shared] * self._hidden)
        blocks = self.covariance[:, :shared, shared:].reshape(len(V), shared, V.shape[1], -1)
        cross = np.einsum("rpkj,rpj->rkp", blocks, self._cross)
        own = np.einsum("rkij,rij->rk", self._own_blocks(self.covariance), self._own)
        return self.precisions.beta * (((hidden + 2 * cross) * V).sum(axis=2) + own)
