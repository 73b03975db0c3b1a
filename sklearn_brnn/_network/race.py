"""Successive halving of the restarts (Jamieson and Talwalkar, 2016).

Every rung has the same budget: half as many restarts run twice as long. Rungs are counted in
iterations, so `n_jobs` cannot change the outcome.
"""

from collections.abc import Sequence

import numpy as np

from .._data.training import thinned_by_group
from .._options import Limits
from .._parallel import Workers
from . import tuning
from .assessment import linearized_mse
from .levenberg_marquardt import Restart, State
from .restarts import log_evidences, stacks, train_restarts
from .stopping import FAILED, HISTORY_COLUMNS, OUTRUN, SECONDS
from .task import Task


def race(
    task: Task, starts: Sequence[State], limits: Limits, workers: Workers, bar: np.ndarray
) -> list[Restart]:
    """The networks earn no share in an output whose held-out squared error stays above its `bar`.

    Without a bar, a long table is first raced on a part of its rows, to find starts for them all.
    """
    restarts = [Restart(start, np.empty((0, len(HISTORY_COLUMNS))), "") for start in starts]
    running, data = list(range(len(starts))), task.data
    least, most = tuning.GROWTH
    growth = min(data.n_rows / (tuning.ROWS_PER_WEIGHT * task.network.n_weights), most)
    has_rivals, early = np.isfinite(bar).all(), int(tuning.EARLY * limits.max_iter)
    is_long = growth >= least and not has_rivals
    if is_long and early and all(start.hold >= 0 for start in starts):
        hasty = limits._replace(max_iter=early, tol=tuning.UNFINISHED_DRIFT, mse_goal=0)
        part = thinned_by_group(np.arange(data.n_sites), data.group, int(data.n_sites / growth))
        restarts = race(task.take(part), starts, hasty, workers, bar)
        sound = [i for i in _ranking(restarts) if restarts[i].stop_reason != FAILED]
        running, outrun = sorted(sound[: tuning.SURVIVORS]), sound[tuning.SURVIVORS :]
        _advance(task, restarts, outrun, limits._replace(max_iter=1), workers)  # For the evidence.
        _mark_outrun(restarts, outrun)

    due, length = running, tuning.FIRST_RUNG * len(starts) // len(running)
    n_scouts, hopes = stacks(task, len(due))[0].stop, iter(tuning.HOPE)
    if has_rivals and n_scouts < len(due) and length < limits.max_iter:
        # Those that hold their precisions the shortest get the furthest in one rung.
        by_hold = sorted(due, key=lambda i: starts[i].hold)
        scouts, due = by_hold[:n_scouts], by_hold[n_scouts:]
        _advance(task, restarts, scouts, limits._replace(max_iter=length), workers)
        if _is_hopeless(task, [restarts[i] for i in scouts], tuning.SCOUTS_HOPE**2 * bar):
            _advance(task, restarts, due, limits._replace(max_iter=1), workers)
            _mark_outrun(restarts, running)
            return restarts
    while due:
        left = limits.max_iter - max(len(restarts[i].history) for i in due)
        _advance(task, restarts, due, limits._replace(max_iter=min(length, left)), workers)
        if left <= length:
            break
        hopeless = _is_hopeless(task, restarts, next(hopes, 1) ** 2 * bar)
        places = 0 if hopeless else max(len(running) // 2, 1)
        running = [i for i in _ranking(restarts) if restarts[i].stop_reason == "max_iter"]
        _mark_outrun(restarts, running[places:])
        due = running = sorted(running[:places])
        length *= 2
    return restarts


def _ranking(restarts: list[Restart]) -> list[int]:
    return np.argsort(-log_evidences(restarts), kind="stable").tolist()


def _is_hopeless(task: Task, restarts: list[Restart], bar: np.ndarray) -> bool:
    if not np.isfinite(bar).all() or all(each.stop_reason == FAILED for each in restarts):
        return False
    return bool((linearized_mse(task, restarts[_ranking(restarts)[0]]) > bar).all())


def _advance(
    task: Task, restarts: list[Restart], chosen: list[int], limits: Limits, workers: Workers
) -> None:
    # A damping that has run up on other rows would end a restart at once.
    states = [restarts[i].state for i in chosen]
    states = [s._replace(damping=1.0) if s.damping > limits.damping_max else s for s in states]
    rungs = train_restarts(task, states, limits, workers) if chosen else []
    for index, rung in zip(chosen, rungs, strict=True):
        earlier = restarts[index].history
        rung.history[:, SECONDS] += earlier[:, SECONDS].max(initial=0)
        restarts[index] = rung._replace(history=np.vstack([earlier, rung.history]))


def _mark_outrun(restarts: list[Restart], chosen: list[int]) -> None:
    for index in chosen:
        if restarts[index].stop_reason != FAILED:
            restarts[index] = restarts[index]._replace(stop_reason=OUTRUN)
