"""What the uncertainty of a process's hyperparameters does to its scores.

Leave-one-out is exact for given hyperparameters, but their mode has seen every site. A short chain
draws them from their posterior. Weighted by one over its density at a site, a draw has forgotten
that site (Gelfand, Dey and Chang, 1992). Among many length scales, the mode is sought again for
each fold instead.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.held_out import leave_out
from .._data.training import HeldOut, folds
from . import tuning
from .evidence import Evidence, Posterior
from .fitting import FittedProcess
from .mode import find_mode
from .process import unwarped


class Laplace(NamedTuple):
    """The posterior as a Gaussian: along these `directions`, `sizes` times tighter than the prior.

    That is Gauss and Newton's curvature, for the whitened residuals.
    """

    sizes: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, fit: FittedProcess) -> "Laplace":
        moves = fit.posterior.prior.root(fit.mode.sensitivities)
        return cls(*np.linalg.svd(moves, full_matrices=False)[1:])

    @property
    def log_occam_factor(self) -> float:
        return -np.log1p(self.sizes**2).sum() / 2

    def narrowed(self, values: np.ndarray) -> np.ndarray:
        shrink = 1 / np.sqrt(1 + self.sizes**2) - 1
        return values + (shrink * (self.directions @ values)) @ self.directions


def averaged_held_out(fit: FittedProcess, laplace: Laplace) -> HeldOut:
    """With means and a noise that average over the hyperparameters."""
    most = tuning.SITES_PER_HYPERPARAMETER * len(fit.mode.theta)
    if len(fit.process.cholesky) > min(most, len(fit.posterior.stretch_sites)):
        return fit.held_out
    mode, sample = Evidence(fit.posterior, fit.mode.theta), fit.posterior.sample
    labels = np.arange(len(sample.factor)) if sample.group is None else sample.group
    blocks = np.unique(labels, return_inverse=True)[1]
    if len(mode.given.get("lengths", ())) > tuning.MAX_CHAINED_LENGTHS and blocks.any():
        weights = folds(blocks.max() + 1)[:, blocks]
        means, _, noises = _held_out_of(_without(fit.posterior, fold) for fold in weights)
    else:
        means, densities, noises = _held_out_of(_chain(mode, laplace))
        # One draw's weight must not decide alone (Ionides, 2008).
        weights = np.minimum(softmax(-densities, axis=0), 2 / np.sqrt(len(means)))
    mean, noise = np.average(means, axis=0, weights=weights)[:, None], fit.held_out.noise
    # Only the scatter between sites moves, and only where it is inferred.
    noise = noise + (noises.mean() - _held_out(mode)[2]) * sample.factor.any()
    # Either way may find a better mode, but the one that predicts has no less than its own error.
    t = sample.target.table
    mean = max(mean, fit.held_out.mean, key=lambda each: np.sum((each - t) ** 2))
    return fit.held_out._replace(mean=mean, noise=noise)


def _without(posterior: Posterior, fold: np.ndarray) -> Evidence:
    """All sites, at a mode that was sought afresh without these."""
    others = Posterior(posterior.family, posterior.sample.take(~fold))
    given = others.prior.named(find_mode(others, others.start(None)).theta)
    return Evidence(posterior, posterior.prior.vector(given))


def _held_out_of(draws: Iterator[Evidence]) -> Iterator[np.ndarray]:
    return map(np.array, zip(*map(_held_out, draws), strict=True))


def _chain(at: Evidence, laplace: Laplace) -> Iterator[Evidence]:
    """Hamiltonian Monte Carlo, with that approximation for its metric."""
    posterior, rng, step = at.posterior, np.random.default_rng(0), tuning.FIRST_LEAP
    root = posterior.prior.root
    (low, high), gradient = posterior.prior.bounds.T, at.derivatives()[0]
    # Among many hyperparameters, typical draws lie far from the mode, and leaps must be shorter.
    burn_in = round(np.sqrt(len(gradient)))
    for iteration in range(burn_in + tuning.DRAWS):
        p, uniform = rng.standard_normal(len(gradient)), rng.random()
        energy, there, new_gradient = p @ p / 2 - at.log_posterior, at, gradient
        try:
            for _ in range(round(2 * np.sqrt(burn_in))):
                p = p + step / 2 * laplace.narrowed(root(new_gradient))
                theta = there.theta + step * root(laplace.narrowed(p))
                there = Evidence(posterior, theta.clip(low, high))
                new_gradient = there.derivatives()[0]
                p = p + step / 2 * laplace.narrowed(root(new_gradient))
            chance = np.exp(min(float(energy + there.log_posterior - p @ p / 2), 0))
        except np.linalg.LinAlgError:
            chance = 0
        if uniform < chance:
            at, gradient = there, new_gradient
        step *= np.exp(chance - tuning.ACCEPTED)
        if iteration >= burn_in:
            yield at


def _held_out(at: Evidence) -> tuple[np.ndarray, np.ndarray, float]:
    """Each site's held-out mean and log density, and the noise between sites."""
    sample, seen, n = at.posterior.sample, at.seen, len(at.seen.between)
    blocks, log_stretch = sample.blocks(whole_groups=True), at.log_stretch[0]
    residuals, _, density = leave_out(at.solved.inverse, at.solved.weights, blocks)
    density += log_stretch if blocks is None else np.bincount(blocks, log_stretch)[blocks]
    target = sample.target.warping(at.given.get("target"))
    mean, stretch = unwarped(target, (seen.t[0] - residuals)[:n, None], seen.noise_std)
    return mean[:, 0], density[:n], np.exp(at.given["noise"][0]) * np.mean(stretch**2)
