"""Sobol indices of a fitted model, with the model's own uncertainty."""

from itertools import compress
from typing import Any

import numpy as np
from scipy import stats
from sklearn.utils import Bunch

from .._blocks import row_blocks
from .._parameters import check_confidence, seed_of
from .._space.axes import is_fixed, table_at
from .._space.region import Region
from .._surrogate import Surrogate
from ._factors import factors_of

# The prediction's indices are averaged over independent designs, whose scatter gives their error.
DESIGNS = 16
POINTS = 1024
# Drawn functions are compared with the prediction on one design, so most of its error cancels.
DRAWS = 200
# The draws of a curve or a field take a smaller design, as their cost grows with its targets.
FEW_TARGETS = 8
FIELD_POINTS = 128
MOST_CELLS = 3e7  # Of draws that are held at once.


def sobol_indices(
    model: Any,
    bounds: Any = None,
    *,
    constraints: Any = None,
    confidence: float = 0.95,
    random_state: Any = None,
) -> Bunch:
    """Split each target's variance among the inputs, which are taken to be independent.

    A first-order index is the share that an input explains alone. A total index adds its
    interactions: an input whose total index is near zero can be fixed anywhere.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        Fitted.
    bounds : sequence or dict, default=None
        For each input, in order or by name: ``(low, high)``, a list of equally likely levels, or
        a scipy distribution. Inputs that are left out span their training range, which a Pipeline
        keeps only if its steps can be undone.
    constraints : list, default=None
        As for `suggest`, so None keeps the runs' constant sums. Inputs that constraints tie cannot
        vary apart. They count as one, and each has the indices of all of them together.
    confidence : float, default=0.95
        Of the intervals. They have the error of the model and that of the integration.
    random_state : int, RandomState or None, default=None
        Seeds the integration and the draws.

    Returns
    -------
    result : Bunch
        `first_order` and `total_order` of the prediction, as (n_outputs, n_features), without the
        first axis if y was 1-D. `first_order_interval` and `total_order_interval`, each
        ``(lower, upper)``. Also `feature_names`, `target_names`, and `tied`: a list of names for
        each set of inputs that counted as one.
    """
    check_confidence(confidence)
    surrogate, seed = Surrogate(model), seed_of(random_state)
    axes, rng = surrogate.axes(bounds, training_by_default=True), np.random.default_rng(seed)
    region = Region(axes, surrogate.names, surrogate.constraints(constraints))
    factor = factors_of(region, np.random.default_rng(seed))
    if len(factor) > 1 and not factor.any():
        raise region.constraints.refusal(
            "No input can vary alone, so none has an index: all are tied by"
        )
    by_design = []
    for _ in range(DESIGNS):
        read = surrogate.read(table_at(axes, _design(region, factor, POINTS, rng)))
        by_design.append(_indices(surrogate.predict(read), POINTS))
    indices, error = np.mean(by_design, axis=0), np.std(by_design, axis=0, ddof=1) / DESIGNS**0.5

    deviations, targets = [], list(range(len(surrogate.target_names)))
    points = POINTS if len(targets) <= FEW_TARGETS else FIELD_POINTS
    read = surrogate.read(table_at(axes, _design(region, factor, points, rng)))
    centre = _indices(surrogate.predict(read), points)
    for chosen in row_blocks(len(targets), max(int(MOST_CELLS / DRAWS / len(read)), 1)):
        draws = surrogate.draws(read, targets[chosen], DRAWS, seed)
        deviations.append(_indices(draws, points) - centre[..., chosen, None])
    errors = np.concatenate(deviations, axis=2)
    errors += error[..., None] * rng.standard_t(DESIGNS - 1, DRAWS)
    errors += _unpredicted(surrogate.regressor)[:, None] * rng.standard_normal(DRAWS)
    # Every draw gives an idle input some effect. A symmetric interval still reaches zero.
    reach = np.quantile(np.abs(errors), confidence, axis=-1)

    def shaped(table: np.ndarray) -> np.ndarray:
        table = np.clip(table[factor], 0, 1).T
        return table[0] if surrogate.regressor.y_train_.ndim == 1 else table

    result = Bunch(feature_names=surrogate.names, target_names=surrogate.target_names)
    members = [list(compress(surrogate.names, factor == each)) for each in np.unique(factor)]
    result["tied"] = [names for names in members if len(names) > 1]
    # An input that the runs never varied may have any share, and leave the others none.
    freed = [j in surrogate.never_varied and not is_fixed(axis) for j, axis in enumerate(axes)]
    unknown = np.bincount(factor, freed)[:, None] > 0
    for name, index, half in zip(("first_order", "total_order"), indices, reach, strict=True):
        lower, upper = (index - half) * ~unknown.any(), np.where(unknown, 1, index + half)
        result[name], result[f"{name}_interval"] = shaped(index), (shaped(lower), shaped(upper))
    return result


def _unpredicted(regressor: Any) -> np.ndarray:
    """By target, the share of the variance that held-out predictions miss, beyond the noise.

    Draws place it as the model's own form suggests, but it may belong to any input.
    """
    n_targets = len(regressor.target_names_)
    if not len(regressor.y_train_):
        return np.zeros(n_targets)
    measured, predicted = (
        table.reshape(-1, n_targets)[~regressor.outliers_]
        for table in (regressor.y_train_, regressor.loo_predictions_)
    )
    size = np.fmax.reduce(measured) - np.fmin.reduce(measured)
    with np.errstate(invalid="ignore", divide="ignore"):  # A constant target misses nothing.
        missed = np.nanmean(np.where(size > 0, (predicted - measured) / size, 0) ** 2, axis=0)
        variance = np.nanvar(np.where(size > 0, measured / size, 0), axis=0)
        scatter = np.hypot(regressor.noise_std_, regressor.group_std_) / size
        return np.clip(np.nan_to_num((missed - scatter**2) / variance), 0, 1)


def _design(
    region: Region, factor: np.ndarray, points: int, rng: np.random.Generator
) -> np.ndarray:
    """Saltelli's rows: A, B, and for each factor A with its columns from B."""
    if region.constraints.labels:
        A, B = np.split(rng.permutation(region.draw(2 * points, rng)), 2)
    else:
        A, B = np.hsplit(stats.qmc.Sobol(2 * len(factor), seed=rng).random(points), 2)
    return np.vstack([A, B, *(np.where(factor == each, B, A) for each in np.unique(factor))])


def _indices(values: np.ndarray, points: int) -> np.ndarray:
    """From values at a design's rows, as ([first, total], inputs, their further axes)."""
    parts = values.reshape(-1, points, values[0].size).swapaxes(1, 2)
    parts = parts - parts[0, :, :1]  # Units could make the squares overflow, or lose their digits.
    parts /= np.maximum(np.abs(parts).max(axis=(0, 2), keepdims=True), np.finfo(float).tiny)
    parts = np.concatenate(
        [parts, parts[:, :1]], axis=1
    )  # scipy fails on one input and one output.
    with np.errstate(invalid="ignore"):  # scipy gives a constant target zeros.
        found = stats.sobol_indices(
            func={"f_A": parts[0], "f_B": parts[1], "f_AB": parts[2:]}, n=points
        )
    both = np.reshape([found.first_order, found.total_order], (2, -1, len(parts) - 2))[:, :-1]
    return both.swapaxes(1, 2).reshape(2, -1, *values.shape[1:])
