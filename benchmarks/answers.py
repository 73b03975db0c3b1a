"""Whether the chances that `recommend` gives are honest, and the intervals of `infer_inputs`."""

import argparse
import warnings
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from sklearn_brnn.design import recommend
from sklearn_brnn.inspection import infer_inputs

from .curves import dose, hardening, oscillator, pulse
from .design import hypercube
from .peers import brnn
from .problems import SET_ASIDE, simulator, simulator_problems
from .records import RESULTS, run_missing

COLUMNS = ["part", "problem", "setting", "seed", "method", "claimed", "true", "size", "seconds"]
# Noise as a share of the target's standard deviation, and scatter as one of each input's range.
RECIPES = {"Exact": (0, 0), "Noisy": (0.05, 0), "Exact, with scatter": (0, 0.05)}
RECIPE_SEEDS, MOST_INPUTS = 4, 10
# Inputs and targets. The oscillator and the dose served for development.
MEASURED = {
    "Oscillator": (3, partial(oscillator, n_points=50)),
    "Dose": (4, partial(dose, n_points=50)),
    "Pulse": (3, partial(pulse, n_points=50)),
    "Hardening": (4, partial(hardening, n_points=50)),
    "Oscillator, 12 points": (3, partial(oscillator, n_points=12)),
    "Oscillator, 4 points": (3, partial(oscillator, n_points=4)),
}
# The noise of the runs, and that of the measurement.
MEASUREMENTS = {"Exact": (0, 0), "Noisy measurement": (0, 0.02), "All noisy": (0.05, 0.05)}
MEASURED_SEEDS, MEASURED_RUNS_PER_INPUT = 16, 10


def recipe(name: str, setting: str, seed: int) -> dict[str, list]:
    """Come as close as a limit on the simulator allows to a point where that limit is broken.

    "Predicted" is the optimum of the prediction, which knows nothing of errors or scatter.
    """
    function, (noise, scatter), rng = simulator(name), RECIPES[setting], np.random.default_rng(seed)
    ends = np.array([each.icdf(np.array([0.001, 0.999])) for each in function.prob_input.marginals])

    def simulate(U: np.ndarray) -> np.ndarray:
        return function(ends[:, 0] + np.clip(U, 0, 1) * np.ptp(ends, axis=1))

    bounds = [(0, 1)] * len(ends)
    values = (sign := (-1) ** (seed // 2)) * simulate(many := hypercube(bounds, 2000, 1000 + seed))
    limit, noise = np.median(values), noise * values.std()
    wanted = many[np.argsort(values)[int(0.9 * len(many))]]
    U = hypercube(bounds, (5, 10)[seed % 2] * len(ends), seed)
    y = sign * simulate(U) + rng.normal(0, noise, len(U))
    model = brnn(U, np.column_stack([((U - wanted) ** 2).sum(axis=1), y]), seed)
    options = {"goal": "minimize", "limits": {1: (None, limit)}, "random_state": seed}
    figures = {}
    for method, own in {
        "Ours": {"scatter": [scatter] * len(ends)},
        "Predicted": {"probability": 0.5},
    }.items():
        began = perf_counter()
        result = recommend(model, bounds, **options, **own)
        seconds = perf_counter() - began
        made = sign * simulate(result.X + rng.normal(0, scatter, (4000, len(ends))))
        passed = np.mean(made + rng.normal(0, noise, len(made)) <= limit)
        margin = (limit - made.mean()) / values.std()
        figures[method] = [result.probability[0], passed, margin, seconds]
    return figures


def inverse(name: str, setting: str, seed: int) -> dict[str, list]:
    """The share of the true inputs that 95% intervals hold, and those intervals' median width."""
    (n_inputs, function), rng = MEASURED[name], np.random.default_rng(seed)
    bounds, truth = [(0, 1)] * n_inputs, rng.random(n_inputs)
    Y = function(U := hypercube(bounds, MEASURED_RUNS_PER_INPUT * n_inputs, seed))
    of_runs, noise = np.multiply(MEASUREMENTS[setting], np.sqrt(Y.var(axis=0).mean()))
    model = brnn(U, Y + rng.normal(0, of_runs, Y.shape), seed)
    measured = function(truth[None])[0] + rng.normal(0, noise, Y.shape[1])

    def drawn() -> np.ndarray:
        std = noise if noise != of_runs else None
        draws = infer_inputs(model, measured, bounds, noise_std=std, random_state=seed)
        return np.quantile(draws, [0.025, 0.975], axis=0)

    def fitted() -> np.ndarray:
        start = U[np.linalg.norm(Y - measured, axis=1).argmin()]
        found = least_squares(lambda u: model.predict(u[None])[0] - measured, start, bounds=(0, 1))
        variance = max(2 * found.cost / (len(measured) - n_inputs), noise**2)
        precision = found.jac.T @ found.jac / variance + 12 * np.eye(n_inputs)  # With the box's.
        return found.x + np.outer([-1.96, 1.96], np.sqrt(np.linalg.inv(precision).diagonal()))

    figures = {}
    for method, find in {"Ours": drawn, "Least squares": fitted}.items():
        began, (lower, upper) = perf_counter(), find()
        covered = np.mean((lower <= truth) & (truth <= upper))
        figures[method] = [0.95, covered, np.median(upper - lower), perf_counter() - began]
    return figures


def evaluate(part: str, problem: str, setting: str, seed: int) -> list[dict]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        figures = {"recipe": recipe, "inverse": inverse}[part](problem, setting, seed)
    return [
        dict(zip(COLUMNS, [part, problem, setting, seed, method, *own], strict=True))
        for method, own in figures.items()
    ]


def simulators() -> list[str]:
    names = sorted({problem.source for problem in simulator_problems()})
    return [name for name in names if len(simulator(name).prob_input.marginals) <= MOST_INPUTS]


def tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    recipes, inverses = (results[results["part"] == part] for part in ("recipe", "inverse"))
    rows = {}
    for (title, aside), setting in product({"set aside": True, "others": False}.items(), RECIPES):
        own = recipes[
            (recipes["problem"].isin(SET_ASIDE) == aside) & (recipes["setting"] == setting)
        ]
        ours, predicted = (own[own["method"] == method] for method in ("Ours", "Predicted"))
        sure = ours[ours["claimed"] >= 0.9]
        rows[f"{setting}, {title}"] = {
            "Designs": len(ours),
            "Given 90%": len(sure),
            "Those pass": 100 * sure["true"].mean(),
            "Predicted optimum passes": 100 * predicted["true"].mean(),
        }
    by_cell = inverses.groupby(["problem", "setting", "method"])["true"].mean().unstack()
    cells = by_cell["Ours"].map("{:.0%}".format) + by_cell["Least squares"].map(" ({:.0%})".format)
    return {
        "recommended": pd.DataFrame.from_dict(rows, orient="index").rename_axis("Recommended"),
        "inferred": cells.unstack().loc[list(MEASURED), list(MEASUREMENTS)].rename_axis("Inferred"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    tasks = [
        *product(["recipe"], simulators(), RECIPES, range(RECIPE_SEEDS)),
        *product(["inverse"], MEASURED, MEASUREMENTS, range(MEASURED_SEEDS)),
    ]
    tasks, jobs = {task: task for task in tasks}, parser.parse_args().jobs
    results = run_missing(evaluate, tasks, COLUMNS, RESULTS / "answers.csv", jobs)
    print(*tables(results).values(), sep="\n")


if __name__ == "__main__":
    main()
