"""The posteriors of finished restarts, and what their average predicts for rows it has not seen."""

from collections.abc import Sequence

import numpy as np

from .._data.training import HeldOut, folds
from .._options import Limits
from .._parallel import Workers
from . import tuning
from .average import NetworkAverage
from .curvature import SLACK, Posterior
from .data import Point
from .leave_one_out import leave_one_out
from .levenberg_marquardt import Restart, resume
from .restarts import log_evidences, shares_by_evidence, train_restarts
from .starts import draw_start
from .stopping import FAILED
from .task import Task


def _linearized(task: Task, restart: Restart, as_trained: bool = True) -> tuple[Posterior, HeldOut]:
    curvature, nugget = resume(task, [restart.state]), task.data.nugget
    residuals, variance = leave_one_out(curvature, as_trained)
    mean, state, n = task.data.targets + residuals, restart.state, task.data.n_sites
    dof = task.noise_dof(curvature.precisions, curvature.complexity())[0]
    of_groups = 0 * nugget if task.data.group is None else np.asarray(state.variances)[0]
    held_out = HeldOut(mean.T[:n], variance.T[:n] + nugget, 1 / state.beta - nugget, dof, of_groups)
    return curvature.posterior(), held_out


def _linearized_held_out(task: Task, restart: Restart) -> HeldOut:
    """A network that interpolates would lose its residuals in the rounding of its leverages."""
    residuals = Point(task.network, task.data, restart.state.weights[None]).residuals[0]
    mse = (residuals**2 * task.data.weights)[:, : task.data.n_sites].mean(axis=1)
    beta = restart.state.beta / np.maximum(restart.state.beta * mse * 1e3 * SLACK, 1)
    restart = restart._replace(state=restart.state._replace(beta=beta))
    return _linearized(task, restart, as_trained=False)[1]


def mse_of(task: Task, held_out: HeldOut, outputs: list[int] | slice = slice(None)) -> np.ndarray:
    """With the weights that the networks give the sites."""
    data = task.data
    cells = np.s_[outputs, : data.n_sites]
    weights = np.broadcast_to(data.weights, data.targets.shape)[cells]
    squares = weights * (held_out.mean.T - data.targets[cells]) ** 2
    return squares.mean(axis=1, where=data.seen[cells])


def linearized_mse(task: Task, restart: Restart) -> np.ndarray:
    return mse_of(task, _linearized(task, restart)[1])


def form_average(
    task: Task, restarts: Sequence[Restart], shares: np.ndarray, workers: Workers
) -> tuple[NetworkAverage, HeldOut]:
    """The held-out predictions are the linearized networks', which have seen every row."""
    kept = [restart for restart, share in zip(restarts, shares, strict=True) if share]
    posteriors, each = zip(*workers.map(_linearized, [(task, r) for r in kept]), strict=True)
    weights, shares = np.array([restart.state.weights for restart in kept]), shares[shares > 0]
    average = NetworkAverage(task.network, weights, shares, posteriors, task.data.nugget)
    return average, HeldOut.mix(each, shares)


def is_optimistic(task: Task, linearized: HeldOut, gamma: float) -> bool:
    data = task.data
    leverage = np.max(1 - linearized.noise_dof / data.values.sum(axis=1))
    if data.slopes or data.group is not None:
        # Slopes share the burden, however closely the values are fitted. Offsets are linear.
        leverage = gamma / data.n_residuals
    return bool(leverage > tuning.TRUSTED_LEVERAGE) and data.n_sites > 2


def refitted(
    task: Task, linearized: HeldOut, n_restarts: int, seed: int, workers: Workers
) -> HeldOut:
    """Predict each row from new networks that were trained without its fold.

    Linearized, such a network can still learn from the other rows of that fold. So the result
    stands for leaving out one row, at the cost of a few refits. On a longer table only some folds
    are refitted, and the other rows' residuals grow as theirs did.
    """
    data, count = task.data, min(n_restarts, tuning.REFIT_RESTARTS)
    masks, n = folds(data.block.max() + 1)[:, data.block], data.n_sites
    needed = max(tuning.REFIT_ROWS / masks[0].sum(), tuning.REFIT_SITES / masks[0, :n].sum())
    masks = masks[: int(np.ceil(needed))]
    starts = [draw_start(task, index, seed + 1, 1.0) for index in range(count)] * len(masks)
    limits = Limits(tuning.REFIT_MAX_ITER, tuning.REFIT_TOL, 0, 1e10, 0)
    left_out = np.repeat(masks, count, axis=0)
    restarts = train_restarts(task.hurried(), starts, limits, workers, left_out)
    sound = [index for index, restart in enumerate(restarts) if restart.stop_reason != FAILED]
    results = workers.map(_linearized_held_out, [(task, restarts[index]) for index in sound])
    held_out = dict(zip(sound, results, strict=True))
    mean, variance = linearized.mean.copy(), linearized.variance.copy()
    for fold, left_out in enumerate(masks := masks[:, :n]):
        if own := [index for index in sound if index // count == fold]:
            evidences = log_evidences([restarts[index] for index in own])
            shares = shares_by_evidence(evidences, task.data)
            mixed = HeldOut.mix([held_out[index] for index in own], shares)
            mean[left_out], variance[left_out] = mixed.mean[left_out], mixed.variance[left_out]
    if not (checked := masks.sum(axis=0) > 0).all():
        targets, seen = data.targets.T[:n], data.seen.T[:n] & checked[:, None]
        honest, hopeful = (
            np.sum(data.weights.T[:n] * (each - targets) ** 2, axis=0, where=seen)
            + np.finfo(float).tiny
            for each in (mean, linearized.mean)
        )
        mean[~checked] = (targets + np.sqrt(honest / hopeful) * (mean - targets))[~checked]
    return linearized._replace(mean=mean, variance=variance)
