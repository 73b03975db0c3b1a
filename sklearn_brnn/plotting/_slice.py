"""Rows that vary some columns of a user's table, and hold the others at one design."""

from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from .._blocks import dense
from .._data.cells import DATE, Cells, from_days, read_cells
from .._data.frames import (
    as_given,
    as_table,
    columns_of,
    is_frame,
    library_of,
    make_frame,
    values_of,
)
from .._lookup import find_fitted
from .._regressor import BayesianRegularizedMLPRegressor
from .._space.axes import as_rows, by_input
from .._space.constraints import constant_sums
from .._surrogate import WIDE_RATIO, Surrogate, rows_in

POINTS = 200
BLANK = "(blank)"


def _cells(column: Any) -> Cells:
    return read_cells(column, "A column of X")


def _objects(values: Any) -> np.ndarray:
    return np.fromiter(values, dtype=object)


def is_present(values: np.ndarray) -> np.ndarray:
    return values != "" if values.dtype.kind == "U" else ~np.isnan(values)


def _typical(cells: Cells, is_category: bool) -> Any:
    """The most common level, or the lower median."""
    if is_category:
        counts = Counter(cell for cell in cells.objects() if cell is not None)
        return max(counts, key=counts.__getitem__, default=None)
    ordered = np.sort(numbers := cells.numbers())
    middle = ordered[[max(int((~np.isnan(numbers)).sum()) - 1, 0) // 2]]
    return from_days(middle, cells.kind, cells.zone).item()


def _read_design(design: Any, names: list) -> dict[int, Any]:
    """By column, from a dict, a Series, or a row in any form."""
    if hasattr(design, "items") and np.ndim(design) < 2:
        if not isinstance(design, Mapping) and all(name in design for name in names):
            design = design[names]
        entries = by_input(dict(design.items()), names, "design")
        return {j: entry for j, entry in enumerate(entries) if entry is not None}
    table: Any = dense(as_table([design] if np.ndim(design) == 1 else design))
    if table.shape[0] != 1:
        raise ValueError(f"design must be one row. Got {table.shape[0]}.")
    table = table[names] if is_frame(table) and set(names) <= set(table.columns) else table
    return dict(enumerate(by_input(rows_in(table)[0], names, "design")))


class Slice:
    """Through `design`. What that leaves open is typical of X, or else of the training rows.

    The parts of a constant sum share what the varied ones leave of it, in proportion.
    """

    def __init__(self, estimator: Any, X: Any, design: Any = None) -> None:
        self.regressor, self._steps = find_fitted(estimator, BayesianRegularizedMLPRegressor)
        self.target_names = self.regressor.target_names_
        if X is None:
            runs = (surrogate := Surrogate(estimator)).own_runs
            if runs is None or not len(runs):
                raise ValueError("This model does not keep its rows in your columns. Pass a table.")
            X = surrogate.labelled(runs)
        table: Any = dense(as_table(X))
        self.table = table
        self.names = list(getattr(table, "columns", [f"x{i}" for i in range(table.shape[1])]))
        self._columns = list(map(_cells, columns_of(table)))
        known = self._known("is_categorical_")
        self._is_category = known | [each.declared or each.is_text() for each in self._columns]
        self._blank_level = known & self._known("informative_blanks_")
        self._sums = constant_sums(rows_in(table), known, range(len(self.names)), list)
        self.design = list(map(_typical, self._columns, self._is_category))
        for j in np.flatnonzero(self._sums.tied):
            self.design[j] = np.nanmean(self._columns[j].numbers())
        given = {} if design is None else _read_design(design, self.names)
        self.given = set(given)
        self.design = [each[0] for each in self._balanced({j: [v] for j, v in given.items()})]

    def _known(self, attribute: str) -> np.ndarray:
        """Only a regressor that reads the user's own columns knows anything of them."""
        return (
            np.zeros(len(self.names), bool) if self._steps else getattr(self.regressor, attribute)
        )

    def on_axis(self, column: int, values: Any) -> np.ndarray:
        """As matplotlib takes them: text for levels, and dates, but no durations."""
        cells = _cells(_objects(values))
        if self._is_category[column]:
            blank = BLANK * bool(self._blank_level[column])
            return np.array([blank if cell is None else str(cell) for cell in cells.objects()])
        is_date = self._columns[column].kind == DATE
        return from_days(cells.numbers(), DATE) if is_date else cells.numbers()

    def values(self, table: Any, column: int) -> list:
        return list(as_rows([values_of(columns_of(table)[column])])[:, 0])

    def span(self, column: int, *tables: Any, points: int = POINTS) -> list:
        """Values of a column that span the design, X and these tables."""
        own = self._columns[column]
        spanned = [own, _cells(_objects([self.design[column]]))]
        spanned += [_cells(columns_of(table)[column]) for table in tables]
        if self._is_category[column]:
            levels = {cell for cells in spanned for cell in cells.objects()} - {None}
            ordered = sorted(levels, key=lambda v: (0, v) if isinstance(v, Real) else (1, str(v)))
            return ordered + [None] * bool(self._blank_level[column])
        seen = np.concatenate([cells.numbers() for cells in spanned])
        low, high = np.fmin.reduce(seen), np.fmax.reduce(seen)
        by_decades = self._known("log_inputs_")[column] and 0 < WIDE_RATIO * low < high
        numbers = (np.geomspace if by_decades else np.linspace)(low, high, points)
        return from_days(numbers, own.kind, own.zone).tolist()

    def _balanced(self, varied: dict[int, list]) -> list[list]:
        n_rows = max(map(len, varied.values()), default=1)
        columns = [varied.get(j, [value] * n_rows) for j, value in enumerate(self.design)]
        for parts, total in zip(self._sums.matrix > 0, self._sums.low, strict=True):
            taken = sum(np.array(varied[j], dtype=float) for j in varied if parts[j])
            others = [j for j in np.flatnonzero(parts).tolist() if j not in varied]
            sizes = np.array([self.design[j] for j in others], dtype=float)
            # Parts that are coded about zero have no proportions, and share alike.
            weights = sizes if (sizes >= 0).all() and sizes.any() else np.ones(len(sizes))
            for j, size, weight in zip(others, sizes, weights, strict=True):
                change = (total - taken - sizes.sum()) * weight / weights.sum()
                columns[j] = np.resize(size + change, n_rows).tolist()
        return columns

    def rows(self, varied: dict[int, list]) -> Any:
        """Of X's type, with these values in some columns."""
        columns, table = self._balanced(varied), self.table
        if is_frame(table):
            return make_frame(table.columns, list(map(_objects, columns)), library_of(table))
        return np.array(columns, dtype=float if table.dtype.kind in "biuf" else object).T

    def is_possible(self, varied: dict[int, list]) -> np.ndarray:
        """By row: the sums can be kept, with no part below zero that was never so."""
        columns, sums = self._balanced(varied), self._sums
        possible = np.ones(len(columns[0]), dtype=bool)
        for parts, total in zip(sums.matrix > 0, sums.low, strict=True):
            if set(own := np.flatnonzero(parts).tolist()) <= set(varied):
                names = [self.names[j] for j in own]
                raise ValueError(f"{names} always sum to {total:g}, so they cannot vary apart.")
            for j in set(own) - set(varied):
                if np.nanmin(self._columns[j].numbers()) >= 0:
                    possible &= np.array(columns[j]) >= -1e-9 * abs(total)
        return possible

    def _read(self, table: Any) -> Any:
        table = as_given(table)
        for _, step in self._steps:
            table = step.transform(table)
        return table

    def predict(self, table: Any) -> np.ndarray:
        """As (rows, targets)."""
        return self.regressor.predict(self._read(table)).reshape(table.shape[0], -1)

    def band(self, table: Any, confidence: float, include_noise: bool) -> np.ndarray:
        """The prediction and the ends of its interval, as (3, rows, targets)."""
        ends = self.regressor.predict_interval(self._read(table), confidence, include_noise)
        prediction = self.predict(table)
        return np.stack([prediction, *np.reshape(ends, (2, *prediction.shape))])

    def moves(self, table: Any, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The predictions for these rows, and for them with the other inputs on the slice."""
        moved = self.rows({j: self.values(table, j) for j in columns})
        return self.predict(table), self.predict(moved)
