"""The committee: networks and processes, each with its share."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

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
) -> tuple[Committee, HeldOut, Callable[[], HeldOut], TrainedNetworks]:
    """The processes come first, since they show how much training the networks are worth.

    Held-out predictions come as they are now, and after any refits that the shares did not need.
    """
    training, wanted = pilot.training, wants_processes(pilot.rows, pilot.options)
    processes = fit_processes(pilot) if wanted and training.Z.shape[1] else []
    rivals = as_candidates(pilot, processes)
    networks = train_networks(pilot, earlier, rivals)
    own = Candidate(networks.average, networks.refitted() if rivals else networks.held_out)
    shares = shares_by_error(training, candidates := [own, *rivals])

    is_kept = shares.any(axis=1) | (np.arange(len(shares)) == 0)
    candidates, shares = list(compress(candidates, is_kept)), shares[is_kept]
    committee = Committee(tuple(each.member for each in candidates), shares)
    if rough := [fit for fit, *_ in processes if must_interpolate(pilot, fit)]:
        committee = replace(committee, corrections=_corrections(training, committee, rough))
    held_out = _mixed(training, candidates, shares)
    if rivals:
        return committee, held_out, lambda: held_out, networks

    def refitted() -> HeldOut:
        return _mixed(training, [own._replace(held_out=networks.refitted())], shares)

    return committee, held_out, refitted, networks


def _mixed(training: TrainingSet, candidates: list[Candidate], shares: np.ndarray) -> HeldOut:
    columns = []
    for k, own in enumerate(shares.T):
        voices = [each for each, share in zip(candidates, own, strict=True) if share]
        parts = [
            HeldOut(*(np.nan_to_num(table[..., member.outputs.index(k)]) for table in held_out))
            for member, held_out, *_ in voices
        ]
        columns.append(HeldOut.mix(parts, own[own > 0]))
    mixed = HeldOut(*(np.stack(tables, axis=-1) for tables in zip(*columns, strict=True)))
    if training.group is None or len(np.unique(training.group)) < len(training.group):
        return mixed
    # Where each group is one setting, the scatter between settings is that between groups.
    between = np.maximum(mixed.noise, 0)
    return mixed._replace(
        noise=mixed.noise - between, group_variance=mixed.group_variance + between
    )


def _corrections(
    training: TrainingSet, committee: Committee, rough: list[FittedProcess]
) -> tuple[Member, ...]:
    """For each of these processes, one like it through what the committee leaves at the sites."""
    left = training.T - committee.mean(training.Z)
    return tuple(interpolant(fit, left[fit.sites, fit.process.output]) for fit in rough)
