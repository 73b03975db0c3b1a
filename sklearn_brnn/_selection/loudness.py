"""Whether the noise follows the inputs, judged on held-out misses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._data.training import folds
from . import tuning


class Misses(NamedTuple):
    """A miss has the variance model + noise * exp(terms @ coefs)."""

    terms: np.ndarray
    squares: np.ndarray
    model: np.ndarray
    noise: np.ndarray

    def take(self, chosen: np.ndarray) -> "Misses":
        return Misses(*(array[chosen] for array in self))

    def loss(self, coefs: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        """Minus the log likelihood under Student's t plus a ridge, and its gradient."""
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


def loudness_coefs(misses: Misses, least_gain: float) -> np.ndarray:
    """Zeros, unless the held-out log likelihood gains this much over constant noise."""
    losses = [misses.held_out_loss(penalty) for penalty in tuning.LOUDNESS_PENALTIES]
    if misses._replace(terms=misses.terms[:, :1]).held_out_loss(0) - min(losses) <= least_gain:
        return np.zeros(misses.terms.shape[1])
    return misses.fit(tuning.LOUDNESS_PENALTIES[np.argmin(losses)])
