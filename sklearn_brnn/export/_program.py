"""One description of the computation, which every language prints."""

import re
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from .._summary import printable
from .._validation import input_names
from ._pipeline import Affine, as_affine, unwrap


class Layer(NamedTuple):
    """Take logarithms of `floors`' entries, then activation((h - centre) @ matrix + bias).

    `floors` maps each logged entry to the lowest value that its logarithm is given.
    """

    floors: dict[int, float]
    centre: np.ndarray | None
    matrix: np.ndarray
    bias: np.ndarray
    activation: str


class Program(NamedTuple):
    """Layers, then the exponential of the outputs in `exponentials`. Text is safe in a comment."""

    layers: list[Layer]
    exponentials: list[int]
    flat: bool
    inputs: list[str]
    outputs: list[str]
    notes: list[str]


def describe(model: Any) -> Program:
    steps, regressor = unwrap(model)
    fit = regressor._fit
    equation = fit.surrogate.equation
    floors = {int(i): float(equation.floor[i]) for i in np.flatnonzero(equation.log_inputs)}
    first = Affine(equation.centre, equation.coefs[0], equation.intercepts[0])
    before = reduce(Affine.then, map(as_affine, steps)) if steps else None

    layers = []
    if before and floors:
        layers.append(Layer({}, *before, "identity"))  # Nothing folds through a logarithm.
    elif before:
        first = before.then(first)
    layers.append(Layer(floors, *first, equation.activation))
    for matrix, bias in zip(equation.coefs[1:], equation.intercepts[1:], strict=True):
        layers.append(Layer({}, None, matrix, bias, equation.activation))
    layers[-1] = layers[-1]._replace(activation="identity")

    names = list(map(_harmless, input_names(steps[0] if steps else regressor)))
    ranges, notes = fit.diagnostics.input_range, []
    if any(isinstance(step, PCA) for step in steps):
        notes = ["The pipeline's PCA kept no range per input. The network's own inputs spanned:"]
        notes += _with_ranges([f"component {i + 1}" for i in range(ranges.shape[1])], ranges)
    else:
        if before:
            ranges = (ranges - before.offset) / np.diag(before.matrix) + before.centre
        names = _with_ranges(names, ranges)
    exponentials = np.flatnonzero(equation.log_targets).tolist()
    outputs = list(map(_harmless, fit.target_names))
    return Program(layers, exponentials, fit.flat, names, outputs, notes)


def _with_ranges(names: list[str], ranges: np.ndarray) -> list[str]:
    pairs = zip(names, ranges.T, strict=True)
    return [f"{name}, trained from {low:.12g} to {high:.12g}" for name, (low, high) in pairs]


def _harmless(name: str) -> str:
    """On one line and in quotes, with no C comment mark or trigraph for a preprocessor to read."""
    return '"' + re.sub(r"(?<=/)(?=\*)|(?<=\*)(?=/)|(?<=\?)(?=\?)", " ", printable(name)) + '"'
