"""Curves and fields: the committee is fitted to the amounts of a few shapes, not to every target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.observations import Observations
from .._data.scale import Scale, Warps, fit_scale, varies
from .._data.shapes import common_spreads
from .._data.training import scaled_sites
from .._data.warp import Warp
from .._options import Options
from .._parallel import Workers
from .._posterior.basis import Basis
from .._posterior.predictive import Predictive
from . import tuning
from .pilot import Pilot
from .relatedness import Shapes, find_related, find_shapes
from .warps import choose_warps, requested_warps


@dataclass(frozen=True)
class Reduction:
    """The new targets are the amounts of the first `rank` shapes, and then the `own` targets."""

    whole: Observations
    given: Options
    found: Shapes
    own: np.ndarray
    trusted: np.ndarray
    rank: int

    @cached_property
    def _slopes(self) -> np.ndarray:
        """Of the related targets by their scaled values, at a typical row."""
        scale = self.found.scale
        return scale.undo_slope(np.zeros((1, scale.used.sum())))[0, scale.used]

    @cached_property
    def _units(self) -> np.ndarray:
        """In these, the amounts' mean squared error is about that of the targets."""
        largest = self._slopes.max()
        sizes = np.linalg.norm(self.found.shapes[: self.rank] * (self._slopes / largest), axis=1)
        return largest * sizes * np.sqrt(self.rank / len(self._slopes))

    @property
    def _stated(self) -> np.ndarray:
        """The scaled variance of the noise that the user gave for the related targets."""
        return (self.given.noise_std[self.found.scale.used] / self._slopes) ** 2

    @cached_property
    def rows(self) -> Observations:
        amounts = self.found.amounts[:, : self.rank] * self._units
        return self.whole._replace(Y=np.hstack([amounts, self.whole.Y[:, self.own]]))

    @cached_property
    def options(self) -> Options:
        noise_std = np.sqrt(self.found.shapes[: self.rank] ** 2 @ self._stated) * self._units
        return self.given._replace(
            noise_std=np.append(noise_std, self.given.noise_std[self.own]),
            bounds=np.outer([-np.inf, np.inf], np.ones(self.rows.Y.shape[1])),
        )

    def widened(self, inner: Predictive) -> Predictive:
        """From a model of the new targets to one of the user's. Its shift is still to be set."""
        related, small, rank = self.found.scale, inner.scales.targets, self.rank
        used, warps = related.used | self.own, np.array(related.warps)
        centre, spread = related.centre.copy(), related.spread.copy()
        used[self.own], warps[self.own] = small.used[rank:], small.warps[rank:]
        centre[self.own], spread[self.own] = small.centre[rank:], small.spread[rank:]
        shapes = self.found.shapes[:rank] / self._units[:, None]
        centre[related.used] += small.centre[:rank] @ shapes * related.divisor

        loadings = np.zeros((len(small.used), len(used)))
        loadings[:rank, related.used] = small.spread[:rank, None] * shapes
        loadings[np.arange(rank, len(loadings)), self.own] = 1
        dof = np.zeros(len(used))
        importance = np.sum(loadings[:rank] ** 2, axis=1) * inner.inflation[:rank]
        dof[related.used] = np.average(inner.dof_by_target[:rank], weights=importance)
        dof[self.own] = inner.dof_by_target[rank:]

        weights, amounts = self.whole.weights[self.trusted], small.apply(self.rows.Y)[self.trusted]
        leverage = 1 / np.append(weights.sum(), weights @ np.nan_to_num(amounts) ** 2)
        leverage[1 + rank :] = 0
        left_out = np.zeros((2 + max(self.found.clear - rank, 0), len(used)))
        left_out[:, related.used] = self._left_out(inner.noise.weight_unit)
        blur, scatter, *_ = left_out[:, used]
        return replace(
            inner,
            scales=inner.scales._replace(targets=Scale(used, tuple(warps), centre, spread)),
            basis=Basis(loadings[small.used][:, used], left_out[2:, used], scatter, blur, leverage),
            noise=inner.noise._replace(stated=np.nan_to_num(self.given.noise_std) / np.sqrt(inner.noise.weight_unit)),
            dof=dof[used], shift=np.zeros(used.sum()), bounds=self.given.bounds,
        )  # fmt: skip

    def _left_out(self, weight_unit: float) -> np.ndarray:
        """As rows: the variance that no shape explains, its part not stated, the omitted shapes."""
        found, weights = self.found, self.whole.weights[self.trusted]
        table, shapes = found.table[self.trusted], found.shapes[: max(self.rank, found.clear)]
        amounts = table @ shapes.T
        seen = ~np.isnan(self.whole.Y[np.ix_(self.trusted, found.scale.used)])
        squares = (weights / self.whole.counts[self.trusted]) @ (
            seen * (table - amounts @ shapes) ** 2
        )
        left = squares / np.maximum(seen.sum(axis=0) - len(shapes) - 1, 1)
        omitted = np.sqrt(weights @ amounts**2 / weights.sum())[:, None] * shapes
        unstated = np.maximum(left - np.nan_to_num(self._stated) / weight_unit, 0)
        return np.vstack([left, unstated, omitted[self.rank :]])


def reduce_targets(
    rows: Observations, options: Options, workers: Workers, trusted: np.ndarray
) -> tuple[Reduction, Warps] | None:
    """None unless few shapes stand for many targets. Only the trusted rows have a say."""
    network, Y = options.network, rows.Y[trusted]
    stated = ~np.isnan(options.noise_std)
    eligible = varies(Y) & (np.isnan(Y).mean(axis=0) < tuning.MOST_MISSING)
    eligible &= stated == (stated.mean() > 0.5)  # One shape cannot have both kinds of noise.
    inputs = fit_scale(rows.X, "standard", [Warp()] * rows.X.shape[1], robust=True)
    if network.hidden_layer_sizes or network.noise == "shared" or not inputs.used.any():
        return None
    if eligible.sum() < tuning.FEWEST_RELATED or len(Y) < tuning.OUTLIER_MIN_ROWS:
        return None

    def only(mask: np.ndarray, warps: tuple[Warp, ...]) -> list[Warp | None]:
        return [warp if kept else None for warp, kept in zip(warps, mask, strict=True)]

    candidates = [requested_warps(rows.Y, network.log_scale in ("targets", "both"))]
    if network.log_scale == "auto" and (np.fmin.reduce(rows.Y)[eligible] > 0).all():
        candidates.append(requested_warps(rows.Y, True))
    Z, trials = scaled_sites(rows, inputs)[0][:-1].T[rows.site], []
    for logged, warps in enumerate(candidates):
        related = find_related(rows, Z, only(eligible, warps), trusted)
        if related.sum() < tuning.FEWEST_RELATED:
            continue
        found, own = find_shapes(rows, only(related, warps), trusted), varies(rows.Y) & ~related
        draft = Reduction(
            rows, options, found, own, trusted, min(tuning.SHAPES_AT_ONCE, len(found.shapes))
        )
        chosen = choose_warps(draft.rows.take(trusted), draft.options, workers).warps
        if reduction := _with_rank(draft, chosen.inputs, workers):
            trials.append(
                (
                    reduction[1] + logged * tuning.WARP_HANDICAP / np.sqrt(len(Y)),
                    reduction[0],
                    chosen,
                    draft.rank,
                )
            )
    if not trials:
        return None
    _, best, chosen, n_drafted = min(
        trials, key=lambda trial: trial[0] + np.log(1 + trial[1].own.sum())
    )
    return best, chosen._replace(targets=(Warp(),) * best.rank + chosen.targets[n_drafted:])


def _with_rank(
    draft: Reduction, inputs: tuple[Warp | None, ...], workers: Workers
) -> tuple[Reduction, float] | None:
    """Add shapes while the inputs predict them. Also the log of the targets' held-out error."""
    found, rows = draft.found, draft.whole.take(draft.trusted)
    amounts, exact = found.amounts[draft.trusted], not draft._stated.any()
    weights = rows.weights / rows.weights.sum()
    variances, misses = weights @ np.nan_to_num(amounts) ** 2, np.empty((len(amounts), 0))
    options = draft.given._replace(noise_std=np.full(tuning.SHAPES_AT_ONCE, np.nan))
    while (done := misses.shape[1]) < min(len(variances), tuning.MOST_SHAPES):
        Y = amounts[:, done : done + tuning.SHAPES_AT_ONCE]
        own = options._replace(noise_std=options.noise_std[: Y.shape[1]])
        pilot = Pilot(rows._replace(Y=Y), Warps(inputs, (Warp(),) * Y.shape[1]), own, workers)
        misses = np.hstack([misses, pilot.scales.targets.stretch(np.nan_to_num(pilot.misses))])
        errors = weights @ misses**2
        by_luck = tuning.LUCKY_GAIN / np.sqrt(len(misses))
        gains = np.maximum((1 - by_luck) * variances[: len(errors)] - errors, 0)
        small = tuning.SMALL_GAIN * errors[gains > errors].sum()
        if gains[done:].sum() <= small or variances[len(errors) :].sum() <= small:
            break
    rank = max(np.count_nonzero(np.cumsum(gains[::-1]) > small), 1)
    if exact:
        rank = np.count_nonzero(variances > tuning.EXACT_REMAINDER * variances.sum())
    if 2 * rank > found.shapes.shape[1]:
        return None
    known = min(rank, misses.shape[1])
    predicted = (np.nan_to_num(amounts)[:, :known] - misses[:, :known]) @ found.shapes[:known]
    Y = rows.Y[:, found.scale.used]
    spreads = np.nanstd(Y, axis=0)
    relative = (found.scale.undo(predicted)[:, found.scale.used] - Y) / common_spreads(spreads)
    return replace(draft, rank=int(rank)), float(np.log(np.nanmean(relative**2) + 1e-300) / 2)
