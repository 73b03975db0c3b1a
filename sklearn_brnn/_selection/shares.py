"""Each member's share, from its held-out errors and its evidence."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.scale import is_isolated
from .._data.training import HeldOut, TrainingSet
from .._posterior.committee import Member
from . import tuning


class Candidate(NamedTuple):
    """`held_out` has every site for the member's outputs, with NaN for a missing cell.

    A process also has its `log_evidence`.
    """

    member: Member
    held_out: HeldOut
    log_evidence: float = -np.inf


def inverse_temperature(training: TrainingSet) -> np.ndarray:
    """By output. A share goes as the held-out error to minus this power."""
    n_sites = (~np.isnan(training.T)).sum(axis=0)
    return np.minimum(tuning.INVERSE_TEMPERATURE * np.sqrt(n_sites), tuning.MAX_INVERSE_TEMPERATURE)


def log_shares(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    """As (members, outputs), up to a constant. A site counts the less, the noisier it is."""
    tiny, n_sites = np.finfo(float).tiny, (~np.isnan(training.T)).sum(axis=0)
    # The error at an isolated site would outweigh all others, and says little of a member.
    T = np.where(is_isolated(training.Z)[:, None], np.nan, training.T)
    usual = np.full(len(n_sites), np.inf)
    for member, held_out, *_ in candidates:
        own = (
            np.nansum((held_out.mean - T[:, member.outputs]) ** 2, axis=0) / n_sites[member.outputs]
        )
        usual[member.outputs] = np.minimum(usual[member.outputs], own + tiny)
    variances = usual * training.factor + training.known

    scores = np.full((len(candidates), len(n_sites)), -np.inf)
    for score, (member, held_out, _) in zip(scores, candidates, strict=True):
        k = member.outputs
        with np.errstate(over="ignore"):  # Beside a flawless member.
            squares = (held_out.mean - T[:, k]) ** 2 / variances[:, k]
        score[k] = -np.log(np.nansum(squares, axis=0) + tiny) / 2

    # Errors are partly chance, so among the processes they only correct the evidence.
    evidences = np.array([candidate.log_evidence for candidate in candidates])
    scores *= inverse_temperature(training)
    for own in scores.T:
        if (rated := np.flatnonzero(np.isfinite(own) & np.isfinite(evidences))).size:
            best = rated[evidences[rated].argmax()]
            own[rated] = own[best] + tuning.ERROR_WEIGHT * (own[rated] - own[best])
            own[rated] += evidences[rated] - evidences[best]
    return scores


def shares_by_error(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    if len(candidates) == 1:
        return np.ones((1, training.T.shape[1]))
    shares = softmax(log_shares(training, candidates), axis=0)
    shares[shares < tuning.NEGLIGIBLE_SHARE * shares.max(axis=0)] = 0
    return shares / shares.sum(axis=0)
