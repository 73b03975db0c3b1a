"""The size that "auto" picks, and the refusal of sizes past the limit."""

import numpy as np

from . import tuning
from .forms import MAX_ORDER, MAX_WEIGHTS, bytes_per_restart, matrix_order, within_limit
from .layers import Network


def auto_size(
    n_rows: int,
    n_inputs: int,
    n_outputs: int,
    signal_to_noise: float,
    *,
    by_weights: bool = False,
    monotone: bool = False,
) -> tuple[int, ...]:
    """The widest layers within a budget of weights that grows as the root of the rows.

    `by_weights` says that H is needed as a matrix over the weights, however few the rows. One
    `monotone` layer could not even give the smaller of two inputs, so two are taken if they can be.
    """

    def network(*hidden: int) -> Network:
        return Network((n_inputs, *hidden, n_outputs), "tanh")

    budget = np.clip(tuning.WEIGHTS_PER_ROOT_ROW * np.sqrt(n_rows), *tuning.WEIGHT_BUDGET)
    many, (usual, widest) = n_rows >= tuning.MANY_ROWS, tuning.UNITS
    deep = many and n_rows * signal_to_noise >= tuning.DEEP_INFORMATION
    if n_outputs <= tuning.MAX_DEEP_OUTPUTS:
        for hidden in tuning.TWO_LAYERS if deep else []:
            if network(*hidden).n_weights <= budget:
                return hidden
        if monotone and network(*tuning.MONOTONE_LAYERS).n_weights <= tuning.WEIGHT_BUDGET[1]:
            return tuning.MONOTONE_LAYERS
    n_rows = max(n_rows, by_weights * MAX_WEIGHTS)
    for units in range(widest, 1, -1):
        if units > usual:
            affordable = many and network(units).n_weights <= budget / 2
        else:
            order = matrix_order(network(units), n_rows)
            affordable = units <= usual / 3 or order <= tuning.WEIGHT_BUDGET[1]
        if affordable and within_limit(network(units), n_rows):
            return (units,)
    return (1,)


def check_size(network: Network, n_rows: int, *, by_weights: bool = False) -> None:
    if by_weights and network.n_weights > MAX_ORDER:
        raise ValueError(
            f"Hidden layers {network.sizes[1:-1]} give {network.n_weights:,} weights, but with "
            f"gradients or monotonic_cst the limit is {MAX_ORDER:,}. Make hidden_layer_sizes "
            "smaller, or use fewer inputs or outputs."
        )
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
