"""The problems of the accuracy benchmark: simulators, real tables and the UCI suite."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
import uqtestfuns
from scipy.stats import qmc
from sklearn.datasets import load_diabetes

Pair = tuple[np.ndarray, np.ndarray]


class Split(NamedTuple):
    """Errors are measured against `truth`, and intervals against `y_test`, which has the noise."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    truth: np.ndarray


class Problem(NamedTuple):
    suite: str
    source: str
    name: str
    draws: int
    split: Callable[[int], Split]


# Every third function and every third table, in sorted order. Nothing may be tuned on them, so
# this set never changes: a problem that is added later is for tuning.
SET_ASIDE = {
    "Alemazkoor2D", "CurrinSine", "Dette8D", "Flood", "Franke2", "Franke5", "Friedman6D",
    "HigdonSine", "LimPoly", "LinkletterSine", "McLainS3", "OTLCircuit", "RobotArm",
    "UndampedOscillator", "WingWeight", "Hahn1", "Thurber", "composite_design", "enso",
    "heating_value", "kin40k", "pol", "real_estate", "slump", "suzuki", "tree_mass",
}  # fmt: skip

# One gives a curve, and the other searches for a root at every point.
UNSUITED = {"CoffeeCup", "SolarCell"}
ANY_DIMENSION = {"Ackley": 3, "GenzCornerPeak": 3, "Rosenbrock": 3}
TEST_POINTS = 1000
# Runs per input, noise as a share of the function's standard deviation, then draws for up to 3
# inputs and for more.
SIMULATOR_SUITES = {
    "exact": ((5, 10), 0.0, 5, 3),
    "noisy": ((5, 10), 0.05, 3, 2),
    "dense": ((25, 100), 0.0, 2, 1),
}

# Training rows, targets and draws. Few test rows call for many draws.
TABLES = {
    "small/airfoil": (300, 1, 3),
    "small/auto_mpg": (100, 1, 5),
    "small/energy_2targets": (200, 2, 3),
    "small/jersey": (120, 3, 1),
    "small/nems_fem": (150, 20, 1),
    "small/qsar_fish": (200, 1, 3),
    "small/real_estate": (150, 1, 5),
    "small/servo": (120, 1, 8),
    "small/slump": (75, 3, 5),
    "small/tecator": (120, 3, 1),
    "nist/Eckerle4": (28, 1, 10),
    "nist/Gauss1": (150, 1, 3),
    "nist/Hahn1": (150, 1, 3),
    "nist/MGH17": (26, 1, 10),
    "nist/Misra1a": (10, 1, 10),
    "nist/Thurber": (30, 1, 10),
    "tables/composite_design": (10, 3, 10),
    "tables/enso": (120, 1, 5),
    "tables/gilgais": (200, 1, 3),
    "tables/heat_exchanger": (50, 1, 8),
    "tables/heating_value": (200, 1, 3),
    "tables/highway_mpg": (150, 1, 3),
    "tables/kin40k": (300, 1, 3),
    "tables/metals": (200, 1, 3),
    "tables/pol": (300, 1, 3),
    "tables/quakes": (300, 1, 3),
    "tables/salinity": (20, 1, 10),
    "tables/sml": (300, 1, 3),
    "tables/soybean": (200, 1, 3),
    "tables/suzuki": (70, 1, 8),
    "tables/topo": (36, 1, 10),
    "tables/tree_mass": (90, 1, 8),
}
# Its other targets are mostly empty.
COLUMNS_KEPT = {"tree_mass": ["species", "dbh", "wood"]}
UCI = {
    "yacht": ("yacht", 20),
    "energy": ("energy", 10),
    "concrete": ("concrete", 10),
    "wine": ("wine-quality-red", 10),
    "kin8nm": ("kin8nm", 2),
    "naval": ("naval-propulsion-plant", 1),
    "power": ("power-plant", 2),
    "protein": ("protein-tertiary-structure", 1),
}


def simulator(name: str) -> uqtestfuns.UQTestFun:
    if name in ANY_DIMENSION:
        return uqtestfuns.create(name, input_dimension=ANY_DIMENSION[name])
    return uqtestfuns.create(name)


def simulated_split(name: str, n_rows: int, noise: float, draw: int) -> Split:
    """A Latin hypercube of the function's own input distribution, and random points to test."""
    function, rng = simulator(name), np.random.default_rng([crc32(name.encode()), n_rows, draw])
    marginals = function.prob_input.marginals
    design = qmc.LatinHypercube(len(marginals), seed=rng).random(n_rows)
    unit = np.vstack([design, rng.random((TEST_POINTS, len(marginals)))])
    X = np.column_stack([each.icdf(u) for each, u in zip(marginals, unit.T, strict=True)])
    truth = function(X)
    y = truth + noise * truth.std() * rng.standard_normal(len(truth))
    return Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], truth[n_rows:])


def simulator_problems(*suites: str) -> list[Problem]:
    names = set(uqtestfuns.list_functions(tag="metamodeling", tabulate=False)) - UNSUITED
    problems = []
    for suite in suites or SIMULATOR_SUITES:
        runs_per_input, noise, many, few = SIMULATOR_SUITES[suite]
        for name, runs in product(sorted(names), runs_per_input):
            n_inputs = simulator(name).input_dimension
            split = partial(simulated_split, name, runs * n_inputs, noise)
            draws = many if n_inputs <= 3 else few
            problems.append(Problem(suite, name, f"{name}, {runs * n_inputs} runs", draws, split))
    return problems


def read_table(path: Path, n_targets: int = 1) -> Pair:
    table = pd.read_csv(path, usecols=COLUMNS_KEPT.get(path.stem)).dropna()
    X = pd.get_dummies(table.iloc[:, :-n_targets]).to_numpy(float)
    return X, table.iloc[:, -n_targets:].to_numpy(float).squeeze()


def random_split(load: Callable[[], Pair], n_rows: int, draw: int) -> Split:
    X, y = load()
    train, test = np.split(np.random.default_rng(draw).permutation(len(X)), [n_rows])
    return Split(X[train], y[train], X[test], y[test], y[test])


def uci_split(folder: Path, draw: int) -> Split:
    def indices(name: str) -> np.ndarray:
        return np.loadtxt(folder / f"index_{name}.txt").astype(int)

    table = np.loadtxt(folder / "data.txt")
    X, y = table[:, indices("features")], table[:, indices("target")]
    test = indices(f"test_{draw}")
    return Split(np.delete(X, test, axis=0), np.delete(y, test), X[test], y[test], y[test])


def table_problems(data: Path) -> list[Problem]:
    diabetes = partial(random_split, partial(load_diabetes, return_X_y=True), 200)
    yacht = partial(uci_split, data / "uci/yacht/data")
    problems = [
        Problem("tables", "diabetes", "diabetes", 3, diabetes),
        Problem("tables", "yacht", "yacht", 8, yacht),
    ]
    for file, (n_rows, n_targets, draws) in TABLES.items():
        path = data / f"{file}.csv"
        split = partial(random_split, partial(read_table, path, n_targets), n_rows)
        problems.append(Problem("tables", path.stem, path.stem, draws, split))
    return problems


def uci_problems(data: Path) -> list[Problem]:
    return [
        Problem("uci", name, name, draws, partial(uci_split, data / "uci" / folder / "data"))
        for name, (folder, draws) in UCI.items()
    ]
