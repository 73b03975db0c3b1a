"""Many restarts: training them in stacks, and their shares."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from .._blocks import row_blocks
from .._options import Limits
from .._parallel import Workers
from . import tuning
from .data import NetworkData
from .forms import matrix_order
from .levenberg_marquardt import Restart, State, train
from .stopping import FAILED
from .task import Task


def stacks(task: Task, n_restarts: int) -> list[slice]:
    """Even groups of restarts. They depend on the task's size alone, never on n_jobs."""
    order = matrix_order(task.network, task.data.n_rows)
    work = task.data.targets.size * order * (order + task.network.sizes[0])
    size = n_restarts
    while size > 1 and size * work > tuning.STACK_WORK:
        size = (size + 1) // 2
    return row_blocks(n_restarts, size)


def train_restarts(
    task: Task,
    starts: Sequence[State],
    limits: Limits,
    workers: Workers,
    left_out: np.ndarray | None = None,
) -> list[Restart]:
    jobs = [
        (task, starts[s], limits, None if left_out is None else left_out[s], workers.on_iteration)
        for s in stacks(task, len(starts))
    ]
    restarts = []
    for finished in workers.map(train, jobs):
        restarts += finished
        if workers.on_restarts:
            workers.on_restarts(len(finished))
    return restarts


def log_evidences(restarts: Sequence[Restart]) -> np.ndarray:
    evidences = np.array([-np.inf if r.stop_reason == FAILED else r.log_evidence for r in restarts])
    if not np.isfinite(evidences).any():
        raise ValueError(
            f"All {len(restarts)} restarts failed numerically. If scaling is None, the data may "
            "be too large or small to square: use scaling='standard'."
        )
    return evidences


def shares_by_evidence(evidences: np.ndarray, data: NetworkData) -> np.ndarray:
    """Laplace's error grows with the data, so the evidence counts per residual."""
    inverse_temperature = np.clip(
        tuning.INVERSE_TEMPERATURE * np.sqrt(data.n_rows), *tuning.INVERSE_TEMPERATURE_BOUNDS
    )
    shares = softmax(min(inverse_temperature / data.n_residuals, 1) * evidences)
    shares[shares < tuning.NEGLIGIBLE_SHARE * shares.max()] = 0
    return shares / shares.sum()


def all_to_the_best(evidences: np.ndarray, data: NetworkData) -> np.ndarray:
    return (np.arange(len(evidences)) == evidences.argmax()).astype(float)


COMBINATIONS = {"average": shares_by_evidence, "best": all_to_the_best}
