"""Each input's allowed values, as a map from the unit interval."""

from collections.abc import Callable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._data.cells import CATEGORY, NUMBER, Cells, from_days, read_cells
from .._data.levels import positions
from .._parameters import position


class Range(NamedTuple):
    """Of numbers, or of dates or durations in days. Equal ends hold an input fixed."""

    low: float
    high: float
    kind: str
    zone: str | None = None

    def values(self, unit: np.ndarray) -> np.ndarray:
        numbers = np.clip((1 - unit) * self.low + unit * self.high, self.low, self.high)
        return from_days(numbers, self.kind, self.zone)

    def unit(self, cells: Cells) -> np.ndarray:
        offsets = cells.numbers() - self.low
        if self.high > self.low:
            return offsets / (self.high - self.low)
        return np.where(np.abs(offsets) <= 1e-9 * abs(self.low), 0.5, 2 + 0 * offsets)


class Decades(NamedTuple):
    """A positive range, in equal steps of its logarithm."""

    low: float
    high: float

    def values(self, unit: np.ndarray) -> np.ndarray:
        return np.clip(self.low ** (1 - unit) * self.high**unit, self.low, self.high)

    def unit(self, cells: Cells) -> np.ndarray:
        logs = np.log(np.maximum(cells.numbers(), np.finfo(float).tiny))
        return (logs - np.log(self.low)) / np.log(self.high / self.low)


class Levels(NamedTuple):
    """Each has an equal part of the unit interval."""

    levels: list

    def place(self, unit: np.ndarray) -> np.ndarray:
        return np.clip(unit * len(self.levels), 0, len(self.levels) - 1).astype(int)

    def values(self, unit: np.ndarray) -> np.ndarray:
        return np.array(self.levels, dtype=object)[self.place(unit)]

    def unit(self, cells: Cells) -> np.ndarray:
        own = _cells(self.levels, "").objects()
        return (positions(cells.objects(), own) + 0.5) / len(own)


class Distribution(NamedTuple):
    """A distribution of scipy's, by its quantile function."""

    quantile: Callable

    def values(self, unit: np.ndarray) -> np.ndarray:
        return self.quantile(np.clip(unit, 1e-12, 1 - 1e-12))


def _cells(values: Sequence, label: str) -> Cells:
    return read_cells(np.fromiter(values, dtype=object), label)


def by_input(bounds: Any, names: Sequence[str], what: str = "bounds") -> list:
    """An entry for each input, from a sequence or a dict. None stands for one that a dict lacks."""
    if isinstance(bounds, Mapping):
        entries = {position(key, names, f"A key of {what}"): entry for key, entry in bounds.items()}
        return [entries.get(column) for column in range(len(names))]
    if isinstance(bounds, str) or not hasattr(bounds, "__len__") or len(bounds) != len(names):
        raise ValueError(
            f"{what} must be a dict by name, or have an entry for each of the {len(names)} inputs "
            f"{list(names)}. Got {bounds!r}."
        )
    return list(bounds)


def read_axis(entry: Any, name: str, known_levels: list | None, *, untried: bool = False) -> Any:
    """Two numbers are a range, unless they are a set or the input is a category.

    Other lists are levels. Those that a model does not know are refused, unless `untried` may be.
    """
    label = f"bounds for {name!r}"
    if entry is None:
        raise ValueError(f"bounds has no entry for {name!r}.")
    if quantile := getattr(entry, "ppf", None) or getattr(entry, "icdf", None):
        if known_levels is not None:
            raise ValueError(f"{label} must be some of its levels {known_levels}. Got {entry!r}.")
        return Distribution(quantile)
    given = [entry] if isinstance(entry, str) or not hasattr(entry, "__len__") else list(entry)
    if is_set := isinstance(entry, Set):
        given.sort(
            key=lambda value: value if all(isinstance(v, Real) for v in entry) else str(value)
        )
    cells = _cells(given, label)
    if not given or (None in cells.objects() and None not in (known_levels or [])):
        raise ValueError(f"{label} must be (low, high) or a list of levels. Got {entry!r}.")
    if known_levels is not None:
        places = Levels(known_levels).unit(cells)
        unknown = [level for level, place in zip(given, places, strict=True) if np.isnan(place)]
        if unknown and not untried:
            raise ValueError(
                f"{label} has {unknown[0]!r}, but the model knows only the levels {known_levels}."
            )
        known = Levels(known_levels).values(np.unique(places[~np.isnan(places)])).tolist()
        return Levels(known + list(dict.fromkeys(unknown)))
    if cells.is_text() or all(isinstance(each, bool | np.bool_) for each in given):
        return Levels(list(dict.fromkeys(given)))
    numbers = cells.numbers()
    if not np.isfinite(numbers).all() or (
        len(given) == 2 and numbers[0] > numbers[1] and not is_set
    ):
        raise ValueError(f"{label} must be finite, with low before high. Got {entry!r}.")
    if len(given) > 2 or is_set:
        return Levels(list(dict.fromkeys(given)))
    return Range(
        numbers[0], numbers[-1], NUMBER if cells.kind == CATEGORY else cells.kind, cells.zone
    )


def is_fixed(axis: Any) -> bool:
    if isinstance(axis, Levels):
        return len(axis.levels) == 1
    return not isinstance(axis, Distribution) and axis.low == axis.high


def holds_numbers(axis: Any) -> bool:
    if isinstance(axis, Levels):
        return all(isinstance(level, Real) for level in axis.levels)
    return isinstance(axis, Decades) or (isinstance(axis, Range) and axis.kind == NUMBER)


def on_levels(axes: Sequence, unit: np.ndarray) -> np.ndarray:
    """Within the unit cube, with one point for all that give the same row."""
    unit = np.where(list(map(is_fixed, axes)), 0.5, np.clip(unit, 0, 1))
    for own, axis in zip(unit.T, axes, strict=True):
        if isinstance(axis, Levels):
            own[:] = (axis.place(own) + 0.5) / len(axis.levels)
    return unit


def table_at(axes: Sequence, unit: np.ndarray) -> np.ndarray:
    """The rows at these points of the unit cube: floats if all are, and otherwise objects."""
    return as_rows([axis.values(own) for axis, own in zip(axes, unit.T, strict=True)])


def as_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    if all(column.dtype.kind in "iuf" for column in columns):
        return np.column_stack(columns).astype(float, copy=False)
    # Nanoseconds would turn into integers.
    times = [c.astype(f"{c.dtype.kind}8[us]") if c.dtype.kind in "Mm" else c for c in columns]
    return np.column_stack([column.astype(object) for column in times])
