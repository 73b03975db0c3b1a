"""The committee: networks and processes, each with its share."""

from dataclasses import replace

import numpy as np

from .._data.training import HeldOut, TrainingSet
from .._kernel.fitting import FittedProcess, interpolant
from .._posterior.committee import Committee, Member
from .networks import EarlierFit, TrainedNetworks, train_networks
from .pilot import Pilot
from .processes import as_candidates, fit_processes, must_interpolate, wants_processes
from .shares import Candidate, shares_by_error


def form_committee(
    pilot: Pilot, earlier: EarlierFit | None
) -> tuple[Committee, HeldOut, TrainedNetworks]:
    """The processes come first, since they show how much training the networks are worth."""
    training, wanted = pilot.training, wants_processes(pilot.rows, pilot.options)
    processes = fit_processes(pilot) if wanted and training.Z.shape[1] else []
    candidates = as_candidates(pilot, processes)
    networks = train_networks(pilot, earlier, candidates)
    candidates.insert(0, Candidate(networks.average, networks.held_out))
    shares = shares_by_error(training, candidates)

    kept = np.flatnonzero(shares.any(axis=1) | (np.arange(len(shares)) == 0))
    committee = Committee(tuple(candidates[index].member for index in kept), shares[kept])
    if rough := [fit for fit, *_ in processes if must_interpolate(pilot, fit)]:
        committee = replace(committee, corrections=_corrections(training, committee, rough))
    held_out = _mixed([candidates[index] for index in kept], shares[kept])
    if training.group is not None and len(np.unique(training.group)) == len(training.group):
        # Where each group is one setting, the scatter between settings is that between groups.
        between = np.maximum(held_out.noise, 0)
        held_out = held_out._replace(
            noise=held_out.noise - between, group_variance=held_out.group_variance + between
        )
    return committee, held_out, networks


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


def _corrections(
    training: TrainingSet, committee: Committee, rough: list[FittedProcess]
) -> tuple[Member, ...]:
    """For each of these processes, one like it through what the committee leaves at the sites."""
    left = training.T - committee.mean(training.Z)
    return tuple(interpolant(fit, left[fit.sites, fit.process.output]) for fit in rough)
