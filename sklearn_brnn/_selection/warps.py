"""Which columns to warp, and which to leave out as rounding error."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.stats import norm, skew

from .._data.logarithm import Logarithm
from .._data.observations import Observations
from .._data.scale import Warps, varies
from .._data.training import thinned
from .._data.warp import Warp
from .._options import Options
from .._parallel import Workers
from . import tuning
from .pilot import Pilot

OFFERED: tuple[type[Warp], ...] = (Logarithm,)
QUANTILES = np.array([0.02, 0.16, 0.5, 0.84, 0.98])  # The median, and one and two sigmas.


def choose_warps(rows: Observations, options: Options, workers: Workers) -> Pilot:
    """A pilot of the rows, under the warps that were asked for or that predict best."""
    log_scale = options.network.log_scale
    warps = Warps(
        requested_warps(rows.X, log_scale in ("inputs", "both")),
        requested_warps(rows.Y, log_scale in ("targets", "both")),
    )
    whole, sample = Pilot(rows, warps, options, workers), _sample(rows)
    if not varies(sample.Y).any():
        return whole
    best = _without_rounding_error(whole.with_rows(sample))
    if log_scale == "auto":
        best, optima = _best_warps(best, rows)
        # Hyperparameters carry over only to the same outputs.
        alike = (varies(sample.Y) == varies(rows.Y)).all()
        return replace(whole, warps=best.warps, optima=optima if alike else None)
    return replace(whole, warps=best.warps)


def with_stand_ins(pilot: Pilot, rows: Observations) -> Observations:
    """The rows, with a likely value for each target that its warp cannot take."""
    targets, Y = pilot.scales.targets, rows.Y.copy()
    for target, warp in targets.warped:
        if (undefined := warp.undefined(Y[:, target])).any():
            warped = targets.stretch(pilot.predict(rows.X[undefined])[0]) + targets.centre
            Y[undefined, target] = warp.stand_in(warped[:, target])
    return rows if np.array_equal(Y, rows.Y, equal_nan=True) else rows._replace(Y=Y)


def requested_warps(table: np.ndarray, logged: bool) -> tuple[Warp, ...]:
    positive = (np.fmin.reduce(table) > 0) & logged
    return tuple(Logarithm.of(c) if p else Warp() for c, p in zip(table.T, positive, strict=True))


def _sample(rows: Observations) -> Observations:
    """The sites that each output's pilot would be fitted to."""
    chosen = np.zeros(rows.site[-1] + 1, dtype=bool)
    for column in ~np.isnan(rows.Y).T:
        sites = np.unique(rows.site[column])
        chosen[sites[thinned(len(sites), tuning.PILOT_SITES)]] = True
    return rows.take(chosen[rows.site])


def _input_candidates(plain: Pilot, rows: Observations) -> Iterator[tuple[Warp | None, ...]]:
    """No inputs; then for each kind of warp, all of them and those that it makes less skewed."""
    yield plain.warps.inputs
    for kind in OFFERED:
        every, skewed = list(plain.warps.inputs), list(plain.warps.inputs)
        for feature in np.flatnonzero(plain.scales.inputs.used):
            if warp := kind.offer(rows.X[:, feature]):
                every[feature], values = warp, plain.rows.X[:, feature]
                if _skewness(warp.forward(values)) < _skewness(values):
                    skewed[feature] = warp
        yield from (tuple(every), tuple(skewed))


def _skewness(values: np.ndarray) -> float:
    values = values[~np.isnan(values)]
    return abs(skew((values - values.min()) / (np.ptp(values) or 1))) if varies(values) else 0.0


def _best_warps(plain: Pilot, rows: Observations) -> tuple[Pilot, tuple | None]:
    """The inputs' warps serve all targets, and each target then takes its own best warp."""
    inputs = list(dict.fromkeys(_input_candidates(plain, rows)))
    targets = [plain.warps.targets]
    for kind in OFFERED:
        offers = zip(rows.Y.T, plain.rows.Y.T, strict=True)
        # A warp must also be able to take enough of the values on which it is judged.
        targets.append(tuple((kind.offer(few) and kind.offer(y)) or Warp() for y, few in offers))
    targets = list(dict.fromkeys(targets))
    if len(inputs) * len(targets) == 1:
        return plain, None
    serial = replace(plain, workers=Workers(1))
    tasks = [(replace(serial, warps=Warps(x, y)),) for x in inputs for y in targets]
    losses, optima = zip(*plain.workers.map(_judge, tasks), strict=True)

    used = np.flatnonzero(plain.scales.targets.used)
    loss = np.reshape(losses, (len(inputs), len(targets), len(used)))
    x, by_output = _winners(loss, (~np.isnan(plain.training.T)).sum(axis=0))
    chosen, own_optima = list(plain.warps.targets), []
    for output, (target, y) in enumerate(zip(used, by_output, strict=True)):
        chosen[target] = targets[y][target]
        own_optima.append(optima[x * len(targets) + y][output])
    return replace(plain, warps=Warps(inputs[x], tuple(chosen))), tuple(own_optima)


def _winners(loss: np.ndarray, n_sites: np.ndarray) -> tuple[int, np.ndarray]:
    """From losses as (inputs' candidates, targets' candidates, outputs), with no warp first."""
    handicaps = tuning.WARP_HANDICAP / np.sqrt(n_sites)
    of_inputs, of_targets = map(np.arange, loss.shape[:2])
    # The inputs' handicap is shared by the outputs, and the two add as standard errors do.
    changes = np.add.outer((of_inputs > 0) / len(n_sites), of_targets > 0)
    total = loss + np.sqrt(changes)[..., None] * handicaps
    x = int(total.min(axis=1).sum(axis=1).argmin())
    own = total[x].argmin(axis=0)
    # A mostly missing output borrows linearly, so in doubt it is warped like the fullest one.
    following = loss[x] + np.outer(of_targets != own[n_sites.argmax()], handicaps)
    return x, np.where(2 * n_sites < n_sites.max(), following.argmin(axis=0), own)


def _judge(pilot: Pilot) -> tuple[np.ndarray, list]:
    """Each output's held-out loss in its own units, where all warps compare, and its optimum.

    The loss weighs two logarithms, two to one: of the root mean squared error, which the largest
    targets decide, and of the typical row's quantile loss, in which the smallest count as much.
    """
    rows, targets = pilot.rows, pilot.scales.targets
    mean, Y = pilot.held_out.mean[rows.site], rows.Y[:, targets.used]
    std = np.sqrt(pilot.model_variance + pilot.noise_variance(rows))
    spread = np.nanmean(np.abs(Y - np.nanmean(Y, axis=0)), axis=0)

    def misses(z: float) -> np.ndarray:
        return (Y - targets.undo(mean + z * std)[:, targets.used]) / spread

    with np.errstate(over="ignore", divide="ignore"):  # An infinite loss is a verdict too.
        squared = np.nansum(rows.weights[:, None] * misses(0) ** 2, axis=0)
        if Y.shape[1] > 1:  # One that is fitted exactly must not choose the inputs' warps for all.
            squared += rows.weights.sum() * tuning.NEGLIGIBLE_LOSS**2
        each = zip(QUANTILES, map(misses, norm.ppf(QUANTILES)), strict=True)
        by_row = sum(miss * (q - (miss < 0)) for q, miss in each)
        typical = np.nanmean(np.log(by_row + tuning.NEGLIGIBLE_LOSS), axis=0)
        return (np.log(squared) + typical) / 3, [fit.optimum for fit in pilot.fits]


def _without_rounding_error(pilot: Pilot) -> Pilot:
    """Units can make a real input look like rounding error, so the evidence has the last word."""
    suspects = _like_rounding_error(pilot.rows.X[:, pilot.scales.inputs.used])
    if not suspects.any():
        return pilot
    inputs = list(pilot.warps.inputs)
    for feature in np.flatnonzero(pilot.scales.inputs.used)[suspects]:
        inputs[feature] = None
    without = replace(pilot, warps=pilot.warps._replace(inputs=tuple(inputs)))
    return pilot if pilot.log_posterior > without.log_posterior + tuning.CLEAR_EVIDENCE else without


def _like_rounding_error(X: np.ndarray) -> np.ndarray:
    """Columns that vanish beside the others, or that spoil a table of principal components.

    The second kind are null components that whitening has blown up.
    """
    if X.shape[1] < 2 or np.isnan(X).any():
        return np.zeros(X.shape[1], dtype=bool)
    size, single = np.abs(X).max(axis=0), (np.frexp(X)[0] * 2**24 % 1 == 0).all(axis=0)
    eps = np.where(single, np.finfo(np.float32).eps, np.finfo(float).eps)
    # Whole numbers fit in single precision too, and rounding error straddles zero.
    vanishing = (size < tuning.ROUNDINGS * eps * size.max()) & (X % 1 != 0).any(axis=0)
    vanishing &= (X.min(axis=0) <= 0) & (X.max(axis=0) >= 0)

    U = X / np.linalg.norm(X / size, axis=0) / size
    alike = np.abs(U.T @ U) > tuning.UNCORRELATED if X.shape[1] < len(X) else np.ones((1, 1), bool)
    n_components = int(np.append(np.triu(alike, 1).any(axis=0), True).argmax())
    continuous = all(len(np.unique(column)) == len(X) for column in X[:, :n_components].T)
    return vanishing | ((np.arange(X.shape[1]) >= n_components) & continuous & (n_components > 1))
