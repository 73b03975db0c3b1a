"""The training of the networks: their starts, their race, and their shares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._data.scale import Scale, Scales
from .._data.training import HeldOut
from .._network.assessment import form_average, is_optimistic, mse_of, refitted
from .._network.average import NetworkAverage
from .._network.layers import Network
from .._network.levenberg_marquardt import Restart
from .._network.race import race
from .._network.restarts import COMBINATIONS, log_evidences, train_restarts
from .._network.starts import carry_on, draw_start, rescaled
from .._network.stopping import EVIDENCE, FAILED, OUTRUN
from .._network.tuning import MANY_ROWS
from .._parallel import Workers
from . import tuning
from .pilot import Pilot
from .shares import Candidate, inverse_temperature
from .task import task_of


class EarlierFit(NamedTuple):
    """What a warm start may go on from."""

    network: Network
    restarts: list[Restart]
    scales: Scales
    same_rows: bool


class TrainedNetworks(NamedTuple):
    """The restarts' evidence is in the targets' own units. `refitted` corrects `held_out`."""

    average: NetworkAverage
    held_out: HeldOut
    refitted: Callable[[], HeldOut]
    restarts: list[Restart]
    shares: np.ndarray
    n_residuals: float


def train_networks(
    pilot: Pilot, earlier: EarlierFit | None, rivals: list[Candidate]
) -> TrainedNetworks:
    options, workers, training = pilot.options, pilot.workers, pilot.training
    kept_size = earlier.network.sizes[1:-1] if earlier and earlier.same_rows else None
    task, noise_per_variance = task_of(pilot, kept_size)
    indices = range(options.network.n_restarts)
    starts = [draw_start(task, index, options.seed, options.damping) for index in indices]
    if earlier and earlier.network == task.network and _alike(earlier.scales, pilot.scales):
        tolerated = np.inf if earlier.same_rows else tuning.SURPRISE * pilot.held_out_mse
        for index, old in enumerate(earlier.restarts):
            if old.stop_reason != FAILED:
                old = rescaled(old, task.network, earlier.scales, pilot.scales)
                variances = (old.state if earlier.same_rows else starts[index]).variances
                starts[index] = carry_on(task, old, starts[index], tolerated)._replace(
                    variances=variances
                )
    bar = np.full(task.network.n_outputs, np.inf)
    for member, held_out, *_ in rivals:
        bar[member.outputs] = np.minimum(
            bar[member.outputs], mse_of(task, held_out, member.outputs)
        )
    bar /= tuning.NEGLIGIBLE_SHARE ** (2 / inverse_temperature(training))
    # On few rows a restart may leave a plateau late. Without processes, the fit hangs on that.
    if options.network.hidden_layer_sizes or (not rivals and task.data.n_rows < MANY_ROWS):
        restarts = train_restarts(task, starts, options.limits, workers)
    else:
        quiet = workers._replace(on_restarts=None)
        restarts = race(task.hurried(), starts, options.limits, quiet, bar)
        if workers.on_restarts:
            workers.on_restarts(len(starts))
    of_slopes = np.nansum(training.slopes.log_jacobian) if training.slopes else 0.0
    for restart in restarts:
        restart.history[:, EVIDENCE] += training.log_density.sum() + of_slopes

    n_residuals = task.data.n_residuals
    evidences, outrun = log_evidences(restarts), [each.stop_reason == OUTRUN for each in restarts]
    # Those that lost the first rung are barely trained, which tempered shares would not show.
    evidences[outrun & (evidences < np.median(evidences))] = -np.inf
    shares = COMBINATIONS[options.combine](evidences, task.data)
    average, held_out = form_average(task, restarts, shares, workers)
    # Refits could only confirm a loss. Generalized cross-validation guards against one wild error.
    generalized = (held_out.noise + average.nugget) * task.data.values.sum(1) / held_out.noise_dof
    own_error = mse_of(task, held_out, average.outputs)
    needs_refits = is_optimistic(task, held_out, restarts[shares.argmax()].gamma)
    noise = (held_out.noise - task.data.noise_bounds[0]) * noise_per_variance
    held_out = held_out._replace(noise=np.maximum(noise, -training.within))

    def checked() -> HeldOut:
        if not (needs_refits and (np.minimum(own_error, generalized) <= bar).any()):
            return held_out
        new = refitted(task, held_out, len(starts), options.seed, Workers(workers.n_jobs))
        # Refits may find a better fit, but the one that predicts has no less than its own error.
        is_lucky = mse_of(task, new, average.outputs) < own_error
        mean, variance = np.where(is_lucky, held_out[:2], new[:2])
        return held_out._replace(mean=mean, variance=variance)

    return TrainedNetworks(average, held_out, checked, restarts, shares, n_residuals)


def _alike(old: Scales, new: Scales) -> bool:
    def form(scale: Scale) -> tuple:
        return scale.used.tolist(), list(map(type, scale.warps))

    return list(map(form, old)) == list(map(form, new))
