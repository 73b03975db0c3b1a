"""Whatever holds a user's table, as a narwhals frame, an array or a sparse matrix. And back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from numbers import Real
from types import ModuleType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._extras import import_extra

LIBRARIES = ("pandas", "polars", "pyarrow")


def as_table(table: Any) -> Any:
    if sparse.issparse(table):
        return table
    if isinstance(table, np.ndarray):
        return as_array(table)
    first_row = table[0] if isinstance(table, list | tuple) and table else None
    if isinstance(table, Mapping) or isinstance(first_row, Mapping):
        raise ValueError(
            "A dict is not a table. Make it a frame, with pandas.DataFrame(columns) or "
            "pandas.DataFrame([row]), or pass a list of rows."
        )
    table = nw.from_native(table, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        raise ValueError("A lazy frame is not a table yet. Collect it first.")
    return table if isinstance(table, nw.DataFrame | nw.Series) else as_array(table)


def as_array(table: Any) -> np.ndarray:
    """Masked cells become missing ones, and numbers in a list stay numbers beside text."""
    if np.ma.isMaskedArray(table):
        missing = np.array(None, table.dtype if table.dtype.kind in "Mm" else object)
        return np.where(np.ma.getmaskarray(table), missing, table.data)
    array = np.asarray(table)
    return np.asarray(table, dtype=object) if array.dtype.kind in "US" else array


def is_frame(table: Any) -> bool:
    return isinstance(table, nw.DataFrame)


def as_given(table: Any) -> Any:
    """For code that does not know narwhals."""
    return nw.to_native(table, pass_through=True)


def library_of(table: Any) -> str | None:
    return str(table.implementation) if is_frame(table) else None


def columns_of(table: Any) -> list:
    """Of a frame, an array or a series."""
    if isinstance(table, np.ndarray):
        return list((table if table.ndim > 1 else table[:, None]).T)
    return list(table.iter_columns()) if is_frame(table) else [table]


def values_of(column: Any) -> np.ndarray:
    """Numbers, plain dates and durations in their own type. Other cells are objects."""
    if isinstance(column, np.ndarray):
        return column
    dtype = column.dtype
    is_time = dtype in (nw.Datetime, nw.Duration) and not getattr(dtype, "time_zone", None)
    if _is_plain_number(dtype) or is_time:
        return column.to_numpy()
    return np.fromiter(column.to_list(), dtype=object, count=len(column))


def _is_plain_number(dtype: Any) -> bool:
    return dtype.is_integer() or dtype.is_float()


def as_numbers(table: Any) -> Any:
    """A frame of numbers alone as an array, which is far quicker than column by column."""
    is_numeric = is_frame(table) and all(map(_is_plain_number, table.schema.values()))
    return table.to_numpy() if is_numeric else table


def is_declared_category(column: Any) -> bool:
    return isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum, nw.Boolean)


def make_frame(names: Sequence, columns: Sequence[np.ndarray], library: str | None) -> Any:
    named = dict(zip(names, map(_typed, columns), strict=True))
    return nw.from_dict(named, backend=_installed(library)).to_native()


def as_own_table(rows: np.ndarray, names: Sequence, library: str | None) -> Any:
    """A frame if the columns have names. Otherwise an array, of floats if all cells are numbers."""
    if names:
        return make_frame(names, list(rows.T), library)
    are_objects = rows.dtype == object and not all(isinstance(cell, Real) for cell in rows.flat)
    return rows if are_objects else rows.astype(float, copy=False)


def _installed(library: str | None) -> ModuleType:
    """The user's library or, if that is unknown or absent here, any other."""
    for name in filter(None, (library, *LIBRARIES)):
        with suppress(ImportError):
            return import_module(name)
    return import_extra("pandas", "pandas")


def _typed(column: np.ndarray) -> Any:
    """A library finds the type of a list, unless it mixes floats with anything else."""
    if column.dtype != object:
        return column
    types = set(map(type, column))
    if not any(issubclass(each, float) for each in types):
        return column.tolist()
    if all(issubclass(each, int | float | None) for each in types):
        return column.astype(float)
    return [None if isinstance(cell, float) and cell != cell else cell for cell in column]
