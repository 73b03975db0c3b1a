"""The exact log evidence of a Gaussian process, its gradient, and the search for its maximum."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from .._cholesky import invert_lower
from . import tuning
from .kernel import PROFILES, Kernel, trend_terms

JITTER = 1e-13  # Rounding is relative to the diagonal, and must not make the matrix indefinite.
LENT = -1  # The group of a feature that is another output's prediction. It enters linearly.
# Places from the end of the hyperparameters.
KAPPA, NOISE, BUMP, TERMS = -7, -6, -5, slice(-4, None)


class Sample(NamedTuple):
    """Standardized sites of one output, with the noise variance s^2 factor + kappa within + known.

    Replicates measure kappa to be 1, with `within_dof` degrees of freedom. Other sites may differ.
    """

    Z: np.ndarray
    t: np.ndarray
    factor: np.ndarray
    within: np.ndarray
    known: np.ndarray
    within_dof: float
    groups: np.ndarray
    categorical: np.ndarray

    def take(self, chosen: np.ndarray) -> "Sample":
        Z, t, factor, within, known = (array[chosen] for array in self[:5])
        dof = self.within_dof * chosen.mean()
        return Sample(Z, t, factor, within, known, dof, self.groups, self.categorical)

    def noise(self, theta: np.ndarray) -> np.ndarray:
        s2, kappa = np.exp(theta[[NOISE, KAPPA]])
        return s2 * self.factor + kappa * self.within + self.known


class Family(NamedTuple):
    """Kernels of one form. `terms` says which they have, in the order of the hyperparameters.

    These are logarithms: of a length for each group of features, then of kappa and the variances
    of the noise, the bump, the linear, square and product trends, and the curves. Without a bump
    the lengths stay equal, and what is left is ridge regression.
    """

    profile: str
    terms: tuple[int, int, int, int, int]
    noise_pull: float

    @property
    def has_bump(self) -> bool:
        return bool(self.terms[0])

    def kernel(self, theta: np.ndarray, sample: Sample) -> Kernel:
        n_groups, own = len(theta) + KAPPA, sample.groups != LENT
        variance, linear, square, product, additive = (np.exp(theta[BUMP:]) * self.terms).tolist()
        rates = np.append(np.exp(-theta[:n_groups]), 0)
        # The trend weighs the inputs as the bump does, so an idle input is idle in both.
        weights = (rates**2 / ((rates**2).sum() or 1))[sample.groups]
        has_curves = 0 < n_groups <= tuning.MAX_ADDITIVE_INPUTS
        return Kernel(
            self.profile, rates[sample.groups], variance, sample.groups,
            additive / n_groups if has_curves else 0.0, np.where(own, linear * weights, 1.0),
            square * weights * ~sample.categorical / 2, product**0.5 * weights, tuning.TREND_LIMIT,
        )  # fmt: skip


ROUGH = Family("matern", (1, 1, 1, 1, 0), tuning.NOISE_PULL)
SMOOTH = Family("gaussian", (1, 1, 1, 1, 1), 0.0)
QUADRATIC = Family("gaussian", (0, 1, 1, 1, 0), tuning.NOISE_PULL)
LINEAR = Family("gaussian", (0, 1, 0, 0, 0), tuning.NOISE_PULL)


def usual_length(n_groups: int) -> float:
    return np.log(max(n_groups, 1)) / 2


def start_at(n_groups: int, length_offset: float, noise: float) -> np.ndarray:
    lengths = np.full(n_groups, usual_length(n_groups) + length_offset)
    return np.array([*lengths, 0, noise, 0, *[tuning.TERM_CENTRE] * 3, 0])


class Evidence:
    """Minus the log posterior of the hyperparameters, with its gradient.

    The evidence changes by sum(W * dK), where W = (a a' - inv(K)) / 2 and a = inv(K) t. Only the
    upper triangles are formed.
    """

    def __init__(self, family: Family, sample: Sample) -> None:
        self.family, self.sample = family, sample
        n_sites, self.n_groups = len(sample.t), sample.groups.max(initial=-1) + 1
        self._terms = trend_terms(sample.Z, tuning.TREND_LIMIT)
        self._pairs = np.flatnonzero(~np.tri(n_sites, dtype=bool))
        # Each group's part of the squared distance between each pair of sites.
        self._parts = np.empty((self.n_groups, len(self._pairs)))
        for group, part in enumerate(self._parts):
            pdist(sample.Z[:, sample.groups == group], "sqeuclidean", out=part)
        self._in_group = sample.groups[:, None] == np.arange(self.n_groups)

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        evidence, gradient = self.log_evidence(theta)
        prior, prior_gradient = self.log_prior(theta)
        return -(evidence + prior), -(gradient + prior_gradient)

    def log_evidence(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        sample, n_groups, n_sites = self.sample, self.n_groups, len(self.sample.t)
        kernel, profile = self.family.kernel(theta, sample), PROFILES[self.family.profile].evaluate
        squared_rates = np.exp(-2 * theta[:n_groups])
        K, inner = kernel.trend(self._terms, self._terms)
        if kernel.variance:
            bump, bump_slope = profile(squared_rates @ self._parts)
            by_distance = kernel.variance * bump
        if kernel.additive:
            stretched = self._parts * (n_groups * squared_rates)[:, None]
            curves, curve_slopes = profile(stretched)
            curves = curves.sum(axis=0)
            by_distance += kernel.additive * curves
        if kernel.variance:
            K.reshape(-1)[self._pairs] += by_distance
        diagonal = K.reshape(-1)[:: n_sites + 1]
        diagonal += kernel.variance + kernel.additive * n_groups
        diagonal += JITTER * diagonal + tuning.MIN_NOISE + sample.noise(theta)
        factor, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True)
        if failed:
            return -1e30, np.zeros_like(theta)
        a = lapack.dpotrs(factor, sample.t, lower=True)[0]
        evidence = -(sample.t @ a + n_sites * np.log(2 * np.pi)) / 2
        evidence -= np.log(factor.diagonal()).sum()

        # Twice the upper triangle of W stands for both triangles.
        invert_lower(factor)
        W = blas.dsyrk(-1, factor, trans=True, lower=True)
        W = blas.dsyr(1, a, a=W, lower=True, overwrite_a=True).T
        W.reshape(-1)[:: n_sites + 1] /= 2
        gradient = np.zeros_like(theta)
        gradient[KAPPA] = np.exp(theta[KAPPA]) * (sample.within @ W.diagonal())
        gradient[NOISE] = np.exp(theta[NOISE]) * (sample.factor @ W.diagonal())
        # On many exact runs the jitter is most of the noise, and it grows with every term.
        W.reshape(-1)[:: n_sites + 1] *= 1 + JITTER
        by_pair, trace = W.reshape(-1)[self._pairs], W.trace()
        if kernel.variance:
            gradient[BUMP] = kernel.variance * (by_pair @ bump + trace)
            by_part = self._parts @ (by_pair * bump_slope)
            gradient[:n_groups] = kernel.variance * squared_rates * by_part
        if kernel.additive:
            gradient[-1] = kernel.additive * (by_pair @ curves + n_groups * trace)
            stretched *= curve_slopes
            gradient[:n_groups] += kernel.additive * (stretched @ by_pair)

        of_linear, of_square, of_fourth = _quadratic(W, self._terms).reshape(3, -1)
        of_product = _quadratic(
            np.multiply(W, inner, out=inner), self._terms[:, : len(kernel.rates)]
        )
        by_trend = np.array([
            kernel.linear * of_linear,
            kernel.square * of_square,
            2 * kernel.product * (of_product - kernel.product * of_fourth),
        ]) @ self._in_group  # fmt: skip
        gradient[-4:-1] = by_trend.sum(axis=1) * [1, 1, 0.5]
        # The trend's weights are the squared rates over their sum.
        by_weight, weights = by_trend.sum(axis=0), squared_rates / (squared_rates.sum() or 1)
        gradient[:n_groups] -= 2 * (by_weight - by_weight.sum() * weights)
        return evidence, gradient

    def log_prior(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        sample, n_groups = self.sample, self.n_groups
        offsets, gradient = theta.copy(), np.zeros_like(theta)
        offsets[:n_groups] -= usual_length(n_groups)
        offsets[TERMS] -= tuning.TERM_CENTRE
        # The lengths share a level, which is integrated out.
        common, own = tuning.LENGTH_LEVEL_SPREAD**2, tuning.LENGTH_SPREAD**2
        level = offsets[:n_groups].sum() * common / (own + n_groups * common)
        gradient[:n_groups] = (level - offsets[:n_groups]) / own
        gradient[BUMP] = -offsets[BUMP] / tuning.VARIANCE_SPREAD**2
        gradient[TERMS] = -offsets[TERMS] / tuning.TERM_SPREAD**2
        prior = gradient @ offsets / 2

        # Noise that replicates have measured cannot collapse, and stated noise is not inferred.
        pull = self.family.noise_pull * (sample.factor.any() and not sample.within.any())
        penalty, ratio = tuning.NOISE_RATE * np.exp(theta[NOISE] / 2), np.exp(-theta[KAPPA])
        prior += pull * theta[NOISE] - penalty + sample.within_dof * (1 - ratio - theta[KAPPA]) / 2
        gradient[[KAPPA, NOISE]] = sample.within_dof * (ratio - 1) / 2, pull - penalty / 2
        return prior, gradient


def _quadratic(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """c' matrix c for each column c."""
    return np.einsum("nc,nc->c", columns, matrix @ columns)


class Optimum(NamedTuple):
    theta: np.ndarray
    log_posterior: float
    start: tuple[float, float]


def maximize(
    family: Family, sample: Sample, starts: tuple[tuple[float, float], ...], tolerance: float
) -> Optimum:
    evidence, optima = Evidence(family, sample), []
    # The bounds only keep trial steps from overflowing.
    lengths = (-6, 9) if family.has_bump else (usual_length(evidence.n_groups),) * 2
    bounds = [lengths] * evidence.n_groups + [(np.log(tuning.MIN_NOISE), 9)] * 2 + [(-20, 9)] * 5
    options = {"ftol": tolerance, "maxiter": tuning.MAX_STEPS, "maxcor": 20}
    for start in starts if family.has_bump else starts[:1]:
        result = minimize(
            evidence, start_at(evidence.n_groups, *start), method="L-BFGS-B", jac=True,
            bounds=bounds, options=options,
        )  # fmt: skip
        optima.append(Optimum(result.x, -result.fun, start))
    return max(optima, key=lambda optimum: optimum.log_posterior)
