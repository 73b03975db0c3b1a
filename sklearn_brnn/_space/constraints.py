"""Constraints on the inputs: as the user states them, or as the runs so far have kept them."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from .._data.cells import CATEGORY, NUMBER, read_cells
from .._data.scale import varies
from .._parameters import ends_of, position
from . import tuning


class Constraints(NamedTuple):
    """low <= matrix @ row <= high, and `rules` that take rows as `labelled` gives them.

    `labels` name the linear ones and then the rules. Those that are `implied` are the runs' sums.
    """

    matrix: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rules: list[Callable]
    labels: list[str]
    labelled: Callable
    implied: bool = False

    @property
    def tied(self) -> np.ndarray:
        """The columns that a linear constraint has."""
        return np.asarray(self.matrix.any(axis=0))

    def met(self, rows: np.ndarray, *, rounded: bool = False) -> np.ndarray:
        """By row. Those that were `rounded` need only come near an equality."""
        met = np.ones(len(rows), dtype=bool)
        if self.tied.any():
            numbers = np.column_stack([_numbers(column) for column in rows.T[self.tied]])
            matrix = self.matrix[:, self.tied].T
            share = np.where(rounded & (self.low == self.high), tuning.ROUNDED, tuning.EXACT)
            sums, margin = numbers @ matrix, share * (np.abs(numbers) @ np.abs(matrix))
            met = ((self.low - margin <= sums) & (sums <= self.high + margin)).all(axis=1)
        for rule, label in zip(self.rules, self.labels[len(self.matrix) :], strict=True):
            if met.any():
                answer = np.asarray(rule(self.labelled(rows[met])))
                if answer.dtype != bool or answer.shape != (met.sum(),):
                    raise ValueError(
                        f"The constraint {label} must give one boolean for each of {met.sum()} "
                        f"rows. It gave {answer.dtype} of shape {answer.shape}."
                    )
                met[met] = answer
        return met

    def refusal(self, problem: str, chosen: Sequence[int] | None = None) -> ValueError:
        labels = self.labels if chosen is None else [self.labels[each] for each in chosen]
        advice = " Every run so far has that sum. To leave it, pass constraints=[]." * self.implied
        return ValueError(f"{problem} {' and '.join(labels)}.{advice}")


def _numbers(column: np.ndarray) -> np.ndarray:
    return read_cells(column, "An input in constraints").numbers()


def read_constraints(given: Any, names: Sequence, labelled: Callable) -> Constraints:
    if isinstance(given, str) or not isinstance(given, Sequence):
        raise ValueError(f"constraints must be a list, such as [{_EXAMPLE}]. Got {given!r}.")
    rules = [entry for entry in given if callable(entry)]
    linear = [_read_linear(entry, names) for entry in given if not callable(entry)]
    table = np.reshape(linear, (len(linear), len(names) + 2))
    labels = [_label(row[:-2], row[-2], row[-1], names) for row in table]
    labels += [getattr(rule, "__name__", repr(rule)) for rule in rules]
    return Constraints(table[:, :-2], table[:, -2], table[:, -1], rules, labels, labelled)


_EXAMPLE = "({'a': 1, 'b': 1}, None, 100)"


def _read_linear(entry: Any, names: Sequence) -> np.ndarray:
    """The coefficients, and then the two ends."""
    wrong = ValueError(
        "Each of constraints must be a function of rows, or (coefficients, low, high) with finite "
        f"coefficients and low <= high, such as {_EXAMPLE}. Got {entry!r}."
    )
    if not (isinstance(entry, list | tuple) and len(entry) == 3):
        raise wrong
    given, *ends = entry
    if isinstance(given, list | tuple | np.ndarray) and len(given) == len(names):
        given = dict(enumerate(given))
    if not (
        isinstance(given, Mapping)
        and all(isinstance(each, Real) and np.isfinite(float(each)) for each in given.values())
        and all(isinstance(end, Real | None) for end in ends)
        and any(given.values())
        and np.less_equal(*ends_of(ends))
    ):
        raise wrong
    row = np.append(np.zeros(len(names)), ends_of(ends))
    for key, coefficient in given.items():
        row[position(key, names, "A key of a constraint")] += coefficient
    return row


def _label(coefficients: np.ndarray, low: float, high: float, names: Sequence) -> str:
    pairs = zip(coefficients, names, strict=True)
    terms = " + ".join(f"{each:g} " * bool(each != 1) + str(name) for each, name in pairs if each)
    if low == high:
        return f"{terms} = {low:g}"
    return f"{low:g} <= " * bool(low > -np.inf) + terms + f" <= {high:g}" * bool(high < np.inf)


def constant_sums(
    runs: np.ndarray, categorical: Any, names: Sequence, labelled: Callable
) -> Constraints:
    """The sums of columns that all runs share, as the parts of a mixture do.

    A part is minus the sum of the others, so a regression without negative coefficients finds them.
    """
    table = np.full(runs.shape, np.nan)
    for numbers, column in zip(table.T, runs.T, strict=True):
        if (cells := read_cells(column, "A run")).kind == NUMBER:
            numbers[:] = cells.values
        elif cells.kind == CATEGORY and all(isinstance(cell, Real | None) for cell in cells.values):
            numbers[:] = cells.numbers()
    columns = (
        np.flatnonzero(varies(table) & ~np.asarray(categorical))
        if len(table)
        else np.empty(0, dtype=int)
    )
    found: dict[tuple, float] = {}
    if 1 < len(columns) <= tuning.MOST_SUMMED:
        spread = np.nanstd(table[:, columns], axis=0)
        scaled = np.nan_to_num((table[:, columns] - np.nanmean(table[:, columns], axis=0)) / spread)
        for own in np.eye(len(columns), dtype=bool):
            weights = nnls(scaled[:, ~own], -scaled[:, own][:, 0], maxiter=100 * len(own))[0]
            parts = own.copy()
            parts[~own] = np.abs(weights * spread[own] / spread[~own] - 1) < 0.5
            sums = table[:, columns[parts]].sum(axis=1)
            sums = sums[~np.isnan(sums)]
            if len(sums) > 2 and np.std(sums) < tuning.ROUNDED * spread[parts].max():
                found[tuple(columns[parts].tolist())] = float(f"{np.median(sums):.12g}")
    entries = [(dict.fromkeys(parts, 1), total, total) for parts, total in found.items()]
    return read_constraints(entries, names, labelled)._replace(implied=True)
