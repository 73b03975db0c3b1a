"""Fits beside those of an earlier release, in the same process."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.stats import gmean
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV

from ..curves import curve_problems
from ..peers import brnn
from ..problems import Split, simulated_split, uci_split
from ..releases import package
from . import r_brnn
from .common import Figures, seconds, teacher

SIMULATORS = ["OTLCircuit", "Friedman6D", "WingWeight"]  # All are set aside.
NOISES = {"exact": 0.0, "noisy": 0.05}
UNITS = 16
TEST_ROWS = 1000


def _timed(version: str | None, splits: list[Split], settings: dict) -> np.ndarray:
    """Seconds to a first prediction and to a first interval, and the test error."""
    brnn(*teacher(12, 2), 0, version)  # Imports are not timed.
    results = []
    for seed, (X, y, X_test, _, truth) in enumerate(splits):
        began = perf_counter()
        (model := brnn(X, y, seed, version, **settings)).predict(X[:1])
        fitted = perf_counter()
        model.predict_interval(X[:1])
        times = fitted - began, perf_counter() - began
        results.append([*times, root_mean_squared_error(truth, model.predict(X_test))])
    return gmean(results)


def _beside_release(case: str, splits: list[Split], **settings) -> Figures:
    then, now = (_timed(version, splits, settings) for version in ("0.2.0", None))
    yield case, "Seconds", now[0]
    yield case, "Times faster", then[0] / now[0]
    yield case, "With error bars", then[1] / now[1]
    yield case, "Error over 0.2.0's", now[2] / then[2]


def _uci(data: Path, name: str, draws: int = 1) -> list[Split]:
    return [uci_split(data / "uci" / name / "data", draw) for draw in range(draws)]


def named_size(data: Path) -> Figures:
    for name in ("yacht", "energy", "concrete"):
        splits, settings = _uci(data, name, 5), {"hidden_layer_sizes": UNITS, "n_restarts": 1}
        yield from (figures := list(_beside_release(name, splits, **settings)))
        if r_brnn.is_installed():
            theirs = [r_brnn.timed(split, UNITS, seed)[0] for seed, split in enumerate(splits)]
            yield name, "Time over R brnn's", figures[0][2] / gmean(theirs)


def size_search(data: Path) -> Figures:
    """With five folds of four sizes, and the defaults for all else."""
    for n_rows in (20, 100, 500):
        X, y, X_test, _, truth = simulated_split("Friedman6D", n_rows, 0.05, 0)
        results = []
        for version in ("0.1.0", None):
            model = package(version).BayesianRegularizedMLPRegressor(random_state=0)
            search = GridSearchCV(model, {"hidden_layer_sizes": [2, 4, 8, 16]})
            took = seconds(partial(search.fit, X, y))
            results.append([took, root_mean_squared_error(truth, search.predict(X_test))])
        (then, old_error), (now, error) = results
        yield f"{n_rows} rows", "Seconds", now
        yield f"{n_rows} rows", "Times faster", then / now
        yield f"{n_rows} rows", "Error over 0.1.0's", error / old_error


def _simulated(sizes: tuple[int, ...], names: list[str]) -> Figures:
    for n_rows, (kind, noise) in product(sizes, NOISES.items()):
        splits = [simulated_split(name, n_rows, noise, 0) for name in names]
        yield from _beside_release(f"{n_rows:,} {kind} rows", splits)


def short_tables(data: Path) -> Figures:
    return _simulated((10, 30, 100, 300), SIMULATORS)


def long_tables(data: Path) -> Figures:
    yield from _simulated((1000, 10_000), SIMULATORS[1:2])
    for name, folder in {"kin8nm": "kin8nm", "power": "power-plant"}.items():
        yield from _beside_release(name, _uci(data, folder))


def curves(data: Path) -> Figures:
    splits = {problem.name: problem.split(1) for problem in curve_problems()}
    chosen = [splits["oscillator, exact"], splits["dose, noisy"]]
    return _beside_release("60 curves of 50 points", chosen)


def _split(X: np.ndarray, y: np.ndarray) -> list[Split]:
    return [Split(X[TEST_ROWS:], y[TEST_ROWS:], X[:TEST_ROWS], y[:TEST_ROWS], y[:TEST_ROWS])]


def _wide_tables(times: int) -> Iterator[tuple[str, list[Split], dict]]:
    """Many inputs, levels or targets, and so many times as many."""
    rng = np.random.default_rng(0)
    yield "300 inputs", _split(*teacher(TEST_ROWS + 200, 300 * times)), {}
    X, y = teacher(TEST_ROWS + 600, 4)
    levels = np.arange(len(y)) % (20 * times)
    split = _split(np.column_stack([X, levels]), y + np.sin(levels))
    yield "20 levels", split, {"categorical_features": [4]}
    X = rng.random((TEST_ROWS + 60, 4))
    Y = np.sin(X @ rng.normal(0, 2, (4, 20 * times)) + rng.uniform(0, 6, 20 * times))
    yield "20 targets", _split(X, Y + rng.normal(0, 0.05, Y.shape)), {}


def wide_tables(data: Path) -> Figures:
    for (case, splits, settings), (_, wider, _) in zip(*map(_wide_tables, (1, 10)), strict=True):
        yield from (figures := list(_beside_release(case, splits, **settings)))
        growth = _timed(None, wider, settings)[0] / figures[0][2]
        yield case, "Time for ten times as many", growth
