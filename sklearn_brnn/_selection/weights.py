"""Each cell's share of the noise, found by fitting a pilot and reweighting in turn."""

import numpy as np
from scipy.stats import t as student_t

from .._data.observations import Observations
from .._network.tuning import STUDENT_DOF
from . import tuning
from .outliers import Inspect, without_suspects
from .pilot import Pilot
from .variance import fit_variance


def with_varying_noise(pilot: Pilot) -> Pilot:
    """Reweight an output while its noise follows the inputs, and its evidence clearly gains."""
    if pilot.options.network.noise not in ("auto", "varying"):
        return pilot
    # The errors of an exact fit vary too, but where they are large the runs count the more.
    if ((error := _rmse(pilot)) < tuning.LEAST_NOISE * pilot.spread).all():
        return pilot
    least = pilot.log_evidence + tuning.LEAST_GAIN * np.array([len(f.sites) for f in pilot.fits])
    for _ in range(tuning.REWEIGHTINGS):
        held_out = pilot.held_out
        if not np.ndim(pilot.variances):  # Such a pilot may have taken the noise for signal.
            squares = np.nanmedian(pilot.residuals**2, axis=0)
            held_out = held_out._replace(variance=0 * held_out.variance, noise=squares)
        function = fit_variance(pilot, held_out)[0]
        if not function.coefs.any():
            break
        variances = function(pilot.training.Z, held_out.mean)[pilot.rows.site]
        trial = pilot.with_variances(variances / variances.mean(axis=0))
        better = trial.log_evidence > np.maximum(least, pilot.log_evidence + tuning.VARYING_GAIN)
        better &= _rmse(trial) < tuning.TOLERATED_GROWTH * error
        if not better.any():
            break
        variances = np.where(better, trial.variances, pilot.variances)
        pilot = trial if better.all() else pilot.with_variances(variances)
    return pilot


def _rmse(pilot: Pilot) -> np.ndarray:
    return np.sqrt(np.nanmean(pilot.residuals**2 * pilot.rows.reading_weights, axis=0))


def with_student_noise(rows: Observations, inspect: Inspect) -> Pilot:
    """Student's t is a Gaussian with a variance by cell. Each gets its expected precision."""
    clean, _, residuals, *_ = without_suspects(rows, inspect)[1]
    pilot = clean.with_rows(clean.with_stand_ins(rows))
    old, new = clean.scales.targets, pilot.scales.targets
    residuals = (residuals * old.spread)[:, new.used] / new.divisor
    for _ in range(tuning.REWEIGHTINGS):
        squares = residuals**2 * rows.reading_weights
        scale = np.nanmedian(squares, axis=0) / student_t.ppf(0.75, STUDENT_DOF) ** 2
        ratios = np.nan_to_num(squares) / (scale + np.finfo(float).eps)
        pilot = pilot.with_variances((STUDENT_DOF + ratios) / (STUDENT_DOF + 1))
        residuals = pilot.residuals
    return pilot
