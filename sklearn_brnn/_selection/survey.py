"""What is settled before any member is trained."""

from typing import NamedTuple

import numpy as np

from .._data.observations import Observations
from .._data.scale import Warps
from .._options import Options
from .._parallel import Workers
from .outliers import misses_of_others, set_slips_aside
from .pilot import Pilot
from .warps import choose_warps, with_stand_ins


class Survey(NamedTuple):
    """`pilot` has the rows that are kept. Doubted rows were set aside for their targets."""

    pilot: Pilot
    set_aside: np.ndarray
    doubted_sites: np.ndarray
    doubted_misses: np.ndarray


def survey(
    rows: Observations,
    options: Options,
    workers: Workers,
    warps: Warps | None,
    optima: tuple | None = None,
) -> Survey:
    """Warps are chosen unless they are given. `optima` were found under them, for all the rows."""
    every = rows

    def inspect(rows: Observations) -> Pilot:
        if warps:
            pilot = Pilot(rows, warps, options, workers, optima if rows is every else None)
        else:
            pilot = choose_warps(rows, options, workers)
        filled = with_stand_ins(pilot, rows)
        return pilot if filled is rows else pilot.with_rows(filled)

    if options.network.likelihood == "auto":
        wrong_input, wrong_target, pilot = set_slips_aside(rows, inspect)
    else:
        (wrong_input, wrong_target), pilot = np.zeros((2, len(rows.X)), dtype=bool), inspect(rows)
    sites, misses = pilot.training.Z[:0], pilot.training.T[:0]
    if wrong_target.any():
        sites = pilot.completion.fill(pilot.scales.inputs.apply(rows.X[wrong_target]))
        misses = misses_of_others(pilot, rows.take(wrong_target))[0]
    return Survey(pilot, wrong_input | wrong_target, sites, misses)
