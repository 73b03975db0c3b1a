"""What the experimenter knows beside the table: groups, slopes and directions. Read and checked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._blocks import dense
from .cells import read_cells
from .columns import Columns
from .frames import as_table, columns_of, is_frame, values_of
from .reading import given_names, input_names, read_table


class Known(NamedTuple):
    """By row: the number of its group, and its slopes as (rows, targets, columns). Or None."""

    group: np.ndarray | None = None
    slopes: np.ndarray | None = None


def read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    table = dense(as_table(groups))
    if table.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"groups has shape {table.shape}; expected ({n_rows},): one label for each row."
        )
    (column,) = columns_of(table)
    if (values := values_of(column)).dtype.kind in "iu":  # As floats, long ones would merge.
        return np.unique(values, return_inverse=True)[1]
    labels = read_cells(column, "groups").objects()
    if None in labels:
        raise ValueError(
            f"groups has no label (NaN or empty) in row {labels.index(None)} (counting from 0). "
            "Give a row whose group is unknown a label of its own."
        )
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return np.array([numbers[label] for label in labels])


def read_gradients(
    estimator: Any, gradients: Any, columns: Columns, y_shape: tuple[int, ...]
) -> np.ndarray | None:
    """A zero for a category says nothing: it is what `predict_gradient` gives there."""
    if gradients is None:
        return None
    table: Any = dense(as_table(gradients))
    names = input_names(estimator)
    expected = (*y_shape, len(names))
    if table.shape != expected:
        raise ValueError(
            f"gradients has shape {table.shape}; expected {expected}, as from predict_gradient(X). "
            "Use NaN for a slope that is unknown."
        )
    if not is_frame(table):
        table = table.reshape(-1, len(names))
    elif set(table.columns) == set(given_names(estimator)):
        table = table[names]
    slopes = [cells.numbers() for cells in read_table(table, "gradients", names)]
    stacked = np.stack(slopes, axis=1).reshape(y_shape[0], -1, len(names))
    for bad, problem in [
        (np.isinf(stacked), "contains infinity"),
        (columns.categorical & (np.abs(stacked) > 0), "has a slope for a category"),
    ]:
        if bad.any():
            row, _, column = place = tuple(np.argwhere(bad)[0])
            raise ValueError(
                f"gradients {problem}: column {names[column]!r} has {stacked[place]:g} in row "
                f"{row} (counting from 0). Use NaN where there is no slope."
            )
    return np.where(columns.categorical, np.nan, stacked)


def read_directions(estimator: Any, columns: Columns) -> tuple[int, ...] | None:
    """By column, or None if all are free."""
    chosen, names = estimator.monotonic_cst, input_names(estimator)
    if chosen is None:
        return None
    if isinstance(chosen, Mapping):
        if unknown := [name for name in chosen if name not in given_names(estimator)]:
            raise ValueError(
                f"monotonic_cst names {unknown}, but the names of X's columns are "
                f"{given_names(estimator)}. Use these, or give one entry for each column."
            )
        chosen = [chosen.get(name, 0) for name in names]
    directions = np.array(chosen, dtype=int)
    if len(directions) != len(names):
        raise ValueError(
            f"monotonic_cst has {len(directions)} entries, but X has {len(names)} columns."
        )
    if refused := np.array(names)[columns.categorical & (directions != 0)].tolist():
        raise ValueError(
            f"monotonic_cst gives a direction for the categorical {refused}, whose levels have no "
            "order. Use 0, or pass numbers."
        )
    return tuple(directions.tolist()) if directions.any() else None
