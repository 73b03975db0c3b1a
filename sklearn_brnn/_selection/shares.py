"""Each member's share, from its held-out errors and its evidence."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.training import HeldOut, TrainingSet
from .._posterior.committee import Member
from . import tuning


class Candidate(NamedTuple):
    """`held_out` has every site for the member's outputs, with NaN for a missing cell.

    A process also has its `log_evidence`, and may have learned a warp of its target.
    """

    member: Member
    held_out: HeldOut
    log_evidence: float = -np.inf
    warps_target: bool = False


def inverse_temperature(training: TrainingSet) -> np.ndarray:
    """By output. A share goes as the held-out error to minus this power."""
    n_sites = (~np.isnan(training.T)).sum(axis=0)
    return np.minimum(tuning.INVERSE_TEMPERATURE * np.sqrt(n_sites), tuning.MAX_INVERSE_TEMPERATURE)


def log_shares(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    """As (members, outputs), up to a constant. A site counts the less, the less sure it is."""
    tiny, n_sites = np.finfo(float).tiny, (~np.isnan(training.T)).sum(axis=0)
    T, (usual, model) = training.T, np.full((2, *training.T.shape), np.inf)
    if training.group is not None:
        candidates = _decorrelated(T, training.group, candidates)
    for member, held_out, *_ in candidates:
        k = member.outputs
        usual[:, k] = np.minimum(usual[:, k], np.nanmean((held_out.mean - T[:, k]) ** 2, 0) + tiny)
    # A site that the others cannot predict would outweigh them all, and says little of a member.
    for member, held_out, *_ in sorted(candidates, key=lambda each: each.log_evidence):
        model[:, member.outputs] = held_out.variance
    variances = usual * training.factor + training.known + model

    scores = np.full((len(candidates), len(n_sites)), -np.inf)
    for score, (member, held_out, *_) in zip(scores, candidates, strict=True):
        k = member.outputs
        with np.errstate(over="ignore"):  # Beside a flawless member.
            squares = (held_out.mean - T[:, k]) ** 2 / variances[:, k]
        score[k] = -np.log(np.nansum(squares, axis=0) + tiny) / 2

    # Errors are partly chance, so among the processes they only correct the evidence. But a warped
    # target gains evidence by the noise's shape alone, so errors may overrule that.
    evidences = np.array([candidate.log_evidence for candidate in candidates])
    warped = np.array([candidate.warps_target for candidate in candidates])
    scores *= inverse_temperature(training)
    for own, n in zip(scores.T, n_sites, strict=True):
        if (rated := np.flatnonzero(np.isfinite(own) & np.isfinite(evidences))).size:
            best = rated[evidences[rated].argmax()]
            by_error = own[rated] - own[best]
            by_evidence = evidences[rated] - evidences[best]
            by_evidence += np.clip(tuning.ERROR_WEIGHT * by_error, *tuning.ERROR_BOUNDS)
            least = np.where(
                warped[rated] < warped[best], by_error - tuning.WARP_SITES / n, -np.inf
            )
            own[rated] = own[best] + np.maximum(by_evidence, least)
    return scores


def _decorrelated(T: np.ndarray, group: np.ndarray, candidates: list[Candidate]) -> list[Candidate]:
    """With each group's mean residual shrunk to what it is worth beside the scatter about it.

    The offsets are in every member's residuals alike, and would hide how the members differ.
    """
    places = np.unique(group, return_inverse=True)[1]

    def totals(table: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(places, each)[places] for each in table.T])

    counts, means = np.maximum(totals(~np.isnan(T)), 1), []
    within, between = np.full((2, T.shape[1]), np.inf)
    for member, held_out, *_ in candidates:
        residuals, k = held_out.mean - T[:, member.outputs], member.outputs
        means.append(totals(np.nan_to_num(residuals)) / counts[:, k])
        dof = np.sum(1 - 1 / counts[:, k], axis=0, where=~np.isnan(residuals))
        within[k] = np.minimum(
            within[k], np.nansum((residuals - means[-1]) ** 2, axis=0) / np.maximum(dof, 1)
        )
        between[k] = np.minimum(between[k], held_out.group_variance)
    within = np.maximum(within, np.finfo(float).eps * between)
    shrinkage = 1 - np.sqrt(within / (within + counts * between))
    shrunk = []
    for each, mean in zip(candidates, means, strict=True):
        moved = each.held_out.mean - shrinkage[:, each.member.outputs] * mean
        shrunk.append(each._replace(held_out=each.held_out._replace(mean=moved)))
    return shrunk


def shares_by_error(training: TrainingSet, candidates: list[Candidate]) -> np.ndarray:
    if len(candidates) == 1:
        return np.ones((1, training.T.shape[1]))
    shares = softmax(log_shares(training, candidates), axis=0)
    shares[shares < tuning.NEGLIGIBLE_SHARE * shares.max(axis=0)] = 0
    return shares / shares.sum(axis=0)
