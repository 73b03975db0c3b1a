"""The arguments of `fit` and `predict` as float tables, or an error that names the cause."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._blocks import compact, dense
from .cells import Cells, read_cells
from .columns import Columns, describe_columns
from .frames import as_array, as_given, as_numbers, as_table, columns_of, is_frame, library_of

_FLOATS = {"dtype": np.float64, "accept_sparse": "csr", "order": "C", "ensure_all_finite": False}


def given_names(estimator: Any) -> list[str]:
    """Empty if X had no names. shap sets the attribute to None."""
    names = getattr(estimator, "feature_names_in_", None)
    return [] if names is None else list(map(str, names))


def input_names(estimator: Any) -> list[str]:
    return given_names(estimator) or [f"x{column}" for column in range(estimator.n_features_in_)]


def read_training_inputs(estimator: Any, X: Any, *, reset: bool) -> tuple[Columns, Any]:
    """The columns of X, and X encoded: still sparse, if it was and has no categories."""
    table = _checked_shape(estimator, X, reset=reset, least_rows=2)
    named, names = _named_categories(estimator), input_names(estimator)
    if len(names) == 1:
        _refuse_whole_header(names[0])
    if _is_numeric(table) and (named is None or not named.any()):
        columns = Columns.of_numbers(table.shape[1])
    else:
        cells = read_table(table, "X", names)
        for column, own in enumerate(cells):
            if not (own.declared if named is None else named[column]):
                own.refuse_whole_lines(names[column])
        columns = describe_columns(cells, named)
        table = columns.encode(cells)
    return replace(columns, library=library_of(as_table(X))), _finite(estimator, table)


def read_inputs(estimator: BaseEstimator, columns: Columns, X: Any) -> Any:
    table = _checked_shape(estimator, X, reset=False, least_rows=1)
    if not (_is_numeric(table) and columns.all_numbers):
        table = columns.encode(read_table(table, "X", input_names(estimator)))
    return _finite(estimator, table)


def has_unseen_level(columns: Columns, X: Any, encoded: Any) -> np.ndarray:
    """By row. Encoding makes such a cell a missing one."""
    unseen = np.zeros(encoded.shape[0], dtype=bool)
    table = columns_of(dense(as_table(X))) if columns.categorical.any() else []
    for column in np.flatnonzero(columns.categorical):
        given = [cell is not None for cell in read_cells(table[column], "X").objects()]
        unseen |= np.isnan(encoded[:, column]) & given
    return unseen


def read_table(table: Any, which: str, names: list[str]) -> list[Cells]:
    pairs = zip(columns_of(dense(table)), names, strict=True)
    return [read_cells(column, f"Column {name!r} of {which}") for column, name in pairs]


def read_targets(y: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """y in its own shape, and the targets' names."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    table = dense(as_table(y))
    check_array(np.broadcast_to(0.0, table.shape), ensure_2d=False, input_name="y")
    if len(table.shape) == 1:
        name = getattr(table, "name", None)
        names = ["y" if name in (None, "") else str(name)]
    else:
        names = list(map(str, getattr(table, "columns", [f"y{k}" for k in range(table.shape[1])])))
    cells = read_table(table, "y", names)
    for column, name in zip(cells, names, strict=True):
        column.refuse_whole_lines(name)
    Y = np.column_stack([column.numbers() for column in cells])
    refuse_cells(np.isinf(Y), Y, names, "y contains infinity")
    return Y.reshape(table.shape), tuple(names)


def check_targets(
    y: np.ndarray, names: tuple[str, ...], n_rows: int, weights: np.ndarray, bounds: np.ndarray
) -> None:
    if n_rows != len(y):
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}.")
    Y = y.reshape(len(y), -1)
    for name, empty in zip(names, np.isnan(Y[weights > 0]).all(axis=0), strict=True):
        if empty:
            raise ValueError(
                f"Column {name!r} of y has no observed cell: every row with weight is NaN or empty."
            )
    refuse_cells((bounds[0] > Y) | (bounds[1] < Y), Y, names, "y is outside target_bounds")


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, 1 if sample_weight is None else sample_weight)
    weights = check_array(
        as_array(sample_weight), ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if (weights < 0).any():
        raise ValueError("Negative values in sample_weight: weights must be zero or more.")
    if not weights.any():
        raise ValueError("Sample weights are all zero: at least one weight must be non-zero.")
    return compact(weights)


def refuse_cells(bad: Any, table: Any, names: Any, problem: str) -> None:
    rows, columns = bad.nonzero()
    if len(rows):
        row, column = rows[0], columns[0]
        raise ValueError(
            f"{problem}: column {names[column]!r} has {table[row, column]:g} in row {row} "
            "(counting from 0)."
        )


def refuse_samples_in_columns(X_shape: tuple[int, ...], y_shape: tuple[int, ...]) -> None:
    if len(X_shape) != 2 or X_shape[0] == X_shape[1]:
        return
    n_rows, n_columns = X_shape
    # With as many inputs as outputs the lengths agree either way, so only a flat table tells.
    flat = n_rows < 10 and n_columns > 2 * n_rows
    if y_shape[-1] == n_columns and (y_shape[0] != n_rows or flat):
        raise ValueError(
            f"X has shape {X_shape} and y has shape {y_shape}, so the samples seem to be in "
            "columns, as in MATLAB. They must be in rows: transpose them with fit(X.T, y.T)."
        )


def _refuse_whole_header(name: str) -> None:
    """Decimal commas split the lines below such a header, which may leave plain numbers."""
    for separator in ";\t|":
        if len(fields := name.split(separator)) > 2 and all(fields):
            raise ValueError(
                f"The only column of X has the name {name!r}, which seems to be the whole header "
                f"of a file. Read the file again with sep={separator!r}."
            )


def _is_numeric(table: Any) -> bool:
    return (isinstance(table, np.ndarray) or sparse.issparse(table)) and table.dtype.kind in "biufc"


def _checked_shape(estimator: BaseEstimator, X: Any, *, reset: bool, least_rows: int) -> Any:
    table = as_table(X)
    if is_frame(table) and not table.columns:
        raise ValueError(
            "X has no columns. If its file was read as one column, name the file's sep."
        )
    if len(table.shape) != 2 or table.shape[0] < least_rows or not table.shape[1]:
        # scikit-learn words these refusals, and its users know them.
        shaped_alike = table if _is_numeric(table) else np.broadcast_to(0.0, table.shape)
        check_array(shaped_alike, ensure_min_samples=least_rows, estimator=estimator, **_FLOATS)
    _check_columns(estimator, table, reset=reset)
    return as_numbers(table)


def _check_columns(estimator: BaseEstimator, table: Any, *, reset: bool) -> None:
    """scikit-learn words the refusals, but older releases miss the names of some frames."""
    names = table.columns if is_frame(table) else []
    names = names if all(isinstance(name, str) for name in names) else []
    fitted = [] if reset else given_names(estimator)
    if not reset and (names, table.shape[1]) == (fitted, estimator.n_features_in_):
        return
    validate_data(estimator, as_given(table), reset=reset, skip_check_array=True)
    if names and fitted:
        raise ValueError(f"The feature names should match those of fit, {fitted}. Got {names}.")
    if names and reset:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def _finite(estimator: BaseEstimator, table: Any) -> Any:
    # On one row, this check would take longer than the prediction.
    if not (type(table) is np.ndarray and table.dtype == float and table.flags.c_contiguous):
        table = check_array(table, **_FLOATS)
    if np.isinf(table.data if sparse.issparse(table) else table).any():
        infinite = abs(table) == np.inf
        refuse_cells(infinite, table, input_names(estimator), "X contains infinity")
    return table


def _named_categories(estimator: Any) -> np.ndarray | None:
    chosen, n_columns = estimator.categorical_features, estimator.n_features_in_
    if isinstance(chosen, str):
        return None
    chosen = [] if chosen is None else np.asarray(chosen, dtype=object).tolist()
    if chosen and all(isinstance(each, bool | np.bool_) for each in chosen):
        if len(chosen) != n_columns:
            raise ValueError(
                f"categorical_features is a mask of {len(chosen)} entries, "
                f"but X has {n_columns} columns."
            )
        return np.array(chosen)
    names = given_names(estimator)
    named = np.zeros(n_columns, dtype=bool)
    for each in chosen:
        if each not in (names if isinstance(each, str) else range(n_columns)):
            raise ValueError(
                f"categorical_features has {each!r}, which is no column of X. Its columns are "
                f"{names or f'0 to {n_columns - 1}'}."
            )
        named[names.index(each) if isinstance(each, str) else each] = True
    return named
