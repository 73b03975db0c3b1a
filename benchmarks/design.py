"""`suggest` beside a Latin hypercube and expected improvement. A rerun does what the CSV lacks."""

import argparse
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm, qmc
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from .optima import FOR_TUNING, PROBLEMS, Optimization
from .peers import VERSIONS, brnn, matern_gp
from .problems import simulator
from .records import RESULTS, run_missing
from .releases import package

BATCH, BATCHES, SEEDS = 4, 4, 20
FIRST_RUNS_PER_INPUT = 5
EXPLORED = ["Borehole", "Franke1", "Ishigami", "McLainS1", "Piston", "Webster2D"]
COLUMNS = ["goal", "problem", "seed", "method", "value", "seconds"]


def hypercube(bounds: list, n_runs: int, seed: int) -> np.ndarray:
    return qmc.scale(qmc.LatinHypercube(len(bounds), seed=seed).random(n_runs), *np.array(bounds).T)


def ours(problem: Optimization, X: np.ndarray, seed: int, version: str | None) -> np.ndarray:
    suggest = package(version, ".design").suggest
    for _ in range(BATCHES):
        Y = problem(X)
        limits = dict.fromkeys(range(1, Y.shape[1]), (None, 0))
        options = {"goal": "minimize", "limits": limits, "random_state": seed + len(X)}
        X = np.vstack([X, suggest(brnn(X, Y, seed, version), problem.bounds, BATCH, **options)])
    return X


def ego(problem: Optimization, X: np.ndarray, seed: int) -> np.ndarray:
    """smt's, with its own way to form a batch. It takes no limits."""
    from smt.applications import EGO  # Slow to import.
    from smt.design_space import DesignSpace
    from smt.surrogate_models import KRG

    space = DesignSpace(np.array(problem.bounds, dtype=float), seed=seed)
    surrogate = KRG(design_space=space, print_global=False, n_start=3, seed=seed)
    search = EGO(n_iter=BATCHES, n_parallel=BATCH, xdoe=X, surrogate=surrogate, seed=seed)
    return search.optimize(fun=problem)[3]


def _improvement(models: list, best: float, X: np.ndarray) -> np.ndarray:
    """Expected improvement times the chance of being feasible, or that chance alone at first."""
    (mean, std), *limits = (model.predict(X, return_std=True) for model, _ in models)
    zeros = [zero for _, zero in models[1:]]
    chance = np.prod([norm.cdf(z, m, s) for z, (m, s) in zip(zeros, limits, strict=True)], axis=0)
    if np.isinf(best):
        return chance
    z = (best - mean) / std
    return chance * std * (z * norm.cdf(z) + norm.pdf(z))


def constrained_improvement(problem: Optimization, X: np.ndarray, seed: int) -> np.ndarray:
    """On the benchmark's Matern GP. Within a batch, it believes its own predictions."""
    rng = np.random.default_rng(seed)
    for _ in range(BATCHES):
        peers = matern_gp(X, problem(X), seed).models
        scaler = peers[0].inputs
        Z, box = scaler.transform(X), scaler.transform(np.array(problem.bounds).T)
        T = (problem(X) - [peer.centre for peer in peers]) / [peer.spread for peer in peers]
        zeros = np.array([-peer.centre / peer.spread for peer in peers])
        fixed = [clone(p.model).set_params(kernel=p.model.kernel_, optimizer=None) for p in peers]
        for _ in range(BATCH):
            models = [(gp.fit(Z, t), zero) for gp, t, zero in zip(fixed, T.T, zeros, strict=True)]
            best = T[(T[:, 1:] <= zeros[1:]).all(axis=1), 0].min(initial=np.inf)
            z = _maximize(partial(_improvement, models, best), box, rng)
            Z, T = np.vstack([Z, z]), np.vstack([T, [gp.predict(z[None])[0] for gp in fixed]])
        X = scaler.inverse_transform(Z)
    return X


def _maximize(function, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    points = rng.uniform(*box, (5000, box.shape[1]))
    values = function(points)

    def loss(z: np.ndarray) -> float:
        return -function(z[None])[0] / (values.max() or 1)

    return minimize(loss, points[values.argmax()], bounds=box.T, options={"maxfun": 150}).x


def optimized(name: str, seed: int, method: str) -> float:
    """The gap between the best feasible run and the optimum."""
    problem = (PROBLEMS | FOR_TUNING)[name]
    n_first = FIRST_RUNS_PER_INPUT * len(problem.bounds)
    X = hypercube(problem.bounds, n_first + BATCH * BATCHES * (method == "hypercube"), seed)
    peer = ego if problem(X).shape[1] == 1 else constrained_improvement
    if method in VERSIONS:
        X = ours(problem, X, seed, VERSIONS[method])
    elif method == "peer":
        X = peer(problem, X, seed)
    Y = problem(X)
    return Y[(Y[:, 1:] <= 0).all(axis=1), 0].min(initial=np.inf) - problem.optimum


def explored(name: str, seed: int, method: str) -> float:
    """Our test error, after the first runs are doubled in four batches or by a larger hypercube."""
    function = simulator(name)
    bounds = [each.icdf(np.array([0.001, 0.999])) for each in function.prob_input.marginals]
    n_runs = 2 * FIRST_RUNS_PER_INPUT * len(bounds)
    X = hypercube(bounds, n_runs if method == "hypercube" else n_runs // 2, seed)
    fit = partial(brnn, seed=seed, version=VERSIONS.get(method))
    suggest = package(VERSIONS.get(method), ".design").suggest
    for batches_left in range(BATCHES * (method in VERSIONS), 0, -1):
        n = (n_runs - len(X)) // batches_left
        X = np.vstack([X, suggest(fit(X, function(X)), bounds, n, random_state=len(X))])
    test = hypercube(bounds, 2000, 1000 + seed)
    return np.sqrt(np.mean((fit(X, function(X)).predict(test) - function(test)) ** 2))


def evaluate(goal: str, name: str, seed: int, method: str) -> list[dict]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        began = perf_counter()
        value = {"minimize": optimized, "explore": explored}[goal](name, seed, method)
    return [
        dict(zip(COLUMNS, [goal, name, seed, method, value, perf_counter() - began], strict=True))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=[*VERSIONS, "peer", "hypercube"])
    parser.add_argument("--output", type=Path, default=RESULTS / "design.csv")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    explorers = sorted(set(options.methods) - {"peer"})
    tasks = [
        *product(["minimize"], PROBLEMS, range(SEEDS), options.methods),
        *product(["explore"], EXPLORED, range(SEEDS), explorers),
    ]
    tasks = {task: task for task in tasks}
    results = run_missing(evaluate, tasks, COLUMNS, options.output, options.jobs)
    print(results.pivot_table("value", ["goal", "problem"], "method", "median").to_string())


if __name__ == "__main__":
    main()
