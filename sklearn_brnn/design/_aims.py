"""What the user wants: `goal`, `target` and `limits`."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._parameters import ends_of, is_range, position
from . import tuning

SIGNS = {"minimize": -1, "maximize": 1}


class Aims(NamedTuple):
    """A quantity is a target's position, or a function of all targets.

    The first ones have the `goals`. `limits` is (2, quantities). They all follow from `targets`.
    """

    quantities: list[int | Callable]
    goals: list[Any]
    limits: np.ndarray
    targets: list[int]

    @property
    def are_linear(self) -> bool:
        """Whether the objectives' means follow from the prediction."""
        pairs = zip(self.quantities, self.goals, strict=False)
        return all(goal in SIGNS and not callable(each) for each, goal in pairs)

    def of(self, values: np.ndarray) -> np.ndarray:
        """From (rows, targets, draws) to (rows, quantities, draws)."""
        return np.stack(
            [
                _derived(each, values) if callable(each) else values[:, self.targets.index(each)]
                for each in self.quantities
            ],
            axis=1,
        )

    def objectives(self, values: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """From quantities to a number for each goal, in its `spread`, of which more is better."""
        pairs = zip(self.goals, values.swapaxes(0, 1), strict=False)
        each = [SIGNS[g] * v if g in SIGNS else -np.abs(v - g) for g, v in pairs]
        return np.stack(each, axis=1) / spread[: len(each)]

    def violation(self, values: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """How far the quantities are beyond their limits in all, each in its `spread`."""
        low, high = self.limits[..., None]
        return (np.maximum(np.maximum(low - values, values - high), 0) / spread).sum(axis=1)


def _derived(function: Callable, values: np.ndarray) -> np.ndarray:
    table = np.array(values.swapaxes(1, 2), order="C").reshape(-1, values.shape[1])
    answer = np.asarray(function(table), dtype=float)
    if answer.shape not in ((len(table),), (len(table), 1)) or not np.isfinite(answer).all():
        raise ValueError(
            f"The function {getattr(function, '__name__', function)} must give one finite number "
            f"for each row of targets. For shape {table.shape}, it gave shape {answer.shape} with "
            f"{np.sum(~np.isfinite(answer))} that are not finite."
        )
    return answer.reshape(len(values), -1)


def _is_goal(goal: Any) -> bool:
    if isinstance(goal, Real):
        return not isinstance(goal, bool) and bool(np.isfinite(float(goal)))
    return isinstance(goal, str) and goal in SIGNS


def check_probability(probability: Any) -> None:
    if not (isinstance(probability, Real) and 0 < float(probability) <= 1):
        raise ValueError(f"probability must lie between 0 and 1, like 0.9. Got {probability!r}.")


def read_aims(names: list[str], goal: Any, target: Any, limits: Any, *, may_explore: bool) -> Aims:
    def quantity(key: Any, what: str) -> int | Callable:
        return key if callable(key) else position(key, names, what)

    explores = may_explore and isinstance(goal, str) and goal == "explore"
    given = goal if isinstance(goal, Mapping) else {0: goal}
    if not (explores or all(map(_is_goal, given.values()))):
        raise ValueError(
            "goal must be "
            + "'explore', or " * may_explore
            + "'minimize', 'maximize' or a number, "
            f"or a dict of those three by target. Got {goal!r}."
        )
    if not isinstance(goal, Mapping):
        goals = {quantity(target, "target"): goal}
    elif target != 0:
        raise ValueError(f"A dict as goal names its own targets. Leave out target={target!r}.")
    else:
        goals = {quantity(key, "A key of goal"): each for key, each in goal.items()}
    if not 0 < len(goals) == len(given) <= tuning.MOST_GOALS:
        raise ValueError(
            f"goal must have 1 to {tuning.MOST_GOALS} different targets. State any others as "
            f"limits. Got {goal!r}."
        )
    if not isinstance(limits, Mapping | None):
        raise ValueError(f"limits must be a dict like {{'stress': (None, 250)}}. Got {limits!r}.")
    ranges = dict.fromkeys(goals, ends_of(None))
    if explores:
        spread = np.linspace(0, len(names) - 1, min(len(names), tuning.EXPLORED_TARGETS))
        ranges |= dict.fromkeys(spread.round().astype(int).tolist(), ends_of(None))
    for key, pair in (limits or {}).items():
        if not is_range(pair):
            raise ValueError(
                f"limits for {key!r} must be (low, high) with low < high. Got {pair!r}."
            )
        ranges[quantity(key, "A key of limits")] = ends_of(pair)
    plain = [each for each in ranges if not callable(each)]
    targets = plain if len(plain) == len(ranges) else list(range(len(names)))
    return Aims(list(ranges), list(goals.values()), np.array(list(ranges.values())).T, targets)
