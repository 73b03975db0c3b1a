"""What the user asked for, as plain values that every stage may read."""

from typing import NamedTuple

import numpy as np


class NetworkOptions(NamedTuple):
    """The parameters that a warm start cannot change. `hidden_layer_sizes` is None for "auto".

    `directions` is `monotonic_cst` by column, or None if all are free.
    """

    hidden_layer_sizes: tuple[int, ...] | None
    activation: str
    prior: str
    noise: str
    scaling: str | None
    log_scale: str | None
    likelihood: str
    n_restarts: int
    directions: tuple[int, ...] | None


class Limits(NamedTuple):
    """When a restart stops."""

    max_iter: int
    tol: float
    gradient_tol: float
    damping_max: float
    mse_goal: float


class Options(NamedTuple):
    """`noise_std` has NaN for a target whose noise is to be inferred. `bounds` is (2, targets).

    `kernel` is None if the table's size is to decide. If the targets are a curve's scores,
    `least_spread` is the spread of the whole curve, in each one's units.
    """

    network: NetworkOptions
    limits: Limits
    damping: float
    combine: str
    kernel: bool | None
    noise_std: np.ndarray
    bounds: np.ndarray
    seed: int
    least_spread: np.ndarray | float = 0.0
