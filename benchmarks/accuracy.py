"""Accuracy and intervals of every method. A rerun does only what the CSV files lack."""

import argparse
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from .peers import GP_MAX_ROWS, METHODS, OURS, PEERS, WITH_INTERVALS
from .problems import (
    SET_ASIDE,
    Problem,
    Split,
    simulator_problems,
    table_problems,
    uci_problems,
)
from .records import RESULTS, run_missing

SUITES = list(PEERS)
# Errors count as at least this share of the target's spread. Whoever pays for many exact runs
# wants more digits.
FLOORS = dict.fromkeys(SUITES, 1e-3) | {"dense": 1e-6}
COLUMNS = [
    "suite", "problem", "draw", "method", "source", "rows", "rmse", "error",
    "interval_score", "cover50", "cover95", "seconds", "warnings",
]  # fmt: skip


def evaluate(problem: Problem, draw: int, method: str) -> list[dict]:
    split = problem.split(draw)
    key = [problem.suite, problem.name, draw, method, problem.source, len(split.X)]
    record = dict(zip(COLUMNS, key, strict=False))
    if method == "gp" and len(split.X) > GP_MAX_ROWS:
        return [record]
    special = {("gp", suite): {"starts": 1} for suite in ("uci", "dense")}
    special["kriging", "exact"] = {"exact": True}
    settings = special.get((method, problem.suite), {})
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        began = perf_counter()
        model = METHODS[method](split.X, split.y, draw, **settings)
        record.update(seconds=perf_counter() - began, warnings=len(caught))
        return [record | scores(model, split, method in WITH_INTERVALS, FLOORS[problem.suite])]


def scores(model, split: Split, intervals: bool, floor: float) -> dict:
    """Several outputs count by their geometric mean, so that their units do not matter."""
    X, y = split.X_test, split.y_test
    spread = np.concatenate([split.y, y]).std(axis=0)

    def relative(values: np.ndarray) -> float:
        return gmean(np.maximum(values / spread, floor), axis=None)

    rmse = np.sqrt(((model.predict(X).reshape(y.shape) - split.truth) ** 2).mean(axis=0))
    record = {"rmse": gmean(rmse, axis=None), "error": relative(rmse)}
    for percent in (50, 95) if intervals else ():
        lower, upper = (end.reshape(y.shape) for end in model.predict_interval(X, percent / 100))
        record[f"cover{percent}"] = ((lower <= y) & (y <= upper)).mean()
        if percent == 95:
            record["interval_score"] = relative(interval_score(y, lower, upper, 0.95).mean(axis=0))
    return record


def interval_score(
    y: np.ndarray, lower: np.ndarray, upper: np.ndarray, confidence: float
) -> np.ndarray:
    """Gneiting and Raftery's: the width, plus a fine for each miss. True quantiles minimize it."""
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return upper - lower + 2 * miss / (1 - confidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="for tables and uci: see docs/accuracy.md")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--tuning", action="store_true", help="skip the problems set aside")
    parser.add_argument("--quick", action="store_true", help="one draw of three simulators")
    parser.add_argument("--output", type=Path, default=RESULTS, help="folder for the CSV files")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    problems = simulator_problems()
    if options.data:
        problems += table_problems(options.data) + uci_problems(options.data)
    if options.tuning or options.quick:
        problems = [problem for problem in problems if problem.source not in SET_ASIDE]
    if options.quick:
        problems = [problem._replace(draws=1) for problem in problems[10:120:40]]
    for file in ("peers", "ours"):
        tasks = {
            (problem.suite, problem.name, draw, method): (problem, draw, method)
            for method in options.methods
            for problem in problems
            if problem.suite in options.suites
            if method in (*OURS, *PEERS[problem.suite]) and (method == "brnn") == (file == "ours")
            for draw in range(problem.draws)
        }
        if tasks:
            results = run_missing(
                evaluate, tasks, COLUMNS, options.output / f"{file}.csv", options.jobs
            )
            errors = results.groupby(["suite", "method"])["error"].agg(gmean)
            print("Test RMSE over the target's spread", errors.to_string(), sep="\n")


if __name__ == "__main__":
    main()
