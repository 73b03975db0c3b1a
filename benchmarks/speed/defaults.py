"""The default fit: to a field, and against the peers from 10 to 10,000 rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.stats import gmean
from sklearn.metrics import root_mean_squared_error

from ..curves import curve_problems
from ..peers import METHODS, TRAINBR, brnn
from ..problems import Split, simulated_split, uci_split
from . import r_brnn
from .common import Figures, seconds

ROWS = [10, 30, 100, 300, 1000, 3000, 10_000]
GP_ROWS = 1000


def field(data: Path) -> Figures:
    for problem in curve_problems()[-2:]:
        X, y, *_ = problem.split(1)
        one = gmean([seconds(partial(brnn, X, y[:, k], 0)) for k in (1234, 2525)])
        whole = seconds(partial(brnn, X, y, 0))
        yield problem.name, "Seconds", whole
        yield problem.name, "Time over one point's", whole / one


def _timed(method: str, split: Split, **settings) -> tuple[float, float]:
    began = perf_counter()
    model = METHODS[method](split.X, split.y, 0, **settings)
    return perf_counter() - began, root_mean_squared_error(split.truth, model.predict(split.X_test))


def _methods(n_rows: int, *, is_exact: bool) -> dict[str, Callable]:
    """egobox interpolates, so noise would not be fair to it."""
    names = ["brnn", "trainbr_model", "quadratic", "boosting"]
    names += ["egobox"] * (is_exact and n_rows <= GP_ROWS)
    methods: dict[str, Callable] = {name: partial(_timed, name) for name in names}
    if n_rows <= GP_ROWS:
        methods["gp"] = partial(_timed, "gp", starts=1)
    if r_brnn.is_installed():
        methods["r_brnn"] = partial(r_brnn.timed, units=TRAINBR["hidden_layer_sizes"], seed=0)
    return methods


def time_and_error(data: Path) -> Figures:
    """Errors are over the target's spread."""
    protein = uci_split(data / "uci/protein-tertiary-structure/data", 0)
    order = np.random.default_rng(0).permutation(len(protein.X))
    for run in _methods(10, is_exact=True).values():  # Imports are not timed.
        run(simulated_split("Friedman6D", 10, 0, 0))
    for n_rows in ROWS:
        splits = {
            "Friedman6D, exact": simulated_split("Friedman6D", n_rows, 0, 0),
            "Friedman6D, noisy": simulated_split("Friedman6D", n_rows, 0.05, 0),
            "protein": protein._replace(X=protein.X[order[:n_rows]], y=protein.y[order[:n_rows]]),
        }
        for name, split in splits.items():
            for method, run in _methods(n_rows, is_exact="exact" in name).items():
                took, error = run(split)
                yield f"{name}/{method}/{n_rows}", "seconds", took
                yield f"{name}/{method}/{n_rows}", "error", error / split.truth.std()
