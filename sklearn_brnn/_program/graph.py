"""The operations, and a program made of them. Each gives a vector of doubles for one case.

| Operation | Gives |
|---|---|
| input, constant | The case, or `values` |
| Those in ELEMENTWISE | One result per entry. An operand of one entry is repeated. |
| take(x, positions) | x[positions] |
| join(a, b, ...) | Their entries in turn |
| product(x, matrix) | x @ matrix |
| distances(x, matrix) | The squared distance from x to each column |
| least(x) | Its smallest entry |
| each(matrix, count) | Each of the first `count` columns in turn: one, or all of them |
| average(x, count) | The mean of x over those turns |

Positions and matrices are constants. A program has at most one `each`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfc

_UFUNCS = "add subtract multiply divide square sqrt exp log tanh sin cos maximum minimum isnan"
ELEMENTWISE: dict[str, Callable] = {name: getattr(np, name) for name in _UFUNCS.split()} | {
    "erfc": erfc,
    "if_less": lambda a, b, if_so, if_not: np.where(a < b, if_so, if_not),
}
_MEANINGS: dict[str, Callable] = ELEMENTWISE | {
    "take": lambda x, positions: x[positions.astype(int)],
    "join": lambda *parts: np.concatenate(parts),
    "product": np.matmul,
    "distances": lambda x, matrix: ((matrix.T - x) ** 2).sum(axis=1),
    "least": lambda x: x.min(keepdims=True),
}

HUGE = 1e307  # Stands for infinity, which a spreadsheet lacks.
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "maximum": -HUGE, "minimum": HUGE}
BEFORE, DURING, AFTER = range(3)  # The turns of `each`.


@dataclass(frozen=True, eq=False)
class Node:
    """One operation, numbered after its operands. Only a constant has `values`."""

    number: int
    operation: str
    operands: tuple["Node", ...] = field(repr=False)
    size: int
    stage: int
    values: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"

    def equals(self, number: float) -> bool:
        return self.is_constant and bool((self.values == number).all())


class Program:
    """Makes nodes. It reuses an equal one, and works out at once what no input affects."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._known: dict[tuple, Node] = {}

    def _once(self, key: tuple, *fields: object) -> Node:
        if key not in self._known:
            self._known[key] = node = Node(len(self.nodes), *fields)  # type: ignore[arg-type]
            self.nodes.append(node)
        return self._known[key]

    def constant(self, values: ArrayLike) -> Node:
        held = np.ascontiguousarray(np.clip(np.asarray(values, dtype=float), -HUGE, HUGE))
        held[np.abs(held) < np.finfo(float).tiny] = 0  # Not every language reads such numbers.
        key = held.shape, sha256(held.data).digest()
        return self._once(key, "constant", (), held.size, BEFORE, held)

    def apply(self, operation: str, operands: Iterable[Node], size: int) -> Node:
        operands = tuple(operands)
        if operation in _MEANINGS and all(each.is_constant for each in operands):
            return self.constant(_MEANINGS[operation](*(each.values for each in operands)))
        if operation == "multiply" and any(each.equals(0) for each in operands):
            return self.constant(np.zeros(size))
        if operation == "average" and operands[0].stage == BEFORE:
            return operands[0]
        if operation in _NEUTRAL:
            first, second = operands
            if second.equals(_NEUTRAL[operation]):
                return first
            if operation in ("add", "multiply") and first.equals(_NEUTRAL[operation]):
                return second
        stage = max((each.stage for each in operands), default=BEFORE)
        stage = {"each": DURING, "average": AFTER}.get(operation, stage)
        return self._once((operation, *operands), operation, operands, size, stage)


def needed_for(results: Iterable[Node]) -> list[Node]:
    """These nodes and all that they read, in an order in which they can be computed."""
    found, waiting = set(), list(results)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += node.operands
    return sorted(found, key=lambda node: (node.stage, node.number))
