"""Finding an estimator inside searches, pipelines and frozen estimators."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def find_fitted(model: Any, kind: type) -> tuple[Any, list[tuple[str, Any]]]:
    """The fitted estimator of this kind that ends a model, and the named steps that feed it."""
    *steps, (_, found) = _chain("model", model, kind)
    if not isinstance(found, kind):
        raise ValueError(
            f"This needs a {kind.__name__}, alone, in a search or at the end of a Pipeline. "
            f"Got a {type(found).__name__}."
        )
    check_is_fitted(found)
    return found, steps


def _chain(name: str, model: Any, kind: type) -> list[tuple[str, Any]]:
    if isinstance(model, kind):
        return [(name, model)]
    if isinstance(model, FrozenEstimator):
        return _chain(name, model.estimator, kind)
    if isinstance(model, Pipeline):
        steps = [step for step in model.steps if step[1] not in (None, "passthrough")]
        return [link for name, step in steps for link in _chain(name, step, kind)]
    if hasattr(model, "fit") and hasattr(model, "estimator"):
        check_is_fitted(model)
    if hasattr(model, "best_estimator_"):
        return _chain(name, model.best_estimator_, kind)
    return [(name, model)]
