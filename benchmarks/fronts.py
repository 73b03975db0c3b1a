"""Several goals: `suggest` beside random weights, and beside NSGA-II on the fitted mean."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import moocore
import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from sklearn_brnn.design import suggest

from .design import FIRST_RUNS_PER_INPUT, hypercube
from .optima import branin
from .peers import brnn
from .records import RESULTS, run_missing

COLUMNS = ["problem", "seed", "method", "value"]
BATCH, BATCHES, SEEDS = 3, 5, 20
REFERENCE = 1.1  # Where the true front goes from 0 to 1.


class Tradeoff(NamedTuple):
    """The function gives the goals, which are minimized, and then limits that must be <= 0."""

    function: Callable[..., list]
    bounds: list[tuple[float, float]]
    n_goals: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack(self.function(*X.T))

    def feasible(self, Y: np.ndarray) -> np.ndarray:
        return Y[(Y[:, self.n_goals :] <= 0).all(axis=1), : self.n_goals]


def branin_currin(a, b):
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return [*branin(15 * a - 5, 15 * b), -np.expm1(-0.5 / np.maximum(b, 1e-9)) * ratio]


def zdt(shape, first, *others):
    g = 1 + 9 * np.mean(others, axis=0)
    return [first, g * (1 - shape(first / g, first))]


def dtlz2(n_goals, *x):
    radius, goals = 1 + sum((each - 0.5) ** 2 for each in x[n_goals - 1 :]), []
    for angle in x[: n_goals - 1]:
        goals.append(radius * np.sin(np.pi / 2 * angle))
        radius = radius * np.cos(np.pi / 2 * angle)
    return [*goals, radius]


def four_bar_truss(a, b, c, d):
    volume = 200 * (2 * a + 2**0.5 * b + c**0.5 + d)
    return [volume, 0.01 * (2 / a + 8**0.5 / b - 8**0.5 / c + 2 / d)]


def binh_korn(a, b):
    return [4 * (a**2 + b**2), (a - 5) ** 2 + (b - 5) ** 2, (a - 5) ** 2 + b**2 - 25]


def fonseca(*x):
    return [-np.expm1(-sum((each + s / len(x) ** 0.5) ** 2 for each in x)) for s in (-1, 1)]


def viennet(a, b):
    r = a**2 + b**2
    bowl = (3 * a - 2 * b + 4) ** 2 / 8 + (a - b + 1) ** 2 / 27 + 15
    return [r / 2 + np.sin(r), bowl, 1 / (r + 1) - 1.1 * np.exp(-r)]


def srinivas(a, b):
    goals = [2 + (a - 2) ** 2 + (b - 1) ** 2, 9 * a - (b - 1) ** 2]
    return [*goals, a**2 + b**2 - 225, a - 3 * b + 10]


def two_bar_truss(a, b, height):
    short, long = np.hypot(1, height), np.hypot(4, height)
    stress = np.maximum(20 * long / a, 80 * short / b) / height
    return [a * long + b * short, stress, stress - 1e5]


# `suggest` was developed on these.
FOR_TUNING = {
    "ZDT2": Tradeoff(partial(zdt, lambda r, _: r**2), [(0, 1)] * 3, 2),
    "Fonseca-Fleming": Tradeoff(fonseca, [(-2, 2)] * 2, 2),
    "Viennet": Tradeoff(viennet, [(-3, 3)] * 2, 3),
    "Srinivas": Tradeoff(srinivas, [(-20, 20)] * 2, 2),
    "Two-bar truss": Tradeoff(two_bar_truss, [(1e-4, 0.01), (1e-4, 0.01), (1, 3)], 2),
}
PROBLEMS = {
    "Branin-Currin": Tradeoff(branin_currin, [(0, 1)] * 2, 2),
    "ZDT1": Tradeoff(partial(zdt, lambda r, _: r**0.5), [(0, 1)] * 4, 2),
    "Binh-Korn": Tradeoff(binh_korn, [(0, 5), (0, 3)], 2),
    "Four-bar truss": Tradeoff(four_bar_truss, [(1, 3), (2**0.5, 3), (2**0.5, 3), (1, 3)], 2),
    "DTLZ2, 3 goals": Tradeoff(partial(dtlz2, 3), [(0, 1)] * 4, 3),
    "DTLZ2, 4 goals": Tradeoff(partial(dtlz2, 4), [(0, 1)] * 5, 4),
}


class Truth:
    """The front of a million rows, of which many are at the ends or the middle of an input."""

    def __init__(self, problem: Tradeoff) -> None:
        rng, (low, high) = np.random.default_rng(0), np.array(problem.bounds).T
        unit = rng.random((10**6, len(low)))
        unit = np.where(rng.random(unit.shape) < 0.4, np.floor(3 * unit) / 2, unit)
        points = problem.feasible(problem(low + unit * (high - low)))
        front = moocore.filter_dominated(points.round(12))
        self.low, self.width = front.min(axis=0), np.ptp(front, axis=0)
        self.whole, self.sample = self.hypervolume(front), rng.permutation(front)[:500]

    def hypervolume(self, points: np.ndarray) -> float:
        return moocore.hypervolume((points - self.low) / self.width, ref=REFERENCE)

    def with_ideal_runs(self, points: np.ndarray) -> np.ndarray:
        """As many as the methods add: each the point of the front that adds most."""
        for _ in range(BATCH * BATCHES):
            points = max((np.vstack([points, each]) for each in self.sample), key=self.hypervolume)
        return points


def _limits(first: int, n_targets: int) -> dict:
    return dict.fromkeys(range(first, n_targets), (None, 0))


def ours(problem: Tradeoff, X: np.ndarray, seed: int) -> np.ndarray:
    Y, goal = problem(X), dict.fromkeys(range(problem.n_goals), "minimize")
    options = {"goal": goal, "limits": _limits(len(goal), Y.shape[1]), "random_state": seed}
    return suggest(brnn(X, Y, seed), problem.bounds, BATCH, **options)


def random_weights(problem: Tradeoff, X: np.ndarray, seed: int) -> np.ndarray:
    """ParEGO (Knowles, 2006): each run minimizes a fit to an augmented Chebyshev distance."""
    (goals, limits), batch = np.hsplit(problem(X), [problem.n_goals]), X[:0]
    goals = (goals - goals.min(axis=0)) / np.ptp(goals, axis=0)
    for weights in np.random.default_rng(seed).dirichlet(np.ones(problem.n_goals), BATCH):
        Y = np.column_stack([(weights * goals).max(axis=1) + 0.05 * goals @ weights, limits])
        options = {"limits": _limits(1, Y.shape[1]), "pending": batch, "random_state": seed}
        run = suggest(brnn(X, Y, seed), problem.bounds, goal="minimize", **options)
        batch = np.vstack([batch, run])
    return batch


def evolved(problem: Tradeoff, X: np.ndarray, seed: int) -> np.ndarray:
    """pymoo's NSGA-II on our prediction. Of its front, the points farthest from all results."""
    Y, (low, high) = problem(X), np.array(problem.bounds, dtype=float).T
    model, n_goals = brnn(X, Y, seed), problem.n_goals

    class Predicted(Problem):
        def _evaluate(self, rows: np.ndarray, out: dict) -> None:
            out["F"], out["G"] = np.hsplit(model.predict(rows), [n_goals])

    task = Predicted(len(low), n_goals, Y.shape[1] - n_goals, xl=low, xu=high)
    found = minimize(task, NSGA2(100), ("n_gen", 50), seed=seed, return_least_infeasible=True)
    rows, front = found.opt.get("X", "F")
    known, chosen, width = Y[:, :n_goals], [], np.ptp(front, axis=0) + 1e-12
    for _ in range(BATCH):
        chosen.append(cdist(front / width, known / width).min(axis=1).argmax())
        known = np.vstack([known, front[chosen[-1]]])
    return rows[chosen]


METHODS = {"Ours": ours, "Random weights": random_weights, "NSGA-II": evolved}
IDEAL = "On the true front"


def evaluate(name: str, seed: int, method: str, truth: Truth) -> list[dict]:
    problem = (PROBLEMS | FOR_TUNING)[name]
    X = hypercube(problem.bounds, FIRST_RUNS_PER_INPUT * len(problem.bounds), seed)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for _ in range(BATCHES * (method in METHODS)):
            X = np.vstack([X, METHODS[method](problem, X, 100 * seed + len(X))])
    points = problem.feasible(problem(X))
    points = truth.with_ideal_runs(points) if method == IDEAL else points
    value = truth.hypervolume(points) / truth.whole
    return [dict(zip(COLUMNS, [name, seed, method, value], strict=True))]


def tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    shares = results.pivot_table("value", "problem", "method")
    return {"fronts": shares.loc[list(PROBLEMS), [*METHODS, IDEAL]].rename_axis("Several goals")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    truths = {name: Truth(problem) for name, problem in PROBLEMS.items()}
    tasks = {
        task: (*task, truths[task[0]])
        for task in product(PROBLEMS, range(SEEDS), [*METHODS, IDEAL])
    }
    jobs = parser.parse_args().jobs
    print(tables(run_missing(evaluate, tasks, COLUMNS, RESULTS / "fronts.csv", jobs))["fronts"])


if __name__ == "__main__":
    main()
