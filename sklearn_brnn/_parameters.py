"""Checks of the estimators' parameters, and the options that they stand for."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from ._network.layers import ACTIVATIONS
from ._options import Limits, NetworkOptions, Options

Rule = tuple[Callable[[Any], bool], str]


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_count(value: Any) -> bool:
    return is_integer(value) and value > 0


def are_counts(values: Any) -> bool:
    values = values.tolist() if isinstance(values, np.ndarray) else values
    return isinstance(values, Sequence) and len(values) > 0 and all(map(is_count, values))


def position(key: Any, names: Sequence, what: str) -> int:
    """Of an input or a target that is given by name or by index."""
    if is_integer(key) and -len(names) <= int(key) < len(names):
        return int(key) % len(names)
    if not isinstance(key, str) or key not in names:
        listed = list(names) if len(names) <= 20 else f"{names[0]!r} to {names[-1]!r}"
        raise ValueError(f"{what} must be a position or one of {listed}. Got {key!r}.")
    return names.index(key)


def check_confidence(confidence: Any) -> None:
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must lie between 0 and 1, like 0.95. Got {confidence!r}.")


def check_count(value: Any, name: str) -> None:
    if not is_count(value):
        raise ValueError(f"{name} must be an integer of 1 or more. Got {value!r}.")


def seed_of(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def one_of(*options: str | None) -> Rule:
    return (
        lambda value: isinstance(value, str | None) and value in options,
        "one of " + ", ".join(map(repr, options)),
    )


def _is_size(value: Any) -> bool:
    return value == "auto" if isinstance(value, str) else is_count(value) or are_counts(value)


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | dict)


def _is_noise(value: Any) -> bool:
    each = list(value) if _is_list(value) else [value]
    return all(v is None or (isinstance(v, Real) and 0 <= float(v) < np.inf) for v in each)


def is_range(pair: Any) -> bool:
    if not (_is_list(pair) and len(pair) == 2 and all(isinstance(v, Real | None) for v in pair)):
        return False
    low, high = ends_of(pair)
    return low < high


def ends_of(pair: Any) -> tuple[float, float]:
    low, high = (None, None) if pair is None else pair
    return -np.inf if low is None else float(low), np.inf if high is None else float(high)


def _are_bounds(value: Any) -> bool:
    pairs = value if _is_list(value) and not is_range(value) else [value]
    return all(pair is None or is_range(pair) for pair in pairs)


def _names_columns(value: Any) -> bool:
    if not _is_list(value):
        return value is None or value == "from_dtype"
    return all(isinstance(each, str | Integral | np.bool_) for each in value)


def _are_directions(value: Any) -> bool:
    """A pandas Series is refused: it could go by its index or by position."""
    each = list(value.values()) if isinstance(value, Mapping) else value
    each = each.tolist() if isinstance(each, np.ndarray) else each
    return value is None or (
        isinstance(each, Sequence) and all(isinstance(v, Real) and v in (-1, 0, 1) for v in each)
    )


_COUNT: Rule = (is_count, "an integer of 1 or more")
_NOT_NEGATIVE: Rule = (lambda v: isinstance(v, Real) and float(v) >= 0, "a number of 0 or more")
_POSITIVE: Rule = (lambda v: isinstance(v, Real) and 0 < float(v) < np.inf, "a positive number")
PARALLEL_RULES: dict[str, Rule] = {
    "n_jobs": (lambda v: v is None or (is_integer(v) and v != 0), "None or a non-zero integer"),
    "verbose": (lambda v: isinstance(v, Integral) and int(v) >= 0, "an integer of 0 or more"),
}
REGRESSOR_RULES: dict[str, Rule] = {
    "hidden_layer_sizes": (_is_size, "'auto', a positive integer or a sequence of them"),
    "activation": one_of(*ACTIVATIONS),
    "kernel": (
        lambda v: isinstance(v, bool | np.bool_) or (isinstance(v, str) and v == "auto"),
        "'auto', True or False",
    ),
    "noise_std": (_is_noise, "None, a number of 0 or more, or one of those per target"),
    "target_bounds": (_are_bounds, "None, a (low, high) pair with low < high, or one per target"),
    "categorical_features": (_names_columns, "'from_dtype', or names, indices or a mask"),
    "monotonic_cst": (_are_directions, "None, or 1, -1 or 0 for each input, in a list or a dict"),
    "prior": one_of("ard", "shared"),
    "noise": one_of("auto", "varying", "per_output", "shared"),
    "scaling": one_of("standard", "minmax", "max", None),
    "log_scale": one_of("auto", "inputs", "targets", "both", None),
    "likelihood": one_of("auto", "gaussian", "student"),
    "n_restarts": _COUNT,
    "combine": one_of("average", "best"),
    "max_iter": _COUNT,
    "tol": _NOT_NEGATIVE,
    "gradient_tol": _NOT_NEGATIVE,
    "damping_max": _POSITIVE,
    "mse_goal": _NOT_NEGATIVE,
    "damping_init": _POSITIVE,
    "warm_start": (lambda v: isinstance(v, bool | np.bool_), "True or False"),
    "random_state": (
        lambda v: isinstance(v, np.random.RandomState | None) or (is_integer(v) and 0 <= v < 2**32),
        "None, an integer from 0 to 2**32 - 1, or a numpy RandomState",
    ),
    **PARALLEL_RULES,
}


def check_parameters(estimator: BaseEstimator, rules: dict[str, Rule]) -> None:
    for name, (accepts, expected) in rules.items():
        if not accepts(value := getattr(estimator, name)):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {expected}. "
                f"Got {value!r}."
            )


def options_of(regressor: Any, n_targets: int, directions: tuple[int, ...] | None) -> Options:
    """For a regressor whose parameters have been checked."""
    sizes, *others, n_restarts = (getattr(regressor, name) for name in NetworkOptions._fields[:-1])
    hidden = None if isinstance(sizes, str) else tuple(map(int, np.atleast_1d(sizes)))
    plain = hidden or regressor.activation != "tanh" or regressor.combine != "average"
    kernel = (False if plain else None) if regressor.kernel == "auto" else bool(regressor.kernel)

    def per_target(name: str, is_single: bool) -> list:
        value = getattr(regressor, name)
        if not is_single and len(value) != n_targets:
            raise ValueError(f"{name} has {len(value)} entries, but y has {n_targets} targets.")
        return [value] * n_targets if is_single else list(value)

    noise_std = per_target("noise_std", not _is_list(regressor.noise_std))
    bounds = regressor.target_bounds
    bounds = per_target("target_bounds", bounds is None or is_range(bounds))
    return Options(
        NetworkOptions._make([hidden, *others, int(n_restarts), directions]),
        Limits(*(getattr(regressor, name) for name in Limits._fields)),
        damping=float(regressor.damping_init),
        combine=regressor.combine,
        kernel=kernel,
        noise_std=np.array(noise_std, dtype=float),
        bounds=np.array(list(map(ends_of, bounds))).T,
        seed=seed_of(regressor.random_state),
    )
