"""Whether to fit a basis, under which warp, and with how many components."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.observations import Observations
from .._data.scale import Warps, varies
from .._data.warp import Warp
from .._kernel.mode import Mode
from .._options import Options
from .._parallel import Workers
from . import tuning
from .pilot import Pilot
from .reduction import Reduction
from .relatedness import find_components, find_related
from .scales import choose_warps, requested_warps


class Trial(NamedTuple):
    """A reduction, what pilots found for its new targets, and its held-out related targets."""

    reduction: Reduction
    warps: Warps
    modes: tuple
    held_out: np.ndarray


def may_reduce(options: Options) -> bool:
    network, are_many = options.network, len(options.noise_std) >= tuning.FEWEST_RELATED
    is_free = not (network.hidden_layer_sizes or network.directions)
    return are_many and is_free and network.noise != "shared"


def reduce_targets(
    rows: Observations, options: Options, workers: Workers, trusted: np.ndarray
) -> Trial | None:
    """None unless few components stand for many targets. Only the trusted rows have a say."""
    network, stated = options.network, ~np.isnan(options.noise_std)
    if not may_reduce(options):
        return None
    Y = rows.Y[trusted]
    eligible = varies(Y) & (np.isnan(Y).mean(axis=0) < tuning.MOST_MISSING)
    eligible &= stated == (stated.mean() > 0.5)  # One component cannot have both kinds of noise.
    if (
        eligible.sum() < tuning.FEWEST_RELATED
        or len(Y) < tuning.FEWEST_CURVES
        or not varies(rows.X).any()
    ):
        return None

    def only(mask: np.ndarray, warps: tuple[Warp, ...]) -> list[Warp | None]:
        return [warp if kept else None for warp, kept in zip(warps, mask, strict=True)]

    candidates = [requested_warps(rows.Y, network.log_scale in ("targets", "both"))]
    if network.log_scale == "auto" and (np.fmin.reduce(rows.Y)[eligible] > 0).mean() > 0.5:
        candidates.append(requested_warps(rows.Y, True))
    trials = []
    for logged, warps in enumerate(candidates):
        related = find_related(rows, only(eligible, warps), trusted)
        if related.sum() < tuning.FEWEST_RELATED:
            continue
        found, own = find_components(rows, only(related, warps), trusted), varies(rows.Y) & ~related
        trial = _with_rank(Reduction(rows, options, found, own, trusted, rank=1), workers)
        # Targets that are left on their own are not in the error, and count against it here.
        handicap = logged * tuning.WARP_HANDICAP / np.sqrt(len(Y)) + np.log1p(own.sum())
        trials.append((_log_error(trial.held_out, Y[:, related]) + handicap, trial))
    best = min(trials, key=lambda pair: pair[0])[1] if trials else None
    return best if best and _pays(best, workers) else None


def _pays(trial: Trial, workers: Workers) -> bool:
    """Where fitting the targets one by one is affordable, a few of them are tried that way."""
    reduction, count = trial.reduction, trial.held_out.shape[1]
    if tuning.TARGETS_PER_COMPONENT * reduction.rank > count:
        return False
    if count > tuning.AFFORDABLE_TARGETS:
        return True
    places = np.linspace(0, count - 1, tuning.TRIED_ALONE).round().astype(int)
    targets, rows = (
        np.flatnonzero(reduction.found.scale.used)[places],
        reduction.whole.take(reduction.trusted),
    )
    options = reduction.given._replace(noise_std=reduction.given.noise_std[targets])
    Y, slopes = rows.Y[:, targets], None if rows.slopes is None else rows.slopes[:, targets]
    pilot = choose_warps(rows._replace(Y=Y, slopes=slopes), options, workers)
    alone = pilot.scales.targets.undo(pilot.held_out.mean)[rows.site]
    return _log_error(trial.held_out[:, places], Y) < _log_error(alone, Y) + tuning.TOLERATED_LOSS


def _with_rank(draft: Reduction, workers: Workers) -> Trial:
    """The first components choose the inputs' warps. More join while the inputs predict them."""
    found, rows = draft.found, draft.whole.take(draft.trusted)
    draft = replace(draft, rank=min(tuning.LEADING_COMPONENTS, len(found.components)))
    inputs, own_warps, _ = choose_warps(
        draft.rows.take(draft.trusted), draft.options, workers
    ).warps
    scores, weights = found.scores[draft.trusted], rows.weights / rows.weights.sum()
    variances, residuals = weights @ np.nan_to_num(scores) ** 2, np.empty((len(scores), 0))
    modes: list[Mode | None] = []
    means = []
    while (done := residuals.shape[1]) < min(len(variances), tuning.MOST_COMPONENTS):
        Y = scores[:, done : done + tuning.COMPONENTS_AT_ONCE]
        options = draft.given._replace(noise_std=np.full(Y.shape[1], np.nan))
        slopes = found.slopes_of(draft.whole, slice(done, done + Y.shape[1]))
        some = rows._replace(Y=Y, slopes=None if slopes is None else slopes[draft.trusted])
        pilot = Pilot(some, Warps(inputs, (Warp(),) * Y.shape[1]), options, workers)
        residuals = np.hstack(
            [residuals, pilot.scales.targets.stretch(np.nan_to_num(pilot.residuals))]
        )
        means.append(pilot.scales.targets.undo(pilot.held_out.mean)[rows.site])
        modes += [fit.mode for fit in pilot.fits]
        errors, by_luck = weights @ residuals**2, tuning.LUCKY_GAIN / np.sqrt(len(residuals))
        gains = np.maximum((1 - by_luck) * variances[: len(errors)] - errors, 0)
        small = tuning.SMALL_GAIN * errors[gains > errors].sum()
        if gains[done:].sum() <= small or variances[len(errors) :].sum() <= small:
            break
    rank = max(int(np.sum(np.cumsum(gains[::-1]) > small)), 1)
    predicted = np.hstack(means)[:, :rank] @ found.components[:rank]
    if not draft.stated.any():
        rank = int(np.sum(variances > tuning.EXACT_REMAINDER * variances.sum()))
    # The pilots inferred the noise, so their modes do not suit a stated one.
    modes = modes[:rank] if np.isnan(draft.stated).all() else [None] * rank
    return Trial(
        replace(draft, rank=rank),
        Warps(inputs, (Warp(),) * rank + own_warps[draft.rank :]),
        (*modes, *[None] * draft.own.sum()),
        found.scale.undo(predicted)[:, found.scale.used],
    )


def _log_error(predicted: np.ndarray, Y: np.ndarray) -> float:
    """In the targets' own units, where all warps compare. Small targets count as large ones do."""
    errors = np.nanmean(np.abs(predicted - Y), axis=0) / np.nanmean(
        np.abs(Y - np.nanmean(Y, axis=0)), axis=0
    )
    return float(np.mean(np.log(errors + np.finfo(float).eps)))
