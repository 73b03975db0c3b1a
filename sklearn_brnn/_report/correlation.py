"""How the targets' errors go together, as leave-one-out shows it."""

from typing import NamedTuple

import numpy as np
from sklearn.covariance import ledoit_wolf

from .._data.training import thinned
from .._posterior.predictive import Predictive
from . import tuning
from .runs import Runs


class Correlation(NamedTuple):
    """The runs' `errors` are in units of their `scales`. A missing cell has none.

    With a basis they are its scores', and there is no `matrix`: the basis ties the targets.
    """

    matrix: np.ndarray | None
    X: np.ndarray
    errors: np.ndarray
    scales: np.ndarray

    def thinned(self, measured: np.ndarray) -> np.ndarray:
        """With NaN for readings beyond those whose correlations so many runs can tell."""
        if self.matrix is None:
            return measured
        seen, kept = np.flatnonzero(~np.isnan(measured)), np.full(len(measured), np.nan)
        seen = seen[thinned(len(seen), int(np.clip(len(self.X), *tuning.READINGS)))]
        kept[seen] = measured[seen]
        return kept

    def along_slopes(self, predictive: Predictive, chosen: np.ndarray) -> float:
        """How much more variance these targets' errors have where they mimic a change of inputs.

        A curve whose phase is off does so. That direction changes from row to row, so no fixed
        correlation can show it.
        """
        if not self.errors.any():
            return 1.0
        if self.matrix is None:
            slopes = predictive.committee.slope(predictive.located(self.X))
            errors, slopes = self.errors, slopes / self.scales[..., None]
        else:
            whitener = np.linalg.inv(np.linalg.cholesky(self.matrix[np.ix_(chosen, chosen)]))
            slopes = whitener @ (predictive.gradient(self.X) / self.scales[..., None])[:, chosen]
            errors = self.errors[:, chosen] @ whitener.T
        slopes /= np.abs(slopes).max(axis=(0, 1), initial=np.finfo(float).tiny)
        projectors = slopes @ np.linalg.pinv(slopes)
        along = np.einsum("ni,nij,nj->", errors, projectors, errors) * errors.size
        expected = np.einsum("nii->", projectors) * np.sum(errors**2)
        return float(along / expected) if along > expected else 1.0


def find_correlation(predictive: Predictive, runs: Runs, predicted: np.ndarray) -> Correlation:
    """The matrix is shrunk by Ledoit and Wolf's rule."""
    basis, targets, rows = predictive.basis, predictive.scales.targets, np.flatnonzero(runs.fitted)
    rows = rows[thinned(len(rows), tuning.CORRELATED_RUNS)]
    matrix = None if basis else np.eye(len(targets.used))
    if len(rows) < 2 or not len(predicted):
        return Correlation(matrix, *np.zeros((3, 0, 0)))
    residuals, widths = runs.Y[rows] - predicted[rows], np.ptp(runs.loo_interval[:, rows], axis=0)
    if basis:
        scaled = np.nan_to_num(targets.apply(runs.Y[rows]) - targets.apply(predicted[rows]))
        residuals, widths = scaled @ np.linalg.pinv(basis.loadings), np.ones(1)
    with np.errstate(all="ignore"):  # A constant target has no width.
        errors = np.nan_to_num(residuals / widths, posinf=0, neginf=0)
        sizes = np.sqrt(np.mean(errors**2, axis=0))
        errors, scales = np.nan_to_num(errors / sizes), widths * sizes
    if matrix is not None:
        shrunk = ledoit_wolf(errors, assume_centered=True)[0] * (1 - 1 / len(rows))
        matrix = np.where(matrix, 1, shrunk)
    return Correlation(matrix, runs.X[rows], errors, np.where(scales > 0, scales, np.inf))
