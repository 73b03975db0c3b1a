"""The size that "auto" picks, and the refusal of sizes past the limit."""

from typing import Any

import numpy as np
from scipy import sparse

from ._core.forms import MAX_ORDER, MAX_WEIGHTS, bytes_per_restart, within_limit
from ._core.network import Network

HUGE_SPARSE_CELLS = 10**8


def auto_size(n_rows: int, n_inputs: int, n_outputs: int) -> tuple[int, ...]:
    """Hidden layers for a table of this shape."""
    return (12,)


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
