"""Noise whose variance follows the inputs, fitted to held-out residuals."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._data.scale import is_isolated
from .._data.training import HeldOut, TrainingSet, thinned
from .._network.tuning import STUDENT_DOF
from .._posterior.noise import VarianceFunction, variance_terms
from . import tuning
from .pilot import Pilot


class Residuals(NamedTuple):
    """Of one output. Each has the variance model + known + noise * exp(terms @ coefs)."""

    terms: np.ndarray
    squares: np.ndarray
    model: np.ndarray
    known: np.ndarray
    noise: np.ndarray

    def _noise_share(self, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        noise = self.noise * np.exp(np.clip(self.terms @ coefs, -30, 30))
        return noise / (variance := self.model + self.known + noise), variance

    def loss(self, coefs: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        """Minus the log likelihood plus a ridge, and its gradient.

        It is that of Student's t, so that a few large residuals do not make a pattern.
        """
        share, variance = self._noise_share(coefs)
        ratio, ridge = self.squares / (STUDENT_DOF * variance), penalty * np.append(0, coefs[1:])
        by_log_noise = (1 - (STUDENT_DOF + 1) * ratio / (1 + ratio)) * share / 2
        loss = (np.log(variance) + (STUDENT_DOF + 1) * np.log1p(ratio)).sum() + ridge @ coefs
        return loss / 2, by_log_noise @ self.terms + ridge

    def fit(self, penalty: float) -> tuple[float, np.ndarray]:
        """The log evidence by Laplace's approximation, and the coefficients."""
        start = np.zeros(self.terms.shape[1])
        best = minimize(self.loss, start, (penalty,), "L-BFGS-B", jac=True, tol=tuning.TOLERANCE)
        root = self._noise_share(best.x)[0][:, None] * (self.terms - self.terms.mean(axis=0))
        information = root.T @ root if len(start) < len(root) else root @ root.T
        information *= STUDENT_DOF / (STUDENT_DOF + 3) / 2 / penalty
        return -best.fun - np.linalg.slogdet(information + np.eye(len(information)))[1] / 2, best.x


def hidden_noise(training: TrainingSet, held_out: HeldOut) -> np.ndarray:
    """The noise that a fit may have passed through. It fades once rows are left to measure it."""
    squares = np.nanmedian((training.T - held_out.mean) ** 2 / training.factor, axis=0)
    unmeasured = np.exp(-held_out.noise_dof - training.within_dof)
    share = np.minimum(tuning.HIDDEN_NOISE / (~np.isnan(training.T)).sum(axis=0), 1)
    return share * unmeasured * squares * training.infers_noise


def noise_levels(training: TrainingSet, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """By output, the variances between sites and within one, at a weight of 1."""
    between = np.maximum(held_out.noise, 0) + hidden_noise(training, held_out)
    return between, training.within + np.minimum(held_out.noise, 0)


def fit_variance(pilot: Pilot, held_out: HeldOut) -> tuple[VarianceFunction, list[Residuals]]:
    """The coefficients are zeros for an output whose noise does not clearly vary."""
    training, rows, Z = pilot.training, pilot.rows, pilot.training.Z
    residuals, known = pilot.residuals_of(held_out), pilot.blur + pilot.stated_variance(rows)
    level = np.add(*noise_levels(training, held_out))
    low, high = (
        np.column_stack([np.tile(end(Z, axis=0), (len(level), 1)), end(held_out.mean, axis=0)])
        for end in (np.min, np.max)
    )
    least_gain = {"auto": tuning.VARYING_GAIN, "varying": -np.inf}.get(pilot.options.network.noise)
    by_output, coefs = [], []
    for k in range(len(level)):
        seen = np.flatnonzero(~np.isnan(residuals[:, k]))
        seen = seen[thinned(len(seen), tuning.RESIDUAL_ROWS)]
        seen = seen[~is_isolated(Z[rows.site[seen]])]
        sites = rows.site[seen]
        own = Residuals(
            variance_terms(Z[sites], held_out.mean[sites, k], low[k], high[k]),
            residuals[seen, k] ** 2, held_out.variance[sites, k] + np.finfo(float).eps ** 2,
            known[seen, k], level[k] / rows.reading_weights[seen, 0],
        )  # fmt: skip
        by_output.append(own)
        coefs.append(np.zeros(own.terms.shape[1]))
        if least_gain and training.infers_noise[k] and len(seen) > 1:
            evidence, best = max(map(own.fit, tuning.VARIANCE_PENALTIES), key=lambda fit: fit[0])
            if evidence - own._replace(terms=own.terms[:, :1]).fit(1)[0] > least_gain:
                coefs[k] = best
    return VarianceFunction(low, high, np.array(coefs)), by_output
