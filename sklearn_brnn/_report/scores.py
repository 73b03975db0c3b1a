"""What the runs and their leave-one-out predictions say of the model."""

import numpy as np

from .diagnostics import Diagnostics
from .runs import Runs


def held_out_scores(runs: Runs, report: Diagnostics, targets: list[int]) -> tuple[float, float]:
    """R2 of these targets together, and the share of their values that the intervals hold.

    Each row that was fitted whole counts once. A score that does not exist is NaN.
    """
    rows = np.flatnonzero(runs.fitted)
    cells = np.ix_(rows[~report.set_aside[rows]], targets)
    Y = np.ma.masked_invalid(runs.Y[cells])
    if not Y.count() or not (unit := np.ma.ptp(Y, axis=0).max()):
        return np.nan, np.nan
    errors, spread = (
        (Y - centre) / unit for centre in (report.loo_predictions[cells], Y.mean(axis=0))
    )
    lower, upper = (end[cells] for end in runs.loo_interval)
    return 1 - (errors**2).sum() / (spread**2).sum(), ((lower <= Y) & (upper >= Y)).mean()


def farthest_target(runs: Runs, report: Diagnostics, row: int) -> int:
    """The one whose residual in this row is the largest for its interval."""
    width = np.ptp(runs.loo_interval[:, row], axis=0)
    residuals = np.abs(runs.Y[row] - report.loo_predictions[row])
    return int(np.nan_to_num(residuals / np.where(width > 0, width, np.inf)).argmax())
