"""What printing a program takes in any language: its comments, statements and expressions."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator
from textwrap import wrap
from typing import ClassVar

import numpy as np

from .._program import Affine, Assign, Loop, When
from ._listing import Listing

Lines = Iterator[str]
PER_LINE = 3
COMMENT_BYTES = 110  # Fortran allows 132 characters, and compilers count bytes.
OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Eq: "==", ast.Lt: "<",
}  # fmt: skip


class Printer(ABC):
    """A language fills in the templates, and writes the frame around the statements."""

    mark: str  # Starts a comment line.
    element: str  # From {name}, and {index} counted from `base`.
    base: int
    unequal = "!="
    power: str
    nan: str
    calls: ClassVar[dict[str, str]]  # From {0} and {1}. Others are written as in Python.
    assign = "{0} = {1}"
    loop: tuple[
        str, ...
    ]  # The opening line, from {i}, {start}, {stop} and {last}; any closing one.
    when: tuple[str, ...]
    indent = "    "

    def __init__(self, listing: Listing) -> None:
        self.listing, self.program = listing, listing.program

    @abstractmethod
    def file(self, name: str) -> Lines: ...

    @abstractmethod
    def affine(self, step: Affine, n_rows: int, n_columns: int) -> Lines: ...

    def number(self, value: float) -> str:
        return repr(float(value))

    def number_lines(self, values: np.ndarray) -> list[str]:
        numbers = list(map(self.number, values.tolist()))
        return [", ".join(numbers[i : i + PER_LINE]) for i in range(0, len(numbers), PER_LINE)]

    def header(self, entry: str) -> Lines:
        texts = ["A regression model, written by sklearn-brnn."]
        texts += ["Outside the training ranges it extrapolates."]
        for variable, names in [("x", self.listing.inputs), ("y", self.listing.outputs)]:
            texts += [f"  {variable}{entry.format(i)}  {n}" for i, n in enumerate(names, self.base)]
        for text in texts + self.listing.notes:
            widest = max(len(character.encode()) for character in text)
            for line in wrap(text, COMMENT_BYTES // widest, subsequent_indent=" " * 8):
                # In C, a backslash at the end would join the next line to the comment.
                yield f"{self.mark} {line}" + "." * line.endswith("\\")

    def statements(self, body: list, depth: int = 1) -> Lines:
        for step in body:
            if isinstance(step, Assign):
                lines = [self.assign.format(*map(self.expression, step))]
            elif isinstance(step, Affine):
                sizes = (self.program.vectors[name] for name in (step.target, step.source))
                lines = list(self.affine(step, *sizes))
            else:
                opening, *closing = self._frame(step)
                lines = [opening, *self.statements(step.body), *closing]
            yield from (self.indent * depth + line for line in lines)

    def _frame(self, step: Loop | When) -> list[str]:
        if isinstance(step, When):
            return [line.format(self.expression(step.condition)) for line in self.when]
        ends = {"i": step.counter, "start": step.start, "stop": step.stop, "last": step.stop - 1}
        return [line.format(**ends) for line in self.loop]

    def expression(self, text: str) -> str:
        return self._print(ast.parse(text, mode="eval").body)

    def _operand(self, node: ast.expr) -> str:
        text = self._print(node)
        return f"({text})" if isinstance(node, ast.BinOp | ast.UnaryOp) else text

    def _print(self, node: ast.expr) -> str:
        match node:
            case ast.Name("nan"):
                return self.nan
            case ast.Name(name):
                return name
            case ast.Constant(int(value) | float(value)):
                return self.number(value)
            case ast.Subscript(ast.Name(name), index):
                shifted = ast.unparse(index) + " + 1" * self.base
                return self.element.format(name=name, index=shifted)
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self._operand(operand)}"
            case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
                return self.power.format(self._operand(left))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                symbol = self.unequal if isinstance(sign, ast.NotEq) else OPERATORS[type(sign)]
                return f"{self._operand(left)} {symbol} {self._operand(right)}"
            case ast.Call(ast.Name(name), [only]):
                return self.calls.get(name, name + "({0})").format(self._print(only))
            case ast.Call(ast.Name(name), arguments):
                return self.calls[name].format(*map(self._operand, arguments))
        raise NotImplementedError(f"No language can print {ast.unparse(node)}.")
