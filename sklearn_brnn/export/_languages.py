"""A program as lines of Python, C, Fortran and MATLAB.

Layer n turns h(n-1) into h(n) with weights w(n), biases b(n) and centres c(n). Weights are
listed unit by unit. Logistic units go through tanh, which cannot overflow.
"""

from collections.abc import Iterator

import numpy as np

from .._scaling import MAX_EXPONENT
from ._program import Layer, Program

Lines = Iterator[str]
PER_LINE = 3
SMOOTH = {"identity": "z", "tanh": "tanh(z)", "logistic": "(1 + tanh(z / 2)) / 2"}


def _header(program: Program, mark: str, entry: str, base: int) -> Lines:
    yield f"{mark} A Bayesian-regularized network, written by sklearn-brnn."
    yield f"{mark} Outside the training ranges it extrapolates."
    for variable, texts in [("x", program.inputs), ("y", program.outputs)]:
        for index, text in enumerate(texts, start=base):
            yield f"{mark}   {variable}{entry.format(index)}  {text}"
    yield from (f"{mark} {note}" for note in program.notes)


def _constants(program: Program) -> Iterator[tuple[str, np.ndarray]]:
    for n, layer in enumerate(program.layers, start=1):
        if layer.centre is not None:
            yield f"c{n}", layer.centre
        yield f"w{n}", layer.matrix.T
        yield f"b{n}", layer.bias


def _number_lines(values: np.ndarray, style: str = "") -> list[str]:
    numbers = [format(value, style) for value in values.ravel().tolist()]
    return [", ".join(numbers[i : i + PER_LINE]) for i in range(0, len(numbers), PER_LINE)]


def _numbered(program: Program) -> Iterator[tuple[int, str, Layer]]:
    """Each layer's number, the variable that it reads, and the layer."""
    return ((n, f"h{n - 1}", layer) for n, layer in enumerate(program.layers, start=1))


def python(program: Program, name: str) -> Lines:
    formulas = {key: text.replace("tanh", "math.tanh") for key, text in SMOOTH.items()}
    formulas["relu"] = "max(z, 0.0)"
    yield from _header(program, "#", "[{}]", 0)
    yield from [f"def {name}(x):", "    import math", ""]
    for constant, values in _constants(program):
        yield f"    {constant} = ("
        for row in np.atleast_2d(values):
            lines = [f"{line}," for line in _number_lines(row)]
            text = "\n        ".join(lines)
            yield f"        ({text})," if values.ndim == 2 else f"        {text}"
        yield "    )"
    yield "    h0 = [float(z) for z in x]"
    yield f"    if len(h0) != {len(program.inputs)}:"
    yield f'        raise ValueError("x must have {len(program.inputs)} values")'
    for n, h, layer in _numbered(program):
        for i, floor in layer.floors.items():
            yield f"    {h}[{i}] = math.log(max({h}[{i}], {floor}))"
        if layer.centre is not None:
            yield f"    {h} = [z - c for z, c in zip({h}, c{n})]"
        yield f"    h{n} = [b + sum(u * v for u, v in zip(w, {h})) for w, b in zip(w{n}, b{n})]"
        if layer.activation != "identity":
            yield f"    h{n} = [{formulas[layer.activation]} for z in h{n}]"
    yield f"    y = h{len(program.layers)}"
    yield from (f"    y[{k}] = math.exp(min(y[{k}], {MAX_EXPONENT}))" for k in program.exponentials)
    yield "    return y[0]" if program.flat else "    return y"


def c(program: Program, name: str) -> Lines:
    formulas = SMOOTH | {"relu": "z < 0 ? 0 : z"}
    yield from _header(program, "//", "[{}]", 0)
    yield from ["#include <math.h>", "", f"void {name}(const double *x, double *y)", "{"]
    for constant, values in _constants(program):
        yield f"    static const double {constant}[{values.size}] = {{"
        yield from (f"        {line}," for line in _number_lines(values))
        yield "    };"
    yield f"    double h0[{len(program.inputs)}];"
    yield f"    for (int i = 0; i < {len(program.inputs)}; i++) h0[i] = x[i];"
    for n, h, layer in _numbered(program):
        fan_in, units = layer.matrix.shape
        for i, floor in layer.floors.items():
            yield f"    {h}[{i}] = log({h}[{i}] < {floor} ? {floor} : {h}[{i}]);"
        if layer.centre is not None:
            yield f"    for (int i = 0; i < {fan_in}; i++) {h}[i] -= c{n}[i];"
        yield f"    double h{n}[{units}];"
        yield f"    for (int j = 0; j < {units}; j++) {{"
        yield f"        double z = b{n}[j];"
        yield f"        for (int i = 0; i < {fan_in}; i++) z += w{n}[{fan_in} * j + i] * {h}[i];"
        yield f"        h{n}[j] = {formulas[layer.activation]};"
        yield "    }"
    yield f"    for (int j = 0; j < {len(program.outputs)}; j++) y[j] = h{len(program.layers)}[j];"
    for k in program.exponentials:
        yield f"    y[{k}] = exp(y[{k}] > {MAX_EXPONENT} ? {MAX_EXPONENT} : y[{k}]);"
    yield "}"


def fortran(program: Program, name: str) -> Lines:
    def number(value: float) -> str:
        return f"{value:.16e}".replace("e", "d")

    formulas = SMOOTH | {"relu": "merge(0d0, z, z < 0)"}
    yield from _header(program, "!", "({})", 1)
    yield from [f"subroutine {name}(x, y)", "  implicit none"]
    yield f"  double precision, intent(in) :: x({len(program.inputs)})"
    yield f"  double precision, intent(out) :: y({len(program.outputs)})"
    yield f"  double precision :: z, h0({len(program.inputs)})"
    yield from (f"  double precision :: h{n}({len(la.bias)})" for n, _, la in _numbered(program))
    yield "  integer :: j"
    yield from (f"  double precision :: {key}({array.size})" for key, array in _constants(program))
    # One statement a line, since the standard limits continuation lines.
    for constant, values in _constants(program):
        for index, line in enumerate(_number_lines(values, ".16e")):
            span = f"{PER_LINE * index + 1}:{min(PER_LINE * (index + 1), values.size)}"
            yield f"  data {constant}({span}) /{line.replace('e', 'd')}/"
    yield "  h0 = x"
    for n, h, layer in _numbered(program):
        fan_in, units = layer.matrix.shape
        for i, floor in layer.floors.items():
            yield f"  if ({h}({i + 1}) < {number(floor)}) {h}({i + 1}) = {number(floor)}"
            yield f"  {h}({i + 1}) = log({h}({i + 1}))"
        if layer.centre is not None:
            yield f"  {h} = {h} - c{n}"
        yield f"  do j = 1, {units}"
        yield f"    z = b{n}(j) + dot_product(w{n}({fan_in} * (j - 1) + 1:{fan_in} * j), {h})"
        yield f"    h{n}(j) = {formulas[layer.activation]}"
        yield "  end do"
    yield f"  y = h{len(program.layers)}"
    limit = f"{MAX_EXPONENT}d0"
    for y in (f"y({k + 1})" for k in program.exponentials):
        yield f"  {y} = exp(merge({limit}, {y}, {y} > {limit}))"
    yield f"end subroutine {name}"


def matlab(program: Program, name: str) -> Lines:
    formulas = SMOOTH | {"relu": "z .* (z > 0)"}
    n_inputs = len(program.inputs)
    yield f"function y = {name}(x)"
    yield from _header(program, "%", "(:, {})", 1)
    for constant, values in _constants(program):
        yield f"  {constant} = [ ..."
        for row in np.atleast_2d(values):
            yield "    " + ", ...\n    ".join(_number_lines(row)) + "; ..."
        yield "  ];"
    yield "  h0 = double(x);"
    yield f"  if size(h0, 2) == 1 && size(h0, 1) == {n_inputs}, h0 = h0'; end"
    yield f"  if size(h0, 2) ~= {n_inputs}, error('x must have {n_inputs} columns'); end"
    for n, h, layer in _numbered(program):
        for i, floor in layer.floors.items():
            yield f"  {h}({h}(:, {i + 1}) < {floor}, {i + 1}) = {floor};"
            yield f"  {h}(:, {i + 1}) = log({h}(:, {i + 1}));"
        if layer.centre is not None:
            yield f"  {h} = {h} - c{n};"
        yield f"  z = {h} * w{n}' + b{n};"
        yield f"  h{n} = {formulas[layer.activation]};"
    yield f"  y = h{len(program.layers)};"
    for k in program.exponentials:
        yield f"  y(y(:, {k + 1}) > {MAX_EXPONENT}, {k + 1}) = {MAX_EXPONENT};"
        yield f"  y(:, {k + 1}) = exp(y(:, {k + 1}));"
    yield "end"


LANGUAGES = {"python": python, "c": c, "fortran": fortran, "matlab": matlab}
