"""What members are fitted to: one scaled row per site, and what is known of its noise."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._blocks import compact, with_ones
from . import tuning
from .completion import Completion, fit_completion
from .observations import Observations
from .scale import Scale, Scales
from .slopes import Slopes, scaled_slopes


class TrainingSet(NamedTuple):
    """Features Z and targets T by site. A target's noise variance has three parts:

        s^2 * factor + within / weight + known.

    Members infer s^2, the scatter between sites, where `infers_noise` is set. `within` is the
    variance among the readings of one site, measured with `within_dof` degrees of freedom, and
    `scatter` has each row's distance from its site's mean. `log_density` turns a member's evidence
    into a log density of each target in its own units. `may_warp` lets processes learn warps of
    their own on top of the `scales`, starting from each target's `own_inputs`. `hole_variance` is
    what each feature has lost of its variance by having its holes filled. `inputs` holds Z as a
    network reads it, so that a long table is not held twice. Sites of one `group` share an offset.
    """

    inputs: np.ndarray
    T: np.ndarray
    factor: np.ndarray
    weight: np.ndarray
    known: np.ndarray
    infers_noise: np.ndarray
    within: np.ndarray
    within_dof: np.ndarray
    scatter: np.ndarray
    input_of: np.ndarray
    categorical: np.ndarray
    log_density: np.ndarray
    scales: Scales
    may_warp: bool = True
    own_inputs: tuple = ()
    hole_variance: np.ndarray | float = 0.0
    group: np.ndarray | None = None
    slopes: Slopes | None = None

    @property
    def Z(self) -> np.ndarray:
        return self.inputs[:-1].T


class HeldOut(NamedTuple):
    """A member's prediction for each site, had it not seen it, and the variance without noise.

    Its slopes are left out with it, and so is its whole group, if it has one. `group_variance` is
    that of the groups' offsets, which `variance` leaves out.

    `noise` is its s^2, and `noise_dof` the number of sites that were left to measure that. s^2 is
    negative if the sites show less noise than `within` alone would give them.
    The last axis has the outputs that it predicts.
    """

    mean: np.ndarray
    variance: np.ndarray
    noise: np.ndarray
    noise_dof: np.ndarray
    group_variance: np.ndarray

    @classmethod
    def mix(cls, members: Sequence["HeldOut"], shares: np.ndarray) -> "HeldOut":
        """Their average, whose variance includes their disagreement. Shares may go by output."""

        def average(values: Sequence[np.ndarray]) -> np.ndarray:
            return np.sum([s * each for s, each in zip(shares, values, strict=True)], axis=0)

        mixed = cls(*map(average, zip(*members, strict=True)))
        spread = average([(member.mean - mixed.mean) ** 2 for member in members])
        return mixed._replace(variance=mixed.variance + spread)


# From a table to the function's mean at its rows, and their covariances with some fixed rows.
Covariance = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def mixed_covariance(shares: np.ndarray, members: list[Covariance], B: np.ndarray) -> Covariance:
    """The members' own covariances with the rows of B, plus their disagreement."""
    at_B = np.array([member(B)[0] for member in members])
    return partial(_mixed, shares, members, at_B - shares @ at_B)


def _mixed(
    shares: np.ndarray, members: list[Covariance], of_B: np.ndarray, A: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    at_A, total = np.empty((len(shares), len(A))), np.zeros((len(A), of_B.shape[1]))
    for mean, share, member in zip(at_A, shares, members, strict=True):
        mean[:], own = member(A)
        total += share * own
    return shares @ at_A, total + (shares * (at_A - shares @ at_A).T) @ of_B


def feature_inputs(rows: Observations, inputs: Scale) -> tuple[np.ndarray, np.ndarray]:
    """For each used feature: the number of its input among the used, and if it is an indicator.

    A category's indicators are one input. That of a blank number is an input of its own.
    """
    indicators = rows.columns.is_indicator[inputs.used]
    keys = 2 * rows.columns.column_of_feature[inputs.used] + indicators
    return np.unique(keys, return_inverse=True)[1], indicators


def scaled_sites(rows: Observations, inputs: Scale) -> tuple[np.ndarray, Completion, np.ndarray]:
    """The sites' `inputs` with holes filled, what filled them, and the variance lost."""
    starts = rows.site_starts
    Z = inputs.apply(rows.X if len(starts) == len(rows.X) else rows.X[starts])
    completion = fit_completion(Z, *feature_inputs(rows, inputs))
    holed, lost = np.isnan(Z).any(axis=0), np.zeros(Z.shape[1])
    lost[holed] = np.nanvar(Z[:, holed], axis=0)
    Z = _snap(completion.fill(Z))
    lost[holed] = np.maximum(lost[holed] - Z[:, holed].var(axis=0), 0)
    return with_ones(Z), completion, lost


def pool(
    rows: Observations,
    scales: Scales,
    inputs: np.ndarray,
    noise_std: np.ndarray,
    variances: np.ndarray | float,
) -> TrainingSet:
    """Replace the readings of each site by their mean.

    `noise_std` is the noise that the user stated for each target, or NaN. `variances` are factors
    on the noise variance, by row and output.
    """
    readings, starts = scales.targets.apply(rows.Y), rows.site_starts
    seen = ~np.isnan(readings)
    readings, slopes = np.nan_to_num(readings), np.nan_to_num(scales.targets.slope(rows.Y))
    weights, counts = rows.weights[:, None] * seen / variances, rows.counts[:, None] * seen
    total, count = np.add.reduceat(weights, starts), np.add.reduceat(counts, starts)
    with np.errstate(invalid="ignore"):  # A site that lacks a target gets NaN for it.
        T = np.add.reduceat(weights * readings, starts) / total
        factor, mean_slope = count / total, np.add.reduceat(weights * slopes, starts) / total
    scatter = np.where(seen, readings - T[rows.site], np.nan)
    squares = np.nansum(weights * scatter**2, axis=0)
    within_dof = np.maximum(count - 1, 0).sum(axis=0)
    within = squares * (within_dof > 0) / np.maximum(within_dof, 1)

    stated = noise_std[scales.targets.used]
    infers = np.isnan(stated)
    weight = np.where(total > 0, total, np.nan)
    known = (np.nan_to_num(stated) * mean_slope) ** 2 / rows.weight_unit / weight

    def log_sum(values: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.atleast_2d(times * np.log(np.where(values > 0, values, 1))).sum(axis=0)

    # The scatter about each site's mean, and the Jacobian of the scale.
    log_density = log_sum(weights / np.maximum(counts, 1), counts) - log_sum(total, count > 0)
    log_density = (log_density - log_sum(2 * np.pi * np.exp(1) * within, within_dof)) / 2
    log_density += log_sum(slopes, counts)
    if measured := scaled_slopes(rows, scales, inputs[:-1].T):
        _snap(measured.values)
    return TrainingSet(
        inputs, _snap(T), compact(factor), compact(weight), compact(known), infers, within * infers,
        within_dof * infers, compact(scatter), *feature_inputs(rows, scales.inputs), log_density,
        scales, group=None if rows.group is None else rows.group[starts], slopes=measured,
    )  # fmt: skip


def _snap(table: np.ndarray) -> np.ndarray:
    """Round, in place, to ten digits of each column's spread.

    Training amplifies differences in the last bit, such as a change of units leaves behind.
    """
    for column in table.T:
        if np.isnan(column).all():
            continue
        if spread := np.nanmean(np.abs(column - np.nanmean(column))) / np.pi:
            grid = 2.0 ** (np.floor(np.log2(spread)) - 30)
            column[:] = np.round(column / grid) * grid
    return table


def thinned(n_sites: int, most: int) -> np.ndarray:
    """A mask of at most so many sites. It is the same in every fit, whatever the seed."""
    return np.random.default_rng(0).permutation(n_sites) < most


def thinned_by_group(sites: np.ndarray, group: np.ndarray | None, most: int) -> np.ndarray:
    """A mask of at most so many of these sites, a few at a time from each group in turn."""
    if group is None or len(sites) <= most:
        return thinned(len(sites), most)
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(group.max() + 1)[group[sites]]
    order = np.lexsort([rng.permutation(len(sites)), shuffled])
    rank = np.arange(len(sites)) - np.searchsorted(shuffled[order], shuffled[order])
    chosen = order[np.argsort(rank // tuning.SITES_PER_GROUP, kind="stable")[:most]]
    return np.isin(np.arange(len(sites)), chosen)


def folds(n_sites: int, count: int = tuning.FOLDS) -> np.ndarray:
    """Masks of the sites that each refit leaves out, as (folds, sites)."""
    fold = np.random.default_rng(0).permutation(n_sites) % count
    return fold == np.arange(min(count, n_sites))[:, None]
