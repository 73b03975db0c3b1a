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
from .levenberg_marquardt import Restart, State
from .restarts import log_evidences, train_restarts
from .stopping import FAILED, HISTORY_COLUMNS, OUTRUN, SECONDS
from .task import Task


def race(
    task: Task, starts: Sequence[State], limits: Limits, workers: Workers, bar: np.ndarray
) -> list[Restart]:
    """The networks earn no share in an output whose noise variance stays above its `bar`.

    A long table is first raced on a part of its rows, which gives the starts for all of them.
    """
    restarts = [Restart(start, np.empty((0, len(HISTORY_COLUMNS))), "") for start in starts]
    running, data = list(range(len(starts))), task.data
    few, early = data.n_rows // tuning.GROWTH, int(tuning.EARLY * limits.max_iter)
    is_long = few >= tuning.ROWS_PER_WEIGHT * task.network.n_weights
    if is_long and early and all(start.hold >= 0 for start in starts):
        hasty = limits._replace(max_iter=early, tol=tuning.UNFINISHED_DRIFT, mse_goal=0)
        part = thinned_by_group(np.arange(data.n_sites), data.group, data.n_sites // tuning.GROWTH)
        restarts = race(task.take(part), starts, hasty, workers, bar + np.inf)
        ranking = np.argsort(-log_evidences(restarts), kind="stable").tolist()
        sound = [i for i in ranking if restarts[i].stop_reason != FAILED]
        running, outrun = sorted(sound[: tuning.SURVIVORS]), sound[tuning.SURVIVORS :]
        _advance(task, restarts, outrun, limits._replace(max_iter=1), workers)  # For the evidence.
        _mark_outrun(restarts, outrun)

    length, noise = tuning.FIRST_RUNG * len(starts) // len(running), np.inf
    while running:
        left = limits.max_iter - max(len(restarts[i].history) for i in running)
        _advance(task, restarts, running, limits._replace(max_iter=min(length, left)), workers)
        if left <= length:
            break
        ranking = np.argsort(-log_evidences(restarts), kind="stable").tolist()
        before, noise = noise, 1 / restarts[ranking[0]].state.beta
        hopeless = (noise * np.minimum(noise / before, 1) ** tuning.HOPE > bar).all()
        places = 0 if hopeless else max(len(running) // 2, 1)
        running = [i for i in ranking if restarts[i].stop_reason == "max_iter"]
        _mark_outrun(restarts, running[places:])
        running, length = sorted(running[:places]), 2 * length
    return restarts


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
