"""Starting points. Restarts differ in more than their seed, and the evidence tells them apart."""

from typing import NamedTuple

import numpy as np

from .evidence import Model, Temper
from .levenberg_marquardt import Restart, State
from .problem import Point


class Kind(NamedTuple):
    """Steps at fixed precisions, the signal-to-noise ratio assumed, and first-layer steepness.

    Bold kinds find fine structure that eager regularization would flatten. Timid kinds do not
    fit pure noise.
    """

    hold: int
    signal_to_noise: float
    steepness: float
    temper: Temper


KINDS = (
    Kind(12, 300, 1.0, Temper(1.2, 0.001, 100)),
    Kind(30, 100, 1.5, Temper(0.7, 0.03, 100)),
    Kind(0, 3, 0.5, Temper(2.0, 0.001, 3)),
    Kind(30, 1000, 1.0, Temper(0.7, 0.001, 3)),
    Kind(8, 100, 0.7, Temper(2.0, 0.001, 3)),
    Kind(20, 100, 2.0, Temper(1.2, 0.03, 100)),
    Kind(2, 10, 0.5, Temper(1.0, 0.001, 3)),
    Kind(30, 1000, 1.0, Temper(1.2, 0.03, 3)),
)
SURPRISE = 3.0  # Squared error on new rows, over the old noise variance.
STIR = 0.02


def draw_start(model: Model, index: int, seed: int, damping: float) -> State:
    """Random weights that suit the data's own location and spread."""
    network, problem, kind = model.network, model.problem, KINDS[index % len(KINDS)]
    rng = np.random.default_rng([seed, index])
    weights = rng.standard_normal((1, network.n_weights))
    first, *middle, last = (layer[0] for layer in network.layers(weights))
    n_inputs = max(network.sizes[0], 1)

    # Many units along few inputs must be steep to differ (after Nguyen and Widrow).
    steepness = kind.steepness * len(first) ** (0.5 / n_inputs)
    variance = model.natural_variance.copy()
    variance[network.column_slices[0]] *= steepness**2
    variance[: network.sizes[0]] /= n_inputs
    for layer, columns in zip([*middle, last], network.column_slices[1:], strict=True):
        variance[columns] /= layer.shape[1]
    weights *= np.sqrt(variance[network.column_of_weight])
    last /= 2
    first[:, -1] -= first[:, :-1] @ problem.inputs[:-1].mean(axis=1)
    last[:, -1] = problem.targets.mean(axis=1)

    units = network.sum_by_column(np.ones_like(weights))
    noise_variance = problem.target_variance / kind.signal_to_noise
    if model.shared_noise:
        noise_variance[:] = noise_variance.mean()
    beta = 1 / noise_variance
    alpha = model.estimate_alpha(weights, units, beta[None], Temper(0, 1, kind.temper.reach))[0]
    return State(weights[0], alpha, beta, damping, kind.hold, *kind.temper)


def carry_on(model: Model, old: Restart, fresh: State, same_rows: bool) -> State:
    """Where a finished restart goes on from."""
    state = old.state
    if old.stop_reason == "damping_max":
        state = state._replace(damping=fresh.damping)
    if same_rows:
        return state
    residuals = Point(model.network, model.problem, state.weights[None]).residuals[0]
    mse = residuals**2 @ model.problem.weights / model.problem.n_observations
    if (mse * state.beta).max() < SURPRISE:
        return state
    # What the prior has switched off would stay off, so it is loosened and stirred for a while.
    return state._replace(
        weights=state.weights + STIR * fresh.weights,
        alpha=np.minimum(state.alpha, fresh.alpha),
        beta=np.minimum(state.beta, np.maximum(fresh.beta, SURPRISE / mse)),
        damping=fresh.damping,
        hold=max(fresh.hold, state.hold),
    )
