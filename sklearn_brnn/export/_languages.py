"""A program as lines of Python, C, Fortran and MATLAB."""

from textwrap import wrap
from typing import ClassVar

from .._program import Affine
from ._printer import PER_LINE, Lines, Printer

FORTRAN_WIDTH = 120


class Python(Printer):
    mark, element, base, power, nan = "#", "{name}[{index}]", 0, "({0} * {0})", "math.nan"
    calls: ClassVar = {name: f"math.{name}({{0}})" for name in ("exp", "log", "sqrt", "tanh")} | {
        "max": "max({0}, {1})",
        "min": "min({0}, {1})",
    }
    loop, when = ("for {i} in range({start}, {stop}):",), ("if {0}:",)

    def affine(self, step: Affine, n_rows: int, n_columns: int) -> Lines:
        yield f"for i in range({n_rows}):"
        yield f"    z = zip({step.matrix}[{n_columns} * i : {n_columns} * (i + 1)], {step.source})"
        yield f"    {step.target}[i] = {step.bias}[i] + sum(u * v for u, v in z)"

    def file(self, name: str) -> Lines:
        source, result = self.listing.source, self.listing.result
        yield from self.header("[{}]")
        yield from [f"def {name}(x):", "    import math", ""]
        for constant, values in self.program.constants.items():
            yield f"    {constant} = ("
            yield from (f"        {line}," for line in self.number_lines(values))
            yield "    )"
        yield from (f"    {key} = [0.0] * {size}" for key, size in self.program.vectors.items())
        yield f"    {source} = [float(z) for z in x]"
        yield f"    if len({source}) != {len(self.listing.inputs)}:"
        yield f'        raise ValueError("x must have {len(self.listing.inputs)} values")'
        yield from self.statements(self.program.body)
        yield f"    return {result}" + "[0]" * self.listing.flat


class C(Printer):
    mark, element, base, power, nan = "//", "{name}[{index}]", 0, "({0} * {0})", "NAN"
    calls: ClassVar = {"max": "({0} < {1} ? {1} : {0})", "min": "({0} > {1} ? {1} : {0})"}
    assign = "{0} = {1};"
    loop, when = ("for (int {i} = {start}; {i} < {stop}; {i}++) {{", "}}"), ("if ({0}) {{", "}}")

    def affine(self, step: Affine, n_rows: int, n_columns: int) -> Lines:
        term = f"{step.matrix}[{n_columns} * i + j] * {step.source}[j]"
        yield f"for (int i = 0; i < {n_rows}; i++) {{"
        yield f"    {step.target}[i] = {step.bias}[i];"
        yield f"    for (int j = 0; j < {n_columns}; j++) {step.target}[i] += {term};"
        yield "}"

    def file(self, name: str) -> Lines:
        listing, program = self.listing, self.program
        yield from self.header("[{}]")
        yield from ["#include <math.h>", "", f"void {name}(const double *x, double *y)", "{"]
        for constant, values in program.constants.items():
            yield f"    static const double {constant}[{values.size}] = {{"
            yield from (f"        {line}," for line in self.number_lines(values))
            yield "    };"
        yield from (f"    double {key}[{size}];" for key, size in program.vectors.items())
        yield from (f"    double {scalar};" for scalar in program.scalars)
        yield f"    for (int i = 0; i < {len(listing.inputs)}; i++) {listing.source}[i] = x[i];"
        yield f"    (void) {listing.source};"  # A constant model does not read it.
        yield from self.statements(program.body)
        yield f"    for (int i = 0; i < {len(listing.outputs)}; i++) y[i] = {listing.result}[i];"
        yield "}"


class Fortran(Printer):
    mark, element, base, power, unequal = "!", "{name}({index})", 1, "{0}**2", "/="
    nan, indent = "ieee_value(0d0, ieee_quiet_nan)", "  "
    calls: ClassVar = {"max": "merge({1}, {0}, {0} < {1})", "min": "merge({1}, {0}, {0} > {1})"}
    loop, when = ("do {i} = {start}, {last}", "end do"), ("if ({0}) then", "end if")

    def number(self, value: float) -> str:
        digits = super().number(value)
        return digits.replace("e", "d") if "e" in digits else f"{digits}d0"

    def affine(self, step: Affine, n_rows: int, n_columns: int) -> Lines:
        row = f"{step.matrix}({n_columns} * (j - 1) + 1:{n_columns} * j)"
        yield f"do j = 1, {n_rows}"
        yield f"  {step.target}(j) = {step.bias}(j) + dot_product({row}, {step.source})"
        yield "end do"

    def file(self, name: str) -> Lines:
        listing, program, real = self.listing, self.program, "  double precision"
        body = list(self.statements(program.body))
        yield from self.header("({})")
        yield f"subroutine {name}(x, y)"
        if any(self.nan in line for line in body):
            yield "  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan"
        yield "  implicit none"
        yield f"{real}, intent(in) :: x({len(listing.inputs)})"
        yield f"{real}, intent(out) :: y({len(listing.outputs)})"
        yield from (f"{real} :: {key}({size})" for key, size in program.vectors.items())
        yield from (f"{real} :: {scalar}" for scalar in program.scalars)
        counters = program.counters + ["j"] * any("do j" in line for line in body)
        yield from (f"  integer :: {counter}" for counter in counters)
        yield from (f"{real}, save :: {key}({a.size})" for key, a in program.constants.items())
        # One statement a line, since the standard limits continuation lines.
        for constant, values in program.constants.items():
            for index, line in enumerate(self.number_lines(values)):
                span = f"{PER_LINE * index + 1}:{min(PER_LINE * (index + 1), values.size)}"
                yield f"  data {constant}({span}) /{line}/"
        yield f"  {listing.source} = x"
        for line in body:
            yield " &\n".join(wrap(line, FORTRAN_WIDTH, subsequent_indent=" " * 8, **_WHOLE_WORDS))
        yield from [f"  y = {listing.result}", f"end subroutine {name}"]


_WHOLE_WORDS: dict = {"break_long_words": False, "break_on_hyphens": False}


class Matlab(Printer):
    mark, element, base, power, unequal, nan = "%", "{name}({index})", 1, "{0}^2", "~=", "NaN"
    # MATLAB's max and min would drop a NaN.
    calls: ClassVar = {"max": "(max({0}, {1}) + 0 * {0})", "min": "(min({0}, {1}) + 0 * {0})"}
    assign, indent = "{0} = {1};", "  "
    loop, when = ("for {i} = {start}:{last}", "end"), ("if {0}", "end")

    def affine(self, step: Affine, n_rows: int, n_columns: int) -> Lines:
        matrix = f"reshape({step.matrix}, {n_columns}, {n_rows})"
        yield f"{step.target} = {step.source} * {matrix} + {step.bias};"

    def file(self, name: str) -> Lines:
        listing, n_inputs = self.listing, len(self.listing.inputs)
        yield f"function y = {name}(x)"
        yield from self.header("(:, {})")
        for constant, values in self.program.constants.items():
            yield (
                f"  {constant} = [ ...\n    " + ", ...\n    ".join(self.number_lines(values)) + "];"
            )
        yield from (f"  {key} = zeros(1, {size});" for key, size in self.program.vectors.items())
        yield f"  if size(x, 2) == 1 && size(x, 1) == {n_inputs}, x = x'; end"
        yield f"  if size(x, 2) ~= {n_inputs}, error('x must have {n_inputs} columns'); end"
        yield f"  y = zeros(size(x, 1), {len(listing.outputs)});"
        yield from ["  for i = 1:size(x, 1)", f"    {listing.source} = double(x(i, :));"]
        yield from self.statements(self.program.body, depth=2)
        yield from [f"    y(i, :) = {listing.result};", "  end", "end"]


LANGUAGES: dict[str, type[Printer]] = {
    "python": Python,
    "c": C,
    "fortran": Fortran,
    "matlab": Matlab,
}
