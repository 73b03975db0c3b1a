"""The size that "auto" picks, and the refusal of sizes past the limit."""

from typing import Any

import numpy as np
from scipy import sparse

from ._core.forms import MAX_ORDER, MAX_WEIGHTS, bytes_per_restart, matrix_order, within_limit
from ._core.network import Network

MIN_DEEP_ROWS = 60
MAX_DEEP_OUTPUTS = 3
TWO_LAYERS = [(20, 12), (18, 10), (16, 9), (14, 8), (12, 7), (10, 6)]
MAX_AUTO_ORDER = 1500
HUGE_SPARSE_CELLS = 10**8


def supports_depth(n_rows: int, signal_to_noise: float) -> bool:
    """A second layer pays only where precise rows, or many, can determine it."""
    return signal_to_noise >= 2000 or (n_rows >= 200 and n_rows * signal_to_noise >= 4000)


def auto_size(n_rows: int, n_inputs: int, n_outputs: int, *, deep: bool) -> tuple[int, ...]:
    """The widest layers within a budget of weights that grows as the root of the rows.

    The prior switches off spare units, so width costs time rather than accuracy.
    """

    def network(*hidden: int) -> Network:
        return Network((n_inputs, *hidden, n_outputs), "tanh")

    budget = np.clip(10 * np.sqrt(n_rows), 190, MAX_AUTO_ORDER)
    # Outputs share one Gram matrix only under a single layer.
    for hidden in TWO_LAYERS if deep and n_outputs <= MAX_DEEP_OUTPUTS else []:
        if network(*hidden).n_weights <= budget:
            return hidden
    for units in range(20, 1, -1):
        if units > 12:
            affordable = n_rows >= 200 and network(units).n_weights <= budget / 2
        else:
            affordable = units <= 4 or matrix_order(network(units), n_rows) <= MAX_AUTO_ORDER
        if affordable and within_limit(network(units), n_rows):
            return (units,)
    return (1,)


def check_size(network: Network, n_rows: int) -> None:
    if within_limit(network, n_rows):
        return
    n_inputs, *hidden, n_outputs = network.sizes
    widest = min(
        (MAX_ORDER - n_outputs) // (n_inputs + 1 + n_outputs), max(hidden) - (len(hidden) == 1)
    )
    advice = (
        f"Make hidden_layer_sizes smaller, for example ({widest},)."
        if widest > 0
        else "No hidden_layer_sizes is small enough: use fewer inputs (PCA), outputs or rows."
    )
    raise ValueError(
        f"Hidden layers {tuple(hidden)} give {network.n_weights:,} weights for "
        f"{n_rows * n_outputs:,} residuals (rows x outputs), which would need about "
        f"{bytes_per_restart(network, n_rows) / 2**30:,.1f} GiB of memory per restart. "
        f"The limit is {MAX_ORDER:,} for the smaller of the two, and {MAX_WEIGHTS:,} weights. "
        + advice
    )


def refuse_huge_sparse(
    X: Any, y: np.ndarray, hidden: tuple[int, ...] | None, activation: str
) -> None:
    """Apply the limit before a large sparse X is made dense."""
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > HUGE_SPARSE_CELLS:
        n_inputs = len(np.unique(X.indices))
        check_size(Network((n_inputs, *(hidden or (1,)), y[0].size), activation), X.shape[0])
