"""Rows that are slips. Setting aside a real row is worse than keeping a bad one."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import norm

from .._data.observations import Observations
from .._data.scale import is_wild, varies
from .._data.tuning import MOST_WILD
from . import tuning
from .pilot import Pilot
from .warps import with_stand_ins

Inspect = Callable[[Observations], Pilot]


def set_slips_aside(rows: Observations, inspect: Inspect) -> tuple[np.ndarray, np.ndarray, Pilot]:
    """Masks of the rows with a wrong input and with a wrong target, and a pilot of the others.

    `inspect` chooses warps afresh for some rows, since a slip may have swayed that choice.
    """
    wrong_target = np.zeros(len(rows.X), dtype=bool)
    if len(rows.X) < tuning.OUTLIER_MIN_ROWS:
        return wrong_target, wrong_target, inspect(rows)
    wrong_input, pilot = _wild_inputs(rows, inspect)
    most = max(int(tuning.MOST_SLIPS * len(rows.X)), tuning.MOST_SLIPS_ON_FEW_ROWS)
    # A huge slip hides smaller ones, so the search goes on while it finds any.
    while room := most - int(wrong_target.sum()):
        kept = ~wrong_input & ~wrong_target
        suspects = _confirmed(pilot.rows, _suspects(pilot, room), pilot.with_rows)[0]
        suspects, clean = _confirmed(rows.take(kept), suspects, inspect)
        if not clean:
            break
        wrong_target[kept], pilot = suspects, clean
    return wrong_input, wrong_target, pilot


def _keeps_the_targets(rows: Observations, dropped: np.ndarray) -> bool:
    """False if the dropped rows are all that some target has to say."""
    return bool((varies(rows.Y[~dropped]) == varies(rows.Y)).all())


def _has_wild_value(table: np.ndarray) -> np.ndarray:
    return reduce(np.logical_or, map(is_wild, table.T), np.zeros(len(table), dtype=bool))


def _wild_inputs(rows: Observations, inspect: Inspect) -> tuple[np.ndarray, Pilot]:
    """Rows far from all others in some input, unless their targets show that they belong there."""
    wild = _has_wild_value(rows.X)
    if not (0 < wild.mean() <= MOST_WILD and _keeps_the_targets(rows, wild)):
        return np.zeros_like(wild), inspect(rows)
    tame, slips = inspect(rows.take(~wild)), np.zeros_like(wild)
    low, high = np.fmin.reduce(rows.Y[~wild]), np.fmax.reduce(rows.Y[~wild])
    margin = tuning.DISTANT * (high - low)
    distant = ((low - margin > rows.Y) | (high + margin < rows.Y)).any(axis=1)
    everything, missed = tame.with_rows(rows), np.zeros_like(wild)
    misses, std = misses_of_others(tame, rows.take(wild))
    missed[wild] = (np.abs(misses) > tuning.GROSS_SIGMAS * std).any(axis=1)
    for values, warp in zip(rows.X.T, tame.warps.inputs, strict=True):
        # The tail of a skewed column is no longer wild once it is warped, and can be predicted.
        far = is_wild(values) & (missed | is_wild(warp.forward(values) if warp else 0 * values))
        if far.any() and not distant[far].any() and not _predict_each_other(everything, tame, far):
            slips |= far
    return slips, tame if (slips == wild).all() else inspect(rows.take(~slips))


def _predict_each_other(everything: Pilot, tame: Pilot, far: np.ndarray) -> bool:
    if far.sum() < tuning.NEIGHBOURS:
        return False
    theirs, usual = (
        pilot.scales.targets.stretch(np.sqrt(np.mean(np.nan_to_num(misses) ** 2, axis=0))[None])
        for pilot, misses in [(everything, everything.misses[far]), (tame, tame.misses)]
    )
    return bool((theirs <= tuning.GROSS_RATIO * usual).all())


def _weighted(misses: np.ndarray, rows: Observations) -> np.ndarray:
    return misses * np.sqrt(rows.reading_weights)


def _suspicious(misses: np.ndarray) -> np.ndarray:
    """By output, the size beyond which a miss stands out."""
    return tuning.SUSPICIOUS * np.nanmedian(np.abs(misses), axis=0) / norm.ppf(0.75)


def _suspects(pilot: Pilot, most: int) -> np.ndarray:
    """The rows that are missed worst, if they stand out. A distant run is bound to be missed."""
    misses = _weighted(pilot.misses, pilot.rows)
    sizes = np.nan_to_num(np.abs(misses)) / np.maximum(_suspicious(misses), np.finfo(float).eps)
    worst = sizes.max(axis=1) * ~_has_wild_value(pilot.training.Z)[pilot.rows.site]
    ranked = np.sort(worst)[-most - 1 :]
    if len(worst) > tuning.RESIDUAL_ROWS:
        # A slip hardly sways the pilot of a long table, so it must stand apart before any refit.
        gaps = np.flatnonzero(ranked[1:] > tuning.GROSS_RATIO / 2 * ranked[:-1])
        ranked = ranked[gaps[0] if gaps.size else -1 :]
    return worst > max(ranked[0], 1)


def _confirmed(
    rows: Observations, suspects: np.ndarray, inspect: Inspect
) -> tuple[np.ndarray, Pilot | None]:
    """Suspects return to the table until a pilot of the others finds all that are left gross."""
    while suspects.any() and _keeps_the_targets(rows, suspects):
        clean = inspect(rows.take(~suspects))
        gross = _gross_and_lone(clean, rows.take(suspects))
        if gross.all():
            return suspects, clean
        suspects = suspects.copy()
        suspects[suspects] = gross
    return np.zeros_like(suspects), None


def misses_of_others(pilot: Pilot, others: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The scaled misses of rows that the pilot has not seen, and their standard deviations."""
    others = with_stand_ins(pilot, others.on_scale_of(pilot.rows))
    mean, variance = pilot.predict(others.X)
    misses = pilot.scales.targets.apply(others.Y) - mean
    return misses, np.sqrt(variance + pilot.noise_variance(others))


def _gross_and_lone(clean: Pilot, suspects: Observations) -> np.ndarray:
    suspects = suspects.on_scale_of(clean.rows)
    misses, std = misses_of_others(clean, suspects)
    unlikely = np.abs(misses) > tuning.GROSS_SIGMAS * std
    misses, others = _weighted(misses, suspects), _weighted(clean.misses, clean.rows)
    # What a hole adds to a miss says nothing about how well the pilot fits.
    explained = clean.incomplete[:, None] & (others**2 < tuning.HOLE_MISS * clean.model_variance)
    worst = np.nan_to_num(np.abs(others) * ~explained).max(axis=0)
    ratio = tuning.GROSS_RATIO * (1 + (tuning.UNSURE_ROWS / len(others)) ** 2)
    smallest = tuning.SMALLEST_SLIP * clean.spread
    gross = unlikely & (np.abs(misses) > np.maximum(ratio * worst, smallest))

    places = clean.completion.fill(clean.scales.inputs.apply(suspects.X))
    places = np.vstack([places, clean.training.Z[clean.rows.site]])
    every_miss, suspicious = np.vstack([misses, others]), _suspicious(others)
    for output in np.flatnonzero(gross.any(axis=0)):
        process = clean.fits[output].process
        nearest = _nearest_others(places * process.kernel.rates / process.spread, len(misses))
        own = misses[:, [output]]
        least = np.maximum(tuning.SUPPORT * np.abs(own), suspicious[output])
        gross[:, output] &= ~(every_miss[nearest, output] * np.sign(own) > least).any(axis=1)
    return gross.any(axis=1)


def _nearest_others(places: np.ndarray, count: int) -> np.ndarray:
    """The neighbours of each of the first `count` places."""
    places = np.column_stack([places, np.zeros(len(places))])  # There may be no features.
    nearest = KDTree(places).query(places[:count], k=tuning.NEIGHBOURS + 1)[1]
    itself_last = np.argsort(nearest == np.arange(count)[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last[:, :-1], axis=1)
