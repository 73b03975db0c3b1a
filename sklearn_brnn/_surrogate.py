"""A fitted regressor, search or pipeline, as `design` and `inspection` use it."""

from typing import Any

import numpy as np

from ._blocks import dense
from ._data.cells import columns_of, is_frame, read_cells
from ._data.reading import as_table, input_names
from ._extras import import_extra
from ._lookup import find_fitted
from ._regressor import BayesianRegularizedMLPRegressor
from ._space import Levels, by_input, read_axis


class Surrogate:
    """Rows are arrays in the user's own columns. `read` gives them as the regressor gets them."""

    def __init__(self, model: Any) -> None:
        self.regressor, named_steps = find_fitted(model, BayesianRegularizedMLPRegressor)
        self.steps = [step for _, step in named_steps]
        self.first = self.steps[0] if self.steps else self.regressor
        self.names = input_names(self.first)
        self.target_names = self.regressor.target_names_

    def labelled(self, rows: np.ndarray) -> Any:
        return _labelled(rows, self.first)

    def read(self, rows: np.ndarray) -> np.ndarray:
        if not self.steps:
            return rows
        table = self.labelled(rows)
        for step in self.steps:
            table = step.transform(table)
        return _as_rows(dense(table))

    def rows_of(self, table: Any, what: str) -> np.ndarray:
        """A frame's columns are picked by name, so it may have others too."""
        table = dense(as_table(table))
        if is_frame(table) and hasattr(self.first, "feature_names_in_"):
            if lacking := [name for name in self.names if name not in table.columns]:
                raise ValueError(f"{what} lacks the columns {lacking}.")
            table = table[self.names]
        if not table.shape[0]:
            return np.empty((0, len(self.names)))
        if table.shape[1:] != (len(self.names),):
            raise ValueError(
                f"{what} must have {len(self.names)} columns. Got shape {table.shape}."
            )
        return _as_rows(table)

    def predict(self, read: np.ndarray) -> np.ndarray:
        """As (rows, targets)."""
        return self.regressor.predict(_labelled(read, self.regressor)).reshape(len(read), -1)

    def draws(
        self, read: np.ndarray, targets: list[int], count: int, seed: int, *, noisy: bool = False
    ) -> np.ndarray:
        """As (rows, targets, draws)."""
        table = _labelled(read, self.regressor)
        draws = self.regressor.sample_y(table, count, seed, noisy, targets=targets)
        return draws.reshape(len(read), len(targets), count)

    def axes(self, bounds: Any, *, training_by_default: bool = False) -> list:
        entries = [None] * len(self.names) if bounds is None else by_input(bounds, self.names)
        if training_by_default and any(entry is None for entry in entries):
            pairs = zip(entries, self._training_bounds(), strict=True)
            entries = [usual if entry is None else entry for entry, usual in pairs]
        return [self.axis(entry, column) for column, entry in enumerate(entries)]

    def axis(self, entry: Any, column: int) -> Any:
        """Only a regressor that reads the user's own columns knows which are categories."""
        name, trained = self.names[column], None if self.steps else self.regressor.bounds_[column]
        axis = read_axis(entry, name, trained if isinstance(trained, list) else None)
        has_text = isinstance(axis, Levels) and any(isinstance(each, str) for each in axis.levels)
        if has_text and isinstance(trained, tuple):
            raise ValueError(
                f"bounds for {name!r} must be numbers: it is no category. Got {entry!r}."
            )
        return axis

    def _training_bounds(self) -> list:
        if not self.steps:
            # A column that was always empty is not read.
            return [
                0 if each[0] is None or each[0] != each[0] else each
                for each in self.regressor.bounds_
            ]
        runs = self.regressor.X_train_
        if not len(runs) or not all(hasattr(step, "inverse_transform") for step in self.steps):
            raise ValueError("This pipeline does not keep its inputs' ranges. Pass bounds for all.")
        table = _labelled(runs[~self.regressor.outliers_], self.regressor)
        for step in self.steps[::-1]:
            table = step.inverse_transform(table)
        columns = [read_cells(column, "A run") for column in _as_rows(table).T]
        return [
            sorted(set(cells.objects()) - {None}, key=str)
            if cells.is_text()
            else (np.nanmin(cells.numbers()), np.nanmax(cells.numbers()))
            for cells in columns
        ]


def _as_rows(table: Any) -> np.ndarray:
    columns = [np.asarray(column) for column in columns_of(table)]
    if all(column.dtype.kind in "iuf" for column in columns):
        return np.column_stack(columns).astype(float)
    # Nanoseconds would turn into integers.
    times = [c.astype(f"{c.dtype.kind}8[us]") if c.dtype.kind in "Mm" else c for c in columns]
    return np.column_stack([column.astype(object) for column in times])


def _labelled(rows: np.ndarray, estimator: Any) -> Any:
    if not hasattr(estimator, "feature_names_in_"):
        return rows
    pandas = import_extra("pandas", "pandas")
    return pandas.DataFrame(rows, columns=estimator.feature_names_in_).infer_objects()
