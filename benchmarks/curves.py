"""Simulators whose result is a curve or a field, with inputs from 0 to 1."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import qmc

from .problems import Problem, Split

TEST_RUNS = 300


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


# Inputs, runs and points.
SHAPES = {
    oscillator: (3, 60, 50),
    pulse: (3, 60, 50),
    hardening: (4, 60, 50),
    dose: (4, 60, 50),
    plate: (4, 200, 5000),
}


def curve_problems() -> list[Problem]:
    return [
        Problem(
            "curves", f.__name__, f"{f.__name__}, {kind}", 1, partial(curve_split, f, *shape, noise)
        )
        for f, shape in SHAPES.items()
        for kind, noise in [("exact", 0.0), ("noisy", 0.1)]
    ]
