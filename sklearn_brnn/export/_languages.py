"""A program as lines of Python, C, Fortran and MATLAB."""

from textwrap import wrap
from typing import ClassVar

from ._printer import PER_LINE, Lines, Printer
from ._terms import functions

FORTRAN_WIDTH = 120
# Numbers in one statement. It may have 255 lines, and compilers are slow on many statements.
FORTRAN_DATA = 250 * PER_LINE
_WHOLE_WORDS: dict = {"break_long_words": False, "break_on_hyphens": False}


def _by_column(template: str, product: str, distances: str) -> dict[str, str]:
    return {
        "product": template.replace("@", product),
        "distances": template.replace("@", distances),
    }


class Python(Printer):
    mark, element, base, nan, integer = "#", "{name}[{index}]", 0, "math.nan", "int({})"
    calls: ClassVar = functions("math.{}") | {
        "square": "({0.atom} ** 2)",
        "maximum": "max({0}, {1})",
        "minimum": "min({0}, {1})",
        "isnan": "float(math.isnan({0}))",
        "if_less": "({2} if {0} < {1} else {3})",
    }
    loop, when = ("for {i} in range({stop}):",), ("if {0}:",)
    by_column: ClassVar = _by_column(
        "for i in range({size}):\n"
        "    {result}[i] = sum([@ for u, v in zip({x}, {matrix}[{n} * i : {n} * (i + 1)])])",
        "u * v",
        "(u - v) * (u - v)",
    )

    def file(self, name: str) -> Lines:
        yield from self.header("[{}]")
        yield from [f"def {name}(x):", "    import math", ""]
        for constant, values in self.constants.items():
            yield f"    {constant} = ("
            yield from (f"        {line}," for line in self.number_lines(values))
            yield "    )"
        yield from (f"    {key} = [0.0] * {size}" for key, size in self.vectors.items())
        yield "    h0 = [float(z) for z in x]"
        yield f"    if len(h0) != {self.vectors['h0']}:"
        yield f'        raise ValueError("x must have {self.vectors["h0"]} values")'
        yield from self.indented(self.body)
        form = "{}[0]" if self.description.model.flat else "list({})"
        yield "    return " + ", ".join(map(form.format, self.results.values()))


class C(Printer):
    mark, element, base, nan, integer = "//", "{name}[{index}]", 0, "NAN", "(int) {}"
    calls: ClassVar = functions("{}") | {
        "square": "pow({0}, 2)",
        "maximum": "fmax({0}, {1})",
        "minimum": "fmin({0}, {1})",
        "isnan": "(isnan({0}) ? 1.0 : 0.0)",
        "if_less": "({0} < {1} ? {2} : {3})",
    }
    assign = "{0} = {1};"
    loop, when = ("for (int {i} = 0; {i} < {stop}; {i}++) {{", "}}"), ("if ({0}) {{", "}}")
    by_column: ClassVar = _by_column(
        "for (int i = 0; i < {size}; i++) {{\n"
        "    {result}[i] = 0;\n"
        "    for (int j = 0; j < {n}; j++) {result}[i] += @;\n"
        "}}",
        "{x}[j] * {matrix}[{n} * i + j]",
        "pow({x}[j] - {matrix}[{n} * i + j], 2)",
    )

    def file(self, name: str) -> Lines:
        arguments = "".join(f", double *{result}" for result in self.results)
        yield from self.header("[{}]")
        yield from ["#include <math.h>", "", f"void {name}(const double *x{arguments})", "{"]
        for constant, values in self.constants.items():
            yield f"    static const double {constant}[{values.size}] = {{"
            yield from (f"        {line}," for line in self.number_lines(values))
            yield "    };"
        yield from (f"    double {key}[{size}];" for key, size in self.vectors.items())
        yield f"    for (int i = 0; i < {self.vectors['h0']}; i++) h0[i] = x[i];"
        yield "    (void) h0;"  # A constant model does not read it.
        yield from self.indented(self.body)
        for result, vector in self.results.items():
            yield f"    for (int i = 0; i < {self.n_targets}; i++) {result}[i] = {vector}[i];"
        yield "}"


class Fortran(Printer):
    mark, element, base, integer = "!", "{name}({index})", 1, "nint({})"
    nan, indent = "ieee_value(0d0, ieee_quiet_nan)", "  "
    calls: ClassVar = functions("{}") | {
        "square": "({0.atom}**2)",
        "maximum": "max({0}, {1})",
        "minimum": "min({0}, {1})",
        "isnan": "merge(0d0, 1d0, {0} == {0})",
        "if_less": "merge({2}, {3}, {0} < {1})",
    }
    loop, when = ("do {i} = 0, {last}", "end do"), ("if ({0}) then", "end if")
    by_column: ClassVar = _by_column(
        "do i = 1, {size}\n  {result}(i) = sum(@)\nend do",
        "{x} * {matrix}({n} * (i - 1) + 1:{n} * i)",
        "({x} - {matrix}({n} * (i - 1) + 1:{n} * i))**2",
    )

    def digits(self, value: float) -> str:
        digits = repr(value)
        return digits.replace("e", "d") if "e" in digits else f"{digits}d0"

    def file(self, name: str) -> Lines:
        real = "  double precision"
        yield from self.header("({})")
        yield f"subroutine {name}(x, {', '.join(self.results)})"
        if any(self.nan in line for line in self.body):
            yield "  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan"
        yield "  implicit none"
        yield f"{real}, intent(in) :: x({self.vectors['h0']})"
        yield from (f"{real}, intent(out) :: {key}({self.n_targets})" for key in self.results)
        yield from (f"{real} :: {key}({size})" for key, size in self.vectors.items())
        yield from (f"  integer :: {counter}" for counter in sorted(self.counters))
        yield from (f"{real}, save :: {key}({a.size})" for key, a in self.constants.items())
        for constant, values in self.constants.items():
            for start in range(0, values.size, FORTRAN_DATA):
                own = values[start : start + FORTRAN_DATA]
                lines = ", &\n    ".join(self.number_lines(own))
                yield f"  data {constant}({start + 1}:{start + own.size}) /{lines}/"
        yield "  h0 = x"
        for line in self.indented(self.body):
            yield " &\n".join(wrap(line, FORTRAN_WIDTH, subsequent_indent=" " * 8, **_WHOLE_WORDS))
        yield from (f"  {result} = {vector}" for result, vector in self.results.items())
        yield f"end subroutine {name}"


class Matlab(Printer):
    mark, element, base, nan, integer = "%", "{name}({index})", 1, "NaN", "{}"
    calls: ClassVar = functions("{}") | {
        "square": "({0.atom}^2)",
        "maximum": "max({0}, {1})",
        "minimum": "min({0}, {1})",
        "isnan": "double(isnan({0}))",
        "if_less": "if_less({0}, {1}, {2}, {3})",
    }
    assign, indent = "{0} = {1};", "  "
    loop, when = ("for {i} = 0:{last}", "end"), ("if {0}", "end")
    by_column: ClassVar = _by_column(
        "{result} = @;",
        "{x} * reshape({matrix}, {n}, {size})",
        "sum(({x}' - reshape({matrix}, {n}, {size})).^2, 1)",
    )

    def file(self, name: str) -> Lines:
        n_inputs, results = self.vectors["h0"], ", ".join(self.results)
        yield f"function {f'[{results}]' if self.description.with_std else results} = {name}(x)"
        yield from self.header("(:, {})")
        for constant, values in self.constants.items():
            lines = ", ...\n    ".join(self.number_lines(values))
            yield f"  {constant} = [ ...\n    {lines}];"
        yield from (f"  {key} = zeros(1, {size});" for key, size in self.vectors.items())
        yield f"  if size(x, 2) == 1 && size(x, 1) == {n_inputs}, x = x'; end"
        yield f"  if size(x, 2) ~= {n_inputs}, error('x must have {n_inputs} columns'); end"
        yield from (f"  {key} = zeros(size(x, 1), {self.n_targets});" for key in self.results)
        yield from ["  for j = 1:size(x, 1)", "    h0 = double(x(j, :));"]
        yield from self.indented(self.indented(self.body))
        yield from (f"    {result}(j, :) = {vector};" for result, vector in self.results.items())
        yield from ["  end", "end", ""]
        yield from ["function y = if_less(a, b, y, z)", "  if ~(a < b), y = z; end", "end"]


LANGUAGES: dict[str, type[Printer]] = {
    "python": Python,
    "c": C,
    "fortran": Fortran,
    "matlab": Matlab,
}
