"""Reasons to keep a value that a pilot finds far off."""

import numpy as np
from scipy.stats import norm

from .._data.observations import Observations
from .._data.scale import Warps, is_wild, varies
from .._data.training import thinned
from .._data.tuning import WILD_GAP
from .._data.warp import Warp
from . import tuning
from .pilot import Pilot


def seem_real(
    rows: Observations, target: int, gross: np.ndarray, sizes: np.ndarray, clean: Pilot
) -> np.ndarray:
    """Of one target's `gross` cells. `sizes` are residuals under a pilot `clean` of them."""
    values = rows.Y[:, target]
    gaps = gaps_beyond(values[~gross], values)
    real = _clustered(rows, gross, sizes, clean, float(np.median(gaps[gross])))
    real |= _on_their_own(rows, gross, ~np.isnan(values))
    real |= gross.sum() > 2 and _explains_nothing(clean, target)
    return real & ~_repeated(rows, gross & (gaps > WILD_GAP), values)


def gaps_beyond(usual: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value lies outside the range of the usual ones, in widths of that range."""
    low, high = np.fmin.reduce(usual), np.fmax.reduce(usual)
    return np.maximum(low - values, values - high) / np.where(high > low, high - low, np.inf)


def few_of(among: np.ndarray) -> np.ndarray:
    """So few of these rows that a pilot is fitted to all of two such sets."""
    chosen = among.copy()
    chosen[among] = thinned(int(among.sum()), tuning.PILOT_SITES // 2)
    return chosen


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
    output = pilot.scales.targets.output_of(target)
    residuals = pilot.residuals[:, output]
    readings = residuals + pilot.held_out.mean[pilot.rows.site, output]
    return bool(np.nanmean(residuals**2) > tuning.UNEXPLAINED * np.nanvar(readings))


def _clustered(
    rows: Observations, gross: np.ndarray, sizes: np.ndarray, clean: Pilot, gap: float
) -> np.ndarray:
    """Gross cells that the others predict, if most clearly lie together: a peak or a regime.

    Their residuals are taken as logarithms, so that the low flank of a narrow peak counts.
    The wider the `gap` to the other values, the clearer it must be.
    """
    marks, chosen = np.log(np.maximum(sizes / tuning.GROSS_RATIO, 1)), ~np.isnan(sizes)
    if chosen.sum() > tuning.PILOT_SITES:  # A pilot's own sample would hardly have any of them.
        chosen = few_of(gross) | few_of(chosen & ~gross)
    network = clean.options.network._replace(log_scale=None)
    options = clean.options._replace(network=network, noise_std=np.array([np.nan]), least_spread=0)
    own = rows._replace(Y=marks[:, None]).take(chosen)
    pilot = Pilot(own, Warps(clean.warps.inputs, (Warp(),)), options, clean.workers)

    T, predicted = pilot.training.T, np.zeros((len(marks), 1))
    gain = pilot.fits[0].mode.log_posterior - norm.logpdf(T, T.mean(), T.std() or 1).sum()
    predicted[gross] = pilot.predict(rows.take(gross))[0]
    predicted[chosen] = pilot.held_out.mean[own.site]
    supported = gross & (pilot.scales.targets.undo(predicted)[:, 0] > tuning.SUPPORT * marks)
    is_clear = gain > tuning.CLEAR_EVIDENCE * (2 + np.log(max(gap, 1)))
    return supported & is_clear & (2 * supported.sum() > gross.sum())
