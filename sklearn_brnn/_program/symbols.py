"""Arrays that record what numpy does to them, so that `predict`'s own code writes a program."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy.spatial.distance import cdist

from .graph import ELEMENTWISE, Node, Program

SPAN = 2**32  # More than any node has entries.
_ARRANGING = {np.concatenate, np.stack, np.hstack, np.column_stack, np.split}


class Symbols(NDArrayOperatorsMixin):
    """One case, as a table of one row. Each of its `cells` names an entry of a node.

    Indexing, stacking and assignment only move those names, so numpy itself does them.
    """

    def __init__(self, program: Program, cells: np.ndarray) -> None:
        self.program, self.cells = program, cells

    @classmethod
    def input(cls, size: int) -> "Symbols":
        empty = cls(Program(), np.empty(0, dtype=np.int64))
        return empty._of(empty.program.apply("input", (), size), (1, size))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    @property
    def T(self) -> "Symbols":
        return self._with(self.cells.T)

    def copy(self) -> "Symbols":
        return self._with(self.cells.copy())

    def reshape(self, *shape: int) -> "Symbols":
        return self._with(self.cells.reshape(shape))

    def swapaxes(self, first: int, second: int) -> "Symbols":
        return self._with(self.cells.swapaxes(first, second))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, key: Any) -> "Symbols":
        return self._with(self.cells[key])

    def __setitem__(self, key: Any, values: Any) -> None:
        self.cells[key] = self.lift(values).cells

    def __bool__(self) -> NoReturn:
        raise TypeError("A program cannot branch on its input.")

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("Symbols have no values yet.")

    def _with(self, cells: np.ndarray) -> "Symbols":
        return Symbols(self.program, cells)

    def _of(self, node: Node, shape: tuple[int, ...]) -> "Symbols":
        cells = node.number * SPAN + np.arange(node.size, dtype=np.int64)
        return self._with(np.resize(cells, shape))

    def lift(self, values: Any) -> "Symbols":
        """Numbers as symbols of the same program."""
        if isinstance(values, Symbols):
            return values
        return self._of(self.program.constant(np.ravel(values)), np.shape(values))

    def node(self) -> Node:
        """The one that holds all cells in order."""
        program, parts = self.program, []
        numbers, places = np.divmod(self.cells.ravel(), SPAN)
        if not len(numbers):
            return program.constant([])
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        for number, own in zip(numbers[starts], np.split(places, starts[1:]), strict=True):
            part = program.nodes[number]
            if not np.array_equal(own, np.arange(part.size)):
                part = program.apply("take", [part, program.constant(own)], len(own))
            parts.append(part)
        return program.apply("join", parts, len(places)) if len(parts) > 1 else parts[0]

    def _operand(self, shape: tuple[int, ...]) -> Node:
        """With a single entry, if all are the same."""
        cells = np.broadcast_to(self.cells, shape).ravel()
        node = self._with(cells[:1] if (cells == cells[:1]).all() else cells).node()
        same = node.is_constant and (node.values == node.values[:1]).all()
        return self.program.constant(node.values[:1]) if same else node

    def elementwise(self, operation: str, *arguments: Any) -> "Symbols":
        lifted = list(map(self.lift, arguments))
        shape = np.broadcast_shapes(*(each.shape for each in lifted))
        operands = [each._operand(shape) for each in lifted]
        size = max(each.size for each in operands)
        return self._of(self.program.apply(operation, operands, size), shape)

    def against(self, operation: str, matrix: np.ndarray) -> "Symbols":
        """A row, from one operation between all cells and each column."""
        operands = [self.node(), self.program.constant(matrix)]
        return self._of(self.program.apply(operation, operands, matrix.shape[1]), matrix.shape[1:])

    def _times(self, matrix: np.ndarray) -> "Symbols":
        shape = self.shape[:-1] + matrix.shape[1:]
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        if len(matrix) == 1:
            return (self * matrix[0]).reshape(*shape)
        if not matrix.any():
            return self.lift(np.zeros(shape))
        return self.against("product", matrix).reshape(*shape)

    def sum(self, axis: int, keepdims: bool = False) -> "Symbols":
        shape = self.cells.sum(axis, keepdims=True).shape
        totals = np.arange(np.prod(shape))
        total_of = np.broadcast_to(totals.reshape(shape), self.shape).reshape(-1, 1)
        flat = self.reshape(self.cells.size) @ (total_of == totals)
        return flat.reshape(*self.cells.sum(axis, keepdims=keepdims).shape)

    def least(self) -> "Symbols":
        return self._of(self.program.apply("least", [self.node()], 1), (1,))

    def each(self, table: np.ndarray) -> "Symbols":
        """The table's first rows in turn, as many as this counts."""
        operands = [self.program.constant(table.T), self.node()]
        return self._of(self.program.apply("each", operands, table.shape[1]), (1, table.shape[1]))

    def average(self, values: "Symbols") -> "Symbols":
        """Over the turns that this counts."""
        operands = [values.node(), self.node()]
        return self._of(self.program.apply("average", operands, values.cells.size), values.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> Any:
        name = ufunc.__name__
        if method != "__call__" or name not in ELEMENTWISE.keys() | _COMPOSED.keys():
            return NotImplemented
        result = _COMPOSED[name](*inputs) if name in _COMPOSED else self.elementwise(name, *inputs)
        if out is None:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Callable, _: Any, arguments: Any, options: Any) -> Any:
        if function in _ARRANGING:
            given, *rest = arguments
            cells = self.cells if given is self else [self.lift(each).cells for each in given]
            result = function(cells, *rest, **options)
            return list(map(self._with, result)) if given is self else self._with(result)
        if function in (np.zeros_like, np.ones_like):
            return self.lift(function(self.cells, **options))
        if function.__name__ in _COMPOSED:
            return _COMPOSED[function.__name__](*arguments)
        return NotImplemented


def _if_less(*arguments: Any) -> Symbols:
    first = next(each for each in arguments if isinstance(each, Symbols))
    return first.elementwise("if_less", *arguments)


def _where(condition: Any, if_so: Any, if_not: Any) -> Symbols:
    """A condition is positive where it holds, and else 0."""
    if isinstance(condition, Symbols):
        return _if_less(0, condition, if_so, if_not)
    first = if_so if isinstance(if_so, Symbols) else if_not
    return first._with(np.where(condition, first.lift(if_so).cells, first.lift(if_not).cells))


def _near_zero(x: Any, series: Any, otherwise: Any) -> Symbols:
    """The series' first three terms and the plain formula are both good to 1e-12 at this point."""
    return _if_less(x**2, 1e-8, series, otherwise)


def _hypot(a: Any, b: Any) -> Any:
    unit = np.maximum(np.maximum(abs(a), abs(b)), np.finfo(float).tiny)
    return unit * np.sqrt((a / unit) ** 2 + (b / unit) ** 2)


# Written in the operations that every back end has.
_COMPOSED: dict[str, Callable] = {
    "matmul": Symbols._times,
    "negative": lambda x: -1 * x,
    "absolute": lambda x: np.maximum(x, -x),
    "power": lambda x, exponent: {2: np.square}[exponent](x),
    "less": lambda a, b: _if_less(a, b, 1, 0),
    "greater": lambda a, b: _if_less(b, a, 1, 0),
    "equal": lambda a, b: 1 - (a < b) - (a > b),
    "sign": lambda x: (x > 0) - (x < 0),
    "where": _where,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "outer": lambda a, b: a[:, None] * b,
    "hypot": _hypot,
    "log1p": lambda x: _near_zero(x, x * (1 - x * (1 / 2 - x / 3)), np.log(1 + x)),
    "expm1": lambda x: _near_zero(x, x * (1 + x * (1 / 2 + x / 6)), np.exp(x) - 1),
    "ndtr": lambda x: ELEMENTWISE["erfc"](x * -np.sqrt(0.5)) / 2,
}


def squared_distances(rows: Any, points: np.ndarray) -> Any:
    """As (rows, points), for numbers or symbols."""
    if not isinstance(rows, Symbols):
        return cdist(rows, points, "sqeuclidean")
    if points.shape[1] == 1:
        return (rows - points.T) ** 2
    return rows.against("distances", points.T)[None]
