"""Starting points. Restarts differ in boldness as well as seed, and the evidence judges them."""

import numpy as np

from .._data.scale import Scales
from . import tuning
from .data import Point
from .layers import Network
from .levenberg_marquardt import Restart, State
from .task import Task

GOLDEN_STEP = (5**0.5 - 1) / 2  # However many restarts there are, it spreads them evenly.


def draw_start(task: Task, index: int, seed: int, damping: float) -> State:
    """Random weights that suit the data's own location and spread."""
    boldness = (tuning.FIRST_BOLDNESS + index * GOLDEN_STEP) % 1
    hold, log_signal_to_noise, steepness, caution = (
        timid + boldness * (bold - timid)
        for timid, bold in (
            tuning.HOLD,
            tuning.LOG_SIGNAL_TO_NOISE,
            tuning.STEEPNESS,
            tuning.CAUTION,
        )
    )
    network, data = task.network, task.data
    weights = np.random.default_rng([seed, index]).standard_normal((1, network.n_weights))
    first, *middle, last = (layer[0] for layer in network.layers(weights))
    n_inputs = data.input_of.max(initial=0) + 1

    # Many units along few inputs must be steep to differ (after Nguyen and Widrow).
    steepness *= len(first) ** (0.5 / n_inputs)
    variance = task.prior.natural_variance.copy()
    variance[network.column_slices[0]] *= steepness**2
    variance[: network.sizes[0]] /= n_inputs
    for layer, columns in zip([*middle, last], network.column_slices[1:], strict=True):
        variance[columns] /= layer.shape[1]
    weights *= np.sqrt(variance[network.column_of_weight])
    last /= 2
    if data.signs is not None:
        weights[:] = np.where(data.signs == 0, weights, data.signs * np.abs(weights))
    first[:, -1] -= first[:, :-1] @ data.inputs[:-1].mean(axis=1)
    last[:, -1] = data.target_mean

    beta = 1 / task.pool_noise(data.target_variance / 10**log_signal_to_noise)
    gamma = network.sum_by_column(np.ones_like(weights))
    alpha = task.prior.estimate(weights, gamma, beta[None], np.zeros((1, 1)))
    return State(
        weights[0], alpha[0], beta, damping, round(hold), caution, task.first_variances(beta)
    )


def rescaled(restart: Restart, network: Network, old: Scales, new: Scales) -> Restart:
    """The same function between columns that are scaled another way."""
    weights = restart.state.weights.copy()
    first, *_, last = (layer[0] for layer in network.layers(weights[None]))
    moved_inputs = (new.inputs.centre - old.inputs.centre)[new.inputs.used]
    first[:, -1] += first[:, :-1] @ (moved_inputs / old.inputs.divisor)
    first[:, :-1] *= new.inputs.divisor / old.inputs.divisor
    shrink = old.targets.divisor / new.targets.divisor
    last *= shrink[:, None]
    last[:, -1] += (old.targets.centre - new.targets.centre)[new.targets.used] / new.targets.divisor
    beta = restart.state.beta / shrink**2
    return restart._replace(state=restart.state._replace(weights=weights, beta=beta))


def carry_on(task: Task, old: Restart, fresh: State, tolerated_mse: np.ndarray | float) -> State:
    """Go on from a finished restart, unless it misses the rows by more than this.

    Units that the prior has switched off stay off, so it could not learn what it now lacks.
    """
    residuals = Point(task.network, task.data, old.state.weights[None]).residuals[0]
    values = np.s_[:, : task.data.n_sites]
    errors = np.mean(residuals[values] ** 2, axis=1, where=task.data.seen[values])
    if not np.all(errors <= tolerated_mse):
        return fresh
    stalled = old.stop_reason == "damping_max"
    return old.state._replace(damping=fresh.damping) if stalled else old.state
