"""First designs and failed runs, each beside what a user would do without them."""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from sklearn_brnn.design import initial_design, suggest

from .accuracy import FLOORS
from .design import hypercube
from .peers import brnn
from .problems import SET_ASIDE, simulator
from .records import RESULTS, run_missing

COLUMNS = ["part", "problem", "seed", "method", "value", "failed"]
SEEDS, RUNS_PER_INPUT, ADDED = 12, 5, 16
BOXES = ["Borehole", "Cheng2D", "DetteCurved", "Franke4", "Piston"]
BOXES += ["Franke2", "Friedman6D", "LimPoly", "OTLCircuit", "WingWeight"]
# Parts, and the least and the most of each.
MIXTURES = {"3 parts": (3, 0, 1), "4 parts": (4, 0.1, 0.5), "6 parts": (6, 0, 1)}


class Failing(NamedTuple):
    """On the unit cube. Runs fail where `fails` is positive, and with some chance anywhere."""

    n_inputs: int
    function: Callable
    fails: Callable
    chance: float = 0.0


def _bowl(X: np.ndarray) -> np.ndarray:
    return ((X - 0.8) ** 2).sum(axis=1) + 0.1 * np.sin(5 * X[:, 0])


def _waves(X: np.ndarray) -> np.ndarray:
    return np.cos(4 * X[:, 0]) * np.exp(X[:, 1]) - X[:, -1] ** 2


# The first four served for tuning.
FAILING = {
    "Bowl, half plane": Failing(2, _bowl, lambda X: X.sum(axis=1) - 1.4),
    "Bowl, disk": Failing(2, _bowl, lambda X: 0.3 - np.linalg.norm(X - 0.75, axis=1)),
    "Bowl, 4 inputs": Failing(4, _bowl, lambda X: X[:, 0] * X[:, 1] + X[:, 2] - 1),
    "Bowl, at random": Failing(3, _bowl, lambda X: -np.ones(len(X)), 0.2),
    "Waves, too high": Failing(2, _waves, lambda X: X[:, 1] - 0.7),
    "Waves, curved edge": Failing(3, _waves, lambda X: X[:, 1] ** 2 + X[:, 2] ** 2 - 1),
    "Waves, at random": Failing(3, _waves, lambda X: -np.ones(len(X)), 0.2),
}


def _error(function: Callable, X: np.ndarray, test: np.ndarray, seed: int) -> float:
    truth = function(test)
    return np.sqrt(np.mean((brnn(X, function(X), seed).predict(test) - truth) ** 2)) / truth.std()


def on_a_box(name: str, seed: int, method: str) -> list[float]:
    function = simulator(name)
    bounds = [tuple(each.icdf(np.array([0.001, 0.999]))) for each in function.prob_input.marginals]
    n = RUNS_PER_INPUT * len(bounds)
    X = (
        initial_design(bounds, n, random_state=seed)
        if method == "ours"
        else hypercube(bounds, n, seed)
    )
    return [_error(function, X, hypercube(bounds, 2000, 1000 + seed), seed)]


def on_a_mixture(name: str, seed: int, method: str) -> list[float]:
    """Each seed has its own response: a sum of three random waves."""
    (parts, low, high), rng = MIXTURES[name], np.random.default_rng(seed)
    directions, phases = rng.normal(0, 2.5, (parts, 3)), rng.uniform(0, 6, 3)
    rows = rng.dirichlet(np.ones(parts), 50_000)
    rows, n = rows[((low <= rows) & (rows <= high)).all(axis=1)], RUNS_PER_INPUT * (parts - 1)
    X = rows[-n:]
    if method == "ours":
        X = initial_design(
            [(low, high)] * parts, n, constraints=[([1] * parts, 1, 1)], random_state=seed
        )
    return [_error(lambda X: np.sin(X @ directions + phases).sum(axis=1), X, rows[:2000], seed)]


def with_failures(name: str, seed: int, method: str) -> list[float]:
    """The gap to the best value that runs, and the share of suggestions that failed."""
    problem, rng = FAILING[name], np.random.default_rng(seed)
    bounds, batch = [(0, 1)] * problem.n_inputs, 4 if seed % 2 else 2

    def run(X: np.ndarray) -> np.ndarray:
        failed = (problem.fails(X) > 0) | (rng.random(len(X)) < problem.chance)
        return np.where(failed, np.nan, problem.function(X))

    y = run(X := hypercube(bounds, RUNS_PER_INPUT * problem.n_inputs, seed))
    for _ in range(ADDED // batch):
        kept = ~np.isnan(y) | (method != "dropped")
        targets = np.nan_to_num(y, nan=np.nanmax(y)) if method == "worst" else y
        model = brnn(X[kept], targets[kept], seed)
        new = suggest(model, bounds, batch, goal="minimize", random_state=seed + len(X))
        X, y = np.vstack([X, new]), np.append(y, run(new))
    return [np.nanmin(y) - _optimum(problem), np.isnan(y[-ADDED:]).mean()]


def _optimum(problem: Failing) -> float:
    rows = hypercube([(0, 1)] * problem.n_inputs, 5000, 0)
    start = rows[np.where(problem.fails(rows) > 0, np.inf, problem.function(rows)).argmin()]
    runs = {"type": "ineq", "fun": lambda x: -problem.fails(x[None])}
    bounds = [(0, 1)] * problem.n_inputs
    return minimize(
        lambda x: problem.function(x[None])[0], start, bounds=bounds, constraints=runs, tol=1e-12
    ).fun


PARTS = {
    "box": (on_a_box, BOXES, ["ours", "hypercube"]),
    "mixture": (on_a_mixture, MIXTURES, ["ours", "random"]),
    "failures": (with_failures, FAILING, ["ours", "dropped", "worst"]),
}


def evaluate(part: str, problem: str, seed: int, method: str) -> list[dict]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        figures = PARTS[part][0](problem, seed, method)
    return [dict(zip(COLUMNS, [part, problem, seed, method, *figures], strict=False))]


def tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    parts = dict(list(results.groupby("part")))
    errors = pd.concat([parts["box"], parts["mixture"]])
    errors["value"] = errors["value"].clip(lower=FLOORS["exact"])
    errors["ours"] = errors["method"] == "ours"
    means = errors.pivot_table("value", ["part", "problem"], "ours", gmean)
    ratios, first = means[True] / means[False], {}
    aside = ratios["box"].index.isin(SET_ASIDE)
    for title, own in {
        "Boxes, set aside": ratios["box"][aside],
        "Other boxes": ratios["box"][~aside],
        "Mixtures": ratios["mixture"],
    }.items():
        first[title] = {"Problems": len(own), "Error": gmean(own), "Worst": own.max()}
    by_method = parts["failures"].groupby(["problem", "method"])
    cells = by_method["value"].median().map("{:.2g}".format) + by_method["failed"].mean().map(
        " ({:.0%})".format
    )
    titles = {"ours": "Kept, and empty", "dropped": "Dropped", "worst": "Scored as the worst"}
    return {
        "first_design": pd.DataFrame.from_dict(first, orient="index").rename_axis("First design"),
        "failed_runs": cells.unstack()
        .loc[list(FAILING), list(titles)]
        .rename(columns=titles)
        .rename_axis("Failed runs"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    tasks = {
        task: task
        for part, (_, problems, methods) in PARTS.items()
        for task in product([part], problems, range(SEEDS), methods)
    }
    results = run_missing(
        evaluate, tasks, COLUMNS, RESULTS / "campaigns.csv", parser.parse_args().jobs
    )
    print(*tables(results).values(), sep="\n")


if __name__ == "__main__":
    main()
