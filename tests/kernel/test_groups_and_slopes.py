"""Processes with offsets and slopes, against exact derivatives and dense conditioning."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from sklearn_brnn._data.held_out import leave_out
from sklearn_brnn._data.slopes import Slopes
from sklearn_brnn._data.training import thinned_by_group
from sklearn_brnn._kernel.evidence import Evidence
from sklearn_brnn._kernel.families import FAMILIES, PILOT
from sklearn_brnn._kernel.fitting import fit_process, moments_in_group

from ..helpers import central_differences, truth, wave
from .helpers import SEEDS, log_posterior, residual_moves, training_set

X, y = wave(12, 0.2)
X, GROUP = (X - X.mean(axis=0)) / X.std(axis=0), np.arange(12) % 5
SITE, FEATURE = np.divmod(np.arange(0, 24, 3), 2)


def training(with_groups):
    rng, ones = np.random.default_rng(0), np.ones(len(SITE))
    slopes = central_differences(truth, X)[SITE, FEATURE] + 0.2 * rng.standard_normal(len(SITE))
    t = truth(X) + with_groups * rng.normal(0, 0.5, 5)[GROUP] + 0.2 * rng.standard_normal(12)
    return training_set(X, t)._replace(
        group=GROUP if with_groups else None,
        slopes=Slopes(SITE, FEATURE, ones, slopes[:, None], 0 * ones[:, None]),
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_gradient_of_the_posterior_equals_finite_differences(family):
    posterior = fit_process(training(True), 0, family).posterior
    theta = posterior.prior.mean + np.random.default_rng(0).normal(
        0, 0.5, len(posterior.prior.mean)
    )
    expected = central_differences(lambda rows: log_posterior(posterior, rows), theta[None], 1e-3)
    gradient, moves = (at := Evidence(posterior, theta)).derivatives(of_residuals=True)
    assert_allclose(gradient, expected, rtol=1e-3, atol=1e-3)
    assert_allclose(moves, residual_moves(at, 1e-3), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("with_groups", [False, True])
def test_evidence_posterior_and_held_out_equal_dense_conditioning(with_groups):
    data, new = training(with_groups), wave(3, seed=1)[0]
    fit = fit_process(data, 0, PILOT)
    named, t = fit.hyperparameters, data.T[:, 0]
    rows = np.vstack([X, X[SITE], new])
    steps = np.zeros_like(rows)
    steps[12 + np.arange(8), FEATURE] = 1e-3
    sides = [
        (rows + sign * steps, np.where(steps.any(axis=1), sign / 2e-3, 0.5)) for sign in (1, -1)
    ]
    K = sum(np.outer(p, q) * fit.process.kernel(a, b) for a, p in sides for b, q in sides) * t.var()
    noise = np.exp(np.append(np.repeat(named["noise"], 12), named["slopes"][FEATURE])) * t.var()
    offsets = np.exp(named.get("groups", -np.inf)) * t.var()
    C = K[:20, :20] + np.diag(noise)
    C[:12, :12] += offsets * np.equal.outer(GROUP, GROUP)
    seen = np.append(t - t.mean(), data.slopes.values)

    def conditioned(on, at, shared=0.0, own=0.0):
        gain = np.linalg.solve(C[np.ix_(on, on)], between := K[on, at] + shared)
        return t.mean() + gain @ seen[on], K[at, at] + own - gain @ between

    evidence = fit.mode.log_posterior - fit.posterior.prior(fit.mode.theta)[0]
    assert_allclose(evidence, multivariate_normal.logpdf(seen, cov=C), rtol=1e-3)
    expected = [conditioned(np.arange(20), at) for at in range(20, 23)]
    assert_allclose(np.hstack(fit.process.mean_and_variance(new)), expected, atol=3e-4)
    block = (GROUP if with_groups else np.arange(12))[np.append(np.arange(12), SITE)]
    expected = [conditioned(np.flatnonzero(block != block[at]), at) for at in range(12)]
    assert_allclose(np.hstack(fit.held_out[:2]), expected, atol=3e-4)
    shared = offsets * np.pad(GROUP == 2, (0, 8))
    expected = [np.hstack(conditioned(np.arange(20), at, shared, offsets)) for at in range(20, 23)]
    assert_allclose(moments_in_group(fit, GROUP == 2, new)[..., 0], expected, atol=3e-4)


@given(SEEDS)
def test_a_blocks_density_is_the_joint_one_over_that_of_the_rest(seed):
    rng = np.random.default_rng(seed)
    root, t, labels = rng.standard_normal((9, 15)), rng.standard_normal(9), rng.integers(4, size=9)
    labels[:2], K = (0, 1), root @ root.T
    found = leave_out(np.linalg.inv(np.linalg.cholesky(K)), np.linalg.solve(K, t), labels)[2]
    for place, label in enumerate(labels):
        rest = labels != label
        expected = multivariate_normal.logpdf(t, cov=K)
        expected -= multivariate_normal.logpdf(t[rest], cov=K[rest][:, rest])
        assert_allclose(found[place] - np.sum(~rest) * np.log(2 * np.pi) / 2, expected)


@given(st.integers(2, 500))
def test_a_part_of_a_long_table_has_several_sites_from_many_groups(n_groups):
    group = np.arange(2000) % n_groups
    counts = np.bincount(group[thinned_by_group(np.arange(2000), group, 200)])
    assert counts.sum() == 200
    assert np.count_nonzero(counts) == min(n_groups, 50)
    assert counts[counts > 0].min() >= 4
