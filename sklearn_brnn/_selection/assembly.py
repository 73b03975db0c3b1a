"""A committee and what the survey found, put together as a predictive distribution."""

from dataclasses import replace

import numpy as np

from .._blocks import by_blocks
from .._data.observations import Observations
from .._data.training import HeldOut, TrainingSet, thinned
from .._network.task import all_outputs
from .._posterior.committee import Committee
from .._posterior.discrepancy import Discrepancy, find_distance, find_gaps, near_outliers
from .._posterior.noise import Noise
from .._posterior.predictive import Predictive
from . import tuning
from .calibration import calibrate
from .pilot import Pilot
from .survey import Survey
from .variance import noise_levels


def assemble(pilot: Pilot, committee: Committee, held_out: HeldOut) -> Predictive:
    """With no shift yet, and with the members' own error bars."""
    options, rows, ones = pilot.options, pilot.rows, np.ones(len(held_out.noise))
    noise = Noise(
        np.add(*noise_levels(pilot.training, held_out)),
        None,
        np.nan_to_num(options.noise_std) / np.sqrt(rows.weight_unit),
        rows.weight_unit,
        _typical_weight(rows),
        held_out.group_variance,
    )
    completion = pilot.completion.ignoring(pilot.directions != 0)
    return Predictive(
        rows.columns, pilot.scales, completion, committee, (), noise, ones, np.inf * ones,
        0 * ones, options.bounds,
    )  # fmt: skip


def calibrated(
    draft: Predictive, survey: Survey, held_out: HeldOut
) -> tuple[Predictive, np.ndarray]:
    """Also each site's scaled noise variance by output, at a weight of 1."""
    pilot = survey.pilot
    inflation, dof, noise, plain_noise, function = calibrate(pilot, held_out)
    if pilot.options.network.likelihood == "student":
        plain_noise = noise
    if pilot.options.network.noise == "shared":
        noise, plain_noise = all_outputs(np.array([noise, plain_noise])).copy()
    of_new_rows = draft.noise._replace(
        variance=noise, function=function, group_variance=inflation * held_out.group_variance
    )
    by_site = of_new_rows._replace(variance=plain_noise).inferred(pilot.training.Z, held_out.mean)
    discrepancies = _discrepancies(survey, draft.committee)
    return replace(
        draft, discrepancies=discrepancies, noise=of_new_rows, inflation=inflation, dof=dof
    ), by_site


def _typical_weight(rows: Observations) -> float:
    """That of a row with the mean noise variance. A weight near zero must not decide it."""
    variances = 1 / rows.reading_weights[:, 0]
    largest = np.quantile(variances, 1 - tuning.LIGHTEST_ROWS, method="lower")
    return float(1 / np.average(np.minimum(variances, largest), weights=rows.counts))


def with_mean_shift(predictive: Predictive, rows: Observations, held_out: HeldOut) -> Predictive:
    """A warp that the user did not ask for must not turn the mean into the median."""
    targets, noise = predictive.scales.targets, predictive.noise.variance[None]
    if not targets.warped:
        return predictive
    noise = predictive.basis.noise(noise) if predictive.basis else noise
    offsets = predictive.of_targets(held_out.group_variance)
    predicted = (targets.stretch(predictive.expanded(held_out.mean)) + targets.centre)[rows.site]
    spread = targets.stretch(np.sqrt(noise / predictive.noise.typical_weight + offsets))[0]
    shift = np.zeros(len(targets.used))
    for k, warp in targets.warped:
        seen = ~np.isnan(rows.Y[:, k])
        shift[k] = warp.mean_shift(rows.Y[seen, k], predicted[seen, k], spread[k] ** 2)
    return replace(predictive, shift=shift[targets.used] / targets.divisor)


def _discrepancies(survey: Survey, committee: Committee) -> tuple[Discrepancy, ...]:
    training = survey.pilot.training
    variance = np.nanvar(training.T, axis=0)
    # Nothing lies between or beyond the levels of a category.
    effects = _effects(training, committee) * ~training.categorical
    metric = np.sqrt(effects.mean(axis=0) / (training.Z.var(axis=0) + training.hole_variance))
    outliers = survey.pilot.completion.fill(survey.pilot.scales.inputs.apply(survey.outliers))
    return (
        find_gaps(training.Z, variance[:, None] * effects),
        find_distance(training.Z, metric, variance),
        near_outliers(training, metric, outliers, survey.residuals),
    )


def _effects(training: TrainingSet, committee: Committee) -> np.ndarray:
    """Each feature's share in each output's variation, as (outputs, features)."""
    Z, n_columns = training.Z, training.input_of.max(initial=0) + 1
    slopes = by_blocks(committee.slope, Z[thinned(len(Z), tuning.PILOT_SITES)])
    # An input that shows no effect may still have one where it was not tried.
    floor = np.nanvar(training.T, axis=0)[:, None] / n_columns / np.bincount(training.input_of)
    effects = np.mean(slopes**2, axis=0) * Z.var(axis=0) + floor[:, training.input_of]
    return effects / np.maximum(effects.sum(axis=1, keepdims=True), np.finfo(float).tiny)
