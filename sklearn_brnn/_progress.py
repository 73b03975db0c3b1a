"""Progress bars for `verbose`."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import effective_n_jobs
from tqdm import tqdm

from ._core.restarts import Runner


@contextmanager
def reporting_runner(n_jobs: int | None, n_restarts: int, verbose: int) -> Iterator[Runner]:
    """A runner that counts restarts, and iterations too if they run in this process."""
    if not verbose:
        yield Runner(n_jobs)
        return
    elsewhere = effective_n_jobs(n_jobs) > 1
    with (
        tqdm(total=n_restarts, desc="Restarts", unit="restart") as restarts,
        tqdm(desc="Iterations", leave=False, disable=elsewhere) as iterations,
    ):
        yield Runner(n_jobs, restarts.update, None if elsewhere else iterations.update)
