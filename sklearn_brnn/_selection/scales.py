"""The columns that the networks read as logarithms, and those left out as rounding error."""

from dataclasses import replace

import numpy as np

from .._data.logarithm import Logarithm
from .._data.observations import Observations
from .._data.scale import Warps, varies
from .._data.training import thinned_by_group
from .._data.tuning import FLOOR_RATIO
from .._data.warp import Warp
from .._kernel.mode import Mode
from .._options import Options
from .._parallel import Workers
from . import tuning
from .pilot import Pilot
from .processes import wants_processes


def choose_warps(rows: Observations, options: Options, workers: Workers) -> Pilot:
    """A pilot of the rows, under the logarithms that were asked for or that predict best."""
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
        best = _with_logarithms(best, rows)
    return best if sample is rows else replace(whole, warps=best.warps)


def requested_warps(table: np.ndarray, logged: bool) -> tuple[Warp, ...]:
    smallest = np.fmin.reduce(table).tolist()
    return tuple(
        Logarithm(1.0, s / FLOOR_RATIO, 0.0) if logged and s > 0 else Warp() for s in smallest
    )


def _sample(rows: Observations) -> Observations:
    """The sites on which each output's warps are judged."""
    chosen = np.zeros(rows.site[-1] + 1, dtype=bool)
    group = None if rows.group is None else rows.group[rows.site_starts]
    for column in ~np.isnan(rows.Y).T:
        sites = np.unique(rows.site[column])
        chosen[sites[thinned_by_group(sites, group, tuning.JUDGED_SITES)]] = True
    return rows.take(chosen[rows.site])


def _with_logarithms(plain: Pilot, rows: Observations) -> Pilot:
    """Each target has its own choice. The networks read the inputs as suits all targets best."""
    # A logarithm must also be able to take enough of the values on which it is judged.
    pairs = zip(rows.Y.T, plain.rows.Y.T, strict=True)
    offered = tuple((Logarithm.offer(few) and Logarithm.offer(y)) or Warp() for y, few in pairs)
    inputs = list(dict.fromkeys(_input_candidates(plain, rows)))
    targets = list(dict.fromkeys([plain.warps.targets, offered]))
    if len(inputs) * len(targets) == 1:
        return plain
    serial = replace(plain, workers=Workers(1))
    tasks = [(replace(serial, warps=Warps(x, y)),) for x in inputs for y in targets]
    scores, modes = zip(*plain.workers.map(_judge, tasks), strict=True)

    # The evidence counts small targets as much as large ones, as users' scores do not.
    n_sites = np.sum(~np.isnan(plain.training.T), axis=0)
    shape = len(inputs), len(targets), len(n_sites)
    evidence, error = (np.array(scores) - scores[0]).swapaxes(0, 1).reshape(2, *shape)
    of_inputs, of_targets, _ = np.indices(shape) > 0
    gains = np.minimum(evidence, error + tuning.EVIDENCE_WEIGHT * of_targets * evidence)
    gains -= _handicap(plain.options) * np.sqrt(n_sites * (of_inputs / len(n_sites) + of_targets))
    shared = gains.max(axis=1).sum(axis=1).argmax()
    if not wants_processes(rows, plain.options):
        gains[np.arange(len(inputs)) != shared] = -np.inf
    chosen, own_inputs, own_modes = list(plain.warps.targets), [inputs[shared]] * len(offered), []
    for output, target in enumerate(np.flatnonzero(plain.scales.targets.used)):
        x, y = divmod(best := gains[..., output].argmax(), len(targets))
        chosen[target], own_inputs[target] = targets[y][target], inputs[x]
        had_zeros = chosen[target].undefined(rows.Y[:, target]).any()
        own_modes.append(None if had_zeros or x != shared else modes[best][output])
    warps = Warps(inputs[shared], tuple(chosen), tuple(own_inputs))
    return replace(plain, warps=warps, modes=tuple(own_modes))


def _handicap(options: Options) -> float:
    """A monotone network gives products poorly, and has no process beside it to learn a warp."""
    return 0.0 if options.network.directions else tuning.WARP_HANDICAP


def _input_candidates(plain: Pilot, rows: Observations) -> list[tuple[Warp | None, ...]]:
    """No logarithms, all of them, and those that bring a column's median toward its middle."""
    every, skewed = list(plain.warps.inputs), list(plain.warps.inputs)
    for feature in np.flatnonzero(plain.scales.inputs.used):
        if warp := Logarithm.offer(values := rows.X[:, feature]):
            every[feature] = warp
            if _lopsidedness(warp.forward(values)) < _lopsidedness(values):
                skewed[feature] = warp
    return [plain.warps.inputs, tuple(every), tuple(skewed)]


def _lopsidedness(values: np.ndarray) -> float:
    low, middle, high = np.nanquantile(values, [0, 0.5, 1])
    return abs((middle - low) / (high - low) - 0.5)


def _judge(pilot: Pilot) -> tuple[np.ndarray, list[Mode]]:
    trial = _at_resolution(pilot)
    return _scores(trial, pilot.rows.Y), [fit.mode for fit in trial.fits]


def _at_resolution(pilot: Pilot) -> Pilot:
    """So that the evidence is of the same cells, a zero counts as the smallest other value."""
    Y = pilot.rows.Y.copy()
    for values, warp in zip(Y.T, pilot.warps.targets, strict=True):
        if isinstance(warp, Logarithm):
            values[warp.undefined(values)] = warp.sign * warp.resolution
    same = np.array_equal(Y, pilot.rows.Y, equal_nan=True)
    return pilot if same else pilot.with_rows(pilot.rows._replace(Y=Y))


def _scores(pilot: Pilot, Y: np.ndarray) -> np.ndarray:
    """The log evidence, and as a log likelihood the held-out RMSE in the targets' own units."""
    targets, rows, evidence = pilot.scales.targets, pilot.rows, pilot.log_evidence
    # Values at a detection limit would be the likelier, the more a logarithm stretched it. So, as
    # under a process's own warp, the first and last values take their neighbours' slopes.
    for target, warp in targets.warped:
        y = rows.Y[:, target]
        levels, counts = np.unique(y[warp.slope(y) > 0], return_counts=True)
        slopes = np.log(warp.slope(levels[[0, -1, 1, -2]]))
        evidence[targets.output_of(target)] += counts[[0, -1]] @ (slopes[2:] - slopes[:2])

    errors = (targets.undo(pilot.held_out.mean[rows.site]) - Y)[:, targets.used]
    errors = np.nan_to_num(errors / np.fmax.reduce(np.abs(Y))[targets.used])
    n_sites = np.sum(~np.isnan(Y[rows.site_starts][:, targets.used]), axis=0)
    return np.vstack(
        [evidence, -n_sites * np.log(rows.weights @ errors**2 + np.finfo(float).tiny) / 2]
    )


def _without_rounding_error(pilot: Pilot) -> Pilot:
    """Units can make a real input look like rounding error, so the evidence has the last word."""
    rows, used = pilot.rows, pilot.scales.inputs.used
    suspects = _like_rounding_error(rows.X[:, used])
    if slopes := pilot.training.slopes:  # One that moves a target shows that its input is real.
        is_steep = (np.abs(slopes.values) > tuning.WHITE * pilot.spread).any(axis=1)
        suspects[slopes.feature[is_steep]] = False
    if not suspects.any():
        return pilot
    inputs, features, judged = list(pilot.warps.inputs), np.flatnonzero(used)[suspects], pilot
    for feature in features:
        inputs[feature] = None
    if rows.slopes is not None:  # Both evidences must be of the same observations.
        others = rows.slopes.copy()
        others[..., rows.columns.column_of_feature[features]] = np.nan
        judged = pilot.with_rows(rows._replace(slopes=None if np.isnan(others).all() else others))
    without = replace(pilot, warps=pilot.warps._replace(inputs=tuple(inputs)))
    gain = np.sum(judged.log_evidence - without.log_evidence)
    return pilot if gain > tuning.CLEAR_EVIDENCE else without


def _like_rounding_error(X: np.ndarray) -> np.ndarray:
    """Columns that vanish beside the others, or null components that whitening has blown up.

    Whitening gives every other column a mean of 0 and a variance of 1, and no correlations.
    """
    if X.shape[1] < 2 or np.isnan(X).any():
        return np.zeros(X.shape[1], dtype=bool)
    size, single = np.abs(X).max(axis=0), (np.frexp(X)[0] * 2**24 % 1 == 0).all(axis=0)
    eps = np.where(single, np.finfo(np.float32).eps, np.finfo(float).eps)
    # Whole numbers fit in single precision too, and rounding error straddles zero.
    vanishing = (size < tuning.ROUNDINGS * eps * size.max()) & (X % 1 != 0).any(axis=0)
    vanishing &= (X.min(axis=0) <= 0) & (X.max(axis=0) >= 0)

    held = np.clip(X, -len(X), len(X)) / np.sqrt(len(X) - 1)
    white = np.abs(np.einsum("nd,nd->d", held, held) - 1) < tuning.WHITE
    if white.sum() < 2 or white.sum() >= len(X):
        return vanishing
    gram = held[:, white].T @ held[:, white]
    # A null component may have a variance of 1 too. It then correlates with all the others.
    white[white] = 2 * np.sum(np.abs(gram) > tuning.WHITE, axis=0) <= max(len(gram) + 1, 4)
    whitened = white.sum() > 1 and np.abs(gram).min() < tuning.WHITE
    return vanishing | (~white & whitened)
