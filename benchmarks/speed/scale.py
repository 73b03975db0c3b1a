"""Time and memory up to a million rows, and the size limit under a memory cap (Linux)."""

import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sklearn_brnn import BayesianRegularizedMLPRegressor

from ..records import IMAGES
from .common import Figures, seconds, teacher

ROWS = [10_000, 100_000, 1_000_000]
CAP_MIB = 200


def status_in_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def reset_peak() -> float:
    """The memory in use, from which this process's peak now counts."""
    Path("/proc/self/clear_refs").write_text("5")
    return status_in_mib("VmRSS")


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def fit_and_predict(n_rows: int) -> tuple[float, float, float]:
    """Seconds of a ten-iteration fit and of a prediction, and their peak MiB beyond the data."""
    X, y = teacher(n_rows, 8)
    model = BayesianRegularizedMLPRegressor(20, n_restarts=1, max_iter=10, random_state=0)
    warnings.simplefilter("ignore", ConvergenceWarning)
    before = reset_peak()
    times = seconds(lambda: model.fit(X, y)), seconds(lambda: model.predict(X, return_std=True))
    return *times, status_in_mib("VmHWM") - before


def fit_lab_table(n_rows: int, n_levels: int) -> tuple[float, float]:
    """Seconds and peak MiB of a ten-iteration fit, with a category and 5% of the cells missing."""
    (X, y), rng = teacher(n_rows, 4), np.random.default_rng(0)
    levels = rng.integers(n_levels, size=n_rows)
    X = np.column_stack([np.where(rng.random(X.shape) < 0.05, np.nan, X), levels])
    model = BayesianRegularizedMLPRegressor(
        4, categorical_features=[4], n_restarts=1, max_iter=10, random_state=0
    )
    warnings.simplefilter("ignore", ConvergenceWarning)
    before = reset_peak()
    return seconds(lambda: model.fit(X, y + np.sin(levels))), status_in_mib("VmHWM") - before


def lab_table_growth(data: Path) -> Figures:
    small = in_fresh_process(fit_lab_table, 3000, 20)
    for case, size in [("30,000 rows", (30_000, 20)), ("200 levels", (3000, 200))]:
        ratios = np.divide(in_fresh_process(fit_lab_table, *size), small)
        yield from zip([case] * 2, ["time ratio", "peak memory ratio"], ratios, strict=True)


def refusal_under_a_cap() -> float:
    import resource  # Windows lacks it, and can run the other timings.

    X, y = teacher(100_000, 8)
    cap = int((status_in_mib("VmSize") + CAP_MIB) * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    def refuse() -> None:
        try:
            BayesianRegularizedMLPRegressor((200, 200)).fit(X, y)
        except ValueError as error:
            print(error)
        else:
            raise RuntimeError("The size was not refused.")

    return seconds(refuse)


def many_rows(data: Path) -> Figures:
    fit, predict, peak = zip(*(in_fresh_process(fit_and_predict, n) for n in ROWS), strict=True)
    figure, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
    ax.loglog(ROWS, fit, "o-", label="fit, ten iterations")
    ax.loglog(ROWS, predict, "o-", label="predict(return_std=True)")
    ax.loglog(ROWS, [fit[-1] * n / ROWS[-1] for n in ROWS], "k:", label="proportional to the rows")
    ax.set(xlabel="Rows", ylabel="Seconds")
    ax.legend()
    figure.savefig(IMAGES / "time_against_rows.png", dpi=100)
    yield "a million rows", "peak MiB beyond the data", peak[-1]
    yield "a million rows", "fit time over that of 100,000", fit[-1] / fit[ROWS.index(100_000)]
    refusal = in_fresh_process(refusal_under_a_cap)
    yield f"(200, 200) on 100,000 rows, with {CAP_MIB} MiB to spare", "seconds to refuse", refusal
