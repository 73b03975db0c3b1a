"""The signs of the weights that make a network monotone everywhere, and training within them."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from . import tuning
from .coupled import CoupledWeights
from .curvature import Curvature
from .layers import Network
from .weight_space import SharedGram, WeightSpace


def weight_signs(network: Network, directions: np.ndarray) -> np.ndarray:
    """1 or -1 for each weight, or 0 if it is free. `directions` has the same for each input.

    Activations never fall, so it is enough that every path from an input has the input's sign.
    Every other unit runs against the outputs, or ReLU units could only add up to a convex function.
    """
    hidden = [(-1) ** np.arange(units) for units in network.sizes[1:-1]]
    sides = [directions, *hidden, np.ones(network.n_outputs)]
    return np.concatenate([np.outer(to, np.append(of, 0)).ravel() for of, to in pairwise(sides)])


class Signed(Curvature):
    """The prior of a signed weight has the further factor |w|^k: an interior-point barrier.

    F has no value beyond it, so no step that crosses it is taken. A has the barrier's curvature.
    """

    @cached_property
    def _signs(self) -> np.ndarray:
        return np.asarray(self.point.data.signs)

    @cached_property
    def _alpha(self) -> np.ndarray:
        return super()._prior_curvature()

    @cached_property
    def _push(self) -> np.ndarray:
        """k / w."""
        return tuning.BARRIER / np.where(self._signs, self.point.weights, np.inf)

    def _prior_curvature(self) -> np.ndarray:
        return self._alpha + self._push**2 / tuning.BARRIER

    def penalty(self, weights: np.ndarray) -> np.ndarray:
        sizes = np.where(self._signs, self._signs * weights * np.sqrt(self._alpha), 1)
        return (self._alpha * weights**2 - 2 * tuning.BARRIER * np.log(sizes)).sum(axis=1)

    def pull(self, weights: np.ndarray) -> np.ndarray:
        """The penalty's half gradient, linearized about this point."""
        return self.A * weights - 2 * self._push


class SignedWeights(Signed, WeightSpace): ...


class SignedSharedGram(Signed, SharedGram): ...


class SignedCoupled(Signed, CoupledWeights): ...
