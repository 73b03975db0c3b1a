"""Standard problems of optimization. Each gives the objective, then limits that must be <= 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Optimization(NamedTuple):
    function: Callable[..., list]
    bounds: list[tuple[float, float]]
    optimum: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack(self.function(*X.T))


def branin(a, b):
    bowl = (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
    return [bowl + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10]


def camel(a, b):
    return [(4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2]


def goldstein_price(a, b):
    first = 19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2
    second = 18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2
    return [(1 + (a + b + 1) ** 2 * first) * (30 + (2 * a - 3 * b) ** 2 * second)]


def _hartmann(widths: list, centres: list) -> Callable:
    def function(*x):
        squares = (np.array(x).T[:, None] - 1e-4 * np.array(centres)) ** 2
        return [-np.exp(-(widths * squares).sum(axis=2)) @ [1, 1.2, 3, 3.2]]

    return function


hartmann3 = _hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)


def styblinski_tang(*x):
    return [sum(each**4 - 16 * each**2 + 5 * each for each in x) / 2]


def gramacy(a, b):
    wavy = 1.5 - a - 2 * b - np.sin(2 * np.pi * (a**2 - 2 * b)) / 2
    return [a + b, wavy, a**2 + b**2 - 1.5]


def gardner(a, b):
    return [np.cos(2 * a) * np.cos(b) + np.sin(a), np.cos(a + b) + 0.5]


def small_region(a, b):
    """Gardner's second problem. Under 2% of the box is feasible."""
    return [np.sin(a) + b, np.sin(a) * np.sin(b) + 0.95]


def three_bar_truss(a, b):
    """Only the stress that binds is kept."""
    return [100 * (8**0.5 * a + b), (2**0.5 * a + b) / (2**0.5 * a**2 + 2 * a * b) - 1]


def branin_above_a_curve(a, b):
    return [*branin(a, b), 0.2 - (a + 5) * b / 225]


def mishra_bird(a, b):
    waves = np.sin(b) * np.exp((1 - np.cos(a)) ** 2) + np.cos(a) * np.exp((1 - np.sin(b)) ** 2)
    return [waves + (a - b) ** 2, (a + 5) ** 2 + (b + 5) ** 2 - 25]


def himmelblau(a, b):
    return [(a**2 + b - 11) ** 2 + (a + b**2 - 7) ** 2]


def rosenbrock(a, b):
    return [100 * (b - a**2) ** 2 + (1 - a) ** 2]


def michalewicz(a, b):
    return [-np.sin(a) * np.sin(a**2 / np.pi) ** 4 - np.sin(b) * np.sin(2 * b**2 / np.pi) ** 4]


def g24(a, b):
    return [-a - b, b - 2 - 2 * (a * (a - 2)) ** 2, b - 4 * ((a - 1) * (a - 3)) ** 2]


def simionescu(a, b):
    return [0.1 * a * b, a**2 + b**2 - (1 + 0.2 * np.cos(8 * np.arctan2(a, b))) ** 2]


def wavy_shell(a, b, c):
    return [a + 2 * b + c**2, 1 - a * b - c - 0.3 * np.sin(5 * a + 3 * c)]


BRANIN_BOX = [(-5, 10), (0, 15)]
# `suggest` was developed on these.
FOR_TUNING = {
    "Himmelblau": Optimization(himmelblau, [(-5, 5)] * 2, 0),
    "Styblinski-Tang": Optimization(styblinski_tang, [(-5, 5)] * 3, -117.498497),
    "Branin above a curve": Optimization(branin_above_a_curve, BRANIN_BOX, 0.732967),
    "Mishra's bird": Optimization(mishra_bird, [(-10, 0), (-6.5, 0)], -106.764537),
    "Rosenbrock": Optimization(rosenbrock, [(-2, 2)] * 2, 0),
    "Michalewicz": Optimization(michalewicz, [(0, np.pi)] * 2, -1.821044),
    "G24": Optimization(g24, [(0, 3), (0, 4)], -5.508013),
    "Simionescu": Optimization(simionescu, [(-1.25, 1.25)] * 2, -0.072),
    "Wavy shell": Optimization(wavy_shell, [(0, 1)] * 3, 1.561649),
}
PROBLEMS = {
    "Branin": Optimization(branin, BRANIN_BOX, 0.397887),
    "Six-hump camel": Optimization(camel, [(-3, 3), (-2, 2)], -1.031629),
    "Goldstein-Price": Optimization(goldstein_price, [(-2, 2)] * 2, 3),
    "Hartmann 3": Optimization(hartmann3, [(0, 1)] * 3, -3.862780),
    "Gramacy": Optimization(gramacy, [(0, 1)] * 2, 0.599788),
    "Gardner": Optimization(gardner, [(0, 6)] * 2, -1.888752),
    "Small region": Optimization(small_region, [(0, 6)] * 2, 0.253235),
    "Three-bar truss": Optimization(three_bar_truss, [(0.1, 1)] * 2, 263.895843),
}
