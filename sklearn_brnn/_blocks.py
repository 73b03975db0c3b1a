"""Long tables are taken in blocks of rows, so that workspaces stay small."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

BLOCK_ROWS = 1024


def dense(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else table


def row_blocks(n_rows: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, n_rows)) for first in range(start, n_rows, size)]


def by_blocks(function: Callable, table: Any, size: int = BLOCK_ROWS) -> np.ndarray:
    """Apply a function to dense blocks, and join the results along their first axis."""
    if table.shape[0] <= size:
        return function(dense(table))
    blocks = row_blocks(table.shape[0], size)
    return np.concatenate([function(dense(table[rows])) for rows in blocks])


def compact(table: np.ndarray) -> np.ndarray:
    """If all rows are equal, as weights mostly are, a read-only view that takes no memory."""
    first = table[:1].copy()
    return np.broadcast_to(first, table.shape) if (table == first).all() else table


def with_ones(X: np.ndarray) -> np.ndarray:
    """Turn (rows, inputs) into the (inputs + 1, rows) that a network reads."""
    inputs = np.ones((X.shape[1] + 1, len(X)))
    inputs[:-1] = X.T
    return inputs
