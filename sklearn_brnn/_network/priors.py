"""Gaussian priors on the weights, and MacKay's re-estimates of their precisions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import tuning
from .data import NetworkData
from .layers import Network

ALPHA_RANGE = 1e8  # Keeps a precision finite when its weights vanish.


@dataclass(frozen=True)
class SharedPrior:
    """One precision for all weights, as in MATLAB's trainbr."""

    network: Network
    data: NetworkData

    @cached_property
    def natural_variance(self) -> np.ndarray:
        """By column of each layer, the square of a weight that would be 1 on standardized data."""
        variance, input_of = np.ones(self.network.column_slices[-1].stop), self.data.input_of
        of_inputs = self.data.inputs[:-1].var(axis=1) + self.data.hole_variance
        variance[: len(input_of)] = 1 / np.bincount(input_of, of_inputs)[input_of]
        variance[self.network.column_slices[-1]] = self.data.target_variance.mean()
        return variance

    @cached_property
    def _starts(self) -> np.ndarray:
        """The first column of each run of columns that share a precision."""
        return np.array([0])

    @cached_property
    def _widths(self) -> np.ndarray:
        return np.diff(self._starts, append=self.network.column_slices[-1].stop)

    def estimate(
        self, weights: np.ndarray, gamma: np.ndarray, beta: np.ndarray, caution: np.ndarray
    ) -> np.ndarray:
        """Alpha by column, from gamma by column. `caution` is (restarts, 1)."""
        gamma = np.maximum(np.add.reduceat(gamma, self._starts, axis=1), 0)
        squares = np.add.reduceat(self.network.sum_by_column(weights**2), self._starts, axis=1)
        return np.repeat(self._alpha(gamma, squares, beta, caution), self._widths, axis=1)

    def _alpha(
        self, gamma: np.ndarray, squares: np.ndarray, beta: np.ndarray, caution: np.ndarray
    ) -> np.ndarray:
        """gamma / |w|^2."""
        largest = max(self.natural_variance.max(), (self.data.targets**2).mean())
        limits = 1 / (ALPHA_RANGE * largest), ALPHA_RANGE / self.natural_variance.min()
        return np.clip(gamma / np.maximum(squares, np.finfo(float).tiny), *limits)


class RelevancePrior(SharedPrior):
    """A precision for each input, and for each layer's biases and later weights.

    Left alone, that many precisions overfit, so they are restrained.
    """

    @cached_property
    def _starts(self) -> np.ndarray:
        first, *later = self.network.column_slices
        inputs = np.flatnonzero(np.diff(self.data.input_of, prepend=-1))
        others = [column for layer in later for column in (layer.start, layer.stop - 1)]
        return np.array([*inputs, first.stop - 1, *others])

    def _alpha(
        self, gamma: np.ndarray, squares: np.ndarray, beta: np.ndarray, caution: np.ndarray
    ) -> np.ndarray:
        """(c gamma + h) / (|w|^2 + h s^2), in natural units."""
        n_inputs = len(self._starts) - 2 * len(self.network.shapes) + 1
        unit = self.natural_variance[self._starts]
        squares, h, s2 = squares / unit, np.ones_like(gamma), np.ones_like(gamma)
        # Inputs are drawn toward their common variance, the more so the fewer rows each has.
        h[:, :n_inputs] = tuning.POOLING + (n_inputs / self.data.n_rows) ** 4
        pooled_squares = squares[:, :n_inputs].sum(axis=1) + 1 / max(n_inputs, 1)
        s2[:, :n_inputs] = (pooled_squares / (gamma[:, :n_inputs].sum(axis=1) + 1))[:, None]
        std_ratio = np.sqrt(np.maximum(self.data.signal_to_noise(beta), 1))[:, None]
        c = 1 + caution / np.sqrt(std_ratio)
        alpha = (c * gamma + h) / (squares + h * s2)
        later_weights = alpha[:, n_inputs + 1 :: 2]
        largest = np.clip(std_ratio / 10, *tuning.LATER_VARIANCE)
        np.maximum(later_weights, 1 / largest, out=later_weights)
        return alpha / unit


PRIORS = {"shared": SharedPrior, "ard": RelevancePrior}
