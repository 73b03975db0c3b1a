"""Work spread through joblib, with results that do not depend on how it is spread."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

_libraries = cache(ThreadpoolController)
_lock = threading.Lock()
_shared_limit = ExitStack()
_users = 0


def _limit() -> Any:
    return _libraries().limit(limits=1, user_api="blas")


@contextmanager
def _limit_held_by_a_keeper() -> Iterator[None]:
    """Only the thread that set a process-wide limit can lift it, and fits end in any order.

    The keeper is a plain thread, as executors take no work once the main thread has ended.
    """
    held, released = threading.Event(), threading.Event()

    def keep() -> None:
        try:
            with _limit():
                held.set()
                released.wait()
        finally:
            held.set()

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        held.wait()
        yield
    finally:
        released.set()
        keeper.join()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently on more threads, so all training uses one.

    OpenBLAS has one limit for the process, held from the first fit's start to the last one's end.
    MKL has one for each thread, so every thread sets its own as well.
    """
    global _users
    with _lock:
        if not _users:
            _shared_limit.enter_context(_limit_held_by_a_keeper())
        _users += 1
    try:
        with _limit():
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _shared_limit.close()


def _on_one_blas_thread(function: Callable, *arguments: Any) -> Any:
    with one_blas_thread():
        return function(*arguments)


class Workers(NamedTuple):
    """Runs tasks, and reports each restart and each iteration that is run in this process."""

    n_jobs: int | None = None
    on_restarts: Callable[[int], object] | None = None
    on_iteration: Callable[[], object] | None = None

    def map(self, function: Callable, tasks: Sequence[tuple]) -> Iterable:
        """Results in order: as they finish, where the active backend can do that."""
        if self.n_jobs == 1 or len(tasks) <= 1:
            # Dask would send even these away, and the caller may be one of its workers.
            return (_on_one_blas_thread(function, *task) for task in tasks)
        calls = [delayed(_on_one_blas_thread)(function, *task) for task in tasks]
        try:
            parallel = Parallel(self.n_jobs, return_as="generator")
        except ValueError:
            parallel = Parallel(self.n_jobs)
        return parallel(calls)


@contextmanager
def reporting_workers(n_jobs: int | None, n_restarts: int, verbose: int) -> Iterator[Workers]:
    """With `verbose`, workers that draw progress bars."""
    if not verbose:
        yield Workers(n_jobs)
        return
    elsewhere = effective_n_jobs(n_jobs) > 1
    with (
        tqdm(total=n_restarts, desc="Restarts", unit="restart") as restarts,
        tqdm(desc="Iterations", leave=False, disable=elsewhere) as iterations,
    ):
        yield Workers(n_jobs, restarts.update, None if elsewhere else iterations.update)
