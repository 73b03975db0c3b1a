"""The training table in a canonical form: sorted, with copies of a row merged."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from .._blocks import compact
from . import tuning
from .columns import Columns
from .knowledge import Known


class Observations(NamedTuple):
    """Distinct rows, each standing for `counts` readings of total weight `weights`.

    Rows that share a `site` have the same inputs and `group`: they are replicates. A weight of 1
    here is `weight_unit` on the user's scale. `slopes` is (rows, targets, columns).
    """

    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray
    counts: np.ndarray
    site: np.ndarray
    columns: Columns
    weight_unit: float
    group: np.ndarray | None = None
    slopes: np.ndarray | None = None

    @property
    def site_starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.site, prepend=-1))

    @property
    def n_observed(self) -> np.ndarray:
        """By target, the values and slopes that the sites have."""
        cells = self.Y[..., None] if self.slopes is None else np.dstack([self.Y, self.slopes])
        return np.logical_or.reduceat(~np.isnan(cells), self.site_starts).sum(axis=(0, 2))

    @property
    def reading_weights(self) -> np.ndarray:
        """The weight of one reading in each row, as a column."""
        return (self.weights / self.counts)[:, None]

    def take(self, chosen: np.ndarray) -> "Observations":
        """The rows in a mask, with sites numbered afresh and a mean weight of 1 again."""
        if chosen.all():
            return self
        weights, counts = self.weights[chosen], self.counts[chosen]
        mean = weights.sum() / counts.sum()
        site = np.unique(self.site[chosen], return_inverse=True)[1]
        return Observations(
            self.X[chosen], self.Y[chosen], weights / mean, counts, site, self.columns,
            self.weight_unit * mean,
            *(None if each is None else each[chosen] for each in (self.group, self.slopes)),
        )  # fmt: skip

    def keeps(self, dropped: np.ndarray) -> np.ndarray:
        """All rows but those that these cells leave without a target."""
        return ~(dropped | np.isnan(self.Y)).all(axis=1) | ~dropped.any(axis=1)

    def without(self, dropped: np.ndarray) -> "Observations":
        if not dropped.any():
            return self
        return self._replace(Y=np.where(dropped, np.nan, self.Y)).take(self.keeps(dropped))

    def without_slopes(self) -> "Observations":
        return self if self.slopes is None else self._replace(slopes=None)

    def on_scale_of(self, other: "Observations") -> "Observations":
        """With weights that compare with the other's."""
        weights = self.weights * self.weight_unit / other.weight_unit
        return self._replace(weights=weights, weight_unit=other.weight_unit)

    def digest(self) -> str:
        parts = self.X, self.Y, self.weights, self.counts, self.group, self.slopes
        arrays = [np.ascontiguousarray(part) for part in parts if part is not None]
        return sha256(b"".join(sha256(array.data).digest() for array in arrays)).hexdigest()


def observe(
    columns: Columns, X: np.ndarray, Y: np.ndarray, weights: np.ndarray, known: Known
) -> tuple[Observations, np.ndarray]:
    """The distinct rows, and the place of each given row among them (-1 if it says nothing).

    A copy of a row adds weight, not evidence: counted twice, it would prove that there is no
    noise. Rows whose inputs also occur with other targets are real replicates, and all count.
    """
    given = np.flatnonzero((weights > 0) & ~np.isnan(Y).all(axis=1))
    order, new_input, new_row = _sorted(X, Y, given)
    if 2 < new_row.sum() <= tuning.COPY_SEARCH_ROWS:
        distinct = order[new_row]
        originals = distinct[_originals(X[distinct], Y[distinct])][np.cumsum(new_row) - 1]
        X, Y = X.copy(), Y.copy()
        X[order], Y[order] = X[originals], Y[originals]
        order, new_input, new_row = _sorted(X, Y, given)
    group = _numbered(known.group, order, new_row)
    if group is not None:
        order, new_input, new_row = _sorted(np.column_stack([X, group]), Y, given)
        group = group[order[new_row]]
    places = np.full(len(X), -1)
    places[order] = np.cumsum(new_row) - 1

    slopes = None if known.slopes is None else _merged(known.slopes[order], new_row)
    X, Y = X[order[new_row]], Y[order[new_row]]
    if slopes is not None:
        slopes = np.where(np.isnan(X)[:, None], np.nan, slopes)
    new_input = new_input[new_row]
    site = np.cumsum(new_input | _may_differ(X, new_input, columns.averages_blanks)) - 1
    replicated = np.bincount(site)[site] > 1
    counts = np.where(replicated, np.bincount(places[order]), 1).astype(float)
    merged = np.bincount(places[order], weights[order] / weights.max())
    mean = merged.sum() / counts.sum()
    # Rounding makes weights that differ by a common factor give the very same fit.
    mantissa, exponent = np.frexp(merged / mean)
    merged = np.ldexp(np.round(mantissa * 2**30), exponent - 30)
    unit = float(mean * weights.max())
    merged, counts = compact(merged), compact(counts)
    features = columns.features(X)
    return Observations(features, Y, merged, counts, site, columns, unit, group, slopes), places


def _numbered(
    group: np.ndarray | None, order: np.ndarray, new_row: np.ndarray
) -> np.ndarray | None:
    """By their first rows in the order, whatever their labels. None if offsets could not show.

    That of a single group is the function's level, and that of a single row is its noise.
    """
    if group is None:
        return None
    labels, firsts = np.unique(group[order], return_index=True)
    distinct = np.unique(group[order] * len(order) + np.cumsum(new_row) - 1)
    numbers = np.zeros(group.max() + 1, dtype=int)
    numbers[labels] = np.argsort(np.argsort(firsts))
    return numbers[group] if 1 < len(labels) < len(distinct) else None


def _merged(slopes: np.ndarray, new_row: np.ndarray) -> np.ndarray | None:
    """The mean of the slopes that each row's copies have. None if all are unknown."""
    starts, seen = np.flatnonzero(new_row), ~np.isnan(slopes)
    totals, counts = (np.add.reduceat(each, starts) for each in (np.nan_to_num(slopes), 1.0 * seen))
    return totals / np.where(counts > 0, counts, np.nan) if seen.any() else None


def _may_differ(X: np.ndarray, new_input: np.ndarray, averaged: np.ndarray) -> np.ndarray:
    """Rows with the same holes, whose other cells are too common to show that they are replicates.

    That is so if, by their frequencies, more than one setting is expected to have those cells.
    """
    if new_input.all():
        return ~new_input
    holed = (np.isnan(X) & averaged & (np.fmin.reduce(X) < np.fmax.reduce(X))).any(axis=1)
    if not (holed & ~new_input).any():
        return holed
    expected = np.full(new_input.sum(), float(new_input.sum()))
    for values in X[new_input].T:
        seen = ~np.isnan(values)
        _, places, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
        expected[seen] *= counts[places] / seen.sum()
    return holed & (np.round(expected) > 1)[np.cumsum(new_input) - 1]


def _sorted(X: np.ndarray, Y: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows in order, and where in it the inputs change, and where anything does."""
    order = np.lexsort([*Y.T, *X.T[::-1]])
    order = order[np.isin(order, rows, kind="table")]
    new_input = _differs_from_previous(X, order)
    return order, new_input, new_input | _differs_from_previous(Y, order)


def _differs_from_previous(table: np.ndarray, order: np.ndarray) -> np.ndarray:
    differs = np.zeros(len(order), dtype=bool)
    differs[0] = True
    for column in table.T:
        values = np.where(np.isnan(column), np.inf, column)[order]
        differs[1:] |= values[1:] != values[:-1]
    return differs


def _originals(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each distinct row, the first row from which it differs only by rounding.

    Among rows spread at random over d dimensions, the nearest is R times closer than the next
    with probability 1 / R^d.
    """
    table = np.column_stack([_in_spreads(column) for column in (*X.T, *Y.T)])
    dimensions = np.clip(table[:, : X.shape[1]].any(axis=0).sum(), 1, 3)
    search = NearestNeighbors(n_neighbors=min(len(table) - 1, 4), algorithm="brute")
    distances, nearest = search.fit(table).kneighbors()
    jumps = distances[:, 1:] * tuning.COPY_CHANCE ** (1 / dimensions) > distances[:, :-1]
    before_a_jump = np.cumsum(jumps[:, ::-1], axis=1)[:, ::-1] > 0
    originals = np.arange(len(table))
    for row, rank in zip(*np.nonzero(before_a_jump), strict=True):
        other = nearest[row, rank]
        change = np.abs(table[row] - table[other])
        # Equal inputs with slightly different targets are replicates.
        if change.max() < tuning.COPY_TOLERANCE and change[: X.shape[1]].any():
            originals[row] = min(originals[row], other)
    return originals[originals]


def _in_spreads(column: np.ndarray) -> np.ndarray:
    """Distances from the median in typical distances from it. Holes lie apart from all values."""
    seen = ~np.isnan(column)
    if not seen.any():
        return np.zeros(len(column))
    offsets = column - np.median(column[seen])
    moved = np.abs(offsets[seen & (offsets != 0)])
    spread = 2 * np.median(moved) if moved.size else 1
    return np.where(seen, offsets / spread, 1e3)
