"""The formulas for one case of a workbook: its results, a check of its inputs, and the working."""

from typing import Any

import numpy as np

from .._data.cells import DATE
from .._program.graph import Node, needed_for
from .._report.tuning import SAME_VALUE
from ._description import Description, Input
from ._formulas import MOST_COLUMNS, MOST_ROWS, ROW, Formulas, in_row, letters

# On this sheet, the inputs and then any components are listed from this row, counted from 1.
ABOUT, FIRST_LISTED, FIRST_LEVEL = "About", 8, 3
EPOCH = 25569  # The serial number of 1970-01-01.
INSIDE = "Within the training range"


def level_cells(position: int, one: Input) -> str:
    row, last = FIRST_LISTED + position, FIRST_LEVEL + len(one.given_levels) - 1
    return f"{ABOUT}!${letters(FIRST_LEVEL)}${row}:${letters(last)}${row}"


def _names(start: int, count: int) -> str:
    return f"{ABOUT}!$A${FIRST_LISTED + start}:$A${FIRST_LISTED + start + count - 1}"


def _outside(description: Description) -> Node:
    """1 for each of the regressor's inputs that is outside its range, or is an unseen level."""
    model, x = description.model, description.own_inputs
    low, high = np.nan_to_num(model.diagnostics.input_range)
    margin = SAME_VALUE * np.where(high > low, high - low, abs(low))
    categorical = model.predictive.columns.categorical
    low, high = np.where(categorical, 0, low - margin), np.where(categorical, np.inf, high + margin)
    given: Any = np.where(np.isnan(x), low, x)
    return ((given < low) + (given > high)).node()


class Case:
    """`formulas` has one by column. The `check` follows the results, and a gap follows that."""

    def __init__(self, description: Description) -> None:
        self.description, n_inputs = description, len(description.inputs)
        self.check = n_inputs + sum(node.size for node in description.results)
        start, outside = self.check + 2, _outside(description)
        description.check(start + n_inputs + 1, MOST_COLUMNS, "columns", "a sheet")
        self._coded, self._ready = in_row(start, n_inputs), in_row(start + n_inputs)
        self._typed = f"COUNTA({in_row(0, n_inputs)})>0"
        working = Formulas(description, needed_for([*description.results, outside]), start)
        self.constants = working.constants
        results = [working.entry(node, k) for node in description.results for k in range(node.size)]
        self.outside = working.place(outside)
        shown = [f'IF({self._ready},{result},"")' for result in results] + [self._check()]
        rest = [*map(self._coding, range(n_inputs)), self._readiness(), *working.cells]
        self.formulas = dict(enumerate(shown, n_inputs)) | dict(enumerate(rest, start))
        widest = max((block.shape[1] for _, block in self.constants.blocks), default=0)
        description.check(widest, MOST_COLUMNS, "columns", "a sheet")
        description.check(self.constants.n_rows, MOST_ROWS, "rows", "a sheet")

    def _coding(self, j: int) -> str:
        """An input as the program takes it, or "" for a blank, or "?" if it cannot be read."""
        one, cell = self.description.inputs[j], f"${letters(j)}{ROW}"
        value = f"{cell}-{EPOCH * (one.kind == DATE)}"
        if levels := one.given_levels:
            listed = level_cells(j, one)
            same = f"({listed}+0={cell}+0)"
            if any(isinstance(level, str) for level in levels):
                # MATCH would take * and ? for wildcards, and Co for CO.
                by_case = len({str(level).upper() for level in levels}) < len(levels)
                plain = "TRIM({})" if by_case else "UPPER(TRIM({}))"
                same = f"EXACT({plain.format(listed)},{plain.format(cell)})"
            value = f"SUMPRODUCT({same}*{self.constants.given(1.0 + np.arange(len(levels)))})-1"
            if not self.description.with_holes:  # An unseen level then divides by zero.
                value = f"({value})/({value}>=0)"
        return f'IFERROR(IF(TRIM({cell})="","",{value}),"?")'

    def _readiness(self) -> str:
        faults = (
            f'EXACT({self._coded},"?")' if self.description.with_holes else f"ISTEXT({self._coded})"
        )
        return f"AND({self._typed},SUMPRODUCT(1*{faults})=0)"

    def _check(self) -> str:
        description, n_inputs = self.description, len(self.description.inputs)
        names, n_ranged = _names(0, n_inputs), len(description.ranged)
        ranged = _names(n_inputs * description.has_components, n_ranged)
        blank = f"1*ISTEXT({self._coded})"
        if description.with_holes:  # Some blanks are values, and some inputs are not read.
            model = description.model
            holes = model.predictive.columns.averages_blanks & model.used_inputs
            blank += f"*{self.constants.given(1.0 * holes)}"
        findings = [
            ("Not understood", f'1*EXACT({self._coded},"?")', names),
            ("Outside the training range", in_row(self.outside, n_ranged), ranged),
            ("Left blank" if description.with_holes else "Fill in", blank, names),
        ]
        formula = f'"{INSIDE}"'
        for words, marks, own in reversed(findings):
            first = f"INDEX({own},SUMPRODUCT(MATCH(1,{marks},0)))"
            formula = f'IF(SUMPRODUCT({marks})>0,"{words}: "&{first},{formula})'
        formula = f'IF(ISBLANK({self._ready}),"Fill down a whole row, by its number",{formula})'
        return f'IF({self._typed},{formula},"")'
