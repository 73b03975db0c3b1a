"""Error bars that fit the committee's held-out misses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from .._data.training import HeldOut, TrainingSet, thinned
from .._posterior.noise import Loudness, loudness_terms
from . import tuning
from .loudness import Misses, loudness_coefs
from .pilot import Pilot


class Calibration(NamedTuple):
    """By output. `noise` is the squared scale of Student's t, and `plain_noise` the variance."""

    inflation: np.ndarray
    dof: np.ndarray
    noise: np.ndarray
    plain_noise: np.ndarray
    loudness: Loudness | None


def hidden_noise(training: TrainingSet, held_out: HeldOut) -> np.ndarray:
    """The noise that a fit may have passed through. It fades once rows are left to measure it."""
    squares = np.nanmedian((training.T - held_out.mean) ** 2 / training.factor, axis=0)
    unmeasured = np.exp(-held_out.noise_dof - training.within_dof)
    share = np.minimum(tuning.HIDDEN_NOISE / (~np.isnan(training.T)).sum(axis=0), 1)
    return share * unmeasured * squares * training.infers_noise


def calibrate(pilot: Pilot, held_out: HeldOut) -> Calibration:
    """For each output: how the noise varies, a factor on all that was inferred, and the tails."""
    training, rows, Z = pilot.training, pilot.rows, pilot.training.Z
    between = np.maximum(held_out.noise, 0) + hidden_noise(training, held_out)
    within = training.within + np.minimum(held_out.noise, 0)
    misses, known = pilot.misses_of(held_out), pilot.blur + pilot.stated_variance(rows)
    low, high = (
        np.column_stack([np.tile(end(Z, axis=0), (len(within), 1)), end(held_out.mean, axis=0)])
        for end in (np.min, np.max)
    )
    least_gain = {"auto": tuning.LOUDNESS_GAIN, "varying": -np.inf}.get(pilot.options.network.noise)
    found, coefs = [], []
    for k in range(len(within)):
        seen = np.flatnonzero(~np.isnan(misses[:, k]))
        seen = seen[thinned(len(seen), tuning.RESIDUAL_ROWS)]
        sites, squares = rows.site[seen], misses[seen, k] ** 2
        factor = 1 / rows.reading_weights[seen, 0]
        model = held_out.variance[sites, k] + np.finfo(float).eps ** 2
        terms = loudness_terms(Z[sites], held_out.mean[sites, k], low[k], high[k])
        coefs.append(np.zeros(terms.shape[1]))
        if least_gain and training.infers_noise[k] and len(seen) > 1:
            noise = (between[k] + within[k]) * factor
            coefs[k] = loudness_coefs(
                Misses(terms, squares, model + known[seen, k], noise), least_gain
            )
        factor = factor * np.exp(terms @ coefs[k])
        inferred = model + (between[k] + within[k]) * factor
        found.append(_fit_t(squares, inferred, known[seen, k]))
    inflation, dof, plain = np.array(found).T
    loudness = Loudness(low, high, np.array(coefs)) if np.any(coefs) else None
    return Calibration(
        inflation, dof, inflation * (between + within), plain * between + within, loudness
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
