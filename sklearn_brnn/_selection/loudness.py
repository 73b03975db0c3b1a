"""Whether the noise follows the inputs, judged on a pilot's held-out misses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._data.training import folds, thinned
from .._posterior.noise import Loudness, loudness_terms
from . import tuning
from .pilot import Pilot


class _Misses(NamedTuple):
    """A miss has the variance model + noise * exp(terms @ coefs)."""

    terms: np.ndarray
    squares: np.ndarray
    model: np.ndarray
    noise: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Misses":
        return _Misses(*(array[chosen] for array in self))

    def loss(self, coefs: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        """Minus the log likelihood under Student's t, a ridge on all but the constant, and slopes."""
        dof, noise = tuning.LOUDNESS_DOF, self.noise * np.exp(np.clip(self.terms @ coefs, -30, 30))
        variance = self.model + noise
        ratio = self.squares / (dof * variance)
        by_log_noise = (1 - (dof + 1) * ratio / (1 + ratio)) * noise / variance / 2
        ridge = penalty * np.append(0, coefs[1:])
        loss = (np.log(variance) + (dof + 1) * np.log1p(ratio)).sum() + ridge @ coefs
        return loss / 2, by_log_noise @ self.terms + ridge

    def fit(self, penalty: float) -> np.ndarray:
        start = np.zeros(self.terms.shape[1])
        options = {"ftol": 1e-6}
        return minimize(self.loss, start, (penalty,), "L-BFGS-B", jac=True, options=options).x

    def held_out_loss(self, penalty: float) -> float:
        masks = folds(len(self.squares))
        return sum(self.take(out).loss(self.take(~out).fit(penalty), 0)[0] for out in masks)


def find_loudness(pilot: Pilot, least_gain: float) -> Loudness | None:
    """For the outputs whose held-out log likelihood gains this much. None if there are none."""
    Z, site, means = pilot.training.Z, pilot.rows.site, pilot.held_out.mean
    model, noise = pilot.model_variance, pilot.noise_variance(pilot.rows)
    low, high = (
        np.column_stack([np.tile(end(Z, axis=0), (means.shape[1], 1)), end(means, axis=0)])
        for end in (np.min, np.max)
    )
    coefs = np.zeros((len(low), 1 + 2 * low.shape[1]))
    for k in np.flatnonzero(pilot.training.infers_noise):
        rows = np.flatnonzero(~np.isnan(pilot.misses[:, k]))
        rows = rows[thinned(len(rows), tuning.RESIDUAL_ROWS)]
        terms = loudness_terms(Z[site[rows]], means[site[rows], k], low[k], high[k])
        misses = _Misses(terms, pilot.misses[rows, k] ** 2, model[rows, k], noise[rows, k])
        losses = [misses.held_out_loss(penalty) for penalty in tuning.LOUDNESS_PENALTIES]
        if misses._replace(terms=terms[:, :1]).held_out_loss(0) - min(losses) > least_gain:
            coefs[k] = misses.fit(tuning.LOUDNESS_PENALTIES[np.argmin(losses)])
            coefs[k, 0] -= np.mean(terms @ coefs[k])
    return Loudness(low, high, coefs) if coefs.any() else None
