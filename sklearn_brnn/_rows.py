"""The training table in a canonical form: sorted, with identical rows merged."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Distinct rows, each standing for `counts` observations of total weight `weights`."""

    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray
    counts: np.ndarray

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(array[chosen] for array in self))

    def without(self, dropped: np.ndarray) -> "Rows":
        return self.take(~dropped) if dropped.any() else self

    def digest(self) -> str:
        return sha256(
            b"".join(sha256(np.ascontiguousarray(a).data).digest() for a in self)
        ).hexdigest()


def merge_rows(X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The distinct rows, and the place of each given row among them (-1 for zero weight).

    A copy of a row adds weight, not evidence: counted twice, it would prove that there is no
    noise. Rows whose inputs also occur with other targets are real replicates, and all count.
    """
    order = np.lexsort([*Y.T, *X.T[::-1]])
    order = order[weights[order] > 0]
    new_input = _differs_from_previous(X, order)
    new_row = new_input | _differs_from_previous(Y, order)
    places = np.full(len(X), -1)
    places[order] = np.cumsum(new_row) - 1

    site = np.cumsum(new_input)[new_row]
    replicated = np.bincount(site)[site] > 1
    counts = np.where(replicated, np.bincount(places[order]), 1).astype(float)
    merged = np.bincount(places[order], weights[order] / weights.max())
    merged *= counts.sum() / merged.sum()
    # Rounding makes weights that differ by a common factor give the very same fit.
    mantissa, exponent = np.frexp(merged)
    merged = np.ldexp(np.round(mantissa * 2**30), exponent - 30)
    return Rows(X[order[new_row]], Y[order[new_row]], merged, counts), places


def _differs_from_previous(table: np.ndarray, order: np.ndarray) -> np.ndarray:
    differs = np.zeros(len(order), dtype=bool)
    differs[0] = True
    for column in table.T:
        values = column[order]
        differs[1:] |= values[1:] != values[:-1]
    return differs
