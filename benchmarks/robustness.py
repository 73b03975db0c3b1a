"""Outliers, seeds, certified noise, widening intervals and leave-one-out, at default settings."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import KFold

from .peers import brnn
from .problems import TABLES, read_table, simulated_split, simulator_problems, table_problems
from .records import RESULTS, run_missing

SPOILED = ["Friedman10D", "Piston", "Borehole", "Franke1"]
SMOOTH = ["OTLCircuit", "LimNonPoly"]
REFITS = 20
MAX_REFIT_ROWS = 50

Figures = Iterator[tuple[str, float]]


def outliers(name: str, draw: int) -> Figures:
    """Test RMSE with one cell in 100 rows spoiled, over the clean fit's. Odd draws are noisy."""
    X, y, X_test, y_test, _ = simulated_split(name, 100, 0.05 * (draw % 2), draw)

    def error(X: np.ndarray, y: np.ndarray, **settings: str) -> float:
        return root_mean_squared_error(y_test, brnn(X, y, draw, **settings).predict(X_test))

    clean, first = error(X, y), np.arange(len(y)) == 0
    yield "clean data, over likelihood='gaussian'", clean / error(X, y, likelihood="gaussian")
    yield "a target off by 10 std", error(X, y + 10 * y.std() * first) / clean
    spoiled = X.copy()
    spoiled[0, 0] += 50 * X[:, 0].std()
    yield "an input off by 50 std", error(spoiled, y) / clean


def seeds(name: str, draw: int) -> Figures:
    X, y, X_test, y_test, _ = simulated_split(name, 35, 0, draw)
    scores = [r2_score(y_test, brnn(X, y, seed).predict(X_test)) for seed in range(10)]
    yield "range of test R2 over ten seeds", np.ptp(scores)


def widening(name: str, draw: int) -> Figures:
    X, y, *_ = simulated_split(name, 50, 0.05, draw)
    model, centre = brnn(X, y, draw), X.mean(axis=0)
    rays = np.random.default_rng(draw).standard_normal((100, X.shape[1]))
    rays *= np.ptp(X, axis=0) / np.abs(rays).max(axis=1, keepdims=True)
    ends = np.array([model.predict_interval(centre + step * rays) for step in (0.2, 1, 3, 10)])
    # An interval of a logged target is as wide as the ratio of its ends.
    ends = np.log(np.maximum(ends, np.finfo(float).tiny)) if model.log_targets_.all() else ends
    widths = ends[:, 1] - ends[:, 0]
    yield "share of rays that keep widening", (np.diff(widths, axis=0) > 0).all(axis=0).mean()


def certified_noise(name: str, draw: int, folder: Path) -> Figures:
    certified = pd.read_csv(folder / "certified.csv", index_col="name")["residual_sd"][name]
    model = brnn(*read_table(folder / f"{name}.csv"), draw)
    yield "noise_std_ over certified", model.noise_std_ / certified


def leave_one_out(name: str, draw: int, X: np.ndarray, y: np.ndarray) -> Figures:
    """Against real refits, each without one row, on up to REFITS of the rows."""
    folds = list(KFold(len(y), shuffle=True, random_state=draw).split(X))[:REFITS]
    rows = np.concatenate([row for _, row in folds])
    refits = np.concatenate([brnn(X[rest], y[rest], draw).predict(X[row]) for rest, row in folds])
    reported = brnn(X, y, draw).loo_predictions_[rows]
    errors = [root_mean_squared_error(y[rows], each) for each in (reported, refits)]
    yield "leave-one-out RMSE over refits", errors[0] / errors[1]


def measure(check, name: str, draw: int, *arguments) -> list[dict]:
    key = {"check": check.__name__, "problem": name, "draw": draw}
    return [key | {"figure": what, "value": value} for what, value in check(name, draw, *arguments)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for benchmarks.accuracy")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    runs = [(outliers, name, draw) for name in SPOILED for draw in range(2)]
    runs += [(seeds, name, 0) for name in SMOOTH]
    runs += [(widening, name, 0) for name in SPOILED + SMOOTH]
    nist = [Path(file).name for file in TABLES if file.startswith("nist/")]
    runs += [(certified_noise, name, 0, options.data / "nist") for name in nist]
    for problem in simulator_problems("exact", "noisy")[1::10] + table_problems(options.data):
        X, y, *_ = problem.split(0)
        if y.ndim == 1 and len(y) <= MAX_REFIT_ROWS:
            runs.append((leave_one_out, f"{problem.name} ({problem.suite})", 0, X, y))
    tasks = {(run[0].__name__, *run[1:3]): run for run in runs}
    columns = ["check", "problem", "draw", "figure", "value"]
    table = run_missing(measure, tasks, columns, RESULTS / "robustness.csv", options.jobs)
    print(table.groupby("figure")["value"].agg(["min", "median", "max"]).round(3).to_string())


if __name__ == "__main__":
    main()
