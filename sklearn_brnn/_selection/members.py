"""Which members sit beside the networks, and each one's share."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.training import HeldOut, TrainingSet
from .._kernel.evidence import LINEAR, QUADRATIC, ROUGH, SMOOTH, Family, Optimum
from .._kernel.fitting import FittedProcess, fit_process
from .._kernel.process import Process
from .._posterior.committee import Committee, Member
from . import tuning
from .networks import TrainedNetworks
from .pilot import Pilot

FAMILIES = (ROUGH, SMOOTH, QUADRATIC, LINEAR)


class Candidate(NamedTuple):
    """`held_out` has every site and output, with NaN for those that the member does not predict."""

    member: Member
    held_out: HeldOut
    plain_mean: np.ndarray
    is_linear: bool = False


def form_committee(pilot: Pilot, networks: TrainedNetworks) -> tuple[Committee, HeldOut]:
    training, wanted = pilot.training, pilot.options.kernel
    if wanted is None:
        wanted = ((~np.isnan(training.T)).sum(axis=0) ** 2).sum() <= tuning.KERNEL_CELLS
    processes = _fit_processes(pilot) if wanted and training.Z.shape[1] else []
    candidates = [Candidate(networks.average, networks.held_out, networks.held_out.mean)]
    candidates += [_candidate(training, fit) for fit in processes]
    shares = shares_by_error(training, candidates)

    members = [candidate.member for candidate in candidates]
    exact = np.flatnonzero(pilot.options.noise_std[pilot.scales.targets.used] == 0)
    if processes and exact.size:
        members, shares = _interpolating(training, members, shares, [processes[k] for k in exact])

    kept = np.flatnonzero(shares.any(axis=1) | (np.arange(len(shares)) == 0))
    held_out = [HeldOut(*map(np.nan_to_num, candidates[index].held_out)) for index in kept]
    committee = Committee(tuple(members[index] for index in kept), shares[kept])
    return committee, HeldOut.mix(held_out, shares[kept])


def _interpolating(
    training: TrainingSet, members: list[Member], shares: np.ndarray, rough: list[FittedProcess]
) -> tuple[list[Member], np.ndarray]:
    """These processes keep a share, and make up for what the others miss at the sites."""
    places = [next(i for i, each in enumerate(members) if each is fit.process) for fit in rough]
    outputs, members, shares = [fit.process.output for fit in rough], list(members), shares.copy()
    shares[places, outputs] = np.maximum(shares[places, outputs], tuning.NEGLIGIBLE_SHARE)
    shares /= shares.sum(axis=0)
    left = training.T - Committee(tuple(members), shares).mean(training.Z)
    for place, output, fit in zip(places, outputs, rough, strict=True):
        members[place] = fit.process.moved_by(left[fit.sites, output] / shares[place, output])
    return members, shares


def shares_by_error(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    """As (members, outputs). A site counts the less, the more noise it is known to have."""
    tiny, n_sites = np.finfo(float).tiny, (~np.isnan(training.T)).sum(axis=0)
    usual = np.nanmean((candidates[0].held_out.mean - training.T) ** 2, axis=0) + tiny

    def log_error(means: np.ndarray) -> np.ndarray:
        squares = (means - training.T) ** 2 / (usual * training.factor + training.known)
        return np.log(np.nansum(squares, axis=0) + tiny) / 2

    trust = n_sites**2 / (n_sites**2 + tuning.REFIT_TRUST_SITES**2)
    sharpness = np.minimum(tuning.SHARPNESS * np.sqrt(n_sites), tuning.MAX_SHARPNESS)
    crowding = training.groups.max(initial=0) / n_sites
    head_start = np.minimum(tuning.LINEAR_HEAD_START * crowding**2, tuning.MAX_HEAD_START)
    scores = np.full((len(candidates), len(n_sites)), -np.inf)
    for score, (member, held_out, plain_mean, is_linear) in zip(scores, candidates, strict=True):
        errors = trust * log_error(held_out.mean) + (1 - trust) * log_error(plain_mean)
        score[member.outputs] = (sharpness * (is_linear * head_start - errors))[member.outputs]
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
    """By family, then by output. Last come those that clearly gain by borrowing."""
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
    return fits + [
        fit
        for fit in pilot.workers.map(_fit, borrowers)
        if fit.optimum.log_posterior > alone[fit.process.output, fit.family] + tuning.CLEAR_EVIDENCE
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


def _candidate(training: TrainingSet, fit: FittedProcess) -> Candidate:
    by_site = np.full((3, *training.T.shape), np.nan)
    by_output = np.full((2, training.T.shape[1]), np.nan)
    by_site[:, fit.sites, fit.process.output] = np.hstack([*fit.held_out[:2], fit.plain_mean]).T
    by_output[:, fit.process.output] = np.array(fit.held_out[2:])[:, 0]
    held_out = HeldOut(by_site[0], by_site[1], *by_output)
    return Candidate(fit.process, held_out, by_site[2], fit.family == LINEAR)
