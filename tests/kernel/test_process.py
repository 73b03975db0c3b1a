"""The Gaussian processes against dense formulas."""

from decimal import Decimal
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.optimize import minimize, rosen
from scipy.stats import multivariate_normal, zscore

from sklearn_brnn._kernel import tuning
from sklearn_brnn._kernel.evidence import JITTER, Evidence
from sklearn_brnn._kernel.families import ANOVA, FAMILIES, LINEAR, MATERN, PILOT, UNWARPED
from sklearn_brnn._kernel.fitting import fit_process
from sklearn_brnn._kernel.uncertainty import Laplace, averaged_held_out

from ..helpers import central_differences, rmse, wave
from .helpers import ANY_FAMILY, GROUPS, SEEDS, draw, log_posterior, residual_moves, training_set


@given(ANY_FAMILY, GROUPS, SEEDS)
def test_the_evidence_is_the_density_of_the_unwarped_target(family, input_of, seed):
    posterior, theta = draw(family, input_of, seed)
    sample, named = posterior.sample, posterior.prior.named(theta)
    z = sample.inputs.warping(named.get("inputs"))(sample.inputs.table)[0]
    warp, y = sample.target.warping(named.get("target")), sample.target.table
    slopes = central_differences(lambda rows: warp(rows)[0][:, 0], y)[:, 0]
    noise = np.exp(named["noise"]) * sample.factor
    noise += (np.exp(named["kappa"]) * sample.within + sample.known) * slopes**2
    K = family.kernel(named, sample)(z, z) + np.diag(noise)
    inner = slopes[np.argsort(y[:, 0])[[1, *range(1, 8), 7]]]
    expected = multivariate_normal.logpdf(warp(y)[0][:, 0], cov=K) + np.log(inner).sum()
    assert_allclose(
        log_posterior(posterior, [theta]) - posterior.prior(theta)[0], expected, rtol=1e-7
    )


@given(ANY_FAMILY, GROUPS, SEEDS)
def test_gradient_of_the_posterior_equals_finite_differences(family, input_of, seed):
    posterior, theta = draw(family, input_of, seed)
    expected = central_differences(partial(log_posterior, posterior), theta[None])
    assert_allclose(Evidence(posterior, theta).derivatives()[0], expected, atol=1e-6)


def test_the_gradient_follows_the_jitter_where_that_is_the_noise(monkeypatch):
    monkeypatch.setattr("sklearn_brnn._kernel.evidence.JITTER", 0.1)
    posterior, theta = draw(ANOVA, np.arange(3), 0)
    expected = central_differences(partial(log_posterior, posterior), theta[None])
    assert_allclose(Evidence(posterior, theta).derivatives()[0], expected, atol=1e-6)


def test_the_priors_root_is_that_of_its_covariance():
    prior = draw(ANOVA, np.arange(3), 0)[0].prior
    hessian = central_differences(lambda rows: prior(rows[0])[1], prior.mean[None])
    root, normal = (
        prior.root(np.eye(len(hessian))),
        np.arange(len(hessian)) != prior.places["noise"].start,
    )
    assert_allclose(
        (root @ root)[normal][:, normal], -np.linalg.inv(hessian[normal][:, normal]), atol=1e-6
    )
    precision = np.diag(prior.spreads**-2) - prior.levels.T @ prior.levels
    assert_allclose(root @ root @ precision, np.eye(len(root)), atol=1e-9)


@given(ANY_FAMILY, GROUPS, SEEDS)
def test_sensitivities_are_those_of_the_whitened_residuals(family, input_of, seed):
    at = Evidence(*draw(family, input_of, seed))
    gradient, found = at.derivatives(of_residuals=True)
    assert_allclose(found, residual_moves(at), atol=1e-6)
    assert_allclose(gradient, at.derivatives()[0], atol=1e-10)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("n_sites", "n_inputs"), [(40, 3), (8, 12)])
def test_a_slow_and_thorough_search_gains_little_on_the_mode(family, n_sites, n_inputs):
    fit = fit_process(training_set(*wave(n_sites, 0.1, n_inputs=n_inputs)), 0, family)
    posterior, mode = fit.posterior, fit.mode
    run = minimize(
        lambda theta: -log_posterior(posterior, [theta]), mode.theta, bounds=posterior.prior.bounds
    )
    assert -1e-9 < -run.fun - mode.log_posterior < 0.3


@pytest.mark.parametrize("family", [PILOT, UNWARPED])
def test_posterior_and_leave_one_out_equal_dense_conditioning(family):
    X, y = wave(14, 0.2)
    fit = fit_process(training_set(3 * X + 1, 5 * y - 2), 0, family)
    process, held_out, new = fit.process, fit.held_out, wave(5, seed=1)[0]
    z = (np.vstack([X, new]) - X.mean(axis=0)) / X.std(axis=0)
    K, t = process.kernel(z, z) * (5 * y.std()) ** 2, 5 * (y - y.mean())

    def conditioned(on, at):
        gain = np.linalg.solve(K[np.ix_(on, on)] + held_out.noise * np.eye(len(on)), K[on, at])
        return 5 * y.mean() - 2 + gain @ t[on], K[at, at] - gain @ K[on, at]

    expected = np.array([conditioned(np.arange(14), at) for at in range(14, 19)])
    assert_allclose(np.hstack(process.mean_and_variance(3 * new + 1)), expected, rtol=1e-5)
    expected = [conditioned(np.delete(np.arange(14), at), at) for at in range(14)]
    assert_allclose(np.hstack(held_out[:2]), expected, rtol=1e-5)


@pytest.mark.parametrize("seed", [8, 10, 17, 24, 32, 37])
@pytest.mark.parametrize("family", [ANOVA, UNWARPED])
def test_the_search_does_not_stall_on_the_way_to_no_noise(family, seed):
    X = np.random.default_rng(seed).uniform(-1.7, 1.7, (75, 3))
    training = training_set(X, zscore(rosen(X.T)))
    fit = fit_process(training, 0, family, pilot=fit_process(training, 0, PILOT).hyperparameters)
    assert fit.hyperparameters["noise"] < -15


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
    fit = fit_process(training_set(X, y), 0, UNWARPED)
    process, held_out, t = fit.process, fit.held_out, (y - y.mean()) / y.std()
    z, kernel, unit = (new - X.mean(axis=0)) / X.std(axis=0), process.kernel, y.std()
    K, k = kernel(process.sites, process.sites), kernel(process.sites, z)
    K += np.diag(JITTER * K.diagonal() + tuning.MIN_NOISE + np.exp(fit.hyperparameters["noise"]))
    assert np.linalg.cond(K) > 1e13

    solved = solved_to_28_digits(K, np.column_stack([t, k, np.eye(70)]))
    weights, gains, inverse = solved[:, 0], solved[:, 1:21], solved[:, 21:]
    k, prior = map(np.vectorize(Decimal), (k, kernel.diagonal(z)))
    variance = (prior - (k * gains).sum(axis=0)).astype(float) + process.nugget
    assert_allclose(
        process.mean(new)[:, 0], y.mean() + unit * (weights @ k).astype(float), atol=1e-6 * unit
    )
    assert_allclose(process.mean_and_variance(new)[1][:, 0], unit**2 * variance, rtol=0.1)
    residuals = unit * (weights / inverse.diagonal()).astype(float)
    assert rmse(y - held_out.mean[:, 0], residuals) < 0.05 * rmse(residuals, 0)


def test_averaging_over_the_hyperparameters_takes_the_optimism_out():
    errors = []
    for rng in map(np.random.default_rng, range(4)):
        training = training_set(rng.standard_normal((30, 40)), y := rng.standard_normal(30))
        fit = fit_process(training, 0, MATERN)
        both = fit.held_out, averaged_held_out(fit, Laplace.of(fit))
        errors.append([rmse(each.mean[:, 0], y) / y.std() for each in both])
    plain, honest = np.mean(errors, axis=0)
    assert plain < 0.8
    assert honest > 0.9


@pytest.mark.parametrize("family", [MATERN, ANOVA])
def test_a_wild_row_gets_a_tame_prediction(family):
    X = wave(30)[0]
    process = fit_process(training_set(X, (X**2).sum(axis=1) + X.prod(axis=1)), 0, family).process
    assert np.abs(process.mean(np.array([[1e6, 1e6], [-1e3, 0]]))).max() < 50


def test_the_noise_does_not_collapse_when_a_plane_could_pass_through_every_site():
    X, y = wave(6, 0.2, n_inputs=8)
    assert fit_process(training_set(X, y), 0, LINEAR).held_out.noise > 0.1**2
