"""The sheets of a workbook: the cases, a page about the model, and its constants."""

from dataclasses import replace
from io import BytesIO
from itertools import zip_longest
from typing import Any

import numpy as np

from .._data.cells import DATE, DURATION
from .._extras import import_extra
from .._summary import accuracy_table
from . import tuning
from ._case import ABOUT, EPOCH, FIRST_LEVEL, FIRST_LISTED, INSIDE, Case, level_cells
from ._description import Description, Input, TooLargeError
from ._formulas import CONSTANTS, MOST_ROWS, ROW, letters

LAST_ROW = MOST_ROWS - 1
HINT = """Type or paste one case in each row, in the yellow cells.
For more rows, click the number of the last one, and fill it down."""
STD_HINT = """
"std" is the standard deviation of a new observation. About 95% lie within two of the prediction."""
HINT_WIDTH = 60
UNSEEN = {"error_type": "warning", "error_message": "The model has not seen this level."}
HEAD = {"bold": True, "text_wrap": True, "align": "right", "bottom": 1}
TITLE = {"bold": True, "font_size": 14}
LEFT = {"align": "left"}
TYPED = {"bg_color": "#FFF9DB", "align": "right", "border": 1, "border_color": "#D9D9D9"}
COMPUTED = {"bg_color": "#E8F0FA", "border": 1, "border_color": "#D9D9D9"}
FAINT = {"font_color": "#A6A6A6"}
ALARM = {"bg_color": "#FCD9C4", "font_color": "#8A2C00"}


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a process on exact runs needs all 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _as_typed(one: Input, value: float) -> Any:
    return one.levels[int(value)] if one.levels else value + EPOCH * (one.kind == DATE)


def _input_format(one: Input) -> dict[str, str]:
    if one.kind == DATE:
        return {"num_format": "yyyy-mm-dd" + " hh:mm" * any(end % 1 for end in one.span or ())}
    # In a cell for text, a level such as 007 or =x stays what it is.
    return {"num_format": "@"} if any(isinstance(level, str) for level in one.levels) else {}


def _digits(size: float) -> dict[str, str]:
    """A format that goes down to the third digit of this size."""
    decimals = 2 - int(np.floor(np.log10(size))) if size > 0 else np.inf
    form = "0." + "0" * int(decimals) if -6 < decimals < 8 else "General"
    return {"num_format": form.rstrip(".")}


def _width(*texts: Any) -> int:
    return int(np.clip(max(len(str(text)) for text in texts) + 3, 14, 30))


def _example(description: Description) -> np.ndarray:
    """The first levels, and round numbers in the middle of the ranges."""
    row = description.untransformed(np.nan_to_num(description.model.diagnostics.input_range))
    middle = row.mean(axis=0)
    for j, one in enumerate(description.inputs):
        if one.span and (width := one.span[1] - one.span[0]):
            digits = 1 - int(np.floor(np.log10(width)))
            middle[j] = round(
                middle[j], min(digits, 0) if one.kind == DATE and width > 2 else digits
            )
        middle[j] *= not one.levels
    return middle


class Workbook:
    def __init__(self, description: Description) -> None:
        xlsxwriter = import_extra("xlsxwriter", "excel")
        description.check_numbers(tuning.WORKBOOK_NUMBERS, "a workbook")
        try:
            self.case = Case(description)
        except TooLargeError:  # Averaging takes most of the columns, and a list spares the need.
            model = description.model
            if model.diagnostics.has_holes or not model.predictive.columns.averages_blanks.all():
                raise
            self.case = Case(replace(description, with_holes=False))
        self.description = self.case.description
        self._file = BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True})

    def content(self) -> bytes:
        self._cases(self._book.add_worksheet("Predict"))
        self._about(self._book.add_worksheet(ABOUT))
        self._constants(self._book.add_worksheet(CONSTANTS))
        self._book.close()
        return self._file.getvalue()

    def _style(self, *parts: dict) -> Any:
        return self._book.add_format({key: value for part in parts for key, value in part.items()})

    def _put(self, sheet: Any, row: int, column: int, values: Any, *style: dict) -> None:
        """Text stays text, where `write` would find formulas and links in it."""
        own = self._style(*style)
        for place, value in enumerate(values, column):
            (sheet.write_string if isinstance(value, str) else sheet.write)(row, place, value, own)

    def _shown(self, example: np.ndarray) -> dict[int, tuple[Any, Any]]:
        """By column, the style of a result or the check, and its value for the example."""
        model, row = self.description.model, self.description.transformed(example[None])
        (mean,), (std,) = model.predictive.mean_and_std(row)
        least = np.fmin.reduce(np.abs(model.diagnostics.loo_predictions))
        finest = np.minimum(std, np.where(model.logged_targets, least, np.inf))
        styles = [self._style(COMPUTED, _digits(size)) for size in finest]
        results = zip(2 * styles, [*mean, *std], strict=True)
        shown = dict(zip(range(len(example), self.case.check), results, strict=False))
        return shown | {self.case.check: (self._style({"indent": 1}), INSIDE)}

    def _cases(self, sheet: Any) -> None:
        description, check, formulas = self.description, self.case.check, self.case.formulas
        model, inputs, example = description.model, description.inputs, _example(description)
        titles = [*model.target_names, *(f"{name} std" for name in model.target_names)]
        titles = [*description.names, *titles][:check]
        self._put(sheet, 0, 0, titles, HEAD)
        self._put(sheet, 0, check, ["Check"], HEAD, LEFT, {"indent": 1})
        for column, (title, one) in enumerate(zip_longest(titles, inputs)):
            style = one and self._style(_input_format(one))
            sheet.set_column(column, column, _width(title, *(one.levels if one else ())), style)
        sheet.set_column(check, check, 20 + _width(*description.names))
        sheet.set_column(check + 1, check + 1, HINT_WIDTH)
        sheet.set_column(check + 2, max(formulas), None, self._style(FAINT))
        self._put(sheet, 0, check + 2, ["Working: leave it as it is"], FAINT)

        shown = self._shown(example)
        fitting = tuning.PREPARED_CHARACTERS // sum(map(len, formulas.values()))
        n_rows = int(np.clip(fitting, *tuning.PREPARED_ROWS))
        for column, formula in formulas.items():
            style, value = shown.get(column, (None, ""))  # Without a value, it is worked out.
            for number, own in enumerate([value] + [""] * (n_rows - 1), 1):
                sheet.write_formula(
                    number, column, formula.replace(ROW, str(number + 1)), style, own
                )
        for j, one in enumerate(inputs):
            sheet.write_column(2, j, [None] * (n_rows - 1), self._style(TYPED, _input_format(one)))
            self._put(sheet, 1, j, [_as_typed(one, example[j])], TYPED, _input_format(one))
        sheet.print_area(0, 0, n_rows, check + 1)
        sheet.fit_to_pages(1, 0)
        sheet.set_landscape()
        self._guide(sheet, check)

    def _guide(self, sheet: Any, check: int) -> None:
        """Lists to pick from, colour for what needs attention, and a hint."""
        description = self.description
        for j, one in enumerate(description.inputs):
            if one.given_levels:
                rule = {"validate": "list", "source": "=" + level_cells(j, one)} | UNSEEN
                sheet.data_validation(1, j, LAST_ROW, j, rule)
        alarms = {(check, check): f'AND({letters(check)}2<>"",{letters(check)}2<>"{INSIDE}")'}
        if not description.has_components:
            alarms[0, len(description.inputs) - 1] = f"{letters(self.case.outside)}2>0"
        for (first, final), test in alarms.items():
            rule = {"type": "formula", "criteria": "=" + test, "format": self._style(ALARM)}
            sheet.conditional_format(1, first, LAST_ROW, final, rule)
        box = {"width": 400, "height": 100, "line": {"color": "#D9D9D9"}, "font": {"size": 10}}
        sheet.insert_textbox(1, check + 1, HINT + STD_HINT * description.with_std, box)
        sheet.freeze_panes(1, 0)

    def _about(self, sheet: Any) -> None:
        description, model = self.description, self.description.model
        notes = [
            f"It was fitted to {len(model.diagnostics.set_aside)} rows. "
            "Outside the ranges below, it extrapolates.",
            description.disclosure,
            "An input may be left blank."
            if description.with_holes
            else "Every input must be filled in.",
        ]
        self._put(sheet, 0, 0, ["A regression model, written by sklearn-brnn"], TITLE)
        sheet.set_row(0, 22)
        sheet.write_column(2, 0, notes)
        listed = description.inputs + description.ranged * description.has_components
        self._put(sheet, FIRST_LISTED - 2, 0, ["Input"], HEAD, LEFT)
        self._put(sheet, FIRST_LISTED - 2, 1, ["Trained from", "to"], HEAD)
        self._put(sheet, FIRST_LISTED - 2, FIRST_LEVEL, ["Levels or unit"], HEAD)
        zones = model.predictive.columns.zones
        for row, (one, zone) in enumerate(zip_longest(listed, zones), FIRST_LISTED - 1):
            self._put(sheet, row, 0, [one.name])
            if one.span and not one.levels:
                style: dict = _input_format(one) or _digits((one.span[1] - one.span[0]) / 10)
                self._put(sheet, row, 1, [_as_typed(one, end) for end in one.span], style)
            unit = ["UTC"] if zone else ["days"] * (one.kind == DURATION)
            self._put(sheet, row, FIRST_LEVEL, one.given_levels or unit, {"align": "right"})
        head, *rows = accuracy_table(model)
        top = FIRST_LISTED + len(listed)
        for row, cells in enumerate([head, *rows], top):
            style = HEAD if row == top else {"align": "right"}
            self._put(sheet, row, 0, cells[:1], style, LEFT)
            self._put(sheet, row, 1, cells[1:], style)
        sheet.set_column(0, 0, _width(*description.names, *model.target_names))
        sheet.set_column(1, len(head), 20)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)

    def _constants(self, sheet: Any) -> None:
        for top, block in self.case.constants.blocks:
            for row, column in np.argwhere(block).tolist():
                sheet.write_number(top + row, column, _Exact(block[row, column]))
        for address, name in self.case.constants.names.items():
            self._book.define_name(name, "=" + address)
        sheet.hide()
