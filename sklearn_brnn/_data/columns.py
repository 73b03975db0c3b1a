"""What each column of X holds, and the features that it gives."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import tuning
from .cells import CATEGORY, NUMBER, Cells, from_days
from .levels import distinct_levels, lookalikes, positions

_NAME_IT = " If the column is a category, name it in categorical_features."


@dataclass(frozen=True)
class Columns:
    """Each column's kind, and its levels if it is a category.

    An encoded table has a number per cell: days for dates and durations, and the position of a
    level. Its features have an indicator for each level, except that two levels need only one.
    A blank that says something is a category's last level, None. In another column it is read as
    that column's entry in `fills`, beside an indicator. Other blanks are holes, and stay NaN.
    Rows go back to the user with the dates in their `zones`, in a frame of their `library`.
    """

    kinds: tuple[str, ...]
    levels: tuple[tuple, ...]
    fills: tuple[float | None, ...] = field(compare=False)
    zones: tuple[str | None, ...] = field(compare=False)
    library: str | None = field(default=None, compare=False)

    @classmethod
    def of_numbers(cls, n_columns: int) -> "Columns":
        nothing = (None,) * n_columns
        return cls((NUMBER,) * n_columns, ((),) * n_columns, nothing, nothing)

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([kind == CATEGORY for kind in self.kinds])

    @cached_property
    def all_numbers(self) -> bool:
        return set(self.kinds) == {NUMBER}

    @cached_property
    def _filled(self) -> np.ndarray:
        return np.array([fill is not None for fill in self.fills])

    @cached_property
    def _has_blank_level(self) -> np.ndarray:
        return np.array([None in levels for levels in self.levels])

    @cached_property
    def averages_blanks(self) -> np.ndarray:
        return ~(self._filled | self._has_blank_level)

    @cached_property
    def column_of_feature(self) -> np.ndarray:
        widths = [len(levels) if len(levels) > 2 else 1 for levels in self.levels]
        return np.repeat(np.arange(len(widths)), widths + self._filled)

    @cached_property
    def _starts(self) -> np.ndarray:
        """Each column's first feature."""
        return np.searchsorted(self.column_of_feature, range(len(self.levels)))

    @cached_property
    def blank_indicators(self) -> list[tuple[int, float]]:
        """The feature that marks a filled blank, which follows that of the value, and the fill."""
        pairs = zip(self._starts.tolist(), self.fills, strict=True)
        return [(start + 1, fill) for start, fill in pairs if fill is not None]

    @cached_property
    def is_indicator(self) -> np.ndarray:
        """By feature, those of a level or of a blank."""
        marks = self.categorical[self.column_of_feature]
        marks[self._starts[self._filled] + 1] = True
        return marks

    @cached_property
    def _indicators(self) -> list[tuple[int, int, int]]:
        """The column, first feature and level count of each category that is spread out."""
        starts = self._starts.tolist()
        return [(j, starts[j], len(each)) for j, each in enumerate(self.levels) if len(each) > 2]

    def reading_blanks(self, column: int, encoded: np.ndarray) -> "Columns":
        """With the blanks among this column's cells as a value of their own."""
        levels, fills = list(self.levels), list(self.fills)
        if self.categorical[column]:
            levels[column] += (None,)
        else:
            fills[column] = float(np.nanquantile(encoded, 0.5, method="lower"))
        return replace(self, levels=tuple(levels), fills=tuple(fills))

    def with_blank_levels(self, encoded: np.ndarray) -> np.ndarray:
        """A training table as it is encoded once some of its blanks have become levels."""
        last = np.array([len(levels) - 1 for levels in self.levels])
        blank = np.isnan(encoded) & self._has_blank_level
        return np.where(blank, last, encoded) if blank.any() else encoded

    def encode(self, table: list[Cells]) -> np.ndarray:
        described = zip(table, self.kinds, self.levels, strict=True)
        return np.column_stack([_encode(*each) for each in described])

    def decode(self, encoded: np.ndarray) -> np.ndarray:
        """Floats if all columns are numbers. Otherwise objects, with None for a missing cell."""
        if self.all_numbers:
            return encoded.copy()
        table = np.full(encoded.shape, None)
        for cells, codes, kind, levels, zone in zip(
            table.T, encoded.T, self.kinds, self.levels, self.zones, strict=True
        ):
            seen = ~np.isnan(codes)
            own = np.array(levels, dtype=object)[codes[seen].astype(int)] if levels else codes[seen]
            cells[seen] = from_days(own, kind, zone)
        return table

    def features(self, encoded: np.ndarray) -> np.ndarray:
        if len(self.column_of_feature) == len(self.levels):
            return encoded
        features = encoded[:, self.column_of_feature]
        for column, start, count in self._indicators:
            codes = encoded[:, column, None]
            features[:, start : start + count] = (codes == np.arange(count)) + 0 * codes
        for indicator, fill in self.blank_indicators:
            features[:, indicator] = blank = np.isnan(features[:, indicator])
            features[blank, indicator - 1] = fill
        return features

    def write_features(self, x: Any) -> tuple[Any, Any]:
        """For symbols: `features` with a number for each hole, and a 1 for each that is none.

        A number that is no level's position is an unseen level.
        """
        stand_ins = [
            (len(levels) - 1 if None in levels else -1) if fill is None else fill
            for levels, fill in zip(self.levels, self.fills, strict=True)
        ]
        blank = np.isnan(x)
        cells, seen = np.where(blank, stand_ins, x), 1 - blank * self.averages_blanks
        features = cells[:, self.column_of_feature]
        for column in np.flatnonzero(self.categorical):
            marks = cells[:, [column]] == np.arange(len(self.levels[column]))
            own = self.column_of_feature == column
            features[:, own], seen[:, column] = marks[:, -own.sum() :], marks.sum(axis=1)
        features[:, self._starts[self._filled] + 1] = blank[:, self._filled]
        return features, seen[:, self.column_of_feature]


def describe_columns(table: list[Cells], named: np.ndarray | None) -> Columns:
    """`named` marks the categories that the user named. Without it, the columns' types tell."""
    kinds, levels = [], []
    for index, cells in enumerate(table):
        chosen = cells.declared if named is None else named[index]
        if chosen or cells.is_text():
            found = [cell for cell in cells.objects() if cell is not None]
            kinds.append(CATEGORY)
            levels.append(distinct_levels(found))
            if not chosen:
                _refuse_identifiers(cells.label, len(levels[-1]), len(found))
            if not (chosen or cells.declared):
                _refuse_lookalikes(cells.label, levels[-1])
            if len(levels[-1]) == 1 and len(found) < len(cells.values):  # Ticks, and no others.
                levels[-1] += (None,)
        else:
            kinds.append(NUMBER if cells.kind == CATEGORY else cells.kind)
            levels.append(())
    zones = tuple(cells.zone for cells in table)
    return Columns(tuple(kinds), tuple(levels), (None,) * len(table), zones)


def _refuse_lookalikes(label: str, levels: tuple) -> None:
    if alike := lookalikes(levels):
        raise ValueError(
            f"{label} has the levels {alike[0]!r} and {alike[1]!r}, which differ only by case or a "
            "full stop. If they are one level, spell them alike. If not, name the column in "
            "categorical_features."
        )


def _refuse_identifiers(label: str, n_levels: int, n_cells: int) -> None:
    if n_levels > max(tuning.MOSTLY_DISTINCT * n_cells, 2):
        raise ValueError(
            f"{label} has a different text in nearly every row ({n_levels} in {n_cells}), like an "
            f"identifier, so it cannot predict new rows. Drop it, or convert it.{_NAME_IT}"
        )


def _encode(cells: Cells, kind: str, levels: tuple) -> np.ndarray:
    if kind == CATEGORY:
        return _positions(cells, levels)
    numbers, found = cells.numbers(_NAME_IT), NUMBER if cells.kind == CATEGORY else cells.kind
    if found != kind and not np.isnan(numbers).all():
        raise ValueError(f"{cells.label} holds {found}s, but it held {kind}s in fit.")
    return numbers


def _positions(cells: Cells, levels: tuple) -> np.ndarray:
    """NaN for a missing or unseen level."""
    codes = positions(objects := cells.objects(), levels)
    if levels and isinstance(levels[0], str):
        for row in np.flatnonzero(np.isnan(codes)):
            if isinstance(objects[row], int | float):
                raise ValueError(
                    f"{cells.label} held text in fit, such as {levels[0]!r}, but has the number "
                    f"{objects[row]!r} in row {row} (counting from 0). Pass the levels themselves."
                )
    return codes
