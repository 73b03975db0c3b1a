"""Sobol indices of a fitted model, with the model's own uncertainty."""

from collections.abc import Callable
from functools import partial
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
# Within these counts, designs are added until that is this share of the model's own error.
DESIGNS = 4, 16
SLIGHT_ERROR = 0.3
POINTS = 1024
# Drawn functions are compared with the prediction on one design, so most of its error cancels.
DRAWS = 200
DRAW_POINTS = 256
# What is held at once: the rows of this many factors, and this many cells of draws.
MOST_FACTORS = 16
MOST_CELLS = 3e7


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

    def indices_of(function: Callable, design: np.ndarray) -> np.ndarray:
        return _indices(lambda unit: function(surrogate.read(table_at(axes, unit))), design, factor)

    design, targets = _design(region, DRAW_POINTS, rng), list(range(len(surrogate.target_names)))
    cells = DRAWS * DRAW_POINTS * (min(len(factor), MOST_FACTORS) + 2)
    drawn = [
        indices_of(partial(surrogate.draws, targets=targets[some], count=DRAWS, seed=seed), design)
        for some in row_blocks(len(targets), int(MOST_CELLS / cells))
    ]
    errors = np.concatenate(drawn, axis=2) - indices_of(surrogate.predict, design)[..., None]
    errors += _unpredicted(surrogate.regressor)[:, None] * rng.standard_normal(DRAWS)
    slight, by_design = SLIGHT_ERROR * errors.std(axis=-1).max(axis=(0, 1)), []
    for count in range(1, DESIGNS[1] + 1):
        by_design.append(indices_of(surrogate.predict, _design(region, POINTS, rng)))
        error = np.std(by_design, axis=0) / np.sqrt(max(count - 1, 1))
        if count >= DESIGNS[0] and (error <= slight).all():
            break
    indices = np.mean(by_design, axis=0)
    errors += error[..., None] * rng.standard_t(count - 1, DRAWS)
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


def _design(region: Region, points: int, rng: np.random.Generator) -> np.ndarray:
    """Two independent samples of the unit cube, as (2, points, inputs)."""
    if region.constraints.labels:
        return np.array(np.split(rng.permutation(region.draw(2 * points, rng)), 2))
    return np.array(np.hsplit(stats.qmc.Sobol(2 * len(region.axes), seed=rng).random(points), 2))


def _indices(function: Callable, design: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """As ([first, total], factors, the function's further axes), by Saltelli et al. (2010).

    scipy's would need all values at once, which take gigabytes on many inputs.
    """
    (A, B), labels, found = design, np.unique(factor), []
    for some in row_blocks(len(labels), MOST_FACTORS):
        mixed = [np.where(factor == each, B, A) for each in labels[some]]
        values = function(np.vstack([A, B, *mixed]))
        values = values.reshape(-1, len(A), *values.shape[1:])
        # Units could make the squares overflow, or lose their digits.
        values -= values[0, 0].copy()
        values /= np.maximum(np.abs(values).max(axis=(0, 1)), np.finfo(float).tiny)
        values -= values[:2].mean(axis=(0, 1))
        variance = values[:2].var(axis=(0, 1))
        variance[variance == 0] = np.inf  # A constant target gets zeros.
        for change in (own - values[0] for own in values[2:]):
            found.append(
                [(values[1] * change).mean(axis=0), (change**2).mean(axis=0) / 2] / variance
            )
    return np.swapaxes(found, 0, 1)
