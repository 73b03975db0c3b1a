"""The worst test error of the paper's three networks, by method and seed."""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sklearn_brnn import BayesianRegularizedMLPRegressor, HiddenSizeSearch
from sklearn_brnn.datasets import load_peeling

from .peers import TRAINBR, brnn, matern_gp
from .records import RESULTS, run_missing

PAPER = TRAINBR | {"scaling": "max", "n_restarts": 15, "combine": "best", "max_iter": 2000}
TARGETS = [[0, 1], [0, 2], [3, 4]]
PAPER_SIZES = [6, 8, 5]


def networks() -> Iterator[tuple[np.ndarray, ...]]:
    peeling = load_peeling()
    train, test = peeling.train_indices, peeling.test_indices
    for columns in TARGETS:
        X, Y = peeling.data, peeling.target[:, columns]
        yield X[train], Y[train], X[test], Y[test]


def searched(X, Y, seed, size):
    estimator = BayesianRegularizedMLPRegressor(**PAPER, random_state=seed)
    return HiddenSizeSearch(estimator, criterion="mse").fit(X, Y)


def given(X, Y, seed, size, activation="tanh"):
    return brnn(X, Y, seed, **PAPER | {"hidden_layer_sizes": size, "activation": activation})


METHODS = {
    "The paper's protocol, sizes searched": searched,
    "The paper's settings and sizes": given,
    "The same with linear activations": lambda *arguments: given(*arguments, "identity"),
    "Our defaults": lambda X, Y, seed, size: brnn(X, Y, seed),
    "Gaussian process": lambda X, Y, seed, size: matern_gp(X, Y, seed),
}
SEEDS = {"The paper's protocol, sizes searched": 4}  # Each is 48 fits.


def evaluate(method: str, seed: int) -> list[dict]:
    errors, covered, models = [], [], []
    for (X, Y, X_test, Y_test), size in zip(networks(), PAPER_SIZES, strict=True):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = METHODS[method](X, Y, seed, size)
        models.append(getattr(model, "best_estimator_", model))
        lower, upper = model.predict_interval(X_test, 0.95)
        errors.append(100 * np.abs(model.predict(X_test) / Y_test - 1))
        covered.append((lower <= Y_test) & (Y_test <= upper))
    record = {"method": method, "seed": seed, "worst": np.max(errors), "cover95": np.mean(covered)}
    if METHODS[method] is searched:
        each = [f"{m.hidden_layer_sizes_[0]} {m.effective_params_:.1f} {m.n_iter_}" for m in models]
        record["units_gamma_epochs"] = ";".join(each)
    return [record]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    tasks = {
        (method, seed): (method, seed)
        for method in METHODS
        for seed in range(SEEDS.get(method, 10))
    }
    columns, path = (
        ["method", "seed", "worst", "cover95", "units_gamma_epochs"],
        RESULTS / "peeling_study.csv",
    )
    table = run_missing(evaluate, tasks, columns, path, parser.parse_args().jobs)
    print(table.groupby("method")["worst"].agg(["min", "median", "max"]))


if __name__ == "__main__":
    main()
