"""The Gaussian processes that may earn a share."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from .._data.observations import Observations
from .._data.scale import varies
from .._data.training import HeldOut, TrainingSet
from .._kernel.families import FAMILIES, MATERN, Family
from .._kernel.fitting import FittedProcess, fit_process
from .._kernel.prior import Hyperparameters
from .._kernel.process import Process
from .._kernel.uncertainty import Laplace, averaged_held_out
from .._options import Options
from . import tuning
from .pilot import Pilot
from .shares import Candidate, log_shares


def wants_processes(rows: Observations, options: Options) -> bool:
    if options.network.directions:
        return False
    if options.kernel is not None:
        return options.kernel
    return bool((rows.n_observed[varies(rows.Y)] ** 2).sum() <= tuning.KERNEL_CELLS)


class Rated(NamedTuple):
    """`log_evidence` has the hyperparameters integrated out."""

    fit: FittedProcess
    laplace: Laplace
    log_evidence: float


def fit_processes(pilot: Pilot) -> list[Rated]:
    """Each family for each output, and again where it clearly gains by auxiliary outputs."""
    training, outputs = pilot.training, range(pilot.training.T.shape[1])
    tasks = [
        (training, k, family, pilot.fits[k].hyperparameters) for family in FAMILIES for k in outputs
    ]
    rated = list(pilot.workers.map(_fit, tasks))
    best = [_best(rated, output) for output in outputs]
    helped = [
        (training, output, family, None, auxiliaries)
        for output in outputs
        if (auxiliaries := _auxiliaries(training, output, [each.fit.process for each in best]))
        for family in FAMILIES
    ]
    return rated + [
        each
        for each in pilot.workers.map(_fit, helped)
        if each.log_evidence > best[each.fit.process.output].log_evidence + tuning.CLEAR_EVIDENCE
    ]


def _fit(
    training: TrainingSet,
    output: int,
    family: Family,
    pilot: Hyperparameters | None,
    auxiliaries: tuple[Process, ...] = (),
) -> Rated:
    fit = fit_process(training, output, family, auxiliaries=auxiliaries, pilot=pilot)
    laplace = Laplace.of(fit)
    return Rated(fit, laplace, fit.mode.log_posterior + laplace.log_occam_factor)


def _best(rated: list[Rated], output: int) -> Rated:
    own = (each for each in rated if each.fit.process.output == output)
    return max(own, key=lambda each: each.log_evidence)


def as_candidates(pilot: Pilot, rated: list[Rated]) -> list[Candidate]:
    """Those whose scores at the mode leave them a chance, with the scores of their chains."""

    def candidate(each: Rated, own: HeldOut) -> Candidate:
        by_site = np.full((2, len(pilot.training.T), 1), np.nan)
        by_site[:, each.fit.sites] = own[:2]
        warped = "target" in each.fit.hyperparameters
        own = own._replace(mean=by_site[0], variance=by_site[1])
        return Candidate(each.fit.process, own, each.log_evidence, warped)

    if not rated:
        return []
    scores = log_shares(pilot.training, [candidate(each, each.fit.held_out) for each in rated])
    close = list(compress(rated, (scores > scores.max(axis=0) - tuning.HOPELESS).any(axis=1)))
    chains = pilot.workers.map(averaged_held_out, [each[:2] for each in close])
    return list(map(candidate, close, chains))


def must_interpolate(pilot: Pilot, fit: FittedProcess) -> bool:
    stated = pilot.options.noise_std[pilot.scales.targets.used][fit.process.output]
    is_exact = stated == 0 and pilot.training.group is None  # A new group has no offset yet.
    return is_exact and fit.family == MATERN and not fit.process.auxiliaries


def _auxiliaries(training: TrainingSet, output: int, best: list[Process]) -> tuple[Process, ...]:
    """Of the outputs that were seen elsewhere, the `best` processes that follow this one most."""
    seen = ~np.isnan(training.T)
    sites, found = seen[:, output], []
    for other in np.flatnonzero(seen[~sites].any(axis=0)):
        theirs, own = best[other].mean(training.Z[sites])[:, 0], training.T[sites, output]
        if theirs.std() * own.std() > 0:
            found.append((abs(np.corrcoef(theirs, own)[0, 1]), best[other]))
    found.sort(key=lambda pair: -pair[0])
    return tuple(process for _, process in found[: tuning.AUXILIARIES])
