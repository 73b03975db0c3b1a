"""The Gaussian processes that may earn a share."""

import numpy as np

from .._data.training import HeldOut, TrainingSet
from .._kernel.evidence import LINEAR, QUADRATIC, ROUGH, SMOOTH, Family, Optimum
from .._kernel.fitting import FittedProcess, fit_process, refitted
from .._kernel.process import Process
from . import tuning
from .pilot import Pilot
from .shares import Candidate, log_shares

FAMILIES = (ROUGH, SMOOTH, QUADRATIC, LINEAR)


def fit_processes(pilot: Pilot) -> list[FittedProcess]:
    training, wanted = pilot.training, pilot.options.kernel
    if wanted is None:
        wanted = ((~np.isnan(training.T)).sum(axis=0) ** 2).sum() <= tuning.KERNEL_CELLS
    if not (wanted and training.Z.shape[1]):
        return []
    return _honest(pilot, _plain_fits(pilot))


def as_candidate(training: TrainingSet, fit: FittedProcess) -> Candidate:
    by_site = np.full((3, len(training.T), 1), np.nan)
    by_site[:, fit.sites] = *fit.held_out[:2], fit.plain_mean
    held_out = HeldOut(by_site[0], by_site[1], *fit.held_out[2:])
    return Candidate(fit.process, held_out, by_site[2], fit.family == LINEAR)


def _honest(pilot: Pilot, fits: list[FittedProcess]) -> list[FittedProcess]:
    """Refit each output's leader, and then those whose plain errors still earn a share beside it.

    The others are dropped, since refits seldom lower an error. One that must interpolate stays.
    """
    training = pilot.training

    def scores() -> np.ndarray:
        return log_shares(training, [as_candidate(training, fit) for fit in fits])

    def refit(indices: list[int]) -> None:
        results = pilot.workers.map(refitted, [(fits[index],) for index in indices])
        for index, result in zip(indices, results, strict=True):
            fits[index] = result

    leaders = scores().argmax(axis=0).tolist()
    refit(leaders)
    table = scores()
    close = (table - table[leaders, range(len(leaders))] >= np.log(tuning.NEGLIGIBLE_SHARE)).any(
        axis=1
    )
    close |= [must_interpolate(pilot, fit) for fit in fits]
    refit([index for index in np.flatnonzero(close).tolist() if index not in leaders])
    return [fit for fit, kept in zip(fits, close, strict=True) if kept]


def must_interpolate(pilot: Pilot, fit: FittedProcess) -> bool:
    stated = pilot.options.noise_std[pilot.scales.targets.used][fit.process.output]
    return stated == 0 and fit.family == ROUGH and not fit.process.lenders


def _fit(
    training: TrainingSet,
    output: int,
    family: Family,
    optimum: Optimum | None = None,
    lenders: tuple[Process, ...] = (),
) -> FittedProcess:
    return fit_process(training, output, family, lenders=lenders, optimum=optimum)


def _plain_fits(pilot: Pilot) -> list[FittedProcess]:
    """Each family for each output, and again where it clearly gains by borrowing."""
    training, outputs = pilot.training, range(pilot.training.T.shape[1])
    seen = ~np.isnan(training.T)
    # A pilot that has seen every site has already found the rough kernel's optimum.
    known = {
        (output, ROUGH): fit.optimum
        for output, fit in enumerate(pilot.fits)
        if len(fit.sites) == seen[:, output].sum()
    }
    tasks = [(training, k, family, known.get((k, family))) for family in FAMILIES for k in outputs]
    fits = list(pilot.workers.map(_fit, tasks))
    borrowers = [
        (training, output, family, None, lenders)
        for output in outputs
        if (lenders := _lenders(training, output, fits))
        for family in FAMILIES
    ]
    alone = {(fit.process.output, fit.family): fit.optimum.log_posterior for fit in fits}
    # A design's corners make every held-out error large, so only the evidence can rule out a plane.
    curved = [k for k in outputs if alone[k, QUADRATIC] > alone[k, LINEAR] + tuning.CLEAR_EVIDENCE]
    fits = [fit for fit in fits if not (fit.family == LINEAR and fit.process.output in curved)]
    fits += [
        fit
        for fit in pilot.workers.map(_fit, borrowers)
        if fit.optimum.log_posterior > alone[fit.process.output, fit.family] + tuning.CLEAR_EVIDENCE
    ]
    # A trend that cannot come within a stated noise has weights so large that they cancel to noise.
    return [
        fit
        for fit in fits
        if fit.family.has_bump
        or training.infers_noise[fit.process.output]
        or fit.optimum.log_posterior > alone[fit.process.output, ROUGH] - tuning.CLEAR_EVIDENCE
    ]


def _lenders(training: TrainingSet, output: int, fits: list[FittedProcess]) -> tuple[Process, ...]:
    """The best processes of the outputs that were seen elsewhere, and follow this one most."""
    seen = ~np.isnan(training.T)
    sites, found = seen[:, output], []

    def error(fit: FittedProcess) -> float:
        return np.sum((fit.held_out.mean[:, 0] - training.T[fit.sites, fit.process.output]) ** 2)

    for other in np.flatnonzero(seen[~sites].any(axis=0)):
        best = min((fit for fit in fits if fit.process.output == other), key=error)
        loan, own = best.process.mean(training.Z[sites])[:, 0], training.T[sites, output]
        if loan.std() * own.std() > 0:
            found.append((abs(np.corrcoef(loan, own)[0, 1]), best.process))
    found.sort(key=lambda pair: -pair[0])
    return tuple(process for _, process in found[: tuning.LENDERS])
