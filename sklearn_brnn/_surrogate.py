"""A fitted regressor, search or pipeline, as `design` and `inspection` use it."""

from functools import cached_property
from typing import Any

import numpy as np

from ._blocks import by_blocks, dense
from ._data.cells import DATE, NUMBER, from_days, read_cells
from ._data.frames import (
    as_own_table,
    as_table,
    columns_of,
    is_frame,
    library_of,
    make_frame,
    values_of,
)
from ._data.reading import given_names, input_names
from ._data.scale import varies
from ._lookup import find_fitted
from ._posterior.likelihood import Likelihood
from ._posterior.marginal import RowDraws
from ._regressor import BayesianRegularizedMLPRegressor
from ._space.axes import Decades, Levels, Range, as_rows, by_input, read_axis, table_at
from ._space.constraints import Constraints, constant_sums, read_constraints

# Rows that are sent through a pipeline's steps and back, and the share of an input's range within
# which they must return. Single precision and interpolated quantiles lose that much.
ROUND_TRIPS = 32
ROUND_TRIP_TOLERANCE = 1e-3
# A logged input is searched by its logarithm if its bounds are further apart than this ratio.
WIDE_RATIO = 100.0


class Surrogate:
    """Rows are arrays in the user's own columns. `read` gives them as the regressor gets them."""

    def __init__(self, model: Any) -> None:
        self.regressor, named_steps = find_fitted(model, BayesianRegularizedMLPRegressor)
        self.steps = [step for _, step in named_steps]
        self.first = self.steps[0] if self.steps else self.regressor
        self.names = input_names(self.first)
        self.target_names = self.regressor.target_names_
        self.predictive = self.regressor._model.predictive
        self._columns = self.predictive.columns
        self._library = self._columns.library

    def labelled(self, rows: np.ndarray) -> Any:
        """As the user's own table: a frame of their library, or an array."""
        return as_own_table(rows, given_names(self.first), self._library)

    def _labelled(self, rows: np.ndarray, estimator: Any) -> Any:
        names = given_names(estimator)
        return make_frame(names, list(rows.T), self._library) if names else rows

    def read(self, rows: np.ndarray) -> np.ndarray:
        if not self.steps:
            return rows
        table = self.labelled(rows)
        for step in self.steps:
            table = step.transform(table)
        return rows_in(table)

    def rows_of(self, table: Any, what: str) -> np.ndarray:
        """A frame's columns are picked by name, so it may have others too."""
        table = dense(as_table(table))
        if is_frame(table) and given_names(self.first):
            self._library = self._library or library_of(table)  # Most steps give bare arrays.
            if lacking := [name for name in self.names if name not in table.columns]:
                raise ValueError(f"{what} lacks the columns {lacking}.")
            table = table[self.names]
        if not table.shape[0]:
            return np.empty((0, len(self.names)))
        if table.shape[1:] != (len(self.names),):
            raise ValueError(
                f"{what} must have {len(self.names)} columns. Got shape {table.shape}."
            )
        return rows_in(table)

    def predict(self, read: np.ndarray) -> np.ndarray:
        """As (rows, targets)."""
        return self.regressor.predict(self._labelled(read, self.regressor)).reshape(len(read), -1)

    def moments(self, read: np.ndarray) -> np.ndarray:
        inputs = self.regressor._checked(self._labelled(read, self.regressor))
        return by_blocks(self.predictive.moments, inputs)

    def row_draws(self, targets: list[int], count: int, seed: int) -> RowDraws:
        matrix = self.regressor._model.correlation.matrix
        return RowDraws(self.predictive, matrix, targets, count, seed)

    def likelihood(self, measured: np.ndarray, noise_std: np.ndarray) -> Likelihood:
        correlation = self.regressor._model.correlation
        measured = correlation.thinned(measured)
        inflation = correlation.along_slopes(self.predictive, ~np.isnan(measured))
        return Likelihood(self.predictive, correlation.matrix, inflation, measured, noise_std)

    def draws(
        self, read: np.ndarray, targets: list[int], count: int, seed: int, *, noisy: bool = False
    ) -> np.ndarray:
        """As (rows, targets, draws)."""
        table = self._labelled(read, self.regressor)
        draws = self.regressor.sample_y(table, count, seed, noisy, targets=targets)
        return draws.reshape(len(read), len(targets), count)

    def axes(
        self, bounds: Any, *, training_by_default: bool = False, untried: bool = False
    ) -> list:
        entries = [None] * len(self.names) if bounds is None else by_input(bounds, self.names)
        if training_by_default and any(entry is None for entry in entries):
            pairs = zip(entries, self.training_bounds(), strict=True)
            entries = [usual if entry is None else entry for entry, usual in pairs]
        return [self.axis(entry, column, untried=untried) for column, entry in enumerate(entries)]

    def axis(self, entry: Any, column: int, *, untried: bool = False) -> Any:
        """Only a regressor that reads the user's own columns knows which are categories."""
        name, trained = self.names[column], None if self.steps else self.regressor.bounds_[column]
        axis = read_axis(
            entry, name, trained if isinstance(trained, list) else None, untried=untried
        )
        has_text = isinstance(axis, Levels) and any(isinstance(each, str) for each in axis.levels)
        if has_text and isinstance(trained, tuple):
            raise ValueError(
                f"bounds for {name!r} must be numbers: it is no category. Got {entry!r}."
            )
        zone = None if self.steps else self._columns.zones[column]
        is_date = isinstance(axis, Range) and axis.kind == DATE
        return axis._replace(zone=zone) if zone and is_date else axis

    def searched(self, axes: list, constraints: Constraints) -> list:
        """Even steps would all but skip the lower decades of an input that the model logs."""
        axes, logged = axes.copy(), False if self.steps else self.regressor.log_inputs_
        for j in np.flatnonzero(logged & ~constraints.tied):
            is_number = isinstance(axis := axes[j], Range) and axis.kind == NUMBER
            if is_number and 0 < WIDE_RATIO * axis.low < axis.high:
                axes[j] = Decades(axis.low, axis.high)
        return axes

    @cached_property
    def never_varied(self) -> dict[int, Any]:
        """By column, the one value that an input had in all runs, or None if it had none."""
        if self.own_runs is None or not len(self.own_runs):
            return {}
        found = {}
        for column, values in enumerate(self.own_runs[self.regressor._model.runs.fitted].T):
            cells = read_cells(values, "A run")
            seen = [v for v, cell in zip(values, cells.objects(), strict=True) if cell is not None]
            if seen and not self.steps and None in self.regressor.bounds_[column]:
                continue  # A blank that means "no" is a second level.
            if len(set(seen)) < 2 if cells.is_text() else not varies(cells.numbers()):
                found[column] = seen[0] if seen else None
        return found

    def held(self, axes: list) -> list:
        """With the inputs that never varied at their values. At any others, nothing is known."""
        axes = axes.copy()
        for column, value in self.never_varied.items():
            if value is None:
                continue
            place = axes[column].unit(read_cells(np.array([value]), "A run"))[0]
            if not abs(place - 0.5) <= 0.5 + ROUND_TRIP_TOLERANCE:
                raise ValueError(
                    f"{self.names[column]!r} was {value} in all runs, so its effect is unknown at "
                    "any other value. Allow that one, or vary it in some runs first."
                )
            axes[column] = self.axis(value, column)
        return axes

    @cached_property
    def own_runs(self) -> np.ndarray | None:
        """The training rows in the user's own columns, unless a pipeline cannot be undone."""
        if not self.steps:
            return self.regressor.X_train_
        try:
            self._bounds_before_steps()
        except ValueError:
            return None
        return self._undone(self.regressor.X_train_)

    def constraints(self, given: Any) -> Constraints:
        """If none are given, the sums that all runs keep."""
        if given is not None or self.own_runs is None:
            return read_constraints([] if given is None else given, self.names, self.labelled)
        runs = self.own_runs[self.regressor._model.runs.fitted]
        categorical = False if self.steps else self.regressor.is_categorical_
        return constant_sums(runs, categorical, self.names, self.labelled)

    def training_bounds(self) -> list:
        if not self.steps:
            # A column that was always empty is not read.
            return [
                0 if each[0] is None or each[0] != each[0] else each
                for each in self.regressor.bounds_
            ]
        return self._bounds_before_steps()

    def _bounds_before_steps(self) -> list:
        """From the undone runs. `inverse_transform` need not be an inverse, so it is tried."""
        unknown = ValueError("This pipeline does not keep its inputs' ranges. Pass bounds for all.")
        runs = self.regressor.X_train_
        if not len(runs) or not all(hasattr(step, "inverse_transform") for step in self.steps):
            raise unknown
        try:
            with np.errstate(all="ignore"):
                bounds = list(map(_span, self._undone(runs[~self.regressor.outliers_]).T))
                axes = self.axes(bounds)
                unit = np.random.default_rng(0).random((ROUND_TRIPS, len(axes)))
                rows = table_at(axes, unit)
                back = self._undone(self.read(rows))
                for axis, *both in zip(axes, rows.T, back.T, strict=True):
                    before, after = (axis.unit(read_cells(each, "A run")) for each in both)
                    if not np.allclose(before, after, atol=ROUND_TRIP_TOLERANCE):
                        raise unknown
        except Exception:  # A user's own step may raise anything on rows that were undone wrongly.
            raise unknown from None
        return bounds

    def _undone(self, read: np.ndarray) -> np.ndarray:
        table = self._labelled(read, self.regressor)
        for step in self.steps[::-1]:
            table = step.inverse_transform(table)
        return rows_in(table)


def _span(column: np.ndarray) -> list | tuple:
    cells = read_cells(column, "A run")
    if cells.is_text():
        return sorted(set(cells.objects()) - {None}, key=str)
    ends = np.array([np.fmin.reduce(cells.numbers()), np.fmax.reduce(cells.numbers())])
    return tuple(from_days(ends, cells.kind, cells.zone).tolist())


def rows_in(table: Any) -> np.ndarray:
    return as_rows(list(map(values_of, columns_of(dense(as_table(table))))))
