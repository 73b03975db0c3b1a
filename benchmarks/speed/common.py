"""What the timings share."""

from collections.abc import Callable, Iterator
from timeit import repeat

import numpy as np

Figures = Iterator[tuple[str, str, float]]  # Case, figure and value.
NO_PILOTS = {"log_scale": None, "likelihood": "gaussian", "noise": "per_output"}


def seconds(function: Callable, repeats: int = 1, number: int = 1) -> float:
    return min(repeat(function, repeat=repeats, number=number)) / number


def teacher(n_rows: int, n_inputs: int, n_outputs: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Sums of sines of up to eight inputs, with a little noise."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n_rows, n_inputs))
    directions, mixture = (
        rng.standard_normal((min(n_inputs, 8), 6)),
        rng.normal(size=(6, n_outputs)),
    )
    Y = np.sin(X[:, :8] @ directions) @ mixture + 0.1 * rng.standard_normal((n_rows, n_outputs))
    return X, Y.squeeze()
