"""What the displays share."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._extras import import_extra


def new_axes(rows: int = 1, columns: int = 1, **options: Any) -> Any:
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(rows, columns, layout="constrained", **options)[1]


def find_fitted(estimator: Any, kind: type) -> Any:
    """The estimator of this kind, from the end of any pipelines and searches around it."""
    check_is_fitted(estimator)
    if isinstance(estimator, kind):
        return estimator
    if isinstance(estimator, Pipeline):
        return find_fitted(estimator[-1], kind)
    if hasattr(estimator, "best_estimator_"):
        return find_fitted(estimator.best_estimator_, kind)
    raise ValueError(f"This display needs a {kind.__name__}, not a {type(estimator).__name__}.")
