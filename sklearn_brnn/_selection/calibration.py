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
    function, by_output = fit_variance(pilot, held_out)
    inflation, dof, plain = np.array([
        _fit_t(own.squares, own.model + own.noise * np.exp(own.terms @ coefs), own.known)
        for own, coefs in zip(by_output, function.coefs, strict=True)
    ]).T  # fmt: skip
    varying = function if function.coefs.any() else None
    return Calibration(
        inflation, dof, inflation * (between + within), plain * between + within, varying
    )


def _fit_t(squares: np.ndarray, inferred: np.ndarray, known: np.ndarray) -> tuple[float, ...]:
    """The most probable factor and degrees of freedom, and the factor for a Gaussian."""
    medians = np.array([1 + tuning.SELECTION_ROWS / len(squares), tuning.EXTRA_DOF])
    spreads = np.array(tuning.CALIBRATION_SPREADS)

    def unpack(x: np.ndarray) -> tuple[float, float]:
        inflation, extra_dof = medians * np.exp(x)
        return inflation, tuning.MIN_DOF + extra_dof

    def loss(x: np.ndarray) -> float:
        inflation, dof = unpack(x)
        spread = dof * (inflation * inferred + known)
        each = np.log(spread) + (dof + 1) * (np.log(spread + squares) - np.log(spread))
        constant = gammaln(dof / 2) - gammaln((dof + 1) / 2)
        return each.sum() / 2 + len(squares) * constant + 2 * np.log1p((x / spreads) ** 2 / 3).sum()

    bounds = [(np.log(tuning.MIN_INFLATION), 30), (-5, 6)]
    inflation, dof = unpack(minimize(loss, np.zeros(2), bounds=bounds).x)
    ratios = squares / (inflation * inferred + known)
    return inflation, dof, inflation * (ratios.sum() + 1) / (len(ratios) + 1)
