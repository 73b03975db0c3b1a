"""What a further run is worth, from drawn functions, given the runs already in the batch."""

from typing import NamedTuple, Protocol

import numpy as np

from . import tuning


class Criterion(Protocol):
    def gains(self, chance: np.ndarray) -> np.ndarray:
        """For each row, given its chance of running."""

    def take(self, row: int) -> None:
        """Count this row as run."""


def trimmed(draws: np.ndarray) -> np.ndarray:
    ordered, ends = np.sort(draws, axis=-1), int(tuning.TRIMMED * draws.shape[-1])
    return np.clip(draws, ordered[..., [ends]], ordered[..., [-1 - ends]])


class Aim(NamedTuple):
    """Draws are (rows, targets, draws), and their first target is the one that is aimed at.

    `limits` is (2, targets). `typical` and `spread` make the targets' units comparable.
    """

    limits: np.ndarray
    typical: np.ndarray
    spread: np.ndarray

    def violation(self, draws: np.ndarray) -> np.ndarray:
        low, high = self.limits[..., None]
        excess = np.maximum(np.maximum(low - draws, draws - high), 0)
        return (excess / self.spread[:, None]).sum(axis=1)

    def merit(self, draws: np.ndarray, sign: int) -> np.ndarray:
        """Positive within the limits, where it follows the target, and minus the violation beyond.

        So while no run is feasible, getting closer to the limits is an improvement.
        """
        above_worst = tuning.WORST + sign * (draws[:, 0] - self.typical[0]) / self.spread[0]
        # Where that is negative, it is bent so that it stays positive and keeps its order.
        merit = np.where(above_worst > 1, above_worst, 1 / (2 - np.minimum(above_worst, 1)))
        violation = self.violation(draws)
        return np.where(violation > 0, -violation, merit)


def likely(merits: np.ndarray) -> np.ndarray:
    """The merit that each row probably reaches."""
    rank = int(tuning.LIKELY * merits.shape[1])
    return np.partition(merits, rank, axis=1)[:, rank]


class Improvement:
    """The expected rise of the best merit. Each draw has its own best, so noise cannot mislead.

    Its root is taken, or the heavy tails of a few draws would send every run to a far corner.
    That rise is never largest at the predicted optimum itself. So with `cashes_in`, the first run
    goes there, if it probably improves on the best.
    """

    def __init__(self, merits: np.ndarray, best: np.ndarray, *, cashes_in: bool) -> None:
        self.merits, self.best, self.cashes_in = merits, best, cashes_in

    def gains(self, chance: np.ndarray) -> np.ndarray:
        rises, cashes_in, self.cashes_in = self.merits - self.best, self.cashes_in, False
        if cashes_in and (safe := likely(rises) * (chance >= tuning.SAFE)).max() > 0:
            return safe
        return chance * np.sqrt(np.maximum(rises, 0)).mean(axis=1)

    def take(self, row: int) -> None:
        self.best = np.maximum(self.best, self.merits[row])


class Learning:
    """The variance that a noisy run removes from all rows, each with its weight, over all targets.

    A run at c lowers the variance at x by cov(x, c)^2 / (var(c) + noise).
    """

    def __init__(self, draws: np.ndarray, noise: np.ndarray, weights: np.ndarray) -> None:
        errors = (draws - draws.mean(axis=2, keepdims=True)).swapaxes(0, 1)
        self.covariance = errors @ errors.swapaxes(1, 2) / draws.shape[2]
        self.noise, self.weights = noise.T + np.finfo(float).tiny, weights

    def _totals(self) -> np.ndarray:
        return np.abs(np.einsum("kii->ki", self.covariance)) + self.noise

    def gains(self, chance: np.ndarray) -> np.ndarray:
        removed = np.einsum("kij,kij,j->ki", self.covariance, self.covariance, self.weights)
        return chance * (removed / self._totals()).sum(axis=0)

    def take(self, row: int) -> None:
        for covariance, total in zip(self.covariance, self._totals()[:, row], strict=True):
            covariance -= np.outer(covariance[row], covariance[row] / total)
