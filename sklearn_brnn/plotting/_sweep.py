"""Rows that vary one column of a user's table, and hold the others at typical values."""

from collections import Counter
from typing import Any

import numpy as np

from .._data.cells import DATE, Cells, from_days, read_cells
from .._data.frames import columns_of, is_frame, library_of, make_frame, values_of
from .._space.axes import as_rows
from .._space.constraints import constant_sums

POINTS = 200
BLANK = "(blank)"


def column_of(table: Any, column: int) -> Cells:
    return read_cells(columns_of(table)[column], f"Column {column} of X")


def _is_category(cells: Cells, known: bool) -> bool:
    return known or cells.declared or cells.is_text()


def _on_axis(numbers: np.ndarray, kind: str) -> np.ndarray:
    """matplotlib draws dates, but no durations."""
    return from_days(numbers, kind) if kind == DATE else numbers


def axis_values(cells: Cells, categorical: bool, blank_level: bool) -> np.ndarray:
    if _is_category(cells, categorical):
        return np.array(
            [BLANK * blank_level if cell is None else str(cell) for cell in cells.objects()]
        )
    return _on_axis(cells.numbers(), cells.kind)


def is_present(values: np.ndarray) -> np.ndarray:
    return values != "" if values.dtype.kind == "U" else ~np.isnan(values)


def _typical(cells: Cells, categorical: bool) -> Any:
    """The most common level, or the lower median."""
    if _is_category(cells, categorical):
        counts = Counter(cell for cell in cells.objects() if cell is not None)
        return max(counts, key=counts.__getitem__, default=None)
    ordered = np.sort(numbers := cells.numbers())
    middle = ordered[[max(int((~np.isnan(numbers)).sum()) - 1, 0) // 2]]
    return from_days(middle, cells.kind, cells.zone).item()


def _share(mean: float, means: np.ndarray) -> float:
    """Parts that are coded about zero have no proportions, and share alike."""
    return mean / means.sum() if (means > 0).all() else 1 / len(means)


def sweep(
    tables: list, column: int, categorical: np.ndarray, blank_level: bool
) -> tuple[np.ndarray, Any]:
    """Values for an axis that span the tables' column, and rows of the first table's type."""
    table, spanned = tables[0], [column_of(each, column) for each in tables]
    if _is_category(spanned[0], categorical[column]):
        values = sorted({cell for cells in spanned for cell in cells.objects()} - {None}, key=str)
        grid = np.array([*map(str, values), *[BLANK] * blank_level])
        values += [None] * blank_level
    else:
        seen = np.concatenate([cells.numbers() for cells in spanned])
        numbers, kind = np.linspace(np.nanmin(seen), np.nanmax(seen), POINTS), spanned[0].kind
        grid, values = _on_axis(numbers, kind), from_days(numbers, kind, spanned[0].zone).tolist()
    return grid, on_slice(table, column, values, categorical)


def on_slice(table: Any, column: int, values: list, categorical: np.ndarray) -> Any:
    """Rows of the table's type with these values in one column, and typical ones in the others.

    The parts of a constant sum share what the column leaves of it, in their typical proportions.
    """
    columns = [
        values if j == column else [_typical(read_cells(each, "X"), categorical[j])] * len(values)
        for j, each in enumerate(columns_of(table))
    ]
    rows = as_rows(list(map(values_of, columns_of(table))))
    sums = constant_sums(rows, categorical, range(len(columns)), list)
    for parts, total in zip(sums.matrix > 0, sums.low, strict=True):
        left = total - np.array(values if parts[column] else [0] * len(values), dtype=float)
        others = np.flatnonzero(parts & (np.arange(len(parts)) != column)).tolist()
        means = np.array([np.nanmean(column_of(table, j).numbers()) for j in others])
        for j, mean in zip(others, means, strict=True):
            columns[j] = (mean + (left - means.sum()) * _share(mean, means)).tolist()
    if is_frame(table):
        cells = [np.fromiter(each, dtype=object) for each in columns]
        return make_frame(table.columns, cells, library_of(table))
    return np.array(columns, dtype=float if table.dtype.kind in "biuf" else object).T
