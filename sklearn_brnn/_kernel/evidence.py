"""The posterior of a process's hyperparameters, and its derivatives."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._cholesky import gram_of_lower, invert_lower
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
    """Of the hyperparameters of one family, given some sites."""

    def __init__(self, family: Family, sample: Sample) -> None:
        self.family, self.sample, self.prior = family, sample, family.prior(sample)
        # A pole at the first or last value would give it any density. Each takes its neighbour's.
        _, first, places = np.unique(
            sample.target.unit[:, 0], return_index=True, return_inverse=True
        )
        inner = first[np.clip(places, 1, len(first) - 2) if len(first) > 2 else places]
        self.stretch_sites = np.append(inner, sample.site[len(inner) :])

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
        self.z = sample.inputs(given.get("inputs"))[0]
        t, stretch = (each[..., 0] for each in sample.target(given.get("target")))
        self.seen = Observed(given, sample, t, stretch)
        terms, z = posterior.family.kernel(given, sample).terms, self.z[0]
        (K, *more), self.pull_backs = zip(*(t.evaluate(z, z) for t in terms), strict=True)
        for each in more:
            K += each
        self.solved = Solved.of(K, sample, self.seen)
        self.log_stretch = np.log(stretch[:, posterior.stretch_sites])
        # It is the density of the target before its warp, so the warp's stretch counts in it.
        cholesky, a, _ = self.solved
        evidence = self.log_stretch[0].sum() - (self.seen.t[0] @ a + len(a) * np.log(2 * np.pi)) / 2
        evidence -= np.log(cholesky.diagonal()).sum()
        if sample.slopes:
            evidence += sample.slopes.log_jacobian.sum()
        prior, self._prior_gradient = posterior.prior(theta)
        self.log_posterior = float(evidence + prior)

    def derivatives(self, *, of_residuals: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The log posterior's gradient, and if asked for, how the whitened residuals move.

        With a = inv(K) t, the evidence changes by sum(W * dK) - a dt, for W = (a a' - inv(K)) / 2.
        The residuals move by inv(L) (dK a - dt), which is the same by rows, for W = 1 a'.
        """
        (_, a, inverse), seen, sample = self.solved, self.seen, self.posterior.sample
        W = np.empty((1 + of_residuals, len(a), len(a)))
        np.subtract(a[:, None] * a, gram_of_lower(inverse[None])[0], out=W[0])
        W[0] /= 2
        W[1:], n = a, len(seen.between)
        diagonal = np.einsum("kii->ki", W)[..., None]
        of_values = {"noise": seen.between[:, None] * diagonal[:, :n]}
        if "kappa" in self.given:
            of_values["kappa"] = seen.within[0, :, None] * diagonal[:, :n]
        if sample.group is not None:
            sums = W[:, :n, :n].sum(axis=2, where=sample.same_group, keepdims=True)
            of_values["groups"] = seen.group_variance * sums
        places = self.posterior.prior.places
        by_row = np.zeros((len(W), len(a), len(self.theta)))
        for name, values in of_values.items():
            by_row[:, :n, places[name]] = values
        if "target" in self.given:
            own = by_row[..., places["target"].start]
            own[:, :n] = by_curvature(seen.within + seen.known) * diagonal[:, :n, 0]
            own[0] += by_curvature(self.log_stretch) - a * (moves := by_curvature(seen.t))
            own[1:] -= moves
        if sample.slopes:
            inputs = places["slopes"].start + sample.input_of[sample.slopes.feature]
            by_row[:, np.arange(n, len(a)), inputs] = seen.of_slopes * diagonal[:, n:, 0]
            by_points = by_point(by_point(W[0], sample.steps).T, sample.steps)
            W = np.stack(np.broadcast_arrays(by_points, by_point(a, sample.steps))[: len(W)])
        by_kernel = self._by_kernel(W)
        gradient = (by_row[0].sum(axis=0) + by_kernel[0].sum(axis=0)) + self._prior_gradient
        if not of_residuals:
            return gradient, by_row[0, :0]
        return gradient, inverse @ (by_row[1] + observed(by_kernel[1], sample.steps))

    def _by_kernel(self, W: np.ndarray) -> np.ndarray:
        """Of each point's sum(W * K) by each hyperparameter, for a stack of W."""
        sample, places = self.posterior.sample, self.posterior.prior.places
        np.einsum("kii->ki", W)[:] *= 1 + JITTER  # On many exact runs it is most of the noise.
        moves = by_curvature(self.z) if "inputs" in self.given else None
        derivatives = [pull_back(W, moves) for pull_back in self.pull_backs]
        named = kernel_gradient(self.given, sample, derivatives)
        if moves is not None:
            moved = [each.rows * moves + each.parameters["moves"] for each in derivatives]
            named["inputs"] = reduce(np.add, moved)[..., sample.inputs.free]
        table = np.zeros((*W.shape[:2], len(self.theta)))
        for name in named.keys() & places:
            table[..., places[name]] = named[name]
        return table
