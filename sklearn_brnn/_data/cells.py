"""One column of a user's table, whatever holds it, as numbers or as text."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from . import tuning

NUMBER, DATE, DURATION, CATEGORY = "number", "date", "duration", "category"
_LIKE_A_NUMBER = re.compile(r"[<>≤≥~=]*\s*[-+\u2212]?[\d.,' ]*\d[.,]?([eE][-+]?\d+)?\s*%?")
_DAY = np.timedelta64(1, "D")


class Cells(NamedTuple):
    """Floats with NaN for a missing cell or, for a category, objects with None.

    `declared` says that the column's own type, such as a boolean in a frame, makes it a category.
    """

    label: str
    kind: str
    values: np.ndarray
    declared: bool = False

    def numbers(self, advice: str = "") -> np.ndarray:
        if self.kind != CATEGORY:
            return self.values
        for row, cell in enumerate(self.values):
            if isinstance(cell, str) and not _is_number(cell):
                raise ValueError(
                    f"{self.label} holds text where a number is needed: {cell!r} in row {row} "
                    f"(counting from 0). Correct the cell, or empty it.{advice}"
                )
        return np.array([np.nan if cell is None else float(cell) for cell in self.values])

    def objects(self) -> list:
        if self.kind == CATEGORY:
            return self.values.tolist()
        whole = (int(v) if v.is_integer() else v for v in self.values.tolist())
        return [None if value != value else value for value in whole]

    def is_text(self) -> bool:
        """Whether the cells are words, as opposed to numbers that were typed or read as text."""
        if self.kind != CATEGORY:
            return False
        cells = [cell for cell in self.values if cell is not None]
        numeric = sum(
            not isinstance(cell, str) or _is_number(cell) or bool(_LIKE_A_NUMBER.fullmatch(cell))
            for cell in cells
        )
        return numeric < tuning.MOSTLY_NUMBERS * len(cells)


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "dtypes")


def as_array(table: Any) -> np.ndarray:
    """Masked cells become missing ones, and numbers in a list stay numbers beside text."""
    if np.ma.isMaskedArray(table):
        if table.dtype.kind in "Mm":
            return table.filled(table.dtype.type("NaT"))
        return np.where(np.ma.getmaskarray(table), np.array(None), table.data)
    array = np.asarray(table)
    return np.asarray(table, dtype=object) if array.dtype.kind in "US" else array


def columns_of(table: Any) -> list:
    """Of a pandas or polars frame, or of a two-dimensional array."""
    if not is_frame(table):
        return list(table.T)
    return [column for _, column in table.items()] if hasattr(table, "iloc") else list(table)


def read_cells(column: Any, label: str) -> Cells:
    values = np.asarray(column)
    declared = not isinstance(column, np.ndarray) and bool(
        re.match("categor|enum|bool|dictionary", str(column.dtype).lower())
    )
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {label} has complex numbers.")
    if values.dtype.kind in "Mm":
        return _in_days(values, label)
    if values.dtype.kind in "biuf" and not declared:
        return Cells(label, NUMBER, values.astype(float))
    cells = [_plain(cell) for cell in values]
    for types, dtype in [(date | np.datetime64, "M8[us]"), (timedelta | np.timedelta64, "m8[us]")]:
        if {isinstance(cell, types) for cell in cells if cell is not None} == {True}:
            return _in_days(np.array(cells, dtype=dtype), label)
    objects = np.fromiter(cells, dtype=object, count=len(cells))
    return Cells(label, CATEGORY, objects, declared)


def _in_days(values: np.ndarray, label: str) -> Cells:
    if values.dtype.kind == "M":
        return Cells(label, DATE, (values - np.datetime64("1970-01-01")) / _DAY)
    return Cells(label, DURATION, values / _DAY)


def from_days(numbers: np.ndarray, kind: str) -> np.ndarray:
    """Dates and durations again, to the microsecond. Other numbers stay as they are."""
    dtype = {DATE: "M8[us]", DURATION: "m8[us]"}.get(kind)
    return np.round(numbers * (_DAY / np.timedelta64(1, "us"))).astype(dtype) if dtype else numbers


def _plain(cell: Any) -> Any:
    """None for every way to leave a cell empty. Comparing pandas' NA gives no boolean."""
    if isinstance(cell, str | bytes):
        return str(cell.decode() if isinstance(cell, bytes) else cell).strip() or None
    same = cell == cell
    if not (isinstance(same, bool | np.bool_) and same):
        return None
    if isinstance(cell, datetime) and cell.tzinfo:
        return cell.astimezone(UTC).replace(tzinfo=None)
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "biuf" else cell


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
