"""The posterior of a process's hyperparameters, its gradient, and the search for its mode."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from .._cholesky import invert_lower
from . import tuning
from .differences import by_point, observed
from .families import Family, kernel_gradient
from .prior import Hyperparameters
from .sample import Sample
from .warping import by_curvature

JITTER = 1e-13  # Rounding is relative to the diagonal, and must not make the matrix indefinite.


class Solved(NamedTuple):
    """For the observations' covariance K = L L' with their noise: L, inv(K) t, and inv(L)."""

    cholesky: np.ndarray
    weights: np.ndarray
    inverse: np.ndarray

    @classmethod
    def of(cls, K: np.ndarray, sample: Sample, seen: "Observed") -> "Solved":
        """From the kernel between the points, which is overwritten."""
        diagonal = K.reshape(-1)[:: len(K) + 1]
        diagonal += JITTER * diagonal
        K = np.ascontiguousarray(observed(observed(K, sample.steps).T, sample.steps).T)
        K.reshape(-1)[:: len(K) + 1] += tuning.MIN_NOISE + seen.noise
        if sample.group is not None:
            K[: len(sample.group), : len(sample.group)] += seen.group_variance * sample.same_group
        upper, failed = lapack.dpotrf(K.T, overwrite_a=True)
        if failed or not np.isfinite(upper[-1, -1]):
            raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
        invert_lower(inverse := upper.T.copy())
        return cls(upper.T, lapack.dpotrs(upper, seen.t[0])[0], inverse)


class Observed:
    """The warped values and then slopes `t`, and the parts of their noise.

    The warp's values and its `stretch` come stacked, for one or more curvatures. Noise is between
    sites, within them, known, or that of the slopes.
    """

    def __init__(
        self, given: Hyperparameters, sample: Sample, t: np.ndarray, stretch: np.ndarray
    ) -> None:
        self.t, self.of_slopes = t, np.empty(0)
        self.group_variance = float(np.exp(given["groups"][0])) if "groups" in given else 0.0
        self.between = np.exp(given["noise"]) * sample.factor
        self.within = np.exp(given.get("kappa", 0)) * sample.within * stretch**2
        self.known = sample.known * stretch**2
        self.of_values = self.noise = self.between + self.within[0] + self.known[0]
        if slopes := sample.slopes:
            self.t = np.hstack([t, stretch[:, slopes.site] * slopes.values])
            # The sites that the mode was found on may have had no slopes.
            levels = given.get("slopes", np.full(sample.n_inputs, tuning.SLOPE_NOISE_PRIOR[0]))
            self.of_slopes = np.exp(levels)[sample.input_of[slopes.feature]] * sample.slope_factor
            self.noise = np.append(self.of_values, self.of_slopes)

    @property
    def noise_std(self) -> float:
        """Of a typical value in a new group."""
        return float(np.sqrt(np.median(self.of_values) + self.group_variance))


class Posterior:
    """Called, it gives minus the log posterior of a vector of hyperparameters, and its gradient."""

    def __init__(self, family: Family, sample: Sample) -> None:
        self.family, self.sample, self.prior = family, sample, family.prior(sample)
        # A pole at the first or last value would give it any density. Each takes its neighbour's.
        _, first, places = np.unique(
            sample.target.unit[:, 0], return_index=True, return_inverse=True
        )
        inner = first[np.clip(places, 1, len(first) - 2) if len(first) > 2 else places]
        self.stretch_sites = np.append(inner, sample.site[len(inner) :])

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return Evidence(self, theta).loss()
        except np.linalg.LinAlgError:
            return 1e30, np.zeros_like(theta)

    def start(self, pilot: Hyperparameters | None) -> np.ndarray:
        """What the family takes from a pilot, and the prior's mean for the rest."""
        given = dict.fromkeys(("noise", "groups"), np.array(tuning.FIRST_NOISE))
        given["slopes"] = np.array(tuning.FIRST_SLOPE_NOISE)
        if pilot and self.family.stationary:
            afresh = {
                name: pilot[name] - tuning.NOISE_DROP * (name != "groups")
                for name in given.keys() & pilot
            }
            given = afresh if self.family.starts_afresh else pilot
        return self.prior.vector(given)


class Evidence:
    """The sites under one vector of hyperparameters.

    Warped values have a step in the curvature to either side beside them, on their first axis.
    """

    def __init__(self, posterior: Posterior, theta: np.ndarray) -> None:
        self.posterior, self.theta, sample = posterior, theta, posterior.sample
        self.given = given = posterior.prior.named(theta)
        self.z = z = sample.inputs(given.get("inputs"))[0]
        t, stretch = (each[..., 0] for each in sample.target(given.get("target")))
        self.seen = Observed(given, sample, t, stretch)
        terms = posterior.family.kernel(given, sample).terms
        (K, *more), self.pull_backs = zip(*(t.evaluate(z[0], z[0]) for t in terms), strict=True)
        for each in more:
            K += each
        self.solved = Solved.of(K, sample, self.seen)
        self.log_stretch = np.log(stretch[:, posterior.stretch_sites])

    def derivative(self, W: np.ndarray, by_target: np.ndarray, of_stretch: float = 0) -> np.ndarray:
        """Of sum(W * K) + by_target @ t + of_stretch * sum(log stretch), for a symmetric W."""
        seen, sample, n = self.seen, self.posterior.sample, len(self.seen.between)
        diagonal = W.diagonal()[:n]
        gradient = {"noise": seen.between @ diagonal, "kappa": seen.within[0] @ diagonal}
        if "target" in self.given:
            total = seen.t @ by_target + (seen.within + seen.known) @ diagonal
            gradient["target"] = by_curvature(total + of_stretch * self.log_stretch.sum(axis=1))
        if sample.group is not None:
            gradient["groups"] = seen.group_variance * W[:n, :n].sum(where=sample.same_group)
        if sample.slopes:
            inputs, each = sample.input_of[sample.slopes.feature], seen.of_slopes * W.diagonal()[n:]
            gradient["slopes"] = np.bincount(inputs, each, sample.n_inputs)
            W = by_point(by_point(W, sample.steps).T, sample.steps)
        np.einsum("ii->i", W)[:] *= 1 + JITTER  # On many exact runs it is most of the noise.
        derivatives = [pull_back(W) for pull_back in self.pull_backs]
        gradient |= kernel_gradient(self.given, sample, derivatives)
        if "inputs" in self.given:
            by_z = 2 * sum(each.rows for each in derivatives)
            gradient["inputs"] = np.einsum("nd,nd->d", by_z, by_curvature(self.z))[
                sample.inputs.free
            ]
        return self.posterior.prior.vector(gradient)

    def loss(self) -> tuple[float, np.ndarray]:
        """The evidence changes by sum(W * dK), where W = (a a' - inv(K)) / 2 and a = inv(K) t.

        It is the density of the target before its warp, so the warp's stretch counts in it.
        """
        cholesky, a, inverse = self.solved
        evidence = self.log_stretch[0].sum() - (self.seen.t[0] @ a + len(a) * np.log(2 * np.pi)) / 2
        evidence -= np.log(cholesky.diagonal()).sum()
        if slopes := self.posterior.sample.slopes:
            evidence += slopes.log_jacobian.sum()
        W = inverse.T @ inverse
        W -= a[:, None] * a
        W *= -0.5
        prior, prior_gradient = self.posterior.prior(self.theta)
        return -(evidence + prior), -(self.derivative(W, -a, 1) + prior_gradient)


class Mode(NamedTuple):
    theta: np.ndarray
    log_posterior: float


def find_mode(posterior: Posterior, start: np.ndarray) -> Mode:
    """L-BFGS stalls after a step that is far too long, so it starts again for as long as it gains.

    Its first step is the whole gradient, which is of a modest length only by site.
    """
    n = len(posterior.stretch_sites)

    def by_site(theta: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = posterior(theta)
        return loss / n, gradient / n

    search = partial(minimize, by_site, method="L-BFGS-B", jac=True, bounds=posterior.prior.bounds)
    options = {"ftol": tuning.TOLERANCE, "gtol": tuning.FLAT / n, "maxcor": 30}
    mode, gain, steps = Mode(start, -np.inf), np.inf, tuning.MAX_STEPS
    while gain > tuning.FLAT and steps > 0:
        run = search(mode.theta, options=options | {"maxiter": steps})
        gain, steps = -run.fun * n - mode.log_posterior, steps - run.nit
        mode = Mode(run.x, -run.fun * n)
    if place := posterior.prior.places.get("groups"):
        # Few groups pull weakly, so a search that stalls on exact runs may leave them anywhere.
        bounds = np.column_stack([mode.theta] * 2)
        bounds[place] = posterior.prior.bounds[place]
        run = search(mode.theta, bounds=bounds, options=options | {"ftol": 0})
        mode = Mode(run.x, -run.fun * n)
    return mode
