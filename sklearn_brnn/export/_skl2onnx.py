"""A converter, with which skl2onnx takes the regressor as any other step of a Pipeline."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, StringTensorType

from .._data.levels import meaning
from .._regressor import BayesianRegularizedMLPRegressor
from .._search import HiddenSizeSearch
from ._description import Input, describe
from ._onnx import Graph


def register() -> None:
    for kind in (BayesianRegularizedMLPRegressor, HiddenSizeSearch):
        options = {"return_std": [False, True]}
        update_registered_converter(
            kind, _alias(kind), _shape, _convert, parser=_parse, options=options
        )


def _alias(kind: type) -> str:
    return f"SklearnBrnn{kind.__name__}"


def _parse(scope: Any, model: Any, inputs: list, custom_parsers: Any = None) -> list:
    operator = scope.declare_local_operator(_alias(type(model)), model)
    operator.inputs = inputs
    with_std = scope.get_options(model, {"return_std": False})["return_std"]
    for name in ("variable", "std")[: 1 + with_std]:
        operator.outputs.append(scope.declare_local_variable(name, _precision(operator)()))
    return operator.outputs


def _precision(operator: Any) -> type:
    """Of the outputs, which is single only if the inputs' is."""
    kinds = {type(each.type) for each in operator.inputs} & {FloatTensorType, DoubleTensorType}
    return FloatTensorType if kinds == {FloatTensorType} else DoubleTensorType


def _shape(operator: Any) -> None:
    n_targets = len(describe(operator.raw_operator, False).model.target_names)
    for output in operator.outputs:
        output.type = _precision(operator)([operator.inputs[0].get_first_dimension(), n_targets])


def _coded(graph: Graph, column: str, kind: Any, one: Input) -> str:
    """skl2onnx passes a category's levels themselves, where the program takes their positions."""
    op, levels = graph.op, one.given_levels
    if isinstance(kind, StringTensorType):
        if not one.levels:
            raise ValueError(f"The input {one.name!r} is a number, but skl2onnx was told of text.")
        codes = {str(level): float(i) for i, level in enumerate(levels)} | {"": np.nan}
        table = {"keys_strings": list(codes), "values_floats": list(codes.values())}
        return op(
            "Cast", op("LabelEncoder", column, default_float=-1.0, **table), to=TensorProto.DOUBLE
        )
    numbers = op("Cast", column, to=TensorProto.DOUBLE)
    if not levels:
        return numbers
    if any(isinstance(meaning(level), str) for level in levels):
        raise ValueError(
            f"The input {one.name!r} has text for levels, but skl2onnx was told of numbers."
        )
    # As in `predict`, a fraction need only match to single precision.
    values = np.array(list(map(meaning, levels)), dtype=float)
    slack = np.finfo(np.float32).eps * np.abs(values) * (values % 1 > 0)
    gaps = op("Abs", op("Sub", numbers, values))
    nearest = op("ArgMin", gaps, axis=1)
    unseen = op("Less", op("Gather", slack, nearest), op("GatherElements", gaps, nearest, axis=1))
    position = op("Where", unseen, -1.0, op("Cast", nearest, to=TensorProto.DOUBLE))
    return op("Where", op("Equal", numbers, numbers), position, numbers)


def _convert(scope: Any, operator: Any, container: Any) -> None:
    description = describe(operator.raw_operator, len(operator.outputs) > 1)
    graph = Graph(scope.get_unique_variable_name("sklearn_brnn") + "_")
    columns = [
        (each, j)
        for each in operator.inputs
        for j in range(each.type.shape[1] or len(description.inputs))
    ]
    if len(columns) != len(description.inputs):
        raise ValueError(
            f"skl2onnx was told of {len(columns)} inputs. The model has {len(description.inputs)}."
        )
    coded = [
        _coded(graph, graph.op("Gather", variable.full_name, [j], axis=1), variable.type, one)
        for (variable, j), one in zip(columns, description.inputs, strict=True)
    ]
    results = graph.translate(description, graph.op("Concat", *coded, axis=1))
    for name, values in graph.constants.items():
        element = helper.np_dtype_to_tensor_dtype(values.dtype)
        container.add_initializer(name, element, list(values.shape), values.ravel())
    for kind, inputs, output, attributes in graph.operators:
        domain = {"op_domain": "ai.onnx.ml", "op_version": 2} if kind == "LabelEncoder" else {}
        container.add_node(kind, inputs, [output], name=output, **domain, **attributes)
    precision = TensorProto.FLOAT if _precision(operator) is FloatTensorType else TensorProto.DOUBLE
    for result, output in zip(results, operator.outputs, strict=True):
        container.add_node("Cast", [result], [output.full_name], name=f"{result}_out", to=precision)
