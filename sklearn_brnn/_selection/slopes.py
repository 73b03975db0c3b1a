"""Whether a target's slopes agree with its values. If they do not, the values are believed."""

import numpy as np

from .._data.observations import Observations
from .._data.scale import varies
from .._data.training import folds
from . import tuning
from .outliers import Inspect
from .pilot import Pilot


def with_sound_slopes(rows: Observations, pilot_of: Inspect) -> Pilot:
    """A pilot with the slopes of those targets whose held-out values they clearly help to predict.

    A noise level discounts slopes that scatter. But those of a wrong sign or unit are smooth, and
    being more, they would make the values seem noisy instead.
    """
    pilot = pilot_of(rows)
    if rows.slopes is None:
        return pilot
    bare = pilot_of(rows.without_slopes())
    gain = _log_loss(_refitted(bare), rows) - _log_loss(_held_out(pilot), rows)
    # A few slopes can gain little, and cannot outvote the values. They must clearly lose to go.
    many = np.minimum(rows.n_observed / np.maximum(bare.rows.n_observed, 1) - 1, 1)
    sound = (gain > tuning.CLEAR_EVIDENCE * (2 * many - 1)) | ~varies(rows.Y)
    if sound.all() or not sound[varies(rows.Y)].any():
        return pilot if sound.all() else bare
    return pilot_of(rows._replace(slopes=np.where(sound[:, None], rows.slopes, np.nan)))


def _held_out(pilot: Pilot) -> np.ndarray:
    return pilot.scales.targets.undo(pilot.held_out.mean)[pilot.rows.site]


def _refitted(pilot: Pilot) -> np.ndarray:
    """Without slopes, a few values settle many length scales, and leave-one-out would flatter."""
    rows, predicted = pilot.rows, _held_out(pilot)
    for fold in folds(rows.site[-1] + 1)[:, rows.site]:
        if not fold.all() and varies(rows.Y[~fold]).any():
            others = pilot.with_rows(rows.take(~fold))
            predicted[fold] = others.scales.targets.undo(others.predict(rows.take(fold))[0])
    return predicted


def _log_loss(predicted: np.ndarray, rows: Observations) -> np.ndarray:
    """By target, the rows times the logarithm of a typical error, which no one row decides."""
    roots = np.sqrt(np.abs(predicted - rows.Y) * np.sqrt(rows.reading_weights))
    n_rows = np.sum(~np.isnan(roots), axis=0)
    return 2 * n_rows * np.log(np.nansum(roots, axis=0) + np.finfo(float).tiny)
