"""All targets at one row together, without regard to other rows: much cheaper than `Joint`."""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm, qmc, rankdata
from scipy.stats import t as student_t

from .predictive import Predictive


class Errors(NamedTuple):
    """The warped targets are `centre`, plus errors of squared scales `shared` @ `loadings`.

    Each also has its `own`. `stated` noise adds to the targets themselves.
    """

    centre: np.ndarray
    shared: np.ndarray
    own: np.ndarray
    stated: np.ndarray


def loadings_of(predictive: Predictive) -> np.ndarray:
    """From the errors that targets share to the warped targets. Only a basis has any."""
    basis, targets = predictive.basis, predictive.scales.targets
    if not basis:
        return np.zeros((0, len(targets.used)))
    return targets.stretch(np.vstack([basis.loadings, basis.omitted]))


def errors_at(predictive: Predictive, moments: np.ndarray, weight: float) -> Errors:
    """Of an observation of this weight. An infinite one gives the function's."""
    centre, scale, stated = predictive.distribution(moments, weight)
    shared = np.zeros((len(moments), 0))
    if basis := predictive.basis:
        offsets = np.isfinite(weight) * predictive.noise.group_variance
        of_scores = moments[:, 1] + moments[:, 2] / weight + offsets
        shared = np.hstack([of_scores, np.ones((len(moments), len(basis.omitted)))])
    own = np.maximum(scale**2 - shared @ loadings_of(predictive) ** 2, 0)
    return Errors(centre, shared, own, stated[0])


class RowDraws:
    """Of the chosen targets. All rows get the same random numbers, so that they can be compared.

    Those come from a Latin hypercube, so a single target's quantiles are exact to 1 / `count`. The
    targets' own errors are put in an order that has their `correlation` (Iman and Conover, 1982).
    """

    def __init__(
        self,
        predictive: Predictive,
        correlation: np.ndarray | None,
        chosen: list[int],
        count: int,
        seed: int,
    ) -> None:
        self.predictive, self.chosen = predictive, chosen
        self.loadings = loadings_of(predictive)[:, chosen]
        unit = qmc.LatinHypercube(2 * len(chosen) + len(self.loadings), scramble=False, seed=seed)
        own, stated, shared = np.split(unit.random(count).T, [len(chosen), 2 * len(chosen)])
        if correlation is not None:
            scores = np.linalg.cholesky(correlation[np.ix_(chosen, chosen)]) @ norm.ppf(own)
            own = (rankdata(scores, axis=1) - 0.5) / count
        self.own = student_t.ppf(own, predictive.dof_by_target[chosen, None])
        self.shared, self.stated = student_t.ppf(shared, predictive.dof.min()), norm.ppf(stated)

    def __call__(self, moments: np.ndarray, *, noisy: bool) -> np.ndarray:
        """From (rows, variants, 3, outputs) to (rows, targets, draws).

        The variants of a row, such as its scattered copies, take turns.
        """
        predictive, chosen, (n_rows, n_variants) = self.predictive, self.chosen, moments.shape[:2]
        weight = predictive.noise.typical_weight if noisy else np.inf
        errors = errors_at(predictive, moments.reshape(-1, *moments.shape[2:]), weight)

        def by_draw(table: np.ndarray) -> np.ndarray:
            table = table.reshape(n_rows, n_variants, table.shape[1]).swapaxes(1, 2)
            return np.tile(table, self.own.shape[1] // n_variants) if n_variants > 1 else table

        draws = by_draw(np.sqrt(errors.own[:, chosen])) * self.own
        draws += by_draw(errors.centre[:, chosen])
        if len(self.loadings):
            draws += self.loadings.T @ (by_draw(np.sqrt(errors.shared)) * self.shared)
        predictive.unwarp(draws, chosen)
        draws += errors.stated[chosen, None] * self.stated
        return np.clip(draws, *predictive.bounds[:, chosen, None], out=draws)
