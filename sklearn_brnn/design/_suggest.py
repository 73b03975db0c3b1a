"""The arguments of `suggest`."""

from collections.abc import Callable, Mapping
from typing import Any

from .._parameters import seed_of
from . import tuning
from ._aims import SIGNS, read_aims
from ._failures import chance_of_running
from ._pool import Pool, Space
from ._request import Request, check_size, first_pool, surrogate_of
from ._search import learn, optimize, spread_over_unknowns


def suggest(
    model: Any,
    bounds: Any,
    n: int = 1,
    *,
    goal: str | float | Mapping = "explore",
    target: int | str | Callable = 0,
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
    goal : {"explore", "minimize", "maximize"}, float or dict, default="explore"
        "explore" makes the model better everywhere, for all targets. A number asks where `target`
        crosses that value. A dict of up to four targets, such as ``{"yield": "maximize", "cost":
        "minimize"}``, improves their Pareto front. There, a number is a value to come close to.
    target : int, str or callable, default=0
        What to minimize, maximize or follow, by position or name. A function takes an array of
        (rows, targets) and gives a number for each row, such as a curve's peak. The keys of `goal`
        and `limits` may be such functions too.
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
    surrogate, seed = surrogate_of(model), seed_of(random_state)
    aims = read_aims(surrogate.target_names, goal, target, limits, may_explore=True)
    started = surrogate.rows_of([] if pending is None else pending, "pending")
    check_size(n, len(started))
    space, pool = first_pool(
        surrogate, bounds, constraints, candidates, started, n, seed, may_explore=True
    )
    if candidates is not None:
        _refuse_planned_runs(space, pool)
    request = Request(space, aims, n, seed, chance_of_running(surrogate.regressor))
    if isinstance(goal, Mapping) or goal in SIGNS:
        batch = optimize(request, pool, tuning.ROUNDS * (candidates is None))
    else:
        batch = learn(request, pool, None if goal == "explore" else float(goal))
    if candidates is None:
        batch = spread_over_unknowns(request, batch)
    return surrogate.labelled(batch.rows)


def _refuse_planned_runs(space: Space, pool: Pool) -> None:
    failed = space.surrogate.regressor._model.runs.failed
    if failed.any() and not space.differs(pool, space.runs[failed]).any():
        raise ValueError(
            "Every candidate is a training row without any target, so it counts as a run that "
            "failed. If they are planned runs, fit the finished rows only."
        )
