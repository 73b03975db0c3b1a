"""What a fit can say about its own training rows, in the caller's order and units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from ._core.committee import Assessment
from ._core.network import row_blocks
from ._equation import Equation
from ._rows import Rows
from ._scaling import Scales, take_logs, undo_logs
from ._surrogate import BLOCK_ROWS, by_blocks

SLOPE_ROWS = 20_000


class Diagnostics(NamedTuple):
    """By target: noise and errors. By input: importances and range. By given row: the rest."""

    noise_std: np.ndarray
    train_rmse: np.ndarray
    loo_rmse: np.ndarray
    importances: np.ndarray
    input_range: np.ndarray
    loo_predictions: np.ndarray
    set_aside: np.ndarray
    loo_outliers: np.ndarray


def mean_square_slopes(gradient: Callable[[np.ndarray], np.ndarray], rows: Rows) -> np.ndarray:
    """As (outputs, inputs). A long table is thinned evenly."""
    stride = -(-len(rows.X) // SLOPE_ROWS)
    X, weights = rows.X[::stride], rows.weights[::stride]
    blocks = row_blocks(len(X), BLOCK_ROWS // 4)
    return sum(np.tensordot(weights[b], gradient(X[b]) ** 2, 1) for b in blocks) / weights.sum()


def _spread(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def of(column: np.ndarray) -> float:
        return _rms(column - np.average(column, weights=weights), weights)

    return np.array([of(column) for column in table.T])


def _rms(values: np.ndarray, weights: np.ndarray) -> float:
    size = np.abs(values).max() or 1.0
    return float(size * np.sqrt(np.average((values / size) ** 2, weights=weights)))


def importances(equation: Equation, rows: Rows) -> np.ndarray:
    """Zeros if the model is constant."""
    of_inputs, of_targets = _spread(rows.X, rows.weights), _spread(rows.Y, rows.weights)
    of_targets = np.where(of_targets > 0, of_targets, 1)[:, None]
    slopes = mean_square_slopes(lambda X: equation.gradient(X) * of_inputs / of_targets, rows)
    effects = np.sqrt(slopes).mean(axis=0)
    return effects / effects.sum() if effects.sum() > 1e-10 else np.zeros_like(effects)


def diagnose(
    equation: Equation,
    scales: Scales,
    assessment: Assessment,
    rows: Rows,
    set_aside: np.ndarray,
    X: np.ndarray,
    places: np.ndarray,
) -> Diagnostics:
    """`places` has each row of X among `rows`. A row that was not fitted gets its prediction."""
    targets, kept = scales.targets, rows.without(set_aside)
    loo_errors = targets.in_own_units(assessment.leave_one_out)
    fitted = by_blocks(equation.predict, rows.X)
    loo = fitted.copy()
    logs = take_logs(kept.Y, targets.logged, targets.floor)
    loo[~set_aside] = undo_logs(logs + loo_errors, targets.logged)

    marked = np.zeros_like(set_aside)
    marked[~set_aside] = _stands_out(assessment, kept)
    loo_predictions, weighted = loo[places], places >= 0
    if not weighted.all():
        loo_predictions[~weighted] = by_blocks(equation.predict, X[~weighted])
    noise_std = np.zeros(len(targets.used))
    noise_std[targets.used] = assessment.noise_std
    train_rmse, loo_rmse = (
        np.array([_rms(errors, kept.weights) for errors in (table[~set_aside] - kept.Y).T])
        for table in (fitted, loo)
    )
    return Diagnostics(
        noise_std, train_rmse, loo_rmse, importances(equation, kept),
        np.array([kept.X.min(axis=0), kept.X.max(axis=0)]), loo_predictions,
        set_aside[places] & weighted, marked[places] & weighted,
    )  # fmt: skip


def _stands_out(assessment: Assessment, rows: Rows) -> np.ndarray:
    """Rows with a leave-one-out error that chance would hardly give in a table of this size."""
    errors = np.abs(assessment.leave_one_out) * np.sqrt(rows.weights / rows.counts)
    robust = np.median(errors, axis=1) / norm.ppf(0.75)
    typical = np.maximum(robust, np.sqrt(assessment.noise_variance))[:, None]
    # The errors of a noise-free fit are heavy-tailed, but too small to be mistakes.
    return (errors > np.maximum(1.25 * norm.isf(0.005 / errors.size) * typical, 0.1)).any(axis=0)
