"""A program as formulas in one row of a sheet, which read its constants from another sheet.

No formula is an array formula, so a row can be copied like any other. Instead a vector is worked
out inside SUMPRODUCT, as a row, where that is possible and short. Otherwise it gets cells.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from .._program.graph import DURING, Node, Program
from . import tuning
from ._description import Description
from ._terms import SUM, Term, functions, literal, spelled

# Excel's limits are 8,192 characters and 64 levels. A formula joins two terms within these.
MOST_CHARACTERS, MOST_DEPTH = 4000, 28
MOST_ROWS, MOST_COLUMNS = 2**20, 2**14
ROW = "#"  # Stands for the row's number.
CONSTANTS = "Model"

_CALLS = {name: template.upper() for name, template in functions("{}").items()} | {
    "log": "LN({0})",
    "square": "(ABS({0})+1E-150)^2",  # In LibreOffice, a power that underflows is an error.
    "maximum": "MAX({0},{1})",
    "minimum": "MIN({0},{1})",
    "isnan": "IF(ISNA({0}),1,0)",
    "if_less": "IF({0}<{1},{2},{3})",
}
_ONE_AT_A_TIME = {"erfc", "maximum", "minimum", "isnan", "if_less"}


def letters(column: int) -> str:
    """Of a column, counted from 0."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def in_row(start: int, size: int = 1) -> str:
    return ":".join(
        f"${letters(column)}{ROW}" for column in dict.fromkeys([start, start + size - 1])
    )


def _is_within(text: str, characters: float) -> bool:
    depths = accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", text))
    return len(text) <= characters and max(depths, default=0) <= MOST_DEPTH


class Constants:
    """Blocks of numbers, one below another. A zero is left blank, which `1*` makes a number."""

    def __init__(self) -> None:
        self.blocks: list[tuple[int, np.ndarray]] = []
        self.names: dict[str, str] = {}
        self._program, self.n_rows = Program(), 0
        self._tops: dict[Node, int] = {}

    def address(self, node: Node, row: int | None = None, column: int | None = None) -> str:
        """Of a block, or of one of its rows, columns or cells. A vector is a row."""
        block = np.atleast_2d(node.values)
        if node not in self._tops:
            self._tops[node] = self.n_rows
            self.blocks.append((self.n_rows, block))
            self.n_rows += len(block)
        rows = (0, len(block) - 1) if row is None else (row, row)
        columns = (0, block.shape[1] - 1) if column is None else (column, column)
        corners = (
            f"${letters(j)}${self._tops[node] + i + 1}" for i, j in zip(rows, columns, strict=True)
        )
        return f"{CONSTANTS}!" + ":".join(dict.fromkeys(corners))

    def array(self, node: Node, column: int | None = None) -> Term:
        """A whole block goes by a name, which is shorter than its address."""
        text = self.address(node, column=column)
        if column is None:
            text = self.names.setdefault(text, f"c_{len(self.names)}")
        return Term(text if node.values.all() else f"(1*{text})")

    def given(self, values: np.ndarray) -> Term:
        return self.array(self._program.constant(values))

    def number(self, node: Node, row: int, column: int) -> Term:
        """Excel reads 15 digits in a formula, and all of them in a cell."""
        value = np.atleast_2d(node.values)[row, column]
        if float(digits := f"{value:.15G}") == value:
            return literal(digits)
        return Term("NA()" if np.isnan(value) else self.address(node, row, column))


class Formulas:
    """The inputs lie in the columns from `source`, with text for a blank. The next column says
    whether to work anything out. `cells` has the formulas of the columns after that.
    """

    def __init__(self, description: Description, nodes: list[Node], source: int) -> None:
        self.description, self._first = description, source + len(description.names) + 1
        self.cells: list[str] = []
        self.constants, self._turn = Constants(), 0
        self._starts = {(node, 0): source for node in nodes if node.operation == "input"}
        self._arrays: dict[tuple[Node, int], Term] = {}
        self._uses: Counter[Node] = Counter()
        self._each = [node for node in nodes if node.operation == "each"]
        self._turns = range(sum(node.operands[0].values.shape[1] for node in self._each))
        for node in nodes:
            for operand in node.operands:
                in_each_turn = node.stage != operand.stage and DURING in (node.stage, operand.stage)
                copies = len(self._turns) + 1 if in_each_turn else 1
                self._uses[operand] += copies * (2 if node.operation == "if_less" else 1)
        # In this order, no formula has to look further back than the last vectors with cells.
        for node in nodes:
            for _ in self._each_turn() if node.stage == DURING else [0]:
                if not node.is_constant:
                    self.entry(node, 0)

    def _each_turn(self) -> Iterator[int]:
        for turn in self._turns:
            self._turn = turn
            yield turn
        self._turn = 0

    def _key(self, node: Node) -> tuple[Node, int]:
        return node, self._turn * (node.stage == DURING)

    def _has_cells(self, node: Node) -> bool:
        return self._key(node) in self._starts

    def _is_short(self, node: Node, term: Term) -> bool:
        room = min(tuning.CHARACTERS_PER_CELL * node.size, MOST_CHARACTERS)
        is_cell = bool(re.fullmatch(r"[\w$!:#.]+", term.text))
        return is_cell or _is_within(term.text, room / max(self._uses[node], 1))

    def place(self, node: Node) -> int:
        """The first column of a vector, which gets cells if it has none."""
        if not self._has_cells(node):
            formulas = [str(self._computed(node, i)) for i in range(node.size)]
            wanted = self._many if self._key(node)[1] else in_row(self._first - 1)
            self._starts[self._key(node)] = self._first + len(self.cells)
            self.cells += [f"IF({wanted},{formula},0)" for formula in formulas]
            self.description.check(
                self._first + len(self.cells), MOST_COLUMNS, "columns", "a sheet"
            )
        return self._starts[self._key(node)]

    def _range(self, node: Node) -> Term:
        return Term(in_row(self.place(node), node.size))

    @property
    def _many(self) -> str:
        """Whether the case takes more than the first turn."""
        return f"{self._range(self._each[0].operands[1])}>1"

    def entry(self, node: Node, i: int) -> Term:
        i *= node.size > 1
        if node.is_constant:
            return self.constants.number(node, 0, i)
        if not self._has_cells(node) and self._is_short(node, term := self._computed(node, i)):
            return term
        cell = in_row(self.place(node) + i)
        return Term(f"IF(ISTEXT({cell}),NA(),{cell})" if node.operation == "input" else cell)

    def _computed(self, node: Node, i: int) -> Term:
        match node.operation, node.operands:
            case "constant", _:
                return self.entry(node, i)
            case "take", (x, positions):
                return self.entry(x, int(positions.values[i]))
            case "join", parts:
                starts = np.cumsum([0, *(part.size for part in parts)])
                which = starts.searchsorted(i, side="right") - 1
                return self.entry(parts[which], i - starts[which])
            case "product" | "distances", (_, matrix):
                column = i if node.size > 1 else None
                return Term(
                    f"SUMPRODUCT({self._by_column(node, self.constants.array(matrix, column))})"
                )
            case "least", (x,):
                return Term(f"SUMPRODUCT(MIN({self._array(x)}))")
            case "each", (table, _):
                return self.constants.number(table, i, self._turn)
            case "average", (x, _):
                terms = [self.entry(x, i).atom for _ in self._each_turn()]
                return Term(f"IF({self._many},({'+'.join(terms)})/{len(terms)},{terms[0]})")
        return spelled(node.operation, [self.entry(x, i) for x in node.operands], _CALLS, "")

    def _by_column(self, node: Node, matrix: Term) -> Term:
        x = node.operands[0]
        if node.operation == "product":
            return Term(f"MMULT({self._array(x)},{matrix})")
        # TRANSPOSE would need an array formula.
        given, ones = self.constants.given, np.ones((x.size, 1))
        column = f"MMULT({given(np.eye(x.size))}*{self._array(x).atom},{given(ones)})"
        squares = _CALLS["square"].format(f"{matrix}-{column}")
        return Term(f"MMULT({given(ones.T)},{squares})")

    def _moved(self, x: Node, origins: np.ndarray, places: np.ndarray, size: int) -> str:
        """Some entries of x at these places among zeros."""
        matrix = np.zeros((x.size, size))
        matrix[origins, places] = 1
        if x.is_constant:
            return str(self.constants.given(x.values @ matrix))
        form = "MMULT({0},{1})" if x.size > 1 else "({0.atom}*{1})"
        return form.format(self._array(x), self.constants.given(matrix))

    def _array(self, node: Node) -> Term:
        """All entries, for a place inside SUMPRODUCT."""
        if node.is_constant:
            return self.constants.array(node) if node.size > 1 else self.entry(node, 0)
        if (
            self._has_cells(node)
            or node.size == 1
            or node.operation in _ONE_AT_A_TIME | {"each", "average"}
        ):
            return self._range(node)
        if (key := self._key(node)) not in self._arrays:
            whole = self._computed_array(node)
            self._arrays[key] = whole if self._is_short(node, whole) else self._range(node)
        return self._arrays[key]

    def _computed_array(self, node: Node) -> Term:
        places = np.arange(node.size)
        match node.operation, node.operands:
            case "take", (x, positions):
                origins = positions.values.astype(int)
                if self._has_cells(x) and (np.diff(origins) == 1).all():
                    return Term(in_row(self.place(x) + origins[0], node.size))
                return Term(self._moved(x, origins, places, node.size))
            case "join", parts:
                ends = np.cumsum([part.size for part in parts])
                pairs = zip(parts, np.split(places, ends), strict=False)
                moved = [self._moved(x, own - own[0], own, node.size) for x, own in pairs]
                return Term("+".join(moved), SUM)
            case "product" | "distances", (_, matrix):
                return self._by_column(node, self.constants.array(matrix))
        return spelled(node.operation, list(map(self._array, node.operands)), _CALLS, "")
