"""The arguments of `recommend`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from sklearn.utils import Bunch

from .._parameters import seed_of
from . import tuning
from ._aims import check_probability, read_aims
from ._choice import best, searched
from ._failures import chance_of_running
from ._merit import spread_of
from ._outcomes import Outcomes, read_scatter
from ._request import Request, check_size, first_pool, surrogate_of


def recommend(
    model: Any,
    bounds: Any,
    n: int = 1,
    *,
    goal: str | float | Mapping,
    target: int | str | Callable = 0,
    limits: Mapping | None = None,
    constraints: Any = None,
    candidates: Any = None,
    scatter: Any = None,
    probability: float = 0.9,
    random_state: Any = None,
) -> Bunch:
    """Give the best design that will probably meet the limits, or designs along a Pareto front.

    Unlike `suggest`, it does not explore, and it may give a row that has been run. An input that
    the runs never varied stays at its value.

    Parameters
    ----------
    model, bounds, target, limits, constraints, candidates
        As for `suggest`.
    n : int, default=1
        Designs, 500 at most. For one goal, the best and then others that lie apart from it. For
        several, points along their front. There are fewer if no more exist.
    goal : {"minimize", "maximize"}, float or dict
        A number is a value for `target` to come close to. A dict has up to four of these by target.
    scatter : dict or sequence, default=None
        The standard deviation with which each input will miss its setting, in its own units. The
        goals, the intervals and the probability then take that in.
    probability : float, default=0.9
        Take the best designs that have this chance of meeting all limits, or else the likeliest.
    random_state : int, RandomState or None, default=None
        Seeds the search.

    Returns
    -------
    result : Bunch
        `X` has the designs, as `suggest` would give them, in the order of the first goal. `mean`,
        `lower` and `upper` are (designs, targets): the prediction, and the 95% interval of a new
        run. `probability` is each one's chance that such a run works and meets all limits.
    """
    surrogate, seed = surrogate_of(model), seed_of(random_state)
    aims = read_aims(surrogate.target_names, goal, target, limits, may_explore=False)
    check_size(n)
    check_probability(probability)
    space, pool = first_pool(
        surrogate, bounds, constraints, candidates, None, n, seed, may_explore=False
    )
    request = Request(space, aims, n, seed, chance_of_running(surrogate.regressor))
    outcomes = partial(
        Outcomes, request, spread_of(request.predicted(pool.read)), read_scatter(scatter, space)
    )
    fine = outcomes(tuning.FINE_DRAWS, tuning.FINE_COPIES)
    if candidates is None:
        rough = outcomes(tuning.ROUGH_DRAWS, tuning.ROUGH_COPIES)
        pool, verdicts = searched(pool, rough, fine, probability)
    else:
        verdicts = fine.verdicts(pool.rows)
    chosen = best(request, pool, verdicts, probability)[:, 0]
    X = surrogate.labelled(pool.rows[chosen])
    mean, lower, upper = fine.intervals(pool.rows[chosen])
    return Bunch(X=X, mean=mean, lower=lower, upper=upper, probability=verdicts.chance[chosen])
