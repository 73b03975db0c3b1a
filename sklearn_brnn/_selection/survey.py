"""What is settled before any member is trained: the scales, and the noise of each cell."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.observations import Observations
from .._data.scale import Warps
from .._data.tuning import WILD_GAP
from .._options import Options
from .._parallel import Workers
from . import tuning
from .outliers import find_outliers, judge
from .pilot import Pilot
from .processes import wants_processes
from .real_values import gaps_beyond
from .scales import choose_warps
from .slopes import with_sound_slopes
from .weights import with_student_noise, with_varying_noise
from .wild_inputs import find_wrong_inputs


class Survey(NamedTuple):
    """`pilot` has the cells that are kept, and `set_aside` marks the others, as (rows, targets).

    `outliers` has the features of the rows that lost a target for its own value. `residuals` has
    their scaled outputs minus the pilot's prediction, or 0 unless they may be real.
    """

    pilot: Pilot
    set_aside: np.ndarray
    outliers: np.ndarray
    residuals: np.ndarray


def survey(
    rows: Observations,
    options: Options,
    workers: Workers,
    warps: Warps | None,
    modes: tuple | None = None,
    n_scores: int = 0,
) -> Survey:
    """Warps are chosen unless they are given. `modes` were found under them, for all the rows.

    The first `n_scores` targets are a curve's scores.
    """

    def pilot_of(some: Observations) -> Pilot:
        if warps:
            pilot = Pilot(some, warps, options, workers, modes if some is rows else None)
        else:
            pilot = choose_warps(some, options, workers)
        filled = pilot.with_stand_ins(some)
        return pilot if filled is some else pilot.with_rows(filled)

    inspect = partial(with_sound_slopes, pilot_of=pilot_of)
    set_aside = np.zeros(rows.Y.shape, dtype=bool)
    likelihood = options.network.likelihood if len(rows.X) >= tuning.OUTLIER_MIN_ROWS else None
    # Networks reweight the rows themselves, unless those are coupled.
    is_coupled = rows.group is not None or rows.slopes is not None
    if likelihood == "student" and (is_coupled or wants_processes(rows, options)):
        sound = rows if rows.slopes is None else rows._replace(slopes=inspect(rows).rows.slopes)
        pilot = with_student_noise(sound, pilot_of)
        return Survey(pilot, set_aside, rows.X[:0], pilot.training.T[:0])
    if likelihood != "auto":
        pilot = inspect(rows)
        return Survey(with_varying_noise(pilot), set_aside, rows.X[:0], pilot.training.T[:0])
    # Values alone say which of them are wrong, since the slopes may be.
    wrong = find_wrong_inputs(rows.without_slopes(), inspect)
    verdict = find_outliers((others := rows.take(~wrong)).without_slopes(), inspect, n_scores)
    if others.slopes is not None:
        verdict = judge(others, verdict.dropped, inspect)
    pilot, dropped, residuals, *_ = verdict
    set_aside[wrong], set_aside[~wrong], some = True, dropped, dropped.any(axis=1)
    # A value that lies wildly beyond all others is no peak of the function.
    plausible = dropped & (gaps_beyond(pilot.rows.Y, others.Y) < WILD_GAP)
    residuals = np.where(plausible, residuals, 0)[np.ix_(some, pilot.scales.targets.used)]
    return Survey(with_varying_noise(pilot), set_aside, others.X[some], residuals)
