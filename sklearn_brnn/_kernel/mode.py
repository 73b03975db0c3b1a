"""The search for the mode of a process's hyperparameters.

It takes Newton steps with the average information (Gilmour, Thompson and Cullis, 1995): half of
Gauss and Newton's curvature for the whitened residuals. The last step corrects that, as in BFGS.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from . import tuning
from .evidence import Evidence, Posterior
from .prior import Prior

AT_BOUND = 1e-8


class Mode(NamedTuple):
    """`sensitivities` say how the whitened residuals move with the hyperparameters."""

    theta: np.ndarray
    log_posterior: float
    sensitivities: np.ndarray


def find_mode(posterior: Posterior, start: np.ndarray) -> Mode:
    prior, (low, high) = posterior.prior, posterior.prior.bounds.T
    at = _with_enough_noise(Evidence(posterior, start.clip(low, high)))
    last = before = np.zeros_like(start)
    restraint = np.zeros_like(start)
    if posterior.family.starts_afresh:
        for name in prior.places.keys() & {"lengths", "shares"}:
            restraint[prior.places[name]] = tuning.FIRST_RESTRAINT
    for _ in range(tuning.MAX_STEPS):
        gradient, sensitivities = at.derivatives(of_residuals=True)
        mode = Mode(at.theta, at.log_posterior, sensitivities)
        # This stiffness keeps each step within its room, and spares the others (Coleman and Li).
        room = np.where(gradient > 0, high - at.theta, at.theta - low)
        stiffness = np.abs(gradient) / room.clip(AT_BOUND, tuning.LONGEST_STEP) + restraint
        change = before - gradient
        by_last = last / bend if (bend := last @ change) > 0 else 0 * last
        along = by_last @ gradient
        step = _solve(prior, sensitivities, stiffness, gradient - along * change)
        step += along * last - (change @ step) * by_last
        if not (higher := _higher(at, step, gradient @ step)):
            break
        at, last, before, restraint = higher, higher.theta - at.theta, gradient, restraint / 2
    return mode


def _with_enough_noise(at: Evidence) -> Evidence:
    """Where the noise is far below the residuals, rounding hides which way the evidence rises."""
    noise = at.seen.of_values + tuning.MIN_NOISE
    residuals = noise * at.solved.weights[: len(noise)]
    least = np.log(residuals @ residuals / len(noise) + tuning.MIN_NOISE)
    if least <= at.given["noise"]:
        return at
    return Evidence(at.posterior, at.posterior.prior.vector(at.given | {"noise": least}))


def _higher(at: Evidence, step: np.ndarray, slope: float) -> Evidence | None:
    """After as much of the step as gains, for as long as that promises enough."""
    length = tuning.LONGEST_STEP / max(np.abs(step).max(), tuning.LONGEST_STEP)
    while slope * length * (1 - length / 2) > tuning.TOLERANCE:
        theta = (at.theta + length * step).clip(*at.posterior.prior.bounds.T)
        with suppress(np.linalg.LinAlgError):
            if (there := Evidence(at.posterior, theta)).log_posterior > at.log_posterior:
                return there
        length *= tuning.RETREAT
    return None


def _solve(
    prior: Prior, sensitivities: np.ndarray, stiffness: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    """With the curvature, through whichever of its two Gram matrices is the smaller."""
    unit = 1 / np.sqrt(prior.spreads**-2 + stiffness)
    M, vector = np.concatenate([sensitivities / np.sqrt(2), prior.levels]) * unit, vector * unit
    signs = np.repeat([1.0, -1.0], [len(sensitivities), len(prior.levels)])
    if len(M) < len(vector):
        return unit * (vector - np.linalg.solve(M @ M.T + np.diag(signs), M @ vector) @ M)
    return unit * np.linalg.solve(M.T * signs @ M + np.eye(len(vector)), vector)
