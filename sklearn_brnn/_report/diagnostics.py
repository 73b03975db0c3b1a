"""Errors, noise, importances and suspect rows, in the caller's order and units."""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from .._blocks import BLOCK_ROWS, by_blocks
from .._data.observations import Observations
from .._data.training import HeldOut, TrainingSet, thinned
from .._posterior.predictive import Predictive
from .._selection.pilot import Pilot
from . import tuning
from .runs import Runs


class Diagnostics(NamedTuple):
    """By target: noise and errors. By input: effects and range. By given row: the rest.

    `effects` is (targets, inputs), or has one row for all targets. `n_slopes` counts those that
    were fitted, and is None if none were given.
    """

    noise_std: np.ndarray
    train_rmse: np.ndarray
    loo_rmse: np.ndarray
    effects: np.ndarray
    input_range: np.ndarray
    has_holes: bool
    loo_predictions: np.ndarray
    set_aside: np.ndarray
    loo_outliers: np.ndarray
    group_std: np.ndarray
    n_groups: int
    n_slopes: int | None

    @property
    def importances(self) -> np.ndarray:
        return shares_of(self.effects.mean(axis=0))


def shares_of(effects: np.ndarray) -> np.ndarray:
    """Zeros if the model is constant."""
    return effects / effects.sum() if effects.sum() > 1e-10 else np.zeros_like(effects)


class GivenRows(NamedTuple):
    """The user's encoded table. `kept` has each row's place among the distinct `rows`, or -1.

    `set_aside` marks cells of Y.
    """

    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray
    rows: Observations
    kept: np.ndarray
    set_aside: np.ndarray
    has_slopes: bool


def diagnose(
    predictive: Predictive, pilot: Pilot, held_out: HeldOut, noise: np.ndarray, given: GivenRows
) -> tuple[Diagnostics, Runs]:
    """A cell that was not fitted has its plain prediction for a leave-one-out one."""
    training, rows, targets = pilot.training, given.rows, predictive.scales.targets
    fitted, used = by_blocks(predictive.committee.mean, training.Z), given.kept >= 0
    sites = rows.site[given.kept[used]]
    moves = predictive.expanded(np.where(np.isnan(training.T), 0, held_out.mean - fitted))[sites]
    Y = np.where(given.set_aside, np.nan, given.Y) if given.set_aside.any() else given.Y
    if basis := predictive.basis:
        scores = np.where(np.isnan(training.T), fitted, training.T)[sites]
        moves -= basis.own_pull(scores, targets.apply(Y[used]))
    predictions = predictive.mean(given.X)
    loo = predictions.copy()
    loo[used] = predictive.bounded(targets.undo(targets.apply(predictions[used]) + moves))
    train_rmse, loo_rmse = (
        _rms((table - Y)[used], given.weights[used]) for table in (predictions, loo)
    )
    marked = _stands_out(pilot, held_out, noise)[given.kept] & used
    ends = [reduce(given.X, where=used[:, None], initial=np.nan) for reduce in _RANGE]
    n_groups = 0 if training.group is None else len(np.unique(training.group))
    n_slopes = int(np.sum(~np.isnan(training.slopes.values))) if training.slopes else 0
    diagnostics = Diagnostics(
        _noise_std(predictive, rows, fitted, noise), train_rmse, loo_rmse,
        _effects(predictive, training, rows), np.array(ends), bool(np.isnan(given.X).any()),
        loo, np.asarray(given.set_aside.any(axis=1)), marked,
        _group_std(predictive, rows, fitted, held_out), n_groups,
        n_slopes if given.has_slopes else None,
    )  # fmt: skip
    intervals = _loo_interval(predictive, pilot, held_out, fitted, given)
    return diagnostics, Runs(given.X, given.Y, used, intervals)


def _own_std(predictive: Predictive, fitted: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """By site, from a variance of the scaled targets to a spread in their own units."""
    targets = predictive.scales.targets
    std = targets.undo_slope(predictive.expanded(fitted) + predictive.shift)
    std[:, targets.used] *= np.sqrt(variance)
    return std


def _over_readings(rows: Observations, by_row: np.ndarray) -> np.ndarray:
    return _rms(np.where(np.isnan(rows.Y), np.nan, by_row), rows.counts)


def _noise_std(
    predictive: Predictive, rows: Observations, fitted: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    noise = predictive.basis.noise(noise) if predictive.basis else noise
    std = np.hypot(_own_std(predictive, fitted, noise)[rows.site], predictive.noise.stated)
    return _over_readings(rows, std / np.sqrt(rows.reading_weights))


def _group_std(
    predictive: Predictive, rows: Observations, fitted: np.ndarray, held_out: HeldOut
) -> np.ndarray:
    if rows.group is None:
        return np.zeros(rows.Y.shape[1])
    variance = predictive.of_targets(held_out.group_variance)
    return _over_readings(rows, _own_std(predictive, fitted, variance)[rows.site])


def _loo_interval(
    predictive: Predictive, pilot: Pilot, held_out: HeldOut, fitted: np.ndarray, given: GivenRows
) -> np.ndarray:
    """A cell that was not fitted has its plain interval, and an empty cell has none."""
    training, blur = pilot.training, pilot.blur

    def of_block(places: np.ndarray) -> np.ndarray:
        used = given.kept[places] >= 0
        rows, moments = given.kept[places[used]], np.empty((len(places), 3, fitted.shape[1]))
        sites = pilot.rows.site[rows]
        seen = ~np.isnan(training.T[sites])
        mean = np.where(seen, held_out.mean[sites], fitted[sites])
        variance = np.where(seen, predictive.inflation * held_out.variance[sites] + blur[rows], 0)
        if used.any():
            noise = predictive.noise.inferred(training.Z[sites], mean)
            moments[used] = np.stack([mean, variance, noise], axis=1)
        if not used.all():
            moments[~used] = predictive.moments(given.X[places[~used]])
        typical = predictive.noise.typical_weight * predictive.noise.weight_unit
        weights = np.where(given.weights[places] > 0, given.weights[places], typical)
        ends = np.stack(predictive.interval(moments, tuning.LOO_CONFIDENCE, weights), axis=1)
        if (partly := used & given.set_aside[places].any(axis=1)).any():
            plain = predictive.moments(given.X[places[partly]])
            plain = np.stack(predictive.interval(plain, tuning.LOO_CONFIDENCE, weights[partly]), 1)
            ends[partly] = np.where(given.set_aside[places[partly], None], plain, ends[partly])
        return np.where(np.isnan(given.Y[places, None]), np.nan, ends)

    return by_blocks(of_block, np.arange(len(given.X)), 8 * BLOCK_ROWS).swapaxes(0, 1)


_RANGE = np.fmin.reduce, np.fmax.reduce


def _rms(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column's values, safe from overflow."""
    seen, table = ~np.isnan(table), np.nan_to_num(table)
    size = np.where(table.any(axis=0), np.abs(table).max(axis=0), 1)
    return size * np.sqrt(weights @ (table / size) ** 2 / np.maximum(weights @ seen, 1e-300))


def _spread(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mean = weights @ np.nan_to_num(table) / np.maximum(weights @ ~np.isnan(table), 1e-300)
    return _rms(table - mean, weights)


def _effects(predictive: Predictive, training: TrainingSet, rows: Observations) -> np.ndarray:
    """Each input's typical effect over each target's spread."""
    inputs, sites = predictive.scales.inputs, thinned(len(training.Z), tuning.IMPORTANCE_SITES)
    Z, weights = training.Z[sites], np.add.reduceat(rows.weights, rows.site_starts)[sites]
    weights, features = weights / weights.sum(), inputs.undo(Z)
    of_targets = _spread(rows.Y, rows.weights)
    of_targets[of_targets == 0] = 1
    steps = inputs.slope(features) * _spread(features, weights)[inputs.used]

    def squared_effects(places: np.ndarray) -> np.ndarray:
        changes = predictive.complete_slope(Z[places]) * steps[places, None] / of_targets[:, None]
        return np.tensordot(weights[places], changes**2, 1)[None]

    columns = rows.columns.column_of_feature[inputs.used]
    effects = np.zeros((len(of_targets), len(rows.columns.kinds)))
    effects[:, columns] = by_blocks(squared_effects, np.arange(len(Z)), BLOCK_ROWS // 4).sum(axis=0)
    for column in np.unique(columns[training.categorical]):
        # A category has no slope. Half the squared change from another row's level is its like.
        swapped, order = Z.copy(), np.random.default_rng(0).permutation(len(Z))
        swapped[:, columns == column] = Z[order][:, columns == column]
        after, before = (by_blocks(predictive.complete_mean, each) for each in (swapped, Z))
        effects[:, column] = weights @ ((after - before) / of_targets) ** 2 / 2
    return np.sqrt(effects)


def _stands_out(pilot: Pilot, held_out: HeldOut, noise: np.ndarray) -> np.ndarray:
    """Rows with a held-out residual that chance would hardly give in a table of this size."""
    rows = pilot.rows
    noise = noise[rows.site] + np.finfo(float).tiny
    usual = noise.mean(axis=0)
    sizes = np.abs(pilot.residuals_of(held_out)) * np.sqrt(rows.reading_weights * usual / noise)
    typical = np.maximum(np.nanmedian(sizes, axis=0) / norm.ppf(0.75), np.sqrt(usual))
    sigmas = tuning.TAIL_ALLOWANCE * norm.isf(0.5 / tuning.MARKED_ONE_IN / sizes.size)
    least = np.maximum(sigmas * typical, tuning.SMALLEST_MISTAKE * pilot.spread)
    return (sizes > least).any(axis=1) & ~pilot.incomplete
