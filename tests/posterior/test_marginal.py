"""All targets at one row: their draws, and the likelihood of a measurement."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.stats import chi2, multivariate_normal

from sklearn_brnn._posterior.likelihood import Likelihood
from sklearn_brnn._posterior.marginal import RowDraws, errors_at, loadings_of

from ..helpers import curves, default

ROWS = np.array([[0.3, 0.5], [0.32, 0.48], [0.28, 0.55]])


@cache
def fitted(kind):
    X, Y = curves(14, noise=0.02)
    if kind == "curve":
        return default().fit(X, Y)
    if kind == "logged":
        return default(log_scale="targets", noise_std=[None, 0.1]).fit(X, np.exp(Y[:, [1, 9]]))
    return default().fit(X, Y[:, [1, 9]] + X[:, :1].round(), groups=np.arange(14) % 4)


def parts(kind):
    predictive = fitted(kind)._model.predictive
    assert bool(predictive.basis) == (kind == "curve")
    return predictive, predictive.moments(ROWS)


@pytest.mark.parametrize("kind", ["curve", "logged", "grouped"])
@pytest.mark.parametrize("noisy", [False, True])
def test_draws_of_a_row_are_those_of_whole_functions(kind, noisy):
    predictive, moments = parts(kind)
    own = RowDraws(predictive, None, [1, 0], 20_000, 0)(moments[:, None], noisy=noisy)[0]
    whole = fitted(kind).sample_y(ROWS[:1], 20_000, include_noise=noisy, targets=[1, 0])[0]
    ends = [np.quantile([*each, each[0] - each[1]], [0.05, 0.95], axis=1) for each in (own, whole)]
    assert (np.abs(ends[0] - ends[1]) < 0.05 * np.ptp(ends[1], axis=0)).all()


@pytest.mark.parametrize("kind", ["curve", "grouped"])
def test_the_likelihood_is_the_dense_gaussian_summed_over_its_factor(kind):
    predictive, moments = parts(kind)
    measured = fitted(kind).predict(ROWS[:1])[0] + 0.03
    measured[3::4] = np.nan
    correlation = None if predictive.basis else np.array([[1, -0.6], [-0.6, 1]])
    likelihood = Likelihood(predictive, correlation, 1.5, measured, measured * np.nan)
    seen = ~np.isnan(measured)
    errors, L, dof = errors_at(predictive, moments, 1), loadings_of(predictive), likelihood.dof
    noise = np.diag((likelihood.noise * predictive.scales.targets.spread**2)[seen])

    def dense(row):
        std = np.sqrt(errors.own[row])
        model = L.T * errors.shared[row] @ L if len(L) else std * correlation * std[:, None]

        def given(chi):
            covariance = model[seen][:, seen] * 1.5 * max(dof / chi, 1) + noise
            density = multivariate_normal.pdf(measured[seen], errors.centre[row, seen], covariance)
            return density * chi2.pdf(chi, dof)

        return np.log(quad(given, 0, 20 * dof, points=[dof / 10, dof], epsabs=0)[0])

    found, expected = (
        likelihood.log(likelihood.terms(moments), 0),
        np.array([dense(r) for r in range(3)]),
    )
    assert np.ptp(expected) > 0.3
    assert_allclose(found - found[0], expected - expected[0], atol=0.01)


def test_noise_that_targets_share_is_in_their_draws():
    rng = np.random.default_rng(0)
    X, noise = rng.random((150, 2)), rng.normal(0, 0.1, (150, 3))
    noise[:, 1] = 0.6 * noise[:, 1] - 0.8 * noise[:, 0]
    model = (
        default()
        .fit(X, np.column_stack([X @ [[1, 2, 0], [1, -1, 3]] + noise, np.ones(150)]))
        ._model
    )
    draws = RowDraws(model.predictive, model.correlation.matrix, [0, 1, 2], 4000, 0)
    found = np.corrcoef(draws(model.predictive.moments(ROWS)[:, None], noisy=True)[0])
    assert_allclose(found, np.corrcoef(noise.T), atol=0.08)
