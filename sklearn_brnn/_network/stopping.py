"""The five reasons to stop, each named after the parameter that sets its limit."""

import numpy as np

from .._options import Limits
from . import tuning

HISTORY_COLUMNS = (
    "mse",
    "sse",
    "ssw",
    "effective_params",
    "weight_precision",
    "noise_precision",
    "damping",
    "gradient_norm",
    "log_evidence",
    "seconds",
)
MSE, GAMMA, DAMPING, GRADIENT, EVIDENCE = map(
    HISTORY_COLUMNS.index, ["mse", "effective_params", "damping", "gradient_norm", "log_evidence"]
)
SECONDS = HISTORY_COLUMNS.index("seconds")
FAILED, OUTRUN = "failed", "outrun"


def drift(history: list[np.ndarray] | np.ndarray, n_residuals: float) -> np.ndarray:
    """How far evidence and gamma, per residual, move in WINDOW iterations.

    Evidence per residual is about -log(RMSE), so this reads as a relative change of error.
    Comparing the means of the last two windows lets a quick oscillation count as settled.
    A slow one counts once PATIENCE iterations have brought no higher evidence.
    """
    window = min(tuning.WINDOW, len(history) // 2)
    if not window:
        return np.full_like(history[-1][EVIDENCE], np.inf)
    recent = np.array(history[-2 * window :])[:, [EVIDENCE, GAMMA]]
    slopes = (recent[window:] - recent[:window]).sum(axis=0) / window**2
    change = np.abs(slopes).max(axis=0)
    if len(history) >= 2 * (patience := tuning.PATIENCE):
        evidence = np.array(history[-2 * patience :])[:, EVIDENCE]
        gain = evidence[patience:].max(axis=0) - evidence[:patience].max(axis=0)
        change = np.minimum(change, np.maximum(gain, 0) / patience)
    return change * tuning.WINDOW / n_residuals


def stop_reasons(
    history: list[np.ndarray], hold: np.ndarray, limits: Limits, n_residuals: float
) -> np.ndarray:
    """A reason for each restart, or "" to go on. History is (columns, restarts) by iteration.

    An optimum for precisions that are still held is no reason to stop.
    """
    latest, free = history[-1], hold < 0
    judged = (hold <= -tuning.WINDOW) & (len(history) >= 2 * tuning.WINDOW)
    met = {
        FAILED: ~np.isfinite(latest[EVIDENCE]),
        "mse_goal": (latest[MSE] <= limits.mse_goal) & (limits.mse_goal > 0),
        "gradient_tol": free & (latest[GRADIENT] < limits.gradient_tol),
        "damping_max": free & (latest[DAMPING] > limits.damping_max),
        "tol": judged & (drift(history, n_residuals) < limits.tol),
        "max_iter": np.full(len(hold), len(history) >= limits.max_iter),
    }
    return np.array([*met, ""])[np.array([*met.values(), np.ones_like(free)]).argmax(axis=0)]
