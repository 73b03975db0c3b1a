"""The networks of a fit: their size and noise, as the pilot advises, and their training."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import gmean

from .._blocks import compact
from .._data.scale import Scale, Scales
from .._data.slopes import Slopes
from .._data.training import HeldOut
from .._network.assessment import form_average, is_optimistic, refitted
from .._network.average import NetworkAverage
from .._network.coupled_task import CoupledTask
from .._network.data import NetworkData
from .._network.layers import Network
from .._network.levenberg_marquardt import Restart
from .._network.likelihoods import Gaussian, Student
from .._network.priors import PRIORS
from .._network.race import race
from .._network.restarts import COMBINATIONS, log_evidences, train_restarts
from .._network.signs import weight_signs
from .._network.sizing import auto_size
from .._network.starts import carry_on, draw_start, rescaled
from .._network.stopping import EVIDENCE, FAILED, OUTRUN
from .._network.task import Task, all_outputs, each_output
from .._network.tuning import MANY_ROWS, MAX_SIGNAL_TO_NOISE
from . import tuning
from .pilot import Pilot
from .shares import Candidate, inverse_temperature
from .variance import hidden_noise

STATED_DOF = 1e12  # No table overrules the user.


class EarlierFit(NamedTuple):
    """What a warm start may go on from."""

    network: Network
    restarts: list[Restart]
    scales: Scales
    same_rows: bool


class TrainedNetworks(NamedTuple):
    """The restarts' evidence is in the targets' own units."""

    average: NetworkAverage
    held_out: HeldOut
    restarts: list[Restart]
    shares: np.ndarray
    n_residuals: float


def train_networks(
    pilot: Pilot, earlier: EarlierFit | None, rivals: list[Candidate]
) -> TrainedNetworks:
    options, workers, training = pilot.options, pilot.workers, pilot.training
    task, noise_per_variance = _task(pilot, earlier)
    indices = range(options.network.n_restarts)
    starts = [draw_start(task, index, options.seed, options.damping) for index in indices]
    if earlier and earlier.network == task.network and _alike(earlier.scales, pilot.scales):
        tolerated = np.inf if earlier.same_rows else tuning.SURPRISE * _held_out_mse(pilot)
        for index, old in enumerate(earlier.restarts):
            if old.stop_reason != FAILED:
                old = rescaled(old, task.network, earlier.scales, pilot.scales)
                variances = (old.state if earlier.same_rows else starts[index]).variances
                starts[index] = carry_on(task, old, starts[index], tolerated)._replace(
                    variances=variances
                )
    bar = np.full(task.network.n_outputs, np.inf)
    for member, held_out, *_ in rivals:
        bar[member.outputs] = np.minimum(bar[member.outputs], _mse(task, held_out, member.outputs))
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
    hopeful = np.minimum(_mse(task, held_out, average.outputs), generalized)
    if is_optimistic(task, held_out) and (hopeful <= bar).any():
        held_out = refitted(task, held_out, len(starts), options.seed, workers)
    noise = (held_out.noise - task.data.noise_bounds[0]) * noise_per_variance
    noise = np.maximum(noise, -training.within)
    return TrainedNetworks(average, held_out._replace(noise=noise), restarts, shares, n_residuals)


def _mse(task: Task, held_out: HeldOut, outputs: list[int]) -> np.ndarray:
    """With the weights that the networks give the sites."""
    data = task.data
    cells = np.s_[outputs, : data.n_sites]
    weights = np.broadcast_to(data.weights, data.targets.shape)[cells]
    squares = weights * (held_out.mean.T - data.targets[cells]) ** 2
    return squares.mean(axis=1, where=data.seen[cells])


def _held_out_mse(pilot: Pilot) -> np.ndarray:
    return np.nanmean(pilot.residuals**2, axis=0)


def _alike(old: Scales, new: Scales) -> bool:
    def form(scale: Scale) -> tuple:
        return scale.used.tolist(), list(map(type, scale.warps))

    return list(map(form, old)) == list(map(form, new))


def _task(pilot: Pilot, earlier: EarlierFit | None) -> tuple[Task, np.ndarray]:
    """Also what turns the networks' noise variance, above its floor, into the sites' s^2."""
    options, training = pilot.options.network, pilot.training
    (n_sites, n_features), n_outputs = training.Z.shape, training.T.shape[1]
    hidden = options.hidden_layer_sizes
    if earlier and earlier.same_rows:
        hidden = earlier.network.sizes[1:-1]
    elif not hidden:
        unexplained = _held_out_mse(pilot) / _variance(training.T)
        signal_to_noise = 1 / gmean(np.maximum(unexplained, np.finfo(float).eps))
        n_rows = n_sites + (len(training.slopes.site) if training.slopes else 0)
        hidden = auto_size(n_rows, n_features, n_outputs, signal_to_noise)
    network = Network((n_features, *hidden, n_outputs), options.activation)

    weights, bounds, noise_per_variance = _noise(pilot)
    T, variances = (
        training.T,
        np.array([pilot.held_out.group_variance] * 2) if training.is_coupled else None,
    )
    if training.slopes and variances is not None:
        slope_weights, variances[1] = _slope_noise(pilot, training.slopes)
        T, weights = np.vstack([T, training.slopes.values]), np.vstack([weights, slope_weights])
    # Outputs that weigh the sites alike can share a Gram matrix.
    weights = weights[:, :1] if (weights == weights[:, :1]).all() else weights
    targets = np.ascontiguousarray(np.nan_to_num(T).T)
    floor_dof = np.where(training.infers_noise, training.within_dof, STATED_DOF)
    data = NetworkData(
        training.inputs, targets, compact(weights).T, training.input_of, bounds, floor_dof,
        training.hole_variance, slopes=training.slopes, signs=weight_signs(network, pilot.directions) if options.directions else None,
        group=None if training.group is None else np.unique(training.group, return_inverse=True)[1],
    )  # fmt: skip
    prior, own_error = PRIORS[options.prior](network, data), _OwnError.of(pilot)
    pool = all_outputs if options.noise == "shared" else each_output
    if variances is not None:
        task = CoupledTask(network, data, prior, Gaussian(), pool, own_error, variances)
        return task, noise_per_variance
    likelihood = Student() if options.likelihood == "student" else Gaussian()
    return Task(network, data, prior, likelihood, pool, own_error), noise_per_variance


def _slope_noise(pilot: Pilot, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
    """Each slope's weight, and their variance at a weight of 1, as the pilot finds them by input.

    No slope is taken as more exact than the pilot's predictions are.
    """
    training = pilot.training
    variances = np.tile(_held_out_mse(pilot) + np.finfo(float).eps, (len(slopes.site), 1))
    for own, fit in zip(variances.T, pilot.fits, strict=True):
        if "slopes" in fit.hyperparameters:
            levels = np.exp(fit.hyperparameters["slopes"]) / fit.process.target(np.zeros(1))[1] ** 2
            own += levels[training.input_of[slopes.feature]]
    precisions = np.nan_to_num(1 / (variances * training.factor[slopes.site]) + 0 * slopes.values)
    level = np.maximum(np.count_nonzero(precisions, axis=0), 1) / (
        precisions.sum(axis=0) + ~precisions.any(axis=0)
    )
    return precisions * level, level


def _variance(T: np.ndarray) -> np.ndarray:
    return np.where((variance := np.nanvar(T, axis=0)) > 0, variance, 1)


def _noise(pilot: Pilot) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weight of each site and output, and the bounds on the noise variance at a weight of 1.

    A network infers one factor on all its noise, so the pilot settles how that is made up.
    """
    training, chooses_size = pilot.training, not pilot.options.network.hidden_layer_sizes
    factor, known = training.factor, training.known + training.within / training.weight
    s2 = np.ones(factor.shape[1])
    if chooses_size or np.nansum(known):
        s2 = np.maximum(pilot.held_out.noise, 0) + hidden_noise(training, pilot.held_out)
        s2 = np.maximum(s2, _variance(training.T) / MAX_SIGNAL_TO_NOISE)

    def level(s2: np.ndarray | float) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return 1 / np.nanmean(1 / (s2 * factor + known), axis=0)

    total = np.where(np.nansum(known, axis=0) > 0, s2 * factor + known, factor)
    weights = np.nan_to_num(1 / total / np.nanmean(1 / total, axis=0))
    capped = chooses_size & ((~np.isnan(factor)).sum(axis=0) <= tuning.FEW_SITES)
    lowest = level(0)
    highest = np.where(
        training.infers_noise, np.where(capped, level(tuning.NOISE_CEILING * s2), np.inf), lowest
    )
    span = np.maximum(level(s2) - lowest, np.finfo(float).tiny)
    return weights, np.array([lowest, highest]), training.infers_noise * s2 / span


@dataclass(frozen=True)
class _OwnError:
    """The mean squared error of the training rows, in the targets' own units."""

    targets: Scale
    warped: np.ndarray
    weights: np.ndarray
    of_replicates: np.ndarray

    @classmethod
    def of(cls, pilot: Pilot) -> "_OwnError":
        rows, targets, T = pilot.rows, pilot.scales.targets, pilot.training.T
        used, seen = targets.used, ~np.isnan(rows.Y[:, targets.used])
        weights = rows.weights[:, None] * seen / np.maximum(rows.weights @ seen, 1e-300)
        own = targets.undo(T[rows.site] + pilot.training.scatter) - targets.undo(T)[rows.site]
        warped = (targets.stretch(np.nan_to_num(T)) + targets.centre)[:, used]
        by_site = np.add.reduceat(weights, rows.site_starts)
        return cls(
            targets, warped.T, compact(by_site).T, np.nansum(weights * own[:, used] ** 2, axis=0)
        )

    def take(self, rows: np.ndarray) -> Self:
        weights = self.weights[:, rows]
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        return replace(self, warped=self.warped[:, rows], weights=weights)

    def __call__(self, residuals: np.ndarray) -> np.ndarray:
        errors = residuals * self.targets.spread[self.targets.used, None]
        for target, warp in self.targets.warped:
            output = self.targets.output_of(target)
            warped = self.warped[output]
            errors[:, output] = warp.inverse(warped + errors[:, output]) - warp.inverse(warped)
        return np.einsum("rkn,rkn,kn->rk", errors, errors, self.weights) + self.of_replicates
