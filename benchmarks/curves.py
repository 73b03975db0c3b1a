"""Simulators whose result is a curve or a field, beside a GP on principal components."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import qmc
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

from .peers import OURS, matern_gp
from .problems import Problem, Split
from .records import RESULTS, run_missing

TEST_RUNS = 300
COMPONENTS = (6, 12)
COLUMNS = ["problem", "draw", "method", "rmse", "cover95", "outputs"]


def oscillator(U: np.ndarray, n_points: int) -> np.ndarray:
    """A damped spring, let go from rest, by amplitude, damping and frequency."""
    t, (a, b, c) = np.linspace(0, 4, n_points), U.T[..., None]
    return (1 + a) * np.exp(-(0.2 + 0.8 * b) * t) * np.cos((2 + 2 * c) * t)


def pulse(U: np.ndarray, n_points: int) -> np.ndarray:
    """A peak that moves and widens. It has no short basis, and flat tails."""
    t, (a, b, c) = np.linspace(0, 1, n_points), U.T[..., None]
    return (1 + a) * np.exp(-(((t - 0.35 - 0.3 * b) / (0.08 + 0.06 * c)) ** 2))


def hardening(U: np.ndarray, n_points: int) -> np.ndarray:
    """Stress against strain, with a rounded yield point that moves."""
    strain, (a, b, c, d) = np.linspace(0.02, 1, n_points), U.T[..., None]
    elastic, plastic = (6 + 4 * a) * strain, (1 + b) * (1 + (1 + 3 * c) * strain) ** (0.1 + 0.3 * d)
    return (elastic**-6 + plastic**-6) ** (-1 / 6)


def dose(U: np.ndarray, n_points: int) -> np.ndarray:
    """A drug's concentration, by rates of uptake and removal, volume, and an idle input."""
    t, (a, b, c, _) = np.linspace(0.2, 12, n_points), U.T[..., None]
    uptake, removal = 1 + 2 * a, 0.1 + 0.4 * b
    return uptake / (uptake - removal) * (np.exp(-removal * t) - np.exp(-uptake * t)) / (1 + 2 * c)


def plate(U: np.ndarray, n_points: int) -> np.ndarray:
    """The temperature of a plate with a hot spot that moves, and a warm edge."""
    x, y = np.mgrid[0 : 1 : n_points // 50 * 1j, 0:1:50j].reshape(2, -1)
    a, b, c, d = U.T[..., None]
    squares = (x - 0.35 - 0.3 * a) ** 2 + (y - 0.35 - 0.3 * b) ** 2
    return 20 + (30 + 30 * c) / (1 + squares / 0.15) + 15 * d * x**2


def curve_split(
    function: Callable, n_inputs: int, n_runs: int, n_points: int, noise: float, draw: int
) -> Split:
    rng = np.random.default_rng([n_runs, draw])
    design = qmc.LatinHypercube(n_inputs, seed=rng).random(n_runs)
    U = np.vstack([design, rng.random((TEST_RUNS, n_inputs))])
    truth = function(U, n_points)
    y = truth + noise * np.sqrt(truth.var(axis=0).mean()) * rng.standard_normal(truth.shape)
    return Split(U[:n_runs], y[:n_runs], U[n_runs:], y[n_runs:], truth[n_runs:])


# Inputs, which lie between 0 and 1, runs and points.
SHAPES = {
    oscillator: (3, 60, 50),
    pulse: (3, 60, 50),
    hardening: (4, 60, 50),
    dose: (4, 60, 50),
    plate: (4, 200, 5000),
}


def curve_problems() -> list[Problem]:
    """The basis was developed on draw 0, so the benchmark takes later ones."""
    return [
        Problem(
            "curves",
            f.__name__,
            f"{f.__name__}, {kind}",
            1 if f is plate else 2,
            partial(curve_split, f, *shape, noise),
        )
        for f, shape in SHAPES.items()
        for kind, noise in [("exact", 0.0), ("noisy", 0.1)]
    ]


def evaluate(problem: Problem, draw: int, method: str) -> list[dict]:
    X, y, X_test, y_test, truth = problem.split(draw)
    record = {"problem": problem.name, "draw": draw, "method": method}
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if method in OURS:
            model = OURS[method](X, y, draw)
            lower, upper = model.predict_interval(X_test)
            record["cover95"] = np.mean((lower <= y_test) & (y_test <= upper))
            record["outputs"] = model._model.networks.network.n_outputs
            predictions = [model.predict(X_test)]
        else:  # With the better count of components, in hindsight.
            pca = PCA(max(COMPONENTS), svd_solver="full").fit(y)
            amounts = matern_gp(X, pca.transform(y), draw, starts=3 if len(X) < 100 else 1).predict(
                X_test
            )
            predictions = [pca.mean_ + amounts[:, :n] @ pca.components_[:n] for n in COMPONENTS]
    return [record | {"rmse": min(np.sqrt(np.mean((each - truth) ** 2)) for each in predictions)}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=RESULTS / "curves.csv")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    tasks = {
        (problem.name, draw, method): (problem, draw, method)
        for problem in curve_problems()[::-1]
        for draw in range(1, 1 + problem.draws)
        for method in (*OURS, "gp_on_components")
    }
    results = run_missing(evaluate, tasks, COLUMNS, options.output, options.jobs)
    print(results.pivot_table("rmse", "problem", "method").to_string())


if __name__ == "__main__":
    main()
