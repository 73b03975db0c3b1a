"""Restarts through joblib, with results that do not depend on how the work is spread."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from .evidence import Model
from .forms import matrix_order
from .levenberg_marquardt import Restart, State, train
from .stopping import Limits

# A stack shares Python's overhead among restarts. It grows to about this many operations a step.
STACK_WORK = 6e6

_blas_libraries = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently on more threads, so all training uses one.

    The limit is process-wide: the first thread to enter sets it and the last to leave lifts it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


def _on_one_blas_thread(function: Callable, *arguments: Any) -> Any:
    with one_blas_thread():
        return function(*arguments)


def run_tasks(function: Callable, tasks: Sequence[tuple], n_jobs: int | None) -> Iterable:
    """Results in order: as they finish, where the active backend can do that."""
    calls = [delayed(_on_one_blas_thread)(function, *task) for task in tasks]
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:
        parallel = Parallel(n_jobs)
    return parallel(calls)


def stacks(model: Model, starts: Sequence[State]) -> list[Sequence[State]]:
    """Even groups of restarts. They depend on the problem's size alone, never on n_jobs."""
    order = matrix_order(model.network, len(model.problem.weights))
    work = model.problem.targets.size * order * (order + model.network.sizes[0])
    size = len(starts)
    while size > 1 and size * work > STACK_WORK:
        size = (size + 1) // 2
    return [starts[first : first + size] for first in range(0, len(starts), size)]


class Runner(NamedTuple):
    """Trains restarts, and reports each restart and each iteration run in this process."""

    n_jobs: int | None = None
    on_restarts: Callable[[int], object] | None = None
    on_iteration: Callable[[], object] | None = None

    def train(
        self, jobs: Sequence[tuple[Model, Sequence[State]]], limits: Limits
    ) -> list[list[Restart]]:
        """The finished restarts of each job."""
        owners, tasks = [], []
        for owner, (model, starts) in enumerate(jobs):
            for stack in stacks(model, starts):
                owners.append(owner)
                tasks.append((model, stack, limits, self.on_iteration))
        results: list[list[Restart]] = [[] for _ in jobs]
        for owner, restarts in zip(owners, run_tasks(train, tasks, self.n_jobs), strict=True):
            results[owner] += restarts
            if self.on_restarts:
                self.on_restarts(len(restarts))
        return results
