"""What a further run is worth, from drawn functions, given the runs already in the batch."""

from typing import Protocol

import numpy as np

from . import tuning


class Criterion(Protocol):
    def gains(self, chance: np.ndarray) -> np.ndarray:
        """For each row, given its chance of running."""

    def may_be_close(self) -> np.ndarray | bool:
        """The rows that are worth a run even close to another of the batch."""

    def take(self, row: int) -> None:
        """Count this row as run."""


def trimmed(draws: np.ndarray) -> np.ndarray:
    ordered, ends = np.sort(draws, axis=-1), int(tuning.TRIMMED * draws.shape[-1])
    return np.clip(draws, ordered[..., [ends]], ordered[..., [-1 - ends]])


class Improvement:
    """The expected rise of the best merit. Each draw has its own best, so noise cannot mislead.

    Its root is taken, or the heavy tails of a few draws would send every run to a far corner. A
    row that rises in no draw counts by how near it comes, so a search always has a way to go.
    """

    def __init__(self, merits: np.ndarray, best: np.ndarray) -> None:
        self.merits, self.best = merits, best

    def gains(self, chance: np.ndarray) -> np.ndarray:
        rises = self.merits - self.best
        nearest = np.minimum(rises.max(axis=1), 0)
        return chance * np.sqrt(np.maximum(rises, 0, out=rises), out=rises).mean(axis=1) + nearest

    def may_be_close(self) -> np.ndarray:
        return (self.merits > self.best + tuning.MATERIAL).mean(axis=1) >= tuning.HOPEFUL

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

    def may_be_close(self) -> bool:
        return False

    def take(self, row: int) -> None:
        for covariance, total in zip(self.covariance, self._totals()[:, row], strict=True):
            covariance -= np.outer(covariance[row], covariance[row] / total)
