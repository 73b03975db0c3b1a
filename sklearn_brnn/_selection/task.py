"""What the networks are fitted to: their size and their noise, as the pilot advises."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.stats import gmean

from .._blocks import compact
from .._data.scale import Scale
from .._data.slopes import Slopes
from .._network.coupled_task import CoupledTask
from .._network.data import NetworkData
from .._network.layers import Network
from .._network.likelihoods import Gaussian, Student
from .._network.priors import PRIORS
from .._network.signs import weight_signs
from .._network.sizing import auto_size
from .._network.task import Task, all_outputs, each_output
from .._network.tuning import MAX_SIGNAL_TO_NOISE
from . import tuning
from .pilot import Pilot
from .variance import hidden_noise

STATED_DOF = 1e12  # No table overrules the user.


def task_of(pilot: Pilot, hidden: tuple[int, ...] | None) -> tuple[Task, np.ndarray]:
    """Also what turns the networks' noise variance, above its floor, into the sites' s^2."""
    options, training = pilot.options.network, pilot.training
    hidden = hidden or options.hidden_layer_sizes or _size(pilot)
    network = Network((training.Z.shape[1], *hidden, training.T.shape[1]), options.activation)

    T, (weights, bounds, noise_per_variance) = training.T, _noise(pilot)
    of_slopes = np.ones(network.n_outputs)
    if training.slopes:
        more, of_slopes = _slope_noise(pilot, training.slopes)
        T, weights = np.vstack([T, training.slopes.values]), np.vstack([weights, more])
    # Outputs that weigh the sites alike can share a Gram matrix.
    weights = weights[:, :1] if (weights == weights[:, :1]).all() else weights
    data = NetworkData(
        training.inputs,
        np.ascontiguousarray(np.nan_to_num(T).T),
        compact(weights).T,
        training.input_of,
        bounds,
        np.where(training.infers_noise, training.within_dof, STATED_DOF),
        training.hole_variance,
        group=None if training.group is None else np.unique(training.group, return_inverse=True)[1],
        slopes=training.slopes,
        signs=weight_signs(network, pilot.directions) if options.directions else None,
    )
    prior, own_error = PRIORS[options.prior](network, data), _OwnError.of(pilot)
    pool = all_outputs if options.noise == "shared" else each_output
    if training.slopes or training.group is not None:
        variances = np.array([pilot.held_out.group_variance, of_slopes])
        task = CoupledTask(network, data, prior, Gaussian(), pool, own_error, variances)
        return task, noise_per_variance
    likelihood = Student() if options.likelihood == "student" else Gaussian()
    return Task(network, data, prior, likelihood, pool, own_error), noise_per_variance


def _size(pilot: Pilot) -> tuple[int, ...]:
    training, monotone = pilot.training, bool(pilot.options.network.directions)
    unexplained = pilot.held_out_mse / _variance(training.T)
    return auto_size(
        len(training.Z) + (len(training.slopes.site) if training.slopes else 0),
        training.Z.shape[1],
        training.T.shape[1],
        signal_to_noise=1 / gmean(np.maximum(unexplained, np.finfo(float).eps)),
        by_weights=monotone or bool(training.slopes),
        monotone=monotone,
    )


def _slope_noise(pilot: Pilot, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
    """Each slope's weight, and their variance at a weight of 1, as the pilot finds them by input.

    No slope is taken as more exact than the pilot's predictions are.
    """
    training, seen = pilot.training, ~np.isnan(slopes.values)
    variances = np.tile(pilot.held_out_mse + np.finfo(float).eps, (len(slopes.site), 1))
    for own, fit in zip(variances.T, pilot.fits, strict=True):
        if "slopes" in fit.hyperparameters:
            levels = np.exp(fit.hyperparameters["slopes"]) / fit.process.target(np.zeros(1))[1] ** 2
            own += levels[training.input_of[slopes.feature]]
    precisions = np.where(seen, 1 / (variances * training.factor[slopes.site]), 0)
    usual = np.where(seen.any(axis=0), precisions.sum(axis=0) / np.maximum(seen.sum(axis=0), 1), 1)
    return precisions / usual, 1 / usual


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
