"""Tables with a fault, or with something real that looks like one. Test rows are always sound."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from .curves import curve_split, dose, hardening, oscillator, pulse
from .problems import TEST_POINTS, Split, simulated_split

Builder = Callable[[int], Split]
Function = Callable[[np.ndarray], np.ndarray]


def smooth(U: np.ndarray) -> np.ndarray:
    return 2 + np.cos(4 * U[:, 0]) + U[:, 1] * (1 + U[:, -1]) + U.mean(axis=1) ** 2


def sampled(function: Function, n_rows: int, n_inputs: int, noise: float, draw: int) -> Split:
    rng = np.random.default_rng([n_rows, draw])
    return measured(function, rng.random((n_rows, n_inputs)), noise, rng)


def measured(function: Function, X: np.ndarray, noise: float, rng: np.random.Generator) -> Split:
    X_test = rng.random((TEST_POINTS, X.shape[1]))
    y, y_test = (rng.normal(function(each), noise) for each in (X, X_test))
    return Split(X, y, X_test, y_test, function(X_test))


def spoiled(build: Builder, field: str, cells: tuple, change: Function, draw: int) -> Split:
    table = getattr(split := build(draw), field).copy()
    table[cells] = change(table[cells])
    return split._replace(**{field: table})


def wide() -> dict[str, Builder]:
    """A few inputs matter, and the others can fit the noise."""
    shapes = product((30, 80), (50, 150))
    return {f"{n} rows, {d} inputs": partial(sampled, smooth, n, d, 0.1) for n, d in shapes}


def faults() -> dict[str, Builder]:
    rows, first = partial(sampled, smooth, 60, 3, 0.05), np.s_[:5,]
    targets = partial(partial, spoiled, rows, "y")
    inputs = partial(partial, spoiled, partial(sampled, smooth, 60, 3, 0), "X")
    return {
        "decimal slips": targets(first, lambda y: 10 * y),
        "offsets": targets(first, lambda y: y + np.array([3, -4, 5, 2, -3])),
        "dropouts": targets(first, np.zeros_like),
        "many codes": targets(np.s_[:16,], lambda y: np.full_like(y, 1e6)),
        "a region of codes": partial(failing_corner, rows),
        "codes in an input": inputs(np.s_[:5, 0], lambda x: np.full_like(x, -999)),
        "a slip in an input": inputs(np.s_[:1, 0], lambda x: 100 * (1 + x)),
    }


def failing_corner(build: Builder, draw: int) -> Split:
    split = build(draw)
    return split._replace(y=np.where(split.X[:, :2].sum(axis=1) > 1.5, 9999, split.y))


def lone_level(draw: int) -> Split:
    """One row has a level of its own, which is far the best."""
    split = sampled(smooth, 300, 2, 0.02, draw)
    old, new = (np.arange(len(X)) % 300 == 0 for X in (split.X, split.X_test))
    X, X_test = np.column_stack([split.X, old]), np.column_stack([split.X_test, new])
    return Split(X, split.y + 6 * old, X_test, split.y_test + 6 * new, split.truth + 6 * new)


def rare_events(draw: int) -> Split:
    split, rng = sampled(lambda U: 0 * U[:, 0], 150, 3, 0.01, draw), np.random.default_rng(draw)
    y, y_test = (each + rng.poisson(0.08, len(each)) for each in (split.y, split.y_test))
    return split._replace(y=y, y_test=y_test, truth=split.truth + 0.08)


def with_levels(effect: Callable, n_levels: int, draw: int) -> Split:
    """The last input is a category. Each level has a number, which has this effect."""
    split, rng = sampled(smooth, 12 * n_levels, 2, 0.03, draw), np.random.default_rng(draw)
    numbers, frames, changes = rng.standard_normal(n_levels), [], []
    for X in split.X, split.X_test:
        level = np.arange(len(X)) % n_levels
        frames.append(pd.DataFrame(X, columns=["u", "v"]).assign(level=pd.Categorical(level)))
        changes.append(effect(X, numbers[level]))
    (X, X_test), (old, new) = frames, changes
    return Split(X, split.y + old, X_test, split.y_test + new, split.truth + new)


def categories() -> dict[str, Builder]:
    effects = {
        "shift": lambda U, a: a,
        "scale": lambda U, a: a * (smooth(U) - 3) / 2,
        "bend": lambda U, a: np.sin(2 * a * U[:, 0]),
    }
    return {
        f"{n} levels that {name}": partial(with_levels, effect, n)
        for (name, effect), n in product(effects.items(), (3, 8))
    }


def lookalikes() -> dict[str, Builder]:
    def peak(U: np.ndarray) -> np.ndarray:
        return U[:, 0] + np.exp(-(((U[:, 0] - 0.45) / 0.03) ** 2))

    return {
        "narrow peak": partial(sampled, peak, 60, 1, 0.005),
        "regime": partial(sampled, lambda U: smooth(U) + 4 * (U[:, 1] > 0.92), 80, 3, 0.02),
        "hill": partial(simulated_split, "McLainS4", 20, 0.05),
        "thin regime": partial(sampled, lambda U: smooth(U) + 2 * (U[:, 0] > 0.98), 60, 2, 0.02),
        "lone level": lone_level,
        "rare events": rare_events,
    }


def quadratic_on(X: np.ndarray, noise: float, draw: int) -> Split:
    rng = np.random.default_rng(draw)
    slopes, bends = rng.standard_normal(3), rng.standard_normal((3, 3))
    return measured(lambda U: U @ slopes + np.sum(U @ bends * U, axis=1), X, noise, rng)


def polynomials() -> dict[str, Builder]:
    edges = np.array([p for p in product([0, 0.5, 1], repeat=3) if p.count(0.5) == 1])
    return {
        "Box-Behnken": partial(quadratic_on, np.vstack([edges, np.full((3, 3), 0.5)]), 0.1),
        "plane": partial(sampled, lambda U: U @ np.linspace(-2, 2, 8), 24, 8, 0.1),
    }


def designs() -> dict[str, Builder]:
    """A plane with a term that the design cannot show, and any quadratic."""

    def on(X: np.ndarray, first: int, second: int, draw: int) -> Split:
        def function(U: np.ndarray) -> np.ndarray:
            return U @ [3, -2, 1] + 4 * (U[:, first] - 0.5) * (U[:, second] - 0.5)

        return measured(function, X, 0.02, np.random.default_rng(draw))

    corners = np.array(2 * list(product([0.0, 1], repeat=3)))
    star = 0.5 + np.kron(np.eye(3), np.linspace(-0.5, 0.5, 8)[:, None])
    return {
        "two levels, a hidden square": partial(on, corners, 0, 0),
        "two levels, a quadratic": partial(quadratic_on, corners, 0.02),
        "one input at a time, a hidden product": partial(on, star, 0, 1),
        "one input at a time, a quadratic": partial(quadratic_on, star, 0.02),
    }


def with_blanks(build: Builder, field: str, share: float | list[float], draw: int) -> Split:
    table = getattr(split := build(draw), field)
    blank = np.random.default_rng(draw).random(table.shape) < share
    return split._replace(**{field: np.where(blank, np.nan, table)})


def costly_target() -> dict[str, Builder]:
    def pair(U: np.ndarray) -> np.ndarray:
        return np.column_stack([cheap := np.sin(7 * U[:, 0] * U[:, 1]), 2 * cheap + U[:, 0]])

    whole = partial(sampled, pair, 80, 2, 0.01)
    return {"a fifth of one target": partial(with_blanks, whole, "y", [0, 0.8])}


def curves() -> dict[str, Builder]:
    shapes = {oscillator: 3, pulse: 3, hardening: 4, dose: 4}
    return {
        f"{shape.__name__}, noise {noise}": partial(curve_split, shape, n_inputs, 40, 36, noise)
        for (shape, n_inputs), noise in product(shapes.items(), (0, 0.1))
    }


def spoiled_curves() -> dict[str, Builder]:
    noisy, cells = curves()["oscillator, noise 0.1"], (np.arange(12), 3 * np.arange(12))
    return {
        "cut short": partial(spoiled, noisy, "y", np.s_[:6, 5:], lambda y: np.nan * y),
        "dropouts": partial(spoiled, noisy, "y", cells, lambda y: 0 * y - 999),
        "a stranger": partial(beside_a_stranger, noisy),
    }


def beside_a_stranger(build: Builder, draw: int) -> Split:
    X, y, X_test, y_test, truth = build(draw)
    old, new = (np.exp(3 * np.sin(5 * U[:, :1])) for U in (X, X_test))
    return Split(X, np.hstack([y, old]), X_test, np.hstack([y_test, new]), np.hstack([truth, new]))
