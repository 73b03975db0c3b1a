"""Where runs fail, learned from the rows whose targets are all empty.

A run fails where a Gaussian process is negative, and with some chance anywhere. Expectation
propagation gives that process's posterior (Rasmussen and Williams, 2006, section 3.6). Laplace's
approximation would stay near even odds on both sides of a sharp edge.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr, softmax
from scipy.stats import norm

from .._blocks import by_blocks
from .._data.reading import input_names, read_table
from .._data.training import thinned
from .._kernel.terms import PROFILES
from .._regressor import BayesianRegularizedMLPRegressor
from .._selection.scales import requested_warps
from . import tuning


def _kernel(A: np.ndarray, B: np.ndarray, length: float) -> np.ndarray:
    return PROFILES["matern"].evaluate(cdist(A, B, "sqeuclidean") / length**2)[0]


class Classifier(NamedTuple):
    """The posterior mean is k @ `weights`, and the variance 1 - k @ `inverse` @ k."""

    Z: np.ndarray
    length: float
    weights: np.ndarray
    inverse: np.ndarray
    score: float

    def chance(self, Z: np.ndarray) -> np.ndarray:
        k = _kernel(Z, self.Z, self.length)
        variance = np.maximum(1 - np.sum(k @ self.inverse * k, axis=1), 0)
        return ndtr(k @ self.weights / np.sqrt(variance + tuning.EDGE_BLUR))


def classify(Z: np.ndarray, failed: np.ndarray, length: float, at_random: float) -> Classifier:
    """Its score is the log probability of each outcome, given the others."""
    K, (precision, shift) = _kernel(Z, Z, length), np.zeros((2, len(Z)))
    slope = np.where(failed, -1, 1) * (1 - at_random)
    for _ in range(tuning.EP_SWEEPS):
        root = np.sqrt(precision)
        inverse = np.linalg.inv(np.eye(len(K)) + root * K * root[:, None]) * root * root[:, None]
        weights = shift - inverse @ (K @ shift)
        mean, variance = K @ weights, np.maximum(1 - np.sum(K @ inverse * K, axis=1), 1e-12)
        # Without each row's own site, and then with its true likelihood in that place.
        cavity = 1 / np.maximum(1 / variance - precision, 1)
        centre, std = cavity * (mean / variance - shift), np.sqrt(cavity + tuning.EDGE_BLUR)
        z = centre / std
        chance = np.where(failed, at_random + (1 - at_random) * ndtr(-z), slope * ndtr(z)) + 1e-300
        first = slope * norm.pdf(z) / (std * chance)
        second = np.clip(first * (first + z / std), 0, 1 / std**2)
        new = second / (1 - cavity * second)
        precision += (new - precision) / 2
        shift += (first + new * (centre + cavity * first) - shift) / 2
    return Classifier(Z, length, weights, inverse, float(np.log(chance).sum()))


def chance_of_running(regressor: BayesianRegularizedMLPRegressor) -> Callable:
    """A function of rows as the regressor reads them. Failures at random are left out of it."""
    runs, columns = regressor._model.runs, regressor._model.predictive.columns
    if not runs.failed.any():
        return lambda read: np.ones(len(read))
    logarithms = requested_warps(runs.X, logged=True)

    def features(encoded: np.ndarray) -> np.ndarray:
        """Not the members' own, which lack a level or an input that only failed runs have."""
        encoded = encoded.copy()
        for column in np.flatnonzero(regressor.log_inputs_):
            encoded[:, column] = logarithms[column].forward(encoded[:, column])
        return columns.features(encoded)

    table = np.ma.masked_invalid(features(runs.X))
    centre, spread = table.mean(axis=0).filled(0), table.std(axis=0).filled(0)
    spread = np.where(spread > 0, np.where(columns.is_indicator, 0.5, spread), np.inf)
    spread *= np.sqrt(max(np.isfinite(spread).sum(), 1))

    def scaled(encoded: np.ndarray) -> np.ndarray:
        return np.nan_to_num((features(encoded) - centre) / spread)

    chosen = thinned(len(runs.X), tuning.CLASSIFIED_RUNS)
    Z, failed = scaled(runs.X[chosen]), runs.failed[chosen]
    settings = product(tuning.EDGE_LENGTHS, (0, (failed.sum() + 1) / (len(Z) + 2)))
    classifiers = [classify(Z, failed, *each) for each in settings]
    shares = softmax([each.score for each in classifiers])

    def average(Z: np.ndarray) -> np.ndarray:
        return shares @ [by_blocks(each.chance, Z) for each in classifiers]

    # Over that of the safest run, so that some rows are safe even if no place is sure.
    best = average(Z).max()

    def chance(read: np.ndarray) -> np.ndarray:
        encoded = columns.encode(read_table(read, "X", input_names(regressor)))
        return np.minimum(average(scaled(encoded)) / best, 1)

    return chance
