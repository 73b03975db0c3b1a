"""The small suite and the UCI suite."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.datasets import load_diabetes

from . import functions as f

Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Problem(NamedTuple):
    """`split(draw)` gives X_train, y_train, X_test, y_test."""

    suite: str
    name: str
    draws: int
    split: Callable[[int], Split]


# Function, inputs, training rows, and noise as a share of the function's standard deviation.
GENERATED = {
    "borehole": (f.borehole, 8, 40, 0),
    "borehole_noisy": (f.borehole, 8, 80, 0.05),
    "piston": (f.piston, 7, 70, 0),
    "piston_noisy": (f.piston, 7, 70, 0.05),
    "circuit": (f.circuit, 6, 35, 0),
    "ishigami": (f.ishigami, 3, 120, 0),
    "ishigami_noisy": (f.ishigami, 3, 200, 0.1),
    "friedman": (f.friedman, 10, 100, 0),
    "friedman_noisy": (f.friedman, 10, 100, 0.2),
    "branin": (f.branin, 2, 35, 0),
    "robot_arm_noisy": (f.robot_arm, 4, 80, 0.03),
    "fast_sine": (f.fast_sine, 1, 40, 0),
    "fast_sine_noisy": (f.fast_sine, 1, 40, 0.2),
    "slow_sine": (f.slow_sine, 1, 12, 0),
    "slow_sine_noisy": (f.slow_sine, 1, 8, 0.15),
    "kink": (f.kink, 2, 40, 0),
    "kink_noisy": (f.kink, 2, 60, 0.1),
    "bowl_noisy": (f.bowl, 2, 8, 0.1),
    "factorial_noisy": (f.bowl, 3, 8, 0.05),
    "sparse_linear_noisy": (f.sparse_linear, 20, 50, 0.2),
    "pure_noise": (f.nothing, 5, 50, 1),
    "step_response_noisy": (f.step_response, 3, 60, 0.03),
}
# Training rows, targets and draws.
TABLES = {
    "airfoil": (300, 1, 5),
    "auto_mpg": (100, 1, 5),
    "energy_2targets": (200, 2, 5),
    "jersey": (120, 3, 3),
    "nems_fem": (150, 20, 3),
    "qsar_fish": (200, 1, 5),
    "real_estate": (150, 1, 5),
    "servo": (120, 1, 10),
    "slump": (75, 3, 10),
    "tecator": (120, 3, 3),
}
NIST = {"Eckerle4": 28, "Gauss1": 150, "Hahn1": 150, "MGH17": 26, "Misra1a": 10, "Thurber": 30}
UCI = {
    "yacht": ("yacht", 20),
    "energy": ("energy", 20),
    "concrete": ("concrete", 20),
    "wine": ("wine-quality-red", 20),
    "kin8nm": ("kin8nm", 5),
    "naval": ("naval-propulsion-plant", 5),
    "power": ("power-plant", 5),
    "protein": ("protein-tertiary-structure", 1),
}


def generated_split(name: str, draw: int, n_rows: int | None = None) -> Split:
    """A Latin hypercube or a two-level design to train on, and 1,000 random points to test."""
    function, n_inputs, usual_rows, noise = GENERATED[name]
    n_rows = n_rows or usual_rows
    rng = np.random.default_rng([crc32(name.encode()), draw])
    design = qmc.LatinHypercube(n_inputs, seed=rng).random(n_rows)
    if name.startswith("factorial"):
        design = np.array(list(product([0.0, 1.0], repeat=n_inputs)))
    X, y = function(np.vstack([design, rng.random((1000, n_inputs))]))
    spread = y.std(axis=0) if y.any() else 1
    y = y + noise * spread * rng.standard_normal(y.shape)
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def read_table(path: Path, n_targets: int = 1) -> f.Pair:
    table = pd.read_csv(path)
    X = pd.get_dummies(table.iloc[:, :-n_targets]).to_numpy(float)
    return X, table.iloc[:, -n_targets:].to_numpy(float).squeeze()


def random_split(load: Callable[[], f.Pair], n_rows: int, draw: int) -> Split:
    X, y = load()
    train, test = np.split(np.random.default_rng(draw).permutation(len(X)), [n_rows])
    return X[train], y[train], X[test], y[test]


def uci_split(folder: Path, draw: int) -> Split:
    def indices(name: str) -> np.ndarray:
        return np.loadtxt(folder / f"index_{name}.txt").astype(int)

    table = np.loadtxt(folder / "data.txt")
    X, y = table[:, indices("features")], table[:, indices("target")]
    test = indices(f"test_{draw}")
    return np.delete(X, test, axis=0), np.delete(y, test), X[test], y[test]


def generated_problems() -> list[Problem]:
    return [
        Problem("small", name, 20 if n_rows < 20 else 5, partial(generated_split, name))
        for name, (_, _, n_rows, _) in GENERATED.items()
    ]


def small_problems(data: Path) -> list[Problem]:
    sources = {"diabetes": (partial(load_diabetes, return_X_y=True), 200, 5)}
    for name, (n_rows, n_targets, draws) in TABLES.items():
        sources[name] = (partial(read_table, data / f"small/{name}.csv", n_targets), n_rows, draws)
    for name, n_rows in NIST.items():
        draws = 20 if n_rows < 50 else 5  # Few rows are left to test on.
        sources[name] = (partial(read_table, data / f"nist/{name}.csv"), n_rows, draws)
    return generated_problems() + [
        Problem("small", name, draws, partial(random_split, load, n_rows))
        for name, (load, n_rows, draws) in sources.items()
    ]


def uci_problems(data: Path) -> list[Problem]:
    return [
        Problem("uci", name, draws, partial(uci_split, data / "uci" / folder / "data"))
        for name, (folder, draws) in UCI.items()
    ]
