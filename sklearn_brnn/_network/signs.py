"""The signs of the weights that make a network monotone in some inputs, everywhere."""

from itertools import pairwise

import numpy as np

from .layers import Network


def weight_signs(network: Network, directions: np.ndarray) -> np.ndarray:
    """1 or -1 for each weight, or 0 if it is free. `directions` has the same for each input.

    Activations never fall, so it is enough that every path from an input has the input's sign.
    Every other unit runs against the outputs, or ReLU units could only add up to a convex function.
    """
    hidden = [(-1) ** np.arange(units) for units in network.sizes[1:-1]]
    sides = [directions, *hidden, np.ones(network.n_outputs)]
    return np.concatenate([np.outer(to, np.append(of, 0)).ravel() for of, to in pairwise(sides)])
