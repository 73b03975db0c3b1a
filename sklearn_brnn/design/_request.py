"""What `suggest` and `recommend` share: the rows that a search starts from, and their values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError

from .._blocks import BLOCK_ROWS, by_blocks
from .._data.cells import read_cells
from .._parameters import check_count
from .._space.axes import Levels, Range, by_input
from .._space.constraints import Constraints
from .._space.region import Region
from .._surrogate import Surrogate
from . import tuning
from ._aims import Aims
from ._merit import spread_of, traded
from ._pool import Pool, Space


class Request(NamedTuple):
    """Methods take rows as the regressor reads them, and give (rows, quantities, draws).

    `chance` gives each row's chance of running, rather than failing.
    """

    space: Space
    aims: Aims
    n: int
    seed: int
    chance: Callable[[np.ndarray], np.ndarray]

    def predicted(self, read: np.ndarray) -> np.ndarray:
        def of_block(read: np.ndarray) -> np.ndarray:
            return self.aims.of(self.space.surrogate.predict(read)[:, self.aims.targets, None])

        return by_blocks(of_block, read)

    def draws(self, read: np.ndarray, count: int, *, noisy: bool = False) -> np.ndarray:
        surrogate, targets = self.space.surrogate, self.aims.targets

        def of_block(read: np.ndarray) -> np.ndarray:
            return self.aims.of(surrogate.draws(read, targets, count, self.seed, noisy=noisy))

        return by_blocks(of_block, read, self.rows_at_once(count))

    def with_ends(self, pool: Pool) -> Pool:
        """With the predicted best rows for each of several goals, which say how wide the front is.

        Rows that are merely spread may lie far from some of it.
        """
        if len(self.aims.goals) == 1:
            return pool
        space, aims, rng = self.space, self.aims, np.random.default_rng(self.seed)
        found, spread = pool, spread_of(values := self.predicted(pool.read))
        for _ in range(space.rounds):
            beyond, scaled = aims.violation(values, spread)[:, 0], aims.objectives(values, spread)
            leaders = [np.lexsort([-each, beyond]) for each in traded(scaled[..., 0]).T]
            elites = np.array(leaders)[:, : tuning.ELITE]
            near = space.near(found.unit[elites], tuning.LOCAL_POINTS, rng)
            found, values = found + near, np.vstack([values, self.predicted(near.read)])
        return pool + found.take(elites[:, 0])

    def rows_at_once(self, count: int) -> int:
        return int(np.clip(tuning.MOST_CELLS // (count * len(self.aims.targets)), 1, BLOCK_ROWS))


def surrogate_of(model: Any) -> Surrogate:
    try:
        return Surrogate(model)
    except NotFittedError as error:
        raise NotFittedError(f"{error} For the first runs, use design.initial_design.") from None


def check_size(n: Any, n_pending: int = 0) -> None:
    check_count(n, "n")
    if n + n_pending > tuning.MOST_RUNS:
        what = "n and pending are" if n_pending else "n is"
        raise ValueError(f"{what} {n + n_pending} runs. The limit is {tuning.MOST_RUNS}.")


def first_pool(
    surrogate: Surrogate,
    bounds: Any,
    constraints: Any,
    candidates: Any,
    pending: np.ndarray | None,
    n: int,
    seed: int,
    *,
    may_explore: bool,
) -> tuple[Space, Pool]:
    """The allowed candidates, or else rows that are spread over the bounds.

    Only if it `may_explore` do they move an input that the runs never varied.
    """
    rules = surrogate.constraints(constraints)
    if candidates is None:
        axes = surrogate.axes(bounds, untried=True)
        space = Space(surrogate, axes if may_explore else surrogate.held(axes), rules, pending)
        return space, space.at(_spread_points(space.region, n, seed))
    rows = surrogate.rows_of(candidates, "candidates")
    space, allowed = _candidates_within(surrogate, bounds, rules, rows, pending, may_explore)
    return space, space.of_rows(rows[allowed])


def _spread_points(region: Region, n: int, seed: int) -> np.ndarray:
    count = 2 ** int(np.ceil(np.log2(max(tuning.SPREAD_POINTS, 4 * n))))
    unit = region.draw(count, np.random.default_rng(seed))
    # Stretched, so that some points land on the faces of the region, where few would by chance.
    centre = unit.mean(axis=0) if region.constraints.labels else 0.5
    return region.moved(unit, centre + (unit - centre) * (1 + 2 * tuning.ON_A_FACE))


def _candidates_within(
    surrogate: Surrogate,
    bounds: Any,
    constraints: Constraints,
    rows: np.ndarray,
    pending: np.ndarray | None,
    may_explore: bool,
) -> tuple[Space, np.ndarray]:
    """An input without bounds spans the candidates' own values."""
    if not len(rows):
        raise ValueError("candidates is empty.")
    may_be_blank = [False] * rows.shape[1]
    if not surrogate.steps:
        may_be_blank = surrogate.regressor.informative_blanks_.tolist()
    for name, column, optional in zip(surrogate.names, rows.T, may_be_blank, strict=True):
        if not optional and None in (cells := read_cells(column, name).objects()):
            raise ValueError(
                f"candidates has no value for {name!r} in row {cells.index(None)} (counting from "
                "0), so that row cannot be run."
            )
    given = [None] * rows.shape[1] if bounds is None else by_input(bounds, surrogate.names)
    axes = [
        _spanned(column, name) if entry is None else surrogate.axis(entry, index, untried=True)
        for index, (entry, column, name) in enumerate(
            zip(given, rows.T, surrogate.names, strict=True)
        )
    ]
    space = Space(surrogate, axes if may_explore else surrogate.held(axes), constraints, pending)
    unit, bounded = space.unit(rows), np.array([entry is not None for entry in given])
    bounded[[] if may_explore else list(surrogate.never_varied)] = True
    blank_number = np.isnan(unit) & may_be_blank & [isinstance(axis, Range) for axis in axes]
    allowed = (blank_number | (np.abs(unit - 0.5) <= 0.5 + tuning.SAME_RUN))[:, bounded].all(axis=1)
    if not allowed.any():
        raise ValueError("None of the candidates lies within bounds.")
    allowed[allowed] = constraints.met(rows[allowed], rounded=constraints.implied)
    if not allowed.any():
        raise constraints.refusal("None of the candidates within bounds meets")
    return space, allowed


def _spanned(column: np.ndarray, name: str) -> Range | Levels:
    cells = read_cells(column, f"Column {name!r} of candidates")
    if cells.is_text():
        return Levels(list(dict.fromkeys(cells.objects())))
    numbers = cells.numbers()
    return Range(np.fmin.reduce(numbers), np.fmax.reduce(numbers), cells.kind, cells.zone)
