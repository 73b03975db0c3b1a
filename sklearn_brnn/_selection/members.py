"""Which members sit beside the networks, and each one's share."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.training import HeldOut, TrainingSet
from .._kernel.evidence import ROUGH, SMOOTH, Family, Optimum
from .._kernel.fitting import FittedProcess, fit_process
from .._kernel.process import Process
from .._posterior.committee import Committee, Member
from . import tuning
from .networks import TrainedNetworks
from .pilot import Pilot

FAMILIES = (ROUGH, SMOOTH)


class Candidate(NamedTuple):
    """`held_out` has every site and output, with NaN for those that the member does not predict."""

    member: Member
    held_out: HeldOut


def form_committee(pilot: Pilot, networks: TrainedNetworks) -> tuple[Committee, HeldOut]:
    training, wanted = pilot.training, pilot.options.kernel
    if wanted is None:
        wanted = ((~np.isnan(training.T)).sum(axis=0) ** 2).sum() <= tuning.KERNEL_CELLS
    processes = _fit_processes(pilot) if wanted and training.Z.shape[1] else []
    candidates = [Candidate(networks.average, networks.held_out)]
    candidates += [_candidate(training, fit) for fit in processes]
    shares = shares_by_error(training, candidates)

    exact = pilot.options.noise_std[pilot.scales.targets.used] == 0
    # The first processes are the rough ones, by output. They can make a committee interpolate.
    menders = [1 + output for output in np.flatnonzero(exact)] if processes else []
    for index in menders:
        shares[index, index - 1] = max(shares[index, index - 1], tuning.NEGLIGIBLE_SHARE)
    shares /= shares.sum(axis=0)
    members = [candidate.member for candidate in candidates]
    left = training.T - Committee(tuple(members), shares).mean(training.Z) if menders else None
    for index in menders:
        fit = processes[index - 1]
        members[index] = fit.process.moved_by(left[fit.sites, index - 1] / shares[index, index - 1])

    kept = np.flatnonzero(shares.any(axis=1) | (np.arange(len(shares)) == 0))
    held_out = [HeldOut(*map(np.nan_to_num, candidates[index].held_out)) for index in kept]
    committee = Committee(tuple(members[index] for index in kept), shares[kept])
    return committee, HeldOut.mix(held_out, shares[kept])


def shares_by_error(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    """As (members, outputs). A site counts the less, the more noise it is known to have."""
    squares = np.array([(candidate.held_out.mean - training.T) ** 2 for candidate in candidates])
    predicts = np.zeros((len(candidates), training.T.shape[1]), dtype=bool)
    for row, candidate in zip(predicts, candidates, strict=True):
        row[candidate.member.outputs] = True
    tiny = np.finfo(float).tiny
    usual = np.nanmean(squares[0], axis=0) + tiny
    errors = np.nansum(squares / (usual * training.factor + training.known), axis=1)
    scores = np.where(predicts, -tuning.SHARPNESS / 2 * np.log(errors + tiny), -np.inf)
    shares = softmax(scores, axis=0)
    shares[shares < tuning.NEGLIGIBLE_SHARE * shares.max(axis=0)] = 0
    return shares / shares.sum(axis=0)


def _fit(
    training: TrainingSet,
    output: int,
    family: Family,
    optimum: Optimum | None = None,
    lenders: tuple[Process, ...] = (),
) -> FittedProcess:
    return fit_process(training, output, family, refit=True, lenders=lenders, optimum=optimum)


def _fit_processes(pilot: Pilot) -> list[FittedProcess]:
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
    return fits + list(pilot.workers.map(_fit, borrowers))


def _lenders(training: TrainingSet, output: int, fits: list[FittedProcess]) -> tuple[Process, ...]:
    """The best processes of the outputs that were seen elsewhere, and follow this one most."""
    seen = ~np.isnan(training.T)
    sites, found = seen[:, output], []
    for other in np.flatnonzero(seen[~sites].any(axis=0)):
        best = min(
            (fit for fit in fits if fit.process.output == other),
            key=lambda fit, k=other: np.sum(
                (fit.held_out.mean[:, 0] - training.T[fit.sites, k]) ** 2
            ),
        )
        loan, own = best.process.mean(training.Z[sites])[:, 0], training.T[sites, output]
        if loan.std() * own.std() > 0:
            found.append((abs(np.corrcoef(loan, own)[0, 1]), best.process))
    found.sort(key=lambda pair: -pair[0])
    return tuple(process for _, process in found[: tuning.LENDERS])


def _candidate(training: TrainingSet, fit: FittedProcess) -> Candidate:
    by_site = np.full((2, *training.T.shape), np.nan)
    by_output = np.full((2, training.T.shape[1]), np.nan)
    by_site[:, fit.sites, fit.process.output] = np.array(fit.held_out[:2])[..., 0]
    by_output[:, fit.process.output] = np.array(fit.held_out[2:])[:, 0]
    return Candidate(fit.process, HeldOut(*by_site, *by_output))
