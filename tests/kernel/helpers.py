"""Training sets and samples for the processes."""

import numpy as np
from hypothesis import strategies as st

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._data.scale import Scale, Scales
from sklearn_brnn._data.training import TrainingSet
from sklearn_brnn._data.warp import Warp
from sklearn_brnn._kernel.evidence import Evidence, Posterior
from sklearn_brnn._kernel.families import FAMILIES
from sklearn_brnn._kernel.sample import AUXILIARY, Sample
from sklearn_brnn._kernel.warping import Standardized

from ..helpers import central_differences

ANY_FAMILY = st.sampled_from(FAMILIES)
GROUPS = st.sampled_from([[0], [0, 1, 2], [0, 1, 1, 1, 2], [0, 1, AUXILIARY]]).map(np.array)
SEEDS = st.integers(0, 999)


def training_set(X, y):
    def scale(n):
        return Scale(np.ones(n, dtype=bool), (Warp(),) * n, np.zeros(n), np.ones(n))

    ones, n_features = np.ones((len(y), 1)), X.shape[1]
    return TrainingSet(
        with_ones(X), y[:, None], ones, ones, 0 * ones, np.array([True]), np.zeros(1), np.zeros(1),
        0 * ones, np.arange(n_features), np.zeros(n_features, dtype=bool), np.zeros(1),
        Scales(scale(n_features), scale(1)),
    )  # fmt: skip


def draw(family, input_of, seed, n_sites=9):
    """A posterior with every kind of noise and of warp, and hyperparameters near its prior's."""
    rng = np.random.default_rng(seed)
    categorical = np.array([np.sum(input_of == j) > 1 for j in input_of])

    def columns(free, exponential):
        table, ones = rng.standard_normal((n_sites, len(free))), np.ones(len(free))
        typical = np.full(table.shape, 1 / n_sites)
        return Standardized(table, table.min(0), np.ptp(table, 0), exponential, typical, ones, free)

    inputs = columns(~categorical & (input_of != AUXILIARY), rng.random(len(input_of)) < 0.5)
    target, noise = columns(np.array([True]), np.array([False])), rng.uniform(0.1, 1, (3, n_sites))
    posterior = Posterior(family, Sample(inputs, target, *noise, 4.0, input_of, categorical))
    return posterior, posterior.prior.mean + rng.normal(0, 0.7, len(posterior.prior.mean))


def log_posterior(posterior, rows):
    return Evidence(posterior, rows[0]).log_posterior


def residual_moves(at, *step):
    """Of inv(L) (K a - t) with L and a held, by finite differences."""

    def misfit(rows):
        L, *_ = (moved := Evidence(at.posterior, rows[0])).solved
        return at.solved.inverse @ (L @ L.T @ at.solved.weights - moved.seen.t[0])

    return central_differences(misfit, at.theta[None], *step)
