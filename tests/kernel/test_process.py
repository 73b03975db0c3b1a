"""The Gaussian processes against a kernel written out pair by pair, and dense formulas."""

from decimal import Decimal
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF, Matern

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._data.training import TrainingSet
from sklearn_brnn._kernel import tuning
from sklearn_brnn._kernel.evidence import (
    JITTER,
    LENT,
    LINEAR,
    QUADRATIC,
    ROUGH,
    SMOOTH,
    Evidence,
    Sample,
)
from sklearn_brnn._kernel.fitting import fit_process, refitted

from ..helpers import central_differences, rmse, wave

FAMILIES = st.sampled_from([ROUGH, SMOOTH, QUADRATIC, LINEAR])
GROUPS = st.sampled_from([[0], [0, 1, 2], [0, 1, 1, 1, 2], [0, 1, LENT]]).map(np.array)
SEEDS = st.integers(0, 999)


def draw(groups, seed, n_sites=9):
    rng = np.random.default_rng(seed)
    Z = rng.standard_normal((n_sites, len(groups)))
    Z[0, 0] = 7  # Beyond the trend's limit.
    categorical = np.array([np.sum(groups == group) > 1 for group in groups])
    noise = rng.uniform(0.1, 1, (3, n_sites))
    sample = Sample(Z, rng.standard_normal(n_sites), *noise, 4.0, groups, categorical)
    return sample, rng.normal(0, 0.7, groups.max() + 8)


def written_out(family, theta, sample, a, b):
    groups, n_groups = sample.groups, sample.groups.max() + 1
    variance, linear, square, product, additive = np.exp(theta[-5:]) * family.terms
    lengths = np.exp(theta[:n_groups])
    bump = Matern(nu=2.5) if family is ROUGH else RBF()
    own = np.flatnonzero(groups != LENT)
    x, y = (v[own] / lengths[groups[own]] for v in (a, b))
    total = 1 + variance * bump([x], [y]).item()
    for group in range(n_groups):
        part = np.sqrt(n_groups) * (groups[own] == group)
        total += additive / n_groups * bump([part * x], [part * y]).item()
    a, b = (np.clip(v, -tuning.TREND_LIMIT, tuning.TREND_LIMIT) for v in (a, b))
    w = {j: lengths[groups[j]] ** -2 / np.sum(lengths**-2) for j in own}
    for j in own:
        total += linear * w[j] * a[j] * b[j]
        total += square * w[j] * (a[j] ** 2 - 1) * (b[j] ** 2 - 1) / 2 * (not sample.categorical[j])
    total += product * sum(w[i] * w[j] * a[i] * a[j] * b[i] * b[j] for i, j in permutations(own, 2))
    return total + (a * b)[groups == LENT].sum()


@given(FAMILIES, GROUPS, SEEDS)
def test_kernel_and_evidence_equal_the_textbooks(family, groups, seed):
    sample, theta = draw(groups, seed, n_sites=6)
    K = np.array([[written_out(family, theta, sample, a, b) for b in sample.Z] for a in sample.Z])
    kernel = family.kernel(theta, sample)
    assert_allclose(kernel(sample.Z, sample.Z), K, atol=1e-10)
    assert_allclose(kernel.weighted_sum(sample.Z, sample.Z, sample.t), K @ sample.t, atol=1e-9)
    assert_allclose(kernel.diagonal(sample.Z), np.diag(K))
    noise = np.diag(np.exp(theta[-7:-5]) @ [sample.within, sample.factor] + sample.known)
    expected = multivariate_normal.logpdf(sample.t, cov=K + noise)
    assert_allclose(Evidence(family, sample).log_evidence(theta)[0], expected, rtol=1e-7)


@given(FAMILIES, GROUPS, SEEDS)
def test_gradient_of_the_posterior_equals_finite_differences(family, groups, seed):
    sample, theta = draw(groups, seed)
    evidence = Evidence(family, sample)
    expected = central_differences(lambda rows: evidence(rows[0])[0], theta[None])
    assert_allclose(evidence(theta)[1], expected, atol=1e-6)


@given(FAMILIES, GROUPS, SEEDS)
def test_slope_equals_finite_differences(family, groups, seed):
    (sample, theta), rows = draw(groups, seed), draw(groups, seed + 1)[0].Z
    kernel = family.kernel(theta, sample)
    expected = central_differences(lambda A: kernel(A, sample.Z) @ sample.t, rows)
    assert_allclose(kernel.slope(rows, sample.Z, sample.t), expected, atol=1e-6)


def training_set(X, y):
    ones, n_features = np.ones((len(y), 1)), X.shape[1]
    return TrainingSet(
        with_ones(X), y[:, None], ones, ones, 0 * ones, np.array([True]), np.zeros(1), np.zeros(1),
        0 * ones, np.arange(n_features), np.zeros(n_features, dtype=bool), 0.0,
    )  # fmt: skip


@pytest.mark.parametrize("family", [ROUGH, SMOOTH])
def test_posterior_and_leave_one_out_equal_dense_conditioning(family):
    X, y = wave(14, 0.2)
    process, _, held_out, *_ = fit_process(training_set(3 * X + 1, 5 * y - 2), 0, family)
    new = wave(5, seed=1)[0]
    z = (np.vstack([X, new]) - X.mean(axis=0)) / X.std(axis=0)
    K, t = process.kernel(z, z) * (5 * y.std()) ** 2, 5 * (y - y.mean())

    def conditioned(on, at):
        gain = np.linalg.solve(K[np.ix_(on, on)] + held_out.noise * np.eye(len(on)), K[on, at])
        return 5 * y.mean() - 2 + gain @ t[on], K[at, at] - gain @ K[on, at]

    expected = np.array([conditioned(np.arange(14), at) for at in range(14, 19)])
    assert_allclose(np.hstack(process.mean_and_variance(3 * new + 1)), expected, rtol=1e-5)
    expected = [conditioned(np.delete(np.arange(14), at), at) for at in range(14)]
    assert_allclose(np.hstack(held_out[:2]), expected, rtol=1e-5)


def test_the_gradient_follows_the_jitter_where_that_is_the_noise(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._kernel.evidence.JITTER", 0.1)
    sample, theta = draw(np.arange(3), 0)
    evidence = Evidence(SMOOTH, sample)
    expected = central_differences(lambda rows: evidence(rows[0])[0], theta[None])
    assert_allclose(evidence(theta)[1], expected, atol=1e-6)


def solved_to_28_digits(K, B):
    table = np.vectorize(Decimal)(np.column_stack([K, B]))
    for pivot, row in enumerate(table):
        row /= row[pivot]
        others = np.arange(len(table)) != pivot
        table[others] -= np.outer(table[others, pivot], row)
    return table[:, len(K) :]


def test_a_nearly_singular_kernel_keeps_its_digits():
    X, new = wave(70)[0], wave(20, seed=1)[0]
    y = X[:, 0] ** 3 * X[:, 1]
    process, _, held_out, _, optimum, _, sample = fit_process(training_set(X, y), 0, SMOOTH)
    z, kernel, unit = (new - process.centre) / process.spread, process.kernel, process.unit
    K, k = kernel(sample.Z, sample.Z), kernel(sample.Z, z)
    K += np.diag(JITTER * K.diagonal() + tuning.MIN_NOISE + sample.noise(optimum.theta))
    assert np.linalg.cond(K) > 1e13

    solved = solved_to_28_digits(K, np.column_stack([sample.t, k, np.eye(70)]))
    weights, gains, inverse = solved[:, 0], solved[:, 1:21], solved[:, 21:]
    k, prior = map(np.vectorize(Decimal), (k, kernel.diagonal(z)))
    variance = (prior - (k * gains).sum(axis=0)).astype(float) + process.nugget
    assert_allclose(
        process.mean(new)[:, 0], y.mean() + unit * (weights @ k).astype(float), atol=1e-6 * unit
    )
    assert_allclose(process.mean_and_variance(new)[1][:, 0], unit**2 * variance, rtol=0.1)
    residuals = unit * (weights / inverse.diagonal()).astype(float)
    assert rmse(y - held_out.mean[:, 0], residuals) < 0.05 * rmse(residuals, 0)


def test_refitting_the_hyperparameters_takes_the_optimism_out():
    rng = np.random.default_rng(0)
    training = training_set(rng.standard_normal((30, 40)), y := rng.standard_normal(30))
    fit = fit_process(training, 0, ROUGH)
    plain, honest = (rmse(each.held_out.mean[:, 0], y) / y.std() for each in (fit, refitted(fit)))
    assert plain < 0.8
    assert honest > 0.9


@pytest.mark.parametrize("family", [ROUGH, SMOOTH])
def test_a_wild_row_gets_a_tame_prediction(family):
    X = wave(30)[0]
    process = fit_process(training_set(X, (X**2).sum(axis=1) + X.prod(axis=1)), 0, family).process
    assert np.abs(process.mean(np.array([[1e6, 1e6], [-1e3, 0]]))).max() < 50


def test_the_noise_does_not_collapse_when_a_plane_could_pass_through_every_site():
    X, y = wave(6, 0.2, n_inputs=8)
    assert fit_process(training_set(X, y), 0, LINEAR).held_out.noise > 0.1**2
