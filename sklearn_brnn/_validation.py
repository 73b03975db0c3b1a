"""Checks of parameters and data, with errors that name the cause."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ._core.network import ACTIVATIONS

Rule = tuple[Callable[[Any], bool], str]


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_count(value: Any) -> bool:
    return is_integer(value) and value > 0


def are_counts(values: Any) -> bool:
    values = values.tolist() if isinstance(values, np.ndarray) else values
    return isinstance(values, Sequence) and len(values) > 0 and all(map(is_count, values))


def one_of(*options: str | None) -> Rule:
    return (
        lambda value: isinstance(value, str | None) and value in options,
        "one of " + ", ".join(map(repr, options)),
    )


def _is_size(value: Any) -> bool:
    return value == "auto" if isinstance(value, str) else is_count(value) or are_counts(value)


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
    "prior": one_of("ard", "shared"),
    "noise": one_of("per_output", "shared"),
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


def dense(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else table


def check_training_data(
    estimator: BaseEstimator, X: Any, y: Any, *, reset: bool
) -> tuple[Any, np.ndarray]:
    """X as floats (still sparse if it was) and y as dense floats."""
    if y is not None:
        _refuse_samples_in_columns(_shape(X), _shape(y))
    floats = {"dtype": np.float64, "accept_sparse": "csr", "order": "C"}
    try:
        X, y = validate_data(
            estimator, X, y, reset=reset,
            validate_separately=(floats | {"ensure_min_samples": 2}, floats | {"ensure_2d": False}),
        )  # fmt: skip
    except (ValueError, TypeError) as error:
        raise _name_text_columns(error, X) from None
    if X.shape[0] != y.shape[0]:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {X.shape[0]} and {y.shape[0]}."
        )
    return X, dense(y)


def check_inputs(estimator: BaseEstimator, X: Any) -> Any:
    try:
        return validate_data(estimator, X, reset=False, dtype=np.float64, accept_sparse="csr")
    except (ValueError, TypeError) as error:
        raise _name_text_columns(error, X) from None


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if (weights < 0).any():
        raise ValueError("Negative values in sample_weight: weights must be zero or more.")
    if not weights.any():
        raise ValueError("Sample weights are all zero: at least one weight must be non-zero.")
    return weights


def input_names(estimator: Any) -> list[str]:
    default = [f"x{column}" for column in range(estimator.n_features_in_)]
    return [str(name) for name in getattr(estimator, "feature_names_in_", default)]


def target_names(y: Any, checked: np.ndarray) -> tuple[str, ...]:
    if checked.ndim == 1:
        return ("y" if getattr(y, "name", None) is None else str(y.name),)
    default = [f"y{column}" for column in range(checked.shape[1])]
    return tuple(map(str, getattr(y, "columns", default)))


def _shape(table: Any) -> tuple[int, ...]:
    return table.shape if hasattr(table, "shape") else np.asarray(table).shape


def _refuse_samples_in_columns(X_shape: tuple[int, ...], y_shape: tuple[int, ...]) -> None:
    if len(X_shape) != 2 or not y_shape or X_shape[0] == X_shape[1]:
        return
    n_rows, n_columns = X_shape
    # With as many inputs as outputs the lengths agree either way, so only a flat table tells.
    flat = n_rows < 10 and n_columns > 2 * n_rows
    if y_shape[-1] == n_columns and (y_shape[0] != n_rows or flat):
        raise ValueError(
            f"X has shape {X_shape} and y has shape {y_shape}, so the samples seem to be in "
            "columns, as in MATLAB. They must be in rows: transpose them with fit(X.T, y.T)."
        )


def _name_text_columns(error: Exception, X: Any) -> Exception:
    dates = isinstance(error, np.exceptions.DTypePromotionError)
    if not dates and "could not convert string" not in str(error):
        return error
    table = np.asarray(X, dtype=object)
    table = table.reshape(len(table), -1)
    names = getattr(X, "columns", range(table.shape[1]))
    text = [name for name, column in zip(names, table.T, strict=True) if not _is_numeric(column)]
    if dates:
        return ValueError(f"X holds dates or times in columns {text}. Convert them to numbers.")
    if not text:
        return ValueError(f"y holds text, but targets must be numbers ({error}).")
    return ValueError(
        f"X holds text in columns {text} ({error}). Convert numbers, and encode categories, "
        "for example with OneHotEncoder in a ColumnTransformer."
    )


def _is_numeric(column: np.ndarray) -> bool:
    try:
        column.astype(float)
    except (ValueError, TypeError):
        return False
    return True
