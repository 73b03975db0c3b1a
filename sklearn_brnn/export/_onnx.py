"""A program as ONNX operators on (rows, entries) tables of doubles.

They are ones whose form has not changed since opset 13, and that onnxruntime has for doubles.
"""

from functools import cache, cached_property, reduce
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from .._extras import import_extra
from .._program.graph import DURING, Node
from . import tuning
from ._description import Description

OPSET, IR_VERSION = 15, 8
OUTPUTS = "y", "std"
_DIRECT = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "sqrt": "Sqrt",
    "exp": "Exp", "log": "Log", "tanh": "Tanh", "sin": "Sin", "maximum": "Max", "minimum": "Min",
    "product": "MatMul",
}  # fmt: skip


class Operator(NamedTuple):
    kind: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


@cache
def _scaled_erfc() -> np.ndarray:
    """exp(x^2) erfc(x), to 1e-15, as a polynomial in (x - 3) / (x + 3), highest power first."""
    series = Chebyshev.interpolate(lambda u: erfcx(3 * (1 + u) / (1 - u)), 24)
    return series.convert(kind=Polynomial).coef[::-1]


class Graph:
    """Collects operators and constants, with names that start with `prefix`.

    During the turns, a table has every row's first turn, and then all turns of each row with many.
    """

    def __init__(self, prefix: str) -> None:
        self._names = (f"{prefix}{number}" for number in count())
        self.operators: list[Operator] = []
        self.constants: dict[str, np.ndarray] = {}
        self._tensors: dict[Node, str] = {}
        self._repeated: dict[Node, str] = {}

    def translate(self, description: Description, source: str) -> list[str]:
        """From the tensor of the inputs to those of the results."""
        description.check_numbers(tuning.ONNX_NUMBERS, "ONNX")
        self._source = source
        for node in description.nodes:
            if not node.is_constant:
                self._tensors[node] = self._computed(node)
        return [self._table(node, node.stage) for node in description.results]

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a tensor's name, or else its values."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.operators.append(Operator(kind, names, next(self._names), attributes))
        return self.operators[-1].output

    def _constant(self, values: Any) -> str:
        array, name = np.asarray(values), next(self._names)
        self.constants[name] = array.astype(np.int64) if array.dtype.kind == "i" else array
        return name

    def _read(self, node: Node, stage: int) -> str:
        if node not in self._tensors:
            self._tensors[node] = self._constant(node.values)
        if stage != DURING or node.stage == DURING or node.is_constant:
            return self._tensors[node]
        if node not in self._repeated:
            self._repeated[node] = self.op("Gather", self._tensors[node], self._row_of_turn)
        return self._repeated[node]

    def _table(self, node: Node, stage: int) -> str:
        """With all its rows, even if it is constant."""
        if not node.is_constant:
            return self._read(node, stage)
        rows = self.op("Shape", self._row_of_turn if stage == DURING else self._rows)
        return self.op("Expand", self._read(node, stage), self.op("Concat", rows, [1], axis=0))

    @cached_property
    def _rows(self) -> str:
        return self.op("Range", 0, self.op("Gather", self.op("Shape", self._source), 0), 1)

    def _each(self, table: Node, counts: Node) -> str:
        def listed(first: str, others: str) -> str:
            return self.op("Concat", first, self.op("Reshape", others, [-1]), axis=0)

        self._turns = turns = np.arange(table.values.shape[1])
        has_many = self.op("Reshape", self.op("Less", 1.0, self._tensors[counts]), [-1])
        self._many = self.op("Transpose", self.op("NonZero", has_many))
        self._row_of_turn = listed(self._rows, self.op("Add", self._many, 0 * turns))
        firsts, others = (self.op("Mul", rows, 0) for rows in (self._rows, self._many))
        return self.op("Gather", table.values.T, listed(firsts, self.op("Add", others, turns)))

    def _average(self, table: str, size: int) -> str:
        n_rows, n_turns = self.op("Shape", self._rows), len(self._turns)
        others = self.op("Slice", table, n_rows, [np.iinfo(np.int64).max])
        by_row = self.op("Reshape", others, [-1, n_turns, size])
        means = self.op("MatMul", np.full(n_turns, 1 / n_turns), by_row)
        return self.op("ScatterND", self.op("Slice", table, [0], n_rows), self._many, means)

    def _erfc(self, x: str) -> str:
        op = self.op
        size = op("Abs", x)
        u, (total, *coefficients) = (
            op("Div", op("Sub", size, 3.0), op("Add", size, 3.0)),
            _scaled_erfc(),
        )
        for coefficient in coefficients:
            total = op("Add", op("Mul", total, u), coefficient)
        tail = op("Div", total, op("Exp", op("Mul", x, x)))
        return op("Where", op("Less", x, 0.0), op("Sub", 2.0, tail), tail)

    def _computed(self, node: Node) -> str:
        op, stage = self.op, node.stage
        match node.operation, node.operands:
            case "input", _:
                return self._source
            case "take", (x, positions):
                return op("Gather", self._read(x, stage), positions.values.astype(int), axis=1)
            case "join", parts:
                return op("Concat", *(self._table(part, stage) for part in parts), axis=1)
            case "distances", (x, matrix):  # One entry at a time, so that no table has three axes.
                rows = enumerate(matrix.values)
                gaps = [
                    op("Sub", op("Gather", self._read(x, stage), [j], axis=1), row)
                    for j, row in rows
                ]
                return reduce(lambda a, b: op("Add", a, b), (op("Mul", gap, gap) for gap in gaps))
            case "each", (table, counts):
                return self._each(table, counts)
            case "average", (x, _):
                return self._average(self._tensors[x], node.size)
        first, *others = (self._read(each, stage) for each in node.operands)
        match node.operation:
            case "least":
                return op("GatherElements", first, op("ArgMin", first, axis=1), axis=1)
            case "square":
                return op("Mul", first, first)
            case "cos":
                return op("Sin", op("Add", first, np.pi / 2))
            case "erfc":
                return self._erfc(first)
            case "isnan":
                return op("Where", op("Equal", first, first), 0.0, 1.0)
            case "if_less":
                return op("Where", op("Less", first, others[0]), *others[1:])
        return op(_DIRECT[node.operation], first, *others)


def as_model(description: Description) -> Any:
    onnx = import_extra("onnx", "onnx")
    helper, graph = onnx.helper, Graph("t")

    def table(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["rows", width])

    outputs = dict(zip(OUTPUTS, graph.translate(description, "x"), strict=False))
    operators = graph.operators + [Operator("Identity", [outputs[key]], key, {}) for key in outputs]
    whole = helper.make_graph(
        [helper.make_node(kind, inputs, [out], **more) for kind, inputs, out, more in operators],
        "sklearn-brnn",
        [table("x", len(description.names))],
        [table(name, len(description.model.target_names)) for name in outputs],
        [onnx.numpy_helper.from_array(values, name) for name, values in graph.constants.items()],
    )
    return helper.make_model(
        whole,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="sklearn-brnn",
        doc_string="\n".join(description.header("x[:, {}]", "y[:, {}]")),
    )
