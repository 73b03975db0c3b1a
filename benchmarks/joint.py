"""Whether intervals for differences and for Sobol indices hold, and what `in_domain` passes."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from sklearn_brnn.inspection import sobol_indices

from .peers import brnn
from .problems import SET_ASIDE, simulator, simulator_problems
from .records import RESULTS, run_missing

COLUMNS = ["check", "problem", "draw", "figure", "value"]
PAIRS = 200
NEAR = 0.1  # Of the way from one design to another.
RUNS_PER_INPUT, SOBOL_DRAWS = (10, 20), 5
G_WEIGHTS = np.array([0, 1, 4.5, 9, 99, 99])


def differences(name: str, draw: int) -> dict[str, float]:
    """The share of 95% intervals that hold the true difference between two designs."""
    (problem,) = [each for each in simulator_problems() if f"{each.suite}: {each.name}" == name]
    X, y, X_test, *_ = problem.split(draw)
    model, A, B = brnn(X, y, draw), X_test[:PAIRS], X_test[-PAIRS:]
    figures, function = {"in_domain": model.in_domain(X_test).mean()}, simulator(problem.source)
    at_A = model.sample_y(A, 1000)
    for figure, other in [("far", B), ("near", A + NEAR * (B - A))]:
        lower, upper = np.quantile(model.sample_y(other, 1000) - at_A, [0.025, 0.975], axis=1)
        true = function(other) - function(A)
        figures[figure] = np.mean((lower <= true) & (true <= upper))
    return figures


def ishigami(X: np.ndarray) -> np.ndarray:
    return np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2


def g_function(X: np.ndarray) -> np.ndarray:
    return np.prod((np.abs(4 * X - 2) + G_WEIGHTS) / (1 + G_WEIGHTS), axis=1)


def borehole(X: np.ndarray) -> np.ndarray:
    rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
    log_ratio = np.log(r / rw)
    return 2 * np.pi * Tu * (Hu - Hl) / (log_ratio * (1 + Tu / Tl) + 2 * L * Tu / (rw**2 * Kw))


BOREHOLE_BOX = [
    (0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110),
    (63.1, 116), (700, 820), (1120, 1680), (9855, 12_045),
]  # fmt: skip
SENSITIVITY = {
    "Ishigami": (ishigami, [(-np.pi, np.pi)] * 3),
    "Borehole": (borehole, BOREHOLE_BOX),
    "g-function": (g_function, [(0, 1)] * len(G_WEIGHTS)),
}


def true_indices(name: str) -> np.ndarray:
    function, bounds = SENSITIVITY[name]
    dists = [stats.uniform(low, high - low) for low, high in bounds]
    found = stats.sobol_indices(func=lambda X: function(X.T), n=2**17, dists=dists, random_state=0)
    return np.clip([found.first_order, found.total_order], 0, 1)


def sobol(case: str, draw: int) -> dict[str, float]:
    name, runs = case.split(", ")
    function, bounds = SENSITIVITY[name]
    unit = stats.qmc.LatinHypercube(len(bounds), seed=draw).random(int(runs) * len(bounds))
    X = stats.qmc.scale(unit, *np.array(bounds).T)
    found = sobol_indices(brnn(X, function(X), draw), bounds, random_state=draw)
    lower, upper = np.swapaxes([found.first_order_interval, found.total_order_interval], 0, 1)
    true = true_indices(name)
    return {"cover": np.mean((lower <= true) & (true <= upper)), "width": np.mean(upper - lower)}


def evaluate(check: str, problem: str, draw: int) -> list[dict]:
    with threadpool_limits(1):
        figures = {"differences": differences, "sobol": sobol}[check](problem, draw)
    rows = [[check, problem, draw, *pair] for pair in figures.items()]
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=RESULTS / "joint.csv")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    aside = [each for each in simulator_problems("exact", "noisy") if each.source in SET_ASIDE]
    tasks = [("differences", f"{problem.suite}: {problem.name}", 0) for problem in aside]
    cases = [f"{name}, {runs}" for name, runs in product(SENSITIVITY, RUNS_PER_INPUT)]
    tasks += product(["sobol"], cases, range(SOBOL_DRAWS))
    results = run_missing(evaluate, {t: t for t in tasks}, COLUMNS, options.output, options.jobs)
    print(results.groupby(["check", "figure"])["value"].agg(["mean", "min"]).to_string())


if __name__ == "__main__":
    main()
