"""From a training set to a process for one output, with its held-out predictions."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky

from .._cholesky import invert_lower
from .._data.scale import centre_and_spread, is_wild, varies
from .._data.training import HeldOut, TrainingSet, folds, thinned
from . import tuning
from .evidence import JITTER, KAPPA, LENT, NOISE, ROUGH, Family, Optimum, Sample, maximize, start_at
from .process import Process, with_loans


class FittedProcess(NamedTuple):
    """`held_out` has the given `sites` only. `plain_mean` is its mean without any refit."""

    process: Process
    sites: np.ndarray
    held_out: HeldOut
    plain_mean: np.ndarray
    optimum: Optimum
    family: Family
    sample: Sample


def fit_process(
    training: TrainingSet,
    output: int,
    family: Family,
    *,
    most_sites: int | None = None,
    lenders: tuple[Process, ...] = (),
    optimum: Optimum | None = None,
) -> FittedProcess:
    """Fit to the sites that have the output, or to `most_sites` of them."""
    sites = np.flatnonzero(~np.isnan(training.T[:, output]))
    sites = sites[thinned(len(sites), most_sites or len(sites))]
    n_loans = len(lenders)
    Z, t = with_loans(training.Z[sites], lenders), training.T[sites, output]
    categorical = np.append(training.categorical, [False] * n_loans).astype(bool)
    lost = np.append(training.hole_variance * np.ones(len(training.groups)), [0] * n_loans)
    centre, spread = np.reshape(list(map(_standard, Z.T, lost)), (-1, 2)).T
    centre[categorical], spread[categorical] = 0, 1  # They were scaled as a whole.
    level, unit = centre_and_spread(t, "standard") if varies(t) else (t[0], 1.0)
    sample = Sample(
        (Z - centre) / spread, (t - level) / unit,
        training.factor[sites, output] * training.infers_noise[output],
        training.within[output] / training.weight[sites, output] / unit**2,
        training.known[sites, output] / unit**2, training.within_dof[output],
        np.append(training.groups, [LENT] * n_loans).astype(int), categorical,
    )  # fmt: skip

    tuned = sample.take(thinned(len(sites), _most_tuned(sample)))
    starts = tuning.STARTS if len(sites) < tuning.ONE_OPTIMUM_SITES else tuning.STARTS[:1]
    optimum = optimum or maximize(family, tuned, starts, tuning.TOLERANCE)
    factor, weights, mean, variance = _condition(family, optimum.theta, sample)
    noise = sample.noise(optimum.theta)
    plain_mean = level + unit * mean[:, None]
    noise_dof = (noise / (noise + variance)).sum()

    kernel = family.kernel(optimum.theta, sample)
    nugget = float(JITTER * kernel.diagonal(sample.Z).mean() + tuning.MIN_NOISE)
    s2 = unit**2 * np.exp(optimum.theta[NOISE]) * training.infers_noise[output]
    s2 += training.within[output] * np.expm1(optimum.theta[KAPPA])
    return FittedProcess(
        Process(
            output, kernel, centre, spread, float(level), float(unit), sample.Z, weights, factor,
            nugget, lenders,
        ),
        sites,
        HeldOut(
            plain_mean, unit**2 * variance[:, None],
            np.array([s2]), np.array([noise_dof]),
        ),
        plain_mean,
        optimum,
        family,
        sample,
    )  # fmt: skip


def _most_tuned(sample: Sample) -> int:
    n_groups = sample.groups.max(initial=0) + 1
    return int(min(tuning.TUNING_SITES, np.sqrt(2 * tuning.TUNING_CELLS / n_groups)))


def refitted(fit: FittedProcess) -> FittedProcess:
    """Predict each site under hyperparameters that were found without its fold.

    Leave-one-out is exact for given hyperparameters, but these have seen every site.
    """
    family, sample, process, n_sites = fit.family, fit.sample, fit.process, len(fit.sites)
    n_tuned = 1 + sum(family.terms) + family.has_bump * (len(fit.optimum.theta) + KAPPA)
    if not 2 < n_sites < min(tuning.SITES_PER_HYPERPARAMETER * n_tuned, _most_tuned(sample)):
        return fit
    mean, variance = np.empty((2, n_sites, 1))
    for left_out in folds(n_sites):
        theta = maximize(
            family, sample.take(~left_out), (fit.optimum.start,), tuning.REFIT_TOLERANCE
        ).theta
        _, _, honest_mean, honest_variance = _condition(family, theta, sample)
        mean[left_out, 0] = process.level + process.unit * honest_mean[left_out]
        variance[left_out, 0] = process.unit**2 * honest_variance[left_out]
    return fit._replace(held_out=fit.held_out._replace(mean=mean, variance=variance))


def generic_misses(Z: np.ndarray, T: np.ndarray) -> np.ndarray:
    """Leave-one-out misses of many centred targets at once, under untuned hyperparameters."""
    ones, groups = np.ones(len(Z)), np.arange(Z.shape[1])
    sample = Sample(Z, ones, ones, 0 * ones, 0 * ones, 0, groups, groups < 0)
    factor = _factorize(ROUGH, start_at(len(groups), *tuning.STARTS[0]), sample)
    return cho_solve((factor, True), T) * _held_out_variance(factor)[:, None]


def _standard(values: np.ndarray, hole_variance: float) -> tuple[float, float]:
    if hole_variance:  # Beside many filled holes, the real values would look wild.
        return values.mean(), np.sqrt(values.var() + hole_variance)
    values = values[~is_wild(values)]
    return centre_and_spread(values, "standard") if varies(values) else (values[0], 1.0)


def _factorize(family: Family, theta: np.ndarray, sample: Sample) -> np.ndarray:
    """L, where L L' = K is the sites' covariance with their noise."""
    K = family.kernel(theta, sample)(sample.Z, sample.Z)
    K[np.diag_indices_from(K)] += JITTER * K.diagonal() + tuning.MIN_NOISE + sample.noise(theta)
    return cholesky(K.T, overwrite_a=True, check_finite=False).T


def _held_out_variance(factor: np.ndarray) -> np.ndarray:
    """1 / diag(inv(K)). Sums of squares lose no digits, unlike products with inv(L)."""
    invert_lower(inverse := factor.copy())
    return 1 / np.einsum("ij,ij->j", inverse, inverse)


def _condition(family: Family, theta: np.ndarray, sample: Sample) -> tuple[np.ndarray, ...]:
    """L, inv(K) t, and each site's leave-one-out mean and variance, nugget included."""
    factor = _factorize(family, theta, sample)
    weights, total = cho_solve((factor, True), sample.t), _held_out_variance(factor)
    return factor, weights, sample.t - weights * total, np.maximum(total - sample.noise(theta), 0)
