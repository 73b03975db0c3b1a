"""A pipeline's preprocessing as one affine map."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from .._regressor import BayesianRegularizedMLPRegressor

SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)


class Affine(NamedTuple):
    """x -> (x - centre) @ matrix + offset."""

    centre: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray

    def then(self, other: "Affine") -> "Affine":
        offset = (self.offset - other.centre) @ other.matrix + other.offset
        return Affine(self.centre, self.matrix @ other.matrix, offset)


def unwrap(model: Any) -> tuple[list[Any], BayesianRegularizedMLPRegressor]:
    """The transformers in order, and the fitted regressor that they feed."""
    *transformers, (name, regressor) = _flatten("model", model)
    if not isinstance(regressor, BayesianRegularizedMLPRegressor):
        raise ValueError(
            f"Cannot export {name!r} ({type(regressor).__name__}): to_source needs a "
            "BayesianRegularizedMLPRegressor, alone, in a search or at the end of a Pipeline."
        )
    for name, step in transformers:
        if type(step) not in (*SCALERS, PCA) or getattr(step, "clip", False):
            raise ValueError(
                f"Cannot export the step {name!r} ({type(step).__name__}): only "
                f"{', '.join(kind.__name__ for kind in SCALERS)} and PCA, without clip, fold in."
            )
    check_is_fitted(regressor)
    return [step for _, step in transformers], regressor


def _flatten(name: str, model: Any) -> list[tuple[str, Any]]:
    if isinstance(model, Pipeline):
        steps = [pair for pair in model.steps if pair[1] not in (None, "passthrough")]
        return [flat for pair in steps for flat in _flatten(*pair)]
    if hasattr(model, "fit") and hasattr(model, "estimator"):
        check_is_fitted(model)
    if hasattr(model, "best_estimator_"):
        return _flatten(name, model.best_estimator_)
    return [(name, model)]


def as_affine(step: Any) -> Affine:
    check_is_fitted(step)
    zeros = np.zeros(step.n_features_in_)
    if isinstance(step, PCA):
        variance = step.explained_variance_ if step.whiten else np.ones(step.n_components_)
        matrix = step.components_.T / np.maximum(np.sqrt(variance), np.finfo(float).eps)
        return Affine(step.mean_.astype(float), matrix.astype(float), np.zeros(len(variance)))
    if isinstance(step, MinMaxScaler):
        scale, low = step.scale_.astype(float), step.data_min_.astype(float)
        return Affine(low, np.diag(scale), low * scale + step.min_)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    scale = zeros + (1 if step.scale_ is None else step.scale_)
    return Affine(zeros if centre is None else zeros + centre, np.diag(1 / scale), zeros)
