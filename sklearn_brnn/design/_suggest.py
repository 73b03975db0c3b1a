"""The arguments of `suggest`, and the rows that it starts from."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from .._data.cells import read_cells
from .._parameters import check_count, ends_of, is_range, position, seed_of
from .._space.axes import Levels, Range, by_input
from .._space.constraints import Constraints
from .._space.region import Region
from .._surrogate import Surrogate
from . import tuning
from ._failures import chance_of_running
from ._pool import Pool, Space
from ._search import Request, learn, optimize

SIGNS = {"minimize": -1, "maximize": 1}


def suggest(
    model: Any,
    bounds: Any,
    n: int = 1,
    *,
    goal: str | float = "explore",
    target: int | str = 0,
    limits: Mapping | None = None,
    constraints: Any = None,
    candidates: Any = None,
    pending: Any = None,
    random_state: Any = None,
) -> Any:
    """Choose the next runs, as a batch that does not cluster and repeats no earlier run.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        Fitted to the runs so far. A row without any target has failed, and rows that are likely to
        fail too are avoided.
    bounds : sequence or dict
        For each input, in order or by name: ``(low, high)``, a list of a category's levels, a set
        or a list of three or more allowed numbers, or one value that is held fixed. With
        `candidates`, it filters them, and may leave inputs out or be None.
    n : int, default=1
        Runs to choose. With the pending ones, 500 at most.
    goal : {"explore", "minimize", "maximize"} or float, default="explore"
        "explore" makes the model better everywhere, for all targets. A number asks where `target`
        crosses that value.
    target : int or str, default=0
        What to minimize, maximize or follow, by position or name.
    limits : dict, default=None
        ``(low, high)`` by target's position or name, with None for an open side, such as
        ``{"stress": (None, 250)}``. No run so far needs to be within them.
    constraints : list, default=None
        On the inputs. Each is ``(coefficients, low, high)``, such as ``({"a": 1, "b": 1}, None,
        100)``, or a function from rows to a boolean for each. None keeps any sum of inputs that
        all runs so far have, and ``[]`` does not.
    candidates : array-like, default=None
        The only rows that may be chosen.
    pending : array-like, default=None
        Runs that have been started, and have no result yet.
    random_state : int, RandomState or None, default=None
        Seeds the search.

    Returns
    -------
    runs : DataFrame or ndarray of shape (n, n_features)
        The most useful first. If the model was fitted on a frame with named columns, a frame of
        the same library. Dates come back in their time zone.
    """
    try:
        surrogate, seed = Surrogate(model), seed_of(random_state)
    except NotFittedError as error:
        raise NotFittedError(f"{error} For the first runs, use design.initial_design.") from None
    check_count(n, "n")
    targets, ranges = _read_aims(surrogate.target_names, goal, target, limits)
    started = surrogate.rows_of([] if pending is None else pending, "pending")
    if n + len(started) > tuning.MOST_RUNS:
        raise ValueError(
            f"n and pending are {n + len(started)} runs. The limit is {tuning.MOST_RUNS}."
        )
    rules = surrogate.constraints(constraints)
    if candidates is None:
        space = Space(surrogate, surrogate.axes(bounds, untried=True), rules, started)
        pool = space.at(_spread_points(space.region, n, seed))
    else:
        rows = surrogate.rows_of(candidates, "candidates")
        space, allowed = _candidates_within(surrogate, bounds, rules, rows, started)
        pool = space.of_rows(rows[allowed])
        _refuse_planned_runs(space, pool)

    request = Request(space, n, targets, ranges, seed, chance_of_running(surrogate.regressor))
    if goal in SIGNS:
        batch = optimize(request, pool, SIGNS[str(goal)], tuning.ROUNDS * (candidates is None))
    else:
        batch = learn(request, pool, None if goal == "explore" else float(goal))
    return surrogate.labelled(batch.rows)


def _read_aims(names: list[str], goal: Any, target: Any, limits: Any) -> tuple[list, np.ndarray]:
    """The targets that must be drawn, the aim first, and their limits as (2, targets)."""
    is_level = isinstance(goal, Real) and not isinstance(goal, bool) and np.isfinite(float(goal))
    if not (is_level or (isinstance(goal, str) and goal in ("explore", *SIGNS))):
        raise ValueError(
            f"goal must be 'explore', 'minimize', 'maximize' or a number. Got {goal!r}."
        )
    if not isinstance(limits, Mapping | None):
        raise ValueError(f"limits must be a dict like {{'stress': (None, 250)}}. Got {limits!r}.")
    ranges = {position(target, names, "target"): ends_of(None)}
    if goal == "explore":
        spread = np.linspace(0, len(names) - 1, min(len(names), tuning.EXPLORED_TARGETS))
        ranges |= dict.fromkeys(spread.round().astype(int).tolist(), ends_of(None))
    for key, pair in (limits or {}).items():
        if not is_range(pair):
            raise ValueError(
                f"limits for {key!r} must be (low, high) with low < high. Got {pair!r}."
            )
        ranges[position(key, names, "A key of limits")] = ends_of(pair)
    return list(ranges), np.array(list(ranges.values())).T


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
    pending: np.ndarray,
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
    space = Space(surrogate, axes, constraints, pending)
    unit, bounded = space.unit(rows), [entry is not None for entry in given]
    blank_number = np.isnan(unit) & may_be_blank & [isinstance(axis, Range) for axis in axes]
    allowed = (blank_number | (np.abs(unit - 0.5) <= 0.5 + tuning.SAME_RUN))[:, bounded].all(axis=1)
    if not allowed.any():
        raise ValueError("None of the candidates lies within bounds.")
    allowed[allowed] = constraints.met(rows[allowed], rounded=constraints.implied)
    if not allowed.any():
        raise constraints.refusal("None of the candidates within bounds meets")
    return space, allowed


def _refuse_planned_runs(space: Space, pool: Pool) -> None:
    failed = space.surrogate.regressor._model.runs.failed
    if failed.any() and not space.differs(pool, space.runs[failed]).any():
        raise ValueError(
            "Every candidate is a training row without any target, so it counts as a run that "
            "failed. If they are planned runs, fit the finished rows only."
        )


def _spanned(column: np.ndarray, name: str) -> Range | Levels:
    cells = read_cells(column, f"Column {name!r} of candidates")
    if cells.is_text():
        return Levels(list(dict.fromkeys(cells.objects())))
    numbers = cells.numbers()
    return Range(np.fmin.reduce(numbers), np.fmax.reduce(numbers), cells.kind, cells.zone)
