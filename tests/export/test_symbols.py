"""What numpy does to symbols gives a program that does the same."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import ndtr

from sklearn_brnn._program.graph import needed_for
from sklearn_brnn._program.symbols import Symbols, squared_distances
from sklearn_brnn.export._languages import Python

from .runners import run_python

MATRIX = np.random.default_rng(0).standard_normal((4, 4))


def through_a_view(x):
    x = x.copy()
    np.tanh(x[:, 1:3], out=x[:, 1:3])
    x[:, [3, 0]] += [1, 2]
    return x


# Each takes a row of four, and gives one.
STEPS = [
    through_a_view,
    lambda x: x @ MATRIX / 2,
    lambda x: x[:, ::-1] * x[:, :1] / 3,
    lambda x: np.sqrt(squared_distances(x, MATRIX)),
    lambda x: np.column_stack([x[:, 3], [1], x[:, :2] * 0]) + x,
    lambda x: (x.T * x).sum(axis=0, keepdims=True) / (1 + (x**2).sum(axis=1)),
    lambda x: np.where(x > 0.123, np.log1p(abs(x)), np.expm1(np.minimum(x, 1))),
    lambda x: np.where([True, False] * 2, np.cos(x), -ndtr(x)),
    lambda x: np.hypot(np.clip(x, -1, [0, 1, 2, np.inf]), 0.5),
]


def exported(function, row):
    results = [function(Symbols.input(len(row))).node()]
    description = SimpleNamespace(
        results=results,
        nodes=needed_for(results),
        names=row,
        model=SimpleNamespace(target_names=row, flat=False),
        header=lambda *_: [],
    )
    return run_python("\n".join(Python(description).file("net")), np.array([row]), None, None)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(STEPS), max_size=6), st.integers(0, 99))
def test_any_chain_of_steps(steps, seed):
    def chain(x):
        for step in steps:
            x = step(x)
        return x

    row = np.random.default_rng(seed).standard_normal(4)
    assert_allclose(exported(chain, row), chain(row[None])[0], atol=1e-10)


@pytest.mark.parametrize("function", [np.log1p, np.expm1])
def test_small_arguments_keep_their_digits(function):
    row = np.outer([1, -1], [1e-30, 1e-9, 0.99e-4, 1.01e-4, 0.5]).ravel()
    assert_allclose(exported(function, row), function(row), rtol=2e-12)


@pytest.mark.parametrize(
    "function", [lambda x: x if x[0, 0] > 0 else -x, np.arctan, np.sort, np.array]
)
def test_what_a_program_cannot_do_is_an_error(function):
    with pytest.raises(TypeError):
        function(Symbols.input(2))
