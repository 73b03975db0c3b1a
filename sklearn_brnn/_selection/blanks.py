"""Whether being blank says something, as "no" or "does not apply" do, or a cell is just missing."""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.special import xlogy
from scipy.stats import rankdata
from scipy.stats import t as student_t

from .._data.columns import Columns
from .._data.observations import Observations
from .._data.scale import Warps
from .._data.training import thinned
from .._data.warp import Warp
from .._network.tuning import STUDENT_DOF
from . import tuning
from .pilot import Pilot
from .survey import Survey


def with_informative_blanks(
    rows: Observations, X: np.ndarray, places: np.ndarray, found: Survey
) -> Columns:
    """The columns, now reading a blank as a value wherever a pilot clearly predicts better so.

    `rows` were surveyed. The rows of the encoded table `X` have these `places` among them.
    """
    if not np.isnan(X).any():
        return rows.columns
    X = X[places >= 0][np.unique(places[places >= 0], return_index=True)[1]]
    columns, lost = rows.columns, ~rows.keeps(found.set_aside)
    blank = np.isnan(X) & columns.averages_blanks
    counts = blank.sum(axis=0)
    holed = np.flatnonzero((counts >= tuning.FEWEST_BLANKS) & (counts < len(X)))
    if not holed.size:
        return columns
    suspects = holed[_not_at_random(blank[:, holed], found.pilot, lost)].tolist()

    def reading(chosen: list[int]) -> Columns:
        return reduce(lambda each, j: each.reading_blanks(j, X[:, j]), chosen, columns)

    # One column's blanks may hide what another's say, so each is judged beside the others.
    for column in suspects[::-1]:
        own, others = blank[:, column], [each for each in suspects if each != column]
        # Rows whose blanks meant much may have been taken for outliers.
        pardoned = own & (2 * found.set_aside[own].any(axis=1).sum() > own.sum())
        dropped = found.set_aside & ~pardoned[:, None]
        chosen = _balanced(own, rows.keeps(dropped))
        sample = rows._replace(Y=np.where(dropped, np.nan, rows.Y), slopes=None).take(chosen)
        with_it, without = (
            _log_density(_pilot(found.pilot, sample, X[chosen], reading(each)))
            for each in (suspects, others)
        )
        if with_it - without <= _least_gain(X[chosen], column):
            suspects = others
    return reading(suspects)


def _least_gain(X: np.ndarray, column: int) -> float:
    """It is less by the log odds that another column's values decide which cells are blank."""
    settings = np.unique(np.nan_to_num(X, nan=np.inf), axis=0)
    blank, odds = np.isinf(settings[:, column]), 0.0
    counts = np.bincount(blank, minlength=2)
    for values in np.delete(settings, column, axis=1).T:
        of_blank, of_seen = np.unique(values[blank]), np.unique(values[~blank])
        if not np.isin(of_blank, [*of_seen, np.inf]).any():
            repeats = counts - [len(of_seen), len(of_blank)]
            odds = max(odds, -xlogy(repeats, counts / len(blank)).sum())
    return max(tuning.BLANK_GAIN * np.sqrt(counts.min()) - odds, 0)


def _as_predicted(pilot: Pilot) -> tuple[np.ndarray, np.ndarray]:
    """Held-out residuals, and the variance that holes add, where `predict` averages over holes.

    A pilot fits a hole at its mean, and may learn that very point as a value of its own.
    """
    residuals, blur = pilot.residuals.copy(), np.zeros_like(pilot.residuals)
    if pilot.incomplete.any():
        offset, blur[pilot.incomplete] = pilot.over_holes(pilot.fits)
        residuals[pilot.incomplete] -= offset
    return residuals, blur


def _log_density(pilot: Pilot) -> float:
    """Of the held-out rows. More digits for the complete ones must not make up for the others."""
    residuals, blur = _as_predicted(pilot)
    variance = pilot.held_out.variance[pilot.rows.site] + pilot.noise_variance(pilot.rows) + blur
    variance += (tuning.LEAST_NOISE * pilot.spread) ** 2
    return np.nansum(student_t.logpdf(residuals, STUDENT_DOF, scale=np.sqrt(variance)))


def _not_at_random(blank: np.ndarray, pilot: Pilot, lost: np.ndarray) -> np.ndarray:
    """The columns whose blanks go with an input or a residual by more than chance, clearest first.

    Only these are worth the pilots of a trial. `lost` marks the rows that the pilot set aside.
    """
    Z = _ranks(pilot.training.Z[pilot.rows.site])
    residuals = _ranks(np.nan_to_num(_as_predicted(pilot)[0]))
    sizes, kept = _ranks(np.abs(residuals)), _standardized(blank[~lost])
    signs = [kept.T @ each for each in (Z, residuals, sizes)]
    signs += [(kept * each[:, None]).T @ Z for each in residuals.T]  # A blank may change a slope.
    signs.append(_standardized(blank).T @ _standardized(lost[:, None]))
    squares = np.hstack(signs) ** 2 / len(kept)
    order = np.argsort(-(largest := squares.max(axis=1)), kind="stable")
    return order[largest[order] > 2 * np.log(squares.size)]


def _ranks(table: np.ndarray) -> np.ndarray:
    return _standardized(rankdata(table, axis=0))


def _standardized(table: np.ndarray) -> np.ndarray:
    return (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), np.finfo(float).eps)


def _balanced(blank: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """As many rows as a pilot takes. Few blanks in a long table must all be among them."""
    chosen = np.zeros_like(kept)
    fewer, more = sorted([np.flatnonzero(kept & blank), np.flatnonzero(kept & ~blank)], key=len)
    chosen[fewer[thinned(len(fewer), tuning.PILOT_SITES // 2)]] = True
    chosen[more[thinned(len(more), tuning.PILOT_SITES - chosen.sum())]] = True
    return chosen


def _pilot(like: Pilot, rows: Observations, X: np.ndarray, columns: Columns) -> Pilot:
    """Of the rows as these columns read them, under the logarithms that another pilot takes."""
    theirs = like.rows.columns
    of_numbers = np.searchsorted(theirs.column_of_feature, columns.column_of_feature)
    pairs = zip(of_numbers, columns.is_indicator, strict=True)
    inputs = tuple(Warp() if indicator else like.warps.inputs[j] for j, indicator in pairs)
    rows = rows._replace(X=columns.features(columns.with_blank_levels(X)), columns=columns)
    return replace(like.with_rows(rows), warps=Warps(inputs, like.warps.targets), variances=1.0)
