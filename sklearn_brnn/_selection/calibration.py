"""Error bars that fit the committee's held-out residuals."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from .._data.training import HeldOut
from .._posterior.noise import VarianceFunction
from . import tuning
from .pilot import Pilot
from .variance import fit_variance, noise_levels


class Calibration(NamedTuple):
    """By output. `noise` is the squared scale of Student's t, and `plain_noise` the variance."""

    inflation: np.ndarray
    dof: np.ndarray
    noise: np.ndarray
    plain_noise: np.ndarray
    function: VarianceFunction | None


def calibrate(pilot: Pilot, held_out: HeldOut) -> Calibration:
    """For each output: how the noise varies, a factor on all that was inferred, and the tails."""
    between, within = noise_levels(pilot.training, held_out)
    with_offsets = held_out._replace(variance=held_out.variance + held_out.group_variance)
    function, by_output = fit_variance(pilot, with_offsets)
    group, fits = pilot.training.group, []
    by_site = (pilot.training.T - held_out.mean).T
    for own, coefs, residuals in zip(by_output, function.coefs, by_site, strict=True):
        inferred = own.model + own.noise * np.exp(own.terms @ coefs)
        fits.append(_fit_t(own.squares, inferred, own.known, *_shared(residuals, group)))
    inflation, dof, plain = np.array(fits).T
    if group is not None:
        plain = 1  # Errors on new groups say little of the noise within one.
    varying = function if function.coefs.any() else None
    return Calibration(
        inflation, dof, inflation * (between + within), plain * between + within, varying
    )


def _shared(residuals: np.ndarray, group: np.ndarray | None) -> tuple[float, float]:
    """Where groups share a part of their residuals: what each is worth, and the expected tails.

    The first is Satterthwaite's degrees of freedom over the residuals. The offsets are Gaussian,
    so the more of them make up the error, the lighter its tails.
    """
    if group is None:
        return 1.0, tuning.EXTRA_DOF
    seen = ~np.isnan(residuals)
    _, places, counts = np.unique(group[seen], return_inverse=True, return_counts=True)
    between = np.sum(np.bincount(places, residuals[seen]) ** 2 / counts)
    share = between / (np.sum(residuals[seen] ** 2) + np.finfo(float).tiny)
    n, n_groups = len(places), len(counts)
    dof = 1 / (share**2 / n_groups + (1 - share) ** 2 / max(n - n_groups, 1))
    return dof / n, max(share**2 * n_groups - tuning.MIN_DOF, tuning.EXTRA_DOF)


def _fit_t(
    squares: np.ndarray, inferred: np.ndarray, known: np.ndarray, worth: float, usual_dof: float
) -> tuple[float, ...]:
    """The most probable factor and degrees of freedom, and the factor for a Gaussian."""
    medians = np.array([1 + tuning.SELECTION_ROWS / len(squares), usual_dof])
    spreads = np.array(tuning.CALIBRATION_SPREADS)

    def unpack(x: np.ndarray) -> tuple[float, float]:
        inflation, extra_dof = medians * np.exp(x)
        return inflation, tuning.MIN_DOF + extra_dof

    def loss(x: np.ndarray) -> float:
        inflation, dof = unpack(x)
        spread = dof * (inflation * inferred + known)
        each = np.log(spread) + (dof + 1) * (np.log(spread + squares) - np.log(spread))
        constant = gammaln(dof / 2) - gammaln((dof + 1) / 2)
        misfit = each.sum() / 2 + len(squares) * constant
        return worth * misfit + 2 * np.log1p((x / spreads) ** 2 / 3).sum()

    bounds = [(np.log(tuning.MIN_INFLATION), 30), (-5, 6)]
    inflation, dof = unpack(minimize(loss, np.zeros(2), bounds=bounds).x)
    ratios = squares / (inflation * inferred + known)
    return inflation, dof, inflation * (ratios.sum() + 1) / (len(ratios) + 1)
