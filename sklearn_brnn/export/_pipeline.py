"""A pipeline's preprocessing as arithmetic, which takes numbers or symbols."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)


def check_step(name: str, step: Any) -> None:
    # A subclass may transform in any way.
    if type(step) not in (*SCALERS, PCA) or getattr(step, "clip", False):
        raise ValueError(
            f"Cannot export the step {name!r} ({type(step).__name__}): only "
            f"{', '.join(kind.__name__ for kind in SCALERS)} and PCA, without clip, fold in."
        )
    check_is_fitted(step)


def scaler_terms(step: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The step as (x - centre) * factor + offset."""
    zeros = np.zeros(step.n_features_in_)
    if isinstance(step, MinMaxScaler):
        factor, low = step.scale_.astype(float), step.data_min_.astype(float)
        return low, factor, low * factor + step.min_
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    scale = zeros + (1 if step.scale_ is None else step.scale_)
    return zeros if centre is None else zeros + centre, 1 / scale, zeros


def transformed(x: Any, step: Any) -> Any:
    if not isinstance(step, PCA):
        centre, factor, offset = scaler_terms(step)
        return (x - centre) * factor + offset
    # PCA does its own arithmetic on its attributes, in their precision.
    variance = step.explained_variance_
    spread = np.maximum(np.sqrt(variance), np.finfo(variance.dtype).eps) if step.whiten else 1.0
    origin = (step.mean_.reshape(1, -1) @ step.components_.T)[0].astype(float)
    return (x @ step.components_.astype(float).T - origin) / spread


def untransformed(table: np.ndarray, step: Any) -> np.ndarray:
    if isinstance(step, PCA):
        return step.inverse_transform(table)
    centre, factor, offset = scaler_terms(step)
    return (table - offset) / factor + centre
