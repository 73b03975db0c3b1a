"""Targets that are gross errors. Setting aside a real value is worse than keeping a bad one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from .._data.observations import Observations
from .._data.scale import varies
from .._kernel.families import SKEWED
from .._kernel.fitting import fit_process
from . import tuning
from .pilot import Pilot
from .real_values import seem_real

Inspect = Callable[[Observations], Pilot]


class Verdict(NamedTuple):
    """What a pilot that has not seen the `dropped` cells says of every cell, as (rows, targets).

    `residuals` are held out, and scaled as the pilot's targets. `sizes` are in median residuals.
    `large` marks those that are large beside the target's spread, and `unlikely` those that are
    beside the pilot's own error bars.
    """

    pilot: Pilot
    dropped: np.ndarray
    residuals: np.ndarray
    sizes: np.ndarray
    large: np.ndarray
    unlikely: np.ndarray

    @property
    def suspects(self) -> np.ndarray:
        return self.large & (self.sizes > tuning.SUSPICIOUS)


def without_suspects(rows: Observations, inspect: Inspect) -> tuple[Verdict, Verdict, np.ndarray]:
    """The verdicts on all cells and once no suspects sway the pilot, and the suspects.

    `inspect` chooses logarithms afresh for some rows, since an outlier may have swayed that choice.
    """
    first = verdict = judge(rows, np.zeros(rows.Y.shape, dtype=bool), inspect)
    suspects = _droppable(rows, first.suspects | _far_from_the_median(first.pilot))
    for _ in range(tuning.OUTLIER_ROUNDS):
        squares = np.nan_to_num(verdict.sizes) ** 2 * ~verdict.dropped
        if not (2 * squares.sum(axis=0, where=suspects) > squares.sum(axis=0)).any():
            break
        verdict = judge(rows, suspects, inspect)
        suspects = _droppable(rows, verdict.suspects)
    return first, verdict, suspects


def find_outliers(rows: Observations, inspect: Inspect, n_scores: int) -> Verdict:
    """All suspects but the gross ones return to the table."""
    first, verdict, suspects = without_suspects(rows, inspect)
    gross = _gross(rows, verdict, suspects)
    while gross.any() and (gross != verdict.dropped).any():
        verdict = judge(rows, gross, inspect)
        gross = _gross(rows, verdict, gross)
    for target in np.flatnonzero(gross.any(axis=0)).tolist():
        gross[:, target] &= _log_odds(first.pilot, verdict, target) > tuning.OUTLIER_LOG_ODDS
    # A curve's scores come from the same cells, so all are wrong if one is.
    gross |= gross[:, :n_scores].any(axis=1, keepdims=True)
    if not gross.any():
        return first
    return verdict if (gross == verdict.dropped).all() else judge(rows, gross, inspect)


def judge(rows: Observations, dropped: np.ndarray, inspect: Inspect) -> Verdict:
    pilot = inspect(rows.without(dropped))
    used, kept = pilot.scales.targets.used, rows.keeps(dropped)
    residuals, variance, blur = np.full((3, *rows.Y.shape), np.nan)
    cells = np.ix_(kept, used)
    residuals[cells], blur[cells] = pilot.residuals, pilot.blur
    variance[cells] = pilot.model_variance + pilot.noise_variance(pilot.rows)
    if (some := np.asarray(dropped.any(axis=1))).any():
        cells = np.ix_(some, used)
        unseen = pilot.residuals_at(rows.take(some))
        for table, own in zip((residuals, variance), unseen, strict=True):
            table[cells] = np.where(dropped[cells], own, table[cells])

    weights, spread = rows.reading_weights, np.full(len(used), np.inf)
    spread[used] = pilot.spread
    sizes, distance = np.zeros((2, *rows.Y.shape))
    # Errors of one sign move all predictions, and would hide in that.
    distance[:, used] = np.abs(residuals[:, used] - np.nanmedian(residuals[:, used], axis=0))
    usual = np.nanmedian((distance**2 * weights)[:, used], axis=0) + np.finfo(float).eps ** 2
    # What a hole adds to a residual says nothing about the reading.
    sizes[:, used] = distance[:, used] / np.sqrt(usual / weights + np.nan_to_num(blur[:, used]))
    sizes[np.isnan(rows.Y)] = np.nan
    large = distance > tuning.SMALLEST_OUTLIER * spread
    unlikely = distance > tuning.GROSS_SIGMAS * np.sqrt(variance)
    return Verdict(pilot, dropped, residuals, sizes, large, unlikely)


def _far_from_the_median(pilot: Pilot) -> np.ndarray:
    """Many equal codes hide each other from a pilot, but not from the median."""
    targets, far = pilot.scales.targets, np.zeros(pilot.rows.Y.shape, dtype=bool)
    T = targets.apply(pilot.rows.Y)
    distance = np.abs(T - np.nanmedian(T, axis=0))
    far[:, targets.used] = distance > tuning.FAR_FROM_MEDIAN * np.nanmedian(distance, axis=0)
    return far


def _droppable(rows: Observations, cells: np.ndarray) -> np.ndarray:
    """Without the cells that are all that a target has to say."""
    return cells & varies(np.where(cells, np.nan, rows.Y))


def _gross(rows: Observations, verdict: Verdict, suspects: np.ndarray) -> np.ndarray:
    """The suspects that lie far beyond all other residuals, unless the table shows them real."""
    gross = suspects & verdict.suspects & verdict.unlikely
    for target in np.flatnonzero(gross.any(axis=0)).tolist():
        own, sizes = gross[:, target], verdict.sizes[:, target]
        while (near := own & (sizes < _reach(sizes[~np.isnan(sizes) & ~own]))).any():
            own &= ~near
        if own.any():
            own &= ~seem_real(rows, target, own, sizes, verdict.pilot)
    return gross


def _reach(others: np.ndarray) -> float:
    """Of ordinary residuals. Heavy tails show in the worst of them."""
    return max(tuning.GROSS_RATIO * np.sqrt(np.mean(others**2)), 2 * others.max())


def _log_odds(whole: Pilot, clean: Verdict, target: int) -> float:
    """That the dropped cells are errors, rather than the top of a skewed target.

    Both sides get a process that may warp it strongly. An error may hit any cell, and be of any
    size. One that repeats has its size only once.
    """
    dropped, evidences = clean.dropped[:, target], []
    if len(dropped) > tuning.PILOT_SITES:  # The two would not be fitted to the same sites.
        return np.inf
    for pilot in whole, clean.pilot:
        output = pilot.scales.targets.output_of(target)
        fit = fit_process(pilot.training, output, SKEWED, pilot=pilot.fits[output].hyperparameters)
        evidences.append(fit.mode.log_posterior + pilot.training.log_density[output])
    values = whole.rows.Y[:, target]
    sizes = np.abs(np.unique(values[dropped]) - np.nanmedian(values))
    size = np.maximum(sizes, np.nanstd(clean.pilot.rows.Y[:, target]))
    chance = betaln(1 + dropped.sum(), 1 + np.sum(~dropped)) - np.log(2 * size).sum()
    return evidences[1] + chance - evidences[0]
