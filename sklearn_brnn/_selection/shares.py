"""Each member's share, from its held-out errors."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.training import HeldOut, TrainingSet
from .._posterior.committee import Member
from . import tuning


class Candidate(NamedTuple):
    """`held_out` has every site for the member's outputs, with NaN for a missing cell."""

    member: Member
    held_out: HeldOut
    plain_mean: np.ndarray
    is_linear: bool = False


def sharpness(training: TrainingSet) -> np.ndarray:
    """By output. A share goes as the held-out error to minus this power."""
    n_sites = (~np.isnan(training.T)).sum(axis=0)
    return np.minimum(tuning.SHARPNESS * np.sqrt(n_sites), tuning.MAX_SHARPNESS)


def log_shares(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    """As (members, outputs), up to a constant. A site counts the less, the noisier it is."""
    tiny, n_sites = np.finfo(float).tiny, (~np.isnan(training.T)).sum(axis=0)
    usual = np.full(len(n_sites), np.inf)
    for member, held_out, *_ in candidates:
        own = np.nanmean((held_out.mean - training.T[:, member.outputs]) ** 2, axis=0)
        usual[member.outputs] = np.minimum(usual[member.outputs], own + tiny)
    variances = usual * training.factor + training.known

    def log_error(means: np.ndarray, outputs: list[int]) -> np.ndarray:
        with np.errstate(over="ignore"):  # Beside a flawless member.
            squares = (means - training.T[:, outputs]) ** 2 / variances[:, outputs]
        return np.log(np.nansum(squares, axis=0) + tiny) / 2

    trust = n_sites**2 / (n_sites**2 + tuning.REFIT_TRUST_SITES**2)
    crowding = training.groups.max(initial=0) / n_sites
    head_start = np.minimum(tuning.LINEAR_HEAD_START * crowding**2, tuning.MAX_HEAD_START)
    scores = np.full((len(candidates), len(n_sites)), -np.inf)
    for score, (member, held_out, plain_mean, is_linear) in zip(scores, candidates, strict=True):
        k = member.outputs
        errors = trust[k] * log_error(held_out.mean, k) + (1 - trust[k]) * log_error(plain_mean, k)
        score[k] = is_linear * head_start[k] - errors
    return scores * sharpness(training)


def shares_by_error(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    shares = softmax(log_shares(training, candidates), axis=0)
    shares[shares < tuning.NEGLIGIBLE_SHARE * shares.max(axis=0)] = 0
    return shares / shares.sum(axis=0)
