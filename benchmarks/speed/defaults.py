"""The default fit: against release 0.1.0, and against the peers from 10 to 10,000 rows."""

import pickle
import subprocess
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.stats import gmean

from ..curves import curve_problems
from ..peers import METHODS, brnn
from ..problems import Split, simulated_split, uci_split
from ..releases import ROOT, unpacked
from .common import Figures, seconds

# Run in the folder of either version, which then is the one that is imported.
TIMED_FIT = """
import pickle, sys, time
from threadpoolctl import threadpool_limits
from sklearn_brnn import BayesianRegularizedMLPRegressor
threadpool_limits(1)
results = []
for X, y, X_test, _, truth in pickle.load(sys.stdin.buffer):
    began = time.perf_counter()
    model = BayesianRegularizedMLPRegressor(random_state=0).fit(X, y)
    took = time.perf_counter() - began
    results.append((took, ((model.predict(X_test) - truth) ** 2).mean() ** 0.5))
pickle.dump(results, sys.stdout.buffer)
"""
ROWS = [10, 30, 100, 300, 1000, 3000, 10_000]
GP_ROWS = 1000


def _timed(folder: Path | str, splits: list[Split]) -> np.ndarray:
    tables = pickle.dumps(list(map(tuple, splits)))
    command = [sys.executable, "-W", "ignore", "-c", TIMED_FIT]
    done = subprocess.run(command, input=tables, cwd=folder, stdout=subprocess.PIPE, check=True)
    return gmean(pickle.loads(done.stdout))


def _over_release(cases: Iterable[tuple[str, list[Split]]]) -> Figures:
    folder = unpacked("0.1.0").name
    for case, splits in cases:
        (then, old_error), (now, error) = _timed(folder, splits), _timed(ROOT, splits)
        yield case, "Seconds", now
        yield case, "Times faster than 0.1.0", then / now
        yield case, "Error over that of 0.1.0", error / old_error


def _uci(data: Path, name: str) -> list[Split]:
    return [uci_split(data / "uci" / name / "data", 0)]


def short_tables(data: Path) -> Figures:
    """Set-aside simulators: one exact, and two with noise."""
    kinds = [("OTLCircuit", 0.0), ("Friedman6D", 0.05), ("WingWeight", 0.05)]
    cases = [
        (f"{n_rows:,} rows", [simulated_split(name, n_rows, noise, 0) for name, noise in kinds])
        for n_rows in (15, 60, 250, 1000)
    ]
    return _over_release(cases)


def long_tables(data: Path) -> Figures:
    return _over_release([("kin8nm", _uci(data, "kin8nm")), ("power", _uci(data, "power-plant"))])


def naval(data: Path) -> Figures:
    return _over_release([("naval", _uci(data, "naval-propulsion-plant"))])


def curves(data: Path) -> Figures:
    splits = {problem.name: problem.split(1) for problem in curve_problems()}
    return _over_release(
        [("60 curves of 50 points", [splits["oscillator, exact"], splits["dose, noisy"]])]
    )


def field(data: Path) -> Figures:
    for problem in curve_problems()[-2:]:
        X, y, *_ = problem.split(1)
        one = gmean([seconds(partial(brnn, X, y[:, k], 0)) for k in (1234, 2525)])
        whole = seconds(partial(brnn, X, y, 0))
        yield problem.name, "Seconds", whole
        yield problem.name, "Time over one point's", whole / one


def time_and_error(data: Path) -> Figures:
    """Errors are over the target's spread."""
    protein = _uci(data, "protein-tertiary-structure")[0]
    order = np.random.default_rng(0).permutation(len(protein.X))
    for n_rows in ROWS:
        part = protein._replace(X=protein.X[order[:n_rows]], y=protein.y[order[:n_rows]])
        simulated = simulated_split("Friedman6D", n_rows, 0.05, 0)
        for name, (X, y, X_test, _, truth) in [("Friedman6D", simulated), ("protein", part)]:
            for method in ["brnn", "trainbr_model", "quadratic", "boosting"] + ["gp"] * (
                n_rows <= GP_ROWS
            ):
                began = perf_counter()
                model = METHODS[method](X, y, 0, **{"starts": 1} if method == "gp" else {})
                yield f"{name}/{method}/{n_rows}", "seconds", perf_counter() - began
                error = np.sqrt(np.mean((model.predict(X_test).ravel() - truth) ** 2)) / truth.std()
                yield f"{name}/{method}/{n_rows}", "error", error
