"""Targets that are gross errors. Setting aside a real value is worse than keeping a bad one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import betaln
from scipy.stats import norm

from .._data.observations import Observations
from .._data.scale import Warps, is_wild, varies
from .._data.tuning import WILD_GAP
from .._data.warp import Warp
from .._kernel.families import MATERN
from .._kernel.fitting import fit_process
from . import tuning
from .pilot import Pilot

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
    first = verdict = _judge(rows, np.zeros(rows.Y.shape, dtype=bool), inspect)
    suspects = _droppable(rows, first.suspects | _far_from_the_median(first.pilot))
    for _ in range(tuning.OUTLIER_ROUNDS):
        squares = np.nan_to_num(verdict.sizes) ** 2 * ~verdict.dropped
        if not (2 * squares.sum(axis=0, where=suspects) > squares.sum(axis=0)).any():
            break
        verdict = _judge(rows, suspects, inspect)
        suspects = _droppable(rows, verdict.suspects)
    return first, verdict, suspects


def find_outliers(rows: Observations, inspect: Inspect, n_scores: int) -> Verdict:
    """All suspects but the gross ones return to the table."""
    first, verdict, suspects = without_suspects(rows, inspect)
    gross = _gross(rows, verdict, suspects)
    while gross.any() and (gross != verdict.dropped).any():
        verdict = _judge(rows, gross, inspect)
        gross = _gross(rows, verdict, gross)
    for target in np.flatnonzero(gross.any(axis=0)).tolist():
        gross[:, target] &= _log_odds(first.pilot, verdict, target) > tuning.OUTLIER_LOG_ODDS
    # A curve's scores come from the same cells, so all are wrong if one is.
    gross |= gross[:, :n_scores].any(axis=1, keepdims=True)
    if not gross.any():
        return first
    return verdict if (gross == verdict.dropped).all() else _judge(rows, gross, inspect)


def _judge(rows: Observations, dropped: np.ndarray, inspect: Inspect) -> Verdict:
    pilot = inspect(rows.without(dropped))
    used, kept = pilot.scales.targets.used, rows.keeps(dropped)
    residuals, variance, blur = np.full((3, *rows.Y.shape), np.nan)
    cells = np.ix_(kept, used)
    residuals[cells], blur[cells] = pilot.residuals, pilot.blur
    variance[cells] = pilot.model_variance + pilot.noise_variance(pilot.rows)
    if (some := np.asarray(dropped.any(axis=1))).any():
        cells = np.ix_(some, used)
        for table, own in zip(
            (residuals, variance), pilot.residuals_at(rows.take(some)), strict=True
        ):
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
        own, sizes, values = gross[:, target], verdict.sizes[:, target], rows.Y[:, target]
        seen = ~np.isnan(values)
        while (near := own & (sizes < _reach(sizes[seen & ~own]))).any():
            own &= ~near
        if own.any():
            gaps = gaps_beyond(values[~own], values)
            real = _clustered(rows, verdict, target, own, np.median(gaps[own]))
            real |= _on_their_own(rows, own, seen)
            real |= own.sum() > 2 and _explains_nothing(verdict.pilot, target)
            own &= ~real | _repeated(rows, own & (gaps > WILD_GAP), values)
    return gross


def gaps_beyond(usual: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value lies outside the range of the usual ones, in widths of that range."""
    low, high = np.fmin.reduce(usual), np.fmax.reduce(usual)
    return np.maximum(low - values, values - high) / np.where(high > low, high - low, np.inf)


def _reach(others: np.ndarray) -> float:
    """Of ordinary residuals. Heavy tails show in the worst of them."""
    return max(tuning.GROSS_RATIO * np.sqrt(np.mean(others**2)), 2 * others.max())


def _log_odds(whole: Pilot, clean: Verdict, target: int) -> float:
    """That the dropped cells are errors, rather than the top of a skewed target.

    Both sides get a process that learns warps. An error may hit any cell, and be of any size.
    """
    dropped, evidences = clean.dropped[:, target], []
    if len(dropped) > tuning.PILOT_SITES:  # The two would not be fitted to the same sites.
        return np.inf
    for pilot in whole, clean.pilot:
        output = pilot.scales.targets.used[:target].sum()
        fit = fit_process(pilot.training, output, MATERN, pilot=pilot.fits[output].hyperparameters)
        evidences.append(fit.mode.log_posterior + pilot.training.log_density[output])
    sizes = np.abs(whole.rows.Y[dropped, target] - np.nanmedian(whole.rows.Y[:, target]))
    size = np.maximum(sizes, np.nanstd(clean.pilot.rows.Y[:, target]))
    chance = betaln(1 + dropped.sum(), 1 + np.sum(~dropped)) - np.log(2 * size).sum()
    return evidences[1] + chance - evidences[0]


def _repeated(rows: Observations, far: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The same far value at several sites is a code, not a measurement."""
    at_sites = np.unique(np.column_stack([values[far], rows.site[far]]), axis=0)[:, 0]
    return far & np.isin(values, at_sites[1:][np.diff(at_sites) == 0])


def _on_their_own(rows: Observations, gross: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Rows that no other can contradict: the only ones of their level, and those far out."""
    others = rows.X[seen & ~gross]
    lost = varies(rows.X[seen]) & ~varies(others)
    alone = (np.abs(rows.X[:, lost] - np.fmin.reduce(others)[lost]) > 0).any(axis=1)
    return alone | np.any([is_wild(values) for values in rows.X.T], axis=0)


def _explains_nothing(pilot: Pilot, target: int) -> bool:
    """Rare events over a background of noise are all that such a target has to say."""
    output = pilot.scales.targets.used[:target].sum()
    residuals = pilot.residuals[:, output]
    readings = residuals + pilot.held_out.mean[pilot.rows.site, output]
    return bool(np.nanmean(residuals**2) > tuning.UNEXPLAINED * np.nanvar(readings))


def _clustered(
    rows: Observations, verdict: Verdict, target: int, gross: np.ndarray, gap: float
) -> np.ndarray:
    """Gross cells that the others predict, if most clearly lie together: a peak or a regime.

    Their residuals are taken as logarithms, so that the low flank of a narrow peak counts.
    The wider the `gap` to the other values, the clearer it must be.
    """
    pilot, sizes = verdict.pilot, np.maximum(verdict.sizes[:, target] / tuning.SUSPICIOUS, 1)
    marks = np.log(sizes)
    network = pilot.options.network._replace(log_scale=None)
    options = pilot.options._replace(
        network=network, noise_std=np.array([np.nan]), least_spread=0.0
    )
    seen = ~np.isnan(marks)
    own = rows._replace(Y=marks[:, None]).take(seen)
    fit = Pilot(own, Warps(pilot.warps.inputs, (Warp(),)), options, pilot.workers)
    (sites,), T = (each.sites for each in fit.fits), fit.training.T[:, 0]
    white = norm.logpdf(T[sites], T[sites].mean(), T[sites].std() or 1).sum()
    predicted = np.zeros(len(marks))
    predicted[seen] = fit.scales.targets.undo(fit.held_out.mean)[own.site, 0]
    is_clear = fit.fits[0].mode.log_posterior > white + tuning.CLEAR_EVIDENCE * (
        2 + np.log(max(gap, 1))
    )
    supported = gross & (predicted > tuning.SUPPORT * marks)
    return supported & is_clear & (2 * supported.sum() > gross.sum())
