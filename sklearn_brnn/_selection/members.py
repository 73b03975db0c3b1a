"""The committee: networks and processes, each with its share."""

import numpy as np

from .._data.training import HeldOut, TrainingSet
from .._kernel.fitting import FittedProcess
from .._posterior.committee import Committee, Member
from . import tuning
from .networks import EarlierFit, TrainedNetworks, train_networks
from .pilot import Pilot
from .processes import as_candidate, fit_processes, must_interpolate
from .shares import Candidate, shares_by_error


def form_committee(
    pilot: Pilot, earlier: EarlierFit | None
) -> tuple[Committee, HeldOut, TrainedNetworks]:
    """The processes come first, since they show how much training the networks are worth."""
    training, processes = pilot.training, fit_processes(pilot)
    candidates = [as_candidate(training, fit) for fit in processes]
    networks = train_networks(pilot, earlier, candidates)
    candidates.insert(0, Candidate(networks.average, networks.held_out, networks.held_out.mean))
    shares = shares_by_error(training, candidates)

    members = [candidate.member for candidate in candidates]
    if rough := [fit for fit in processes if must_interpolate(pilot, fit)]:
        members, shares = _interpolating(training, members, shares, rough)

    kept = np.flatnonzero(shares.any(axis=1) | (np.arange(len(shares)) == 0))
    committee = Committee(tuple(members[index] for index in kept), shares[kept])
    return committee, _mixed([candidates[index] for index in kept], shares[kept]), networks


def _mixed(candidates: list[Candidate], shares: np.ndarray) -> HeldOut:
    columns = []
    for k, own in enumerate(shares.T):
        voices = [each for each, share in zip(candidates, own, strict=True) if share]
        parts = [
            HeldOut(*(np.nan_to_num(table[..., member.outputs.index(k)]) for table in held_out))
            for member, held_out, *_ in voices
        ]
        columns.append(HeldOut.mix(parts, own[own > 0]))
    return HeldOut(*(np.stack(tables, axis=-1) for tables in zip(*columns, strict=True)))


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
