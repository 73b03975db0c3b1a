"""Error bars that fit the committee's held-out misses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from .._data.training import HeldOut, TrainingSet, thinned
from . import tuning


class Calibration(NamedTuple):
    """By output. `noise` is the squared scale of Student's t, and `plain_noise` the variance."""

    inflation: np.ndarray
    dof: np.ndarray
    noise: np.ndarray
    plain_noise: np.ndarray


def hidden_noise(training: TrainingSet, held_out: HeldOut) -> np.ndarray:
    """The noise that a fit may have passed through. It fades once rows are left to measure it."""
    squares = np.nanmedian((training.T - held_out.mean) ** 2 / training.factor, axis=0)
    unmeasured = np.exp(-held_out.noise_dof - training.within_dof)
    return tuning.HIDDEN_NOISE * unmeasured * squares * training.infers_noise


def calibrate(training: TrainingSet, held_out: HeldOut) -> Calibration:
    """One factor on all that the members inferred, and the weight of the tails, for each output."""
    noise, found = held_out.noise + hidden_noise(training, held_out), []
    for k, s2 in enumerate(noise):
        sites = np.flatnonzero(~np.isnan(training.T[:, k]))
        sites = sites[thinned(len(sites), tuning.RESIDUAL_ROWS)]
        squares = (training.T[sites, k] - held_out.mean[sites, k]) ** 2
        inferred = held_out.variance[sites, k] + s2 * training.factor[sites, k]
        found.append(_fit_t(squares, inferred + np.finfo(float).tiny, training.known[sites, k]))
    inflation, dof, plain = np.array(found).T
    return Calibration(
        inflation, dof, inflation * noise + training.within, plain * noise + training.within
    )


def _fit_t(squares: np.ndarray, inferred: np.ndarray, known: np.ndarray) -> tuple[float, ...]:
    """The most probable factor and degrees of freedom, and the factor that a Gaussian would need."""
    medians, spreads = np.array([tuning.INFLATION_PRIOR, tuning.DOF_PRIOR]).T

    def unpack(x: np.ndarray) -> tuple[float, float]:
        inflation, extra_dof = medians * np.exp(x)
        return inflation, tuning.MIN_DOF + extra_dof

    def loss(x: np.ndarray) -> float:
        inflation, dof = unpack(x)
        spread = dof * (inflation * inferred + known)
        each = np.log(spread) + (dof + 1) * (np.log(spread + squares) - np.log(spread))
        constant = gammaln(dof / 2) - gammaln((dof + 1) / 2)
        return each.sum() / 2 + len(squares) * constant + ((x / spreads) ** 2).sum() / 2

    inflation, dof = unpack(minimize(loss, np.zeros(2), bounds=[(-5, 30), (-5, 6)]).x)
    ratios = squares / (inflation * inferred + known)
    return inflation, dof, inflation * (ratios.sum() + 1) / (len(ratios) + 1)
