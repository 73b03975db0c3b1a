"""Standard test functions for surrogate models, each on the unit cube.

The formulas and ranges are the usual ones of the computer-experiments literature.
"""

import numpy as np


def stretch(U: np.ndarray, *ranges: tuple[float, float]) -> np.ndarray:
    low, high = np.array(ranges).T
    return low + U * (high - low)


Pair = tuple[np.ndarray, np.ndarray]


def borehole(U: np.ndarray) -> Pair:
    X = stretch(
        U, (0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110),
        (63.1, 116), (700, 820), (1120, 1680), (9855, 12045),
    )  # fmt: skip
    rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
    log = np.log(r / rw)
    return X, 2 * np.pi * Tu * (Hu - Hl) / (log * (1 + 2 * L * Tu / (log * rw**2 * Kw) + Tu / Tl))


def piston(U: np.ndarray) -> Pair:
    X = stretch(
        U, (30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 11e4), (290, 296), (340, 360)
    )
    M, S, V0, k, P0, Ta, T0 = X.T
    A = P0 * S + 19.62 * M - k * V0 / S
    gas = P0 * V0 * Ta / T0
    V = S / (2 * k) * (np.sqrt(A**2 + 4 * k * gas) - A)
    return X, 2 * np.pi * np.sqrt(M / (k + S**2 * gas / V**2))


def circuit(U: np.ndarray) -> Pair:
    X = stretch(U, (50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300))
    Rb1, Rb2, Rf, Rc1, Rc2, beta = X.T
    gain = beta * (Rc2 + 9)
    base = 12 * Rb2 / (Rb1 + Rb2)
    return X, ((base + 0.74) * gain + 11.35 * Rf + 0.74 * Rf * gain / Rc1) / (gain + Rf)


def ishigami(U: np.ndarray) -> Pair:
    X = np.pi * (2 * U - 1)
    return X, np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2


def friedman(U: np.ndarray) -> Pair:
    a, b, c, d, e = U.T[:5]
    return U, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def branin(U: np.ndarray) -> Pair:
    X = stretch(U, (-5, 10), (0, 15))
    a, b = X.T
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return X, valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def robot_arm(U: np.ndarray) -> Pair:
    """The position of the tip of a planar arm with two links."""
    X = stretch(U, (0, np.pi), (0, np.pi), (0.5, 1), (0.5, 1))
    tip = (X[:, 2:] * np.exp(1j * np.cumsum(X[:, :2], axis=1))).sum(axis=1)
    return X, np.column_stack([tip.real, tip.imag])


def fast_sine(U: np.ndarray) -> Pair:
    return U, np.sin(6 * np.pi * U[:, 0])


def slow_sine(U: np.ndarray) -> Pair:
    return U, np.sin(2 * np.pi * U[:, 0])


def kink(U: np.ndarray) -> Pair:
    return U, np.abs(U[:, 0] - 0.4) + 0.3 * U[:, 1]


def bowl(U: np.ndarray) -> Pair:
    X = 2 * U - 1
    return X, X[:, 0] + 0.5 * X[:, 1] + 0.6 * X[:, 0] ** 2 + 0.4 * X[:, 0] * X[:, -1]


def sparse_linear(U: np.ndarray) -> Pair:
    return U, U[:, :3] @ [3, -2, 1]


def nothing(U: np.ndarray) -> Pair:
    return U, np.zeros(len(U))


def step_response(U: np.ndarray) -> Pair:
    """A damped oscillator's displacement at twelve times."""
    X = stretch(U, (0.1, 0.7), (1, 2), (0.5, 1.5))
    zeta, omega, gain = X.T[..., None]
    phase = omega * np.linspace(0.5, 5, 12)
    root = np.sqrt(1 - zeta**2)
    return X, gain * (1 - np.exp(-zeta * phase) * np.sin(root * phase + np.arccos(zeta)) / root)
