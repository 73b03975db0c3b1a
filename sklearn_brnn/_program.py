"""A computation written down once, so that `export` can print it in any language.

Expressions are Python text. They may use + - * / and ** 2, the comparisons == != <, indices from 0,
nan, and exp, log, sqrt, tanh, max and min. The last two pass on a NaN in their first argument.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Assign(NamedTuple):
    target: str
    expression: str


class Affine(NamedTuple):
    """target = matrix @ source + bias, by the names of vectors and constants."""

    target: str
    source: str
    matrix: str
    bias: str


class Loop(NamedTuple):
    counter: str
    start: int
    stop: int
    body: list


class When(NamedTuple):
    condition: str
    body: list


class Program:
    """Collects statements. Each method that makes a variable returns its name."""

    def __init__(self) -> None:
        self.constants: dict[str, np.ndarray] = {}
        self.vectors: dict[str, int] = {}
        self.scalars: list[str] = []
        self.counters: list[str] = []
        self.body: list = []

    def constant(self, values: ArrayLike) -> str:
        """A matrix is flattened by rows."""
        name = f"c{len(self.constants)}"
        self.constants[name] = np.ravel(values).astype(float)
        return name

    def vector(self, size: int, entry: str | None = None) -> str:
        """`entry` sets every element, with {i} standing for its index."""
        name = f"h{len(self.vectors)}"
        self.vectors[name] = size
        if entry is not None:
            with self.loop(size) as i:
                self.let(f"{name}[{i}]", entry.format(i=i))
        return name

    def scalar(self, expression: str = "0") -> str:
        name = f"w{len(self.scalars)}"
        self.scalars.append(name)
        self.let(name, expression)
        return name

    def let(self, target: str, expression: str) -> None:
        self.body.append(Assign(target, expression))

    def add(self, target: str, expression: str) -> None:
        self.let(target, f"{target} + {expression}")

    def affine(self, source: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        target = self.vector(len(bias))
        self.body.append(Affine(target, source, self.constant(matrix), self.constant(bias)))
        return target

    @contextmanager
    def loop(self, stop: int, start: int = 0) -> Iterator[str]:
        index = f"i{len(self.counters)}"
        self.counters.append(index)
        with self._inside(Loop(index, int(start), int(stop), [])):
            yield index

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        with self._inside(When(condition, [])):
            yield

    @contextmanager
    def _inside(self, block: Loop | When) -> Iterator[None]:
        outer, self.body = self.body, block.body
        yield
        self.body = outer
        if block.body:
            outer.append(block)
