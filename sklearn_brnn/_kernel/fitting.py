"""From a training set to a process for one output, with its held-out predictions."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from .._blocks import by_blocks
from .._data.held_out import leave_out
from .._data.training import HeldOut, TrainingSet, thinned_by_group
from . import tuning
from .differences import by_point
from .evidence import JITTER, Observed, Posterior, Solved
from .families import Family
from .mode import Mode, find_mode
from .prior import Hyperparameters
from .process import Process, block_rows, unwarped, with_auxiliaries
from .sample import sample_of, with_slopes


class FittedProcess(NamedTuple):
    """`held_out` has the `sites` only. `posterior` has those that the mode was found on."""

    process: Process
    family: Family
    sites: np.ndarray
    held_out: HeldOut
    mode: Mode
    posterior: Posterior

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.posterior.prior.named(self.mode.theta)


def fit_process(
    training: TrainingSet,
    output: int,
    family: Family,
    *,
    most_sites: int | None = None,
    auxiliaries: tuple[Process, ...] = (),
    mode: Mode | None = None,
    pilot: Hyperparameters | None = None,
    whole_groups: bool = True,
) -> FittedProcess:
    """Fit to the sites that have the output, or to `most_sites` of them and as many slopes.

    The search for the mode starts from what a `pilot` found. Unless `whole_groups` are held out, a
    site is predicted with the offset that the rest of its group shows.
    """
    sites = np.flatnonzero(~np.isnan(training.T[:, output]))
    sites = sites[thinned_by_group(sites, training.group, most_sites or len(sites))]
    sample = sample_of(training, sites, with_auxiliaries(training.Z[sites], auxiliaries), output)
    tuned = thinned_by_group(sites, training.group, tuning.TUNING_SITES)
    part = sample.take(tuned)
    part = with_slopes(part, training, sites[tuned], output, tuning.TUNING_SLOPES, auxiliaries)
    sample = with_slopes(sample, training, sites, output, most_sites, auxiliaries)
    posterior = Posterior(family, part)
    if not (mode and len(mode.theta) == len(posterior.prior.mean)):
        mode = find_mode(posterior, posterior.start(pilot))

    given = posterior.prior.named(mode.theta)
    kernel, inputs = family.kernel(given, sample), part.inputs.warping(given.get("inputs"))
    target = part.target.warping(given.get("target"))
    z = inputs(sample.inputs.table)[0]
    seen = Observed(given, sample, *target(sample.target.table.T))
    solved = Solved.of(by_blocks(partial(kernel, B=z), z, block_rows(z)), sample, seen)
    nugget = float(JITTER * kernel.diagonal(z).mean() + tuning.MIN_NOISE)
    process = Process(
        output, kernel, inputs, target, seen.noise_std, z, by_point(solved.weights, sample.steps),
        solved.cholesky, nugget, auxiliaries, sample.steps,
    )  # fmt: skip

    n, noise, blocks = len(sites), seen.of_values, sample.blocks(whole_groups=whole_groups)
    residuals, total, _ = leave_out(solved.inverse, solved.weights, blocks)
    mean, stretch = unwarped(target, (seen.t[0] - residuals)[:n, None], seen.noise_std)
    s2 = np.exp(given["noise"]) * np.mean(stretch**2) * training.infers_noise[output]
    s2 += training.within[output] * np.expm1(given.get("kappa", 0))
    variance = np.maximum(total[:n] - noise - whole_groups * seen.group_variance, 0)
    alone = leave_out(solved.inverse, solved.weights, None)[1][:n]
    dof = np.sum(noise / np.maximum(alone, noise), keepdims=True)
    of_groups = seen.group_variance * np.mean(stretch**2, axis=0)
    held_out = HeldOut(mean, stretch**2 * variance[:, None], s2, dof, of_groups)
    return FittedProcess(process, family, sites, held_out, mode, posterior)


def moments_in_group(fit: FittedProcess, members: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """As (rows, [mean, variance], 1), with the offset of the group of these `members`."""
    if "groups" not in fit.hyperparameters:
        return np.stack(fit.process.mean_and_variance(Z), axis=1)
    variance = np.exp(fit.hyperparameters["groups"][0])
    shared = variance * np.pad(members, (0, len(fit.process.sites) - len(members)))
    return np.stack(fit.process.mean_and_variance(Z, variance, shared), axis=1)


def interpolant(fit: FittedProcess, values: np.ndarray) -> Process:
    """A process of the same kernel and of mean zero, level and with these values at its sites."""
    process, zero, one = fit.process, np.zeros(1), np.ones(1)
    target = replace(process.target, low=zero, width=one, curvature=zero, centre=zero, spread=one)
    weights = cho_solve((process.cholesky, True), np.pad(values, (0, len(process.steps))))
    return replace(process, target=target, weights=by_point(weights, process.steps))
