"""Elementwise operations as the text of an expression, in any language."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

ATOM, PRODUCT, SUM = range(3)
_INFIX = {
    "add": ("+", SUM),
    "subtract": ("-", SUM),
    "multiply": ("*", PRODUCT),
    "divide": ("/", PRODUCT),
}


class Term(NamedTuple):
    """`rank` says how loosely it binds."""

    text: str
    rank: int = ATOM

    def __str__(self) -> str:
        return self.text

    def within(self, rank: int) -> str:
        return self.text if self.rank <= rank else f"({self.text})"

    @property
    def atom(self) -> str:
        return self.within(ATOM)


def literal(digits: str) -> Term:
    return Term(digits, SUM if digits.startswith("-") else ATOM)


def spelled(operation: str, operands: Sequence[Term], calls: Mapping[str, str], gap: str) -> Term:
    """`calls` has a template for each function. Brackets keep the order of every rounding."""
    if operation not in _INFIX:
        return Term(calls[operation].format(*operands))
    (sign, rank), (left, right) = _INFIX[operation], operands
    return Term(gap.join([left.within(rank), sign, right.within(rank - 1)]), rank)


def functions(template: str) -> dict[str, str]:
    """Those that most languages name alike."""
    names = "sqrt", "exp", "log", "tanh", "sin", "cos", "erfc"
    return {name: template.format(name) + "({0})" for name in names}
