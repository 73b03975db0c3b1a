"""Whether a target's slopes agree with its values. If they do not, the values are believed."""

import numpy as np
from scipy.stats import t as student_t

from .._data.observations import Observations
from .._network.tuning import STUDENT_DOF
from . import tuning
from .outliers import Inspect
from .pilot import Pilot


def with_sound_slopes(rows: Observations, pilot_of: Inspect) -> Pilot:
    """A pilot with the slopes of those targets whose held-out values they do not clearly spoil.

    A noise level discounts slopes that scatter. But those of a wrong sign or unit are smooth, and
    being more, they would make the values seem noisy instead.
    """
    pilot = pilot_of(rows)
    if rows.slopes is None:
        return pilot
    bare = pilot_of(rows.without_slopes())
    sound = _log_density(pilot) > _log_density(bare) - tuning.CLEAR_EVIDENCE
    if sound.all() or not sound.any():
        return pilot if sound.any() else bare
    return pilot_of(rows._replace(slopes=np.where(sound[:, None], rows.slopes, np.nan)))


def _log_density(pilot: Pilot) -> np.ndarray:
    """By target, of the held-out values in its own units."""
    targets, rows = pilot.scales.targets, pilot.rows
    std = np.sqrt(pilot.model_variance + pilot.noise_variance(rows) + np.finfo(float).eps ** 2)
    each = student_t.logpdf(pilot.residuals, STUDENT_DOF, scale=std)
    density = np.zeros(len(targets.used))
    density[targets.used] = np.nansum(each + np.log(targets.slope(rows.Y)), axis=0)
    return density
