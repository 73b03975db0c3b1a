"""Noise that varies with the inputs."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ..helpers import BOTH_KINDS, coverage, default, rmse, truth, wave

PROFILES = {
    "rising": lambda X: 0.02 + 0.1 * (X[:, 1] + 1) ** 2,
    "in the middle": lambda X: 0.02 + 0.3 * np.exp(-6 * X[:, 0] ** 2),
}


@pytest.mark.parametrize("profile", PROFILES)
@BOTH_KINDS
def test_intervals_follow_the_noise(build, profile):
    X = wave(3200)[0]
    sigma = PROFILES[profile](X)
    y = truth(X) + sigma * np.random.default_rng(1).standard_normal(3200)
    model, constant = (build(noise=kind).fit(X[:200], y[:200]) for kind in ("auto", "per_output"))
    quiet, loud = sigma < np.quantile(sigma, 0.2), sigma > np.quantile(sigma, 0.8)
    assert coverage(model, X[loud], y[loud]) > 0.89 > coverage(constant, X[loud], y[loud])
    ours, theirs = (each.predict(X[quiet], return_std=True)[1].mean() for each in (model, constant))
    assert ours < 0.4 * theirs
    assert model.noise_std_ == pytest.approx(np.sqrt(np.mean(sigma**2)), rel=0.2)


@pytest.mark.parametrize("seed", range(4))
def test_constant_noise_is_left_constant(seed):
    X, y = wave(80, seed=seed)
    auto, constant = (default(noise=kind).fit(X, y) for kind in ("auto", "per_output"))
    assert_array_equal(auto.predict(X, True), constant.predict(X, True))


def test_a_shared_noise_is_the_same_share_of_each_targets_spread():
    X, y = wave(80)
    Y = np.column_stack([y, 100 * X[:, 0] ** 2])
    noise = default(noise="shared", log_scale=None).fit(X, Y).noise_std_ / Y.std(axis=0)
    assert noise[0] == pytest.approx(noise[1])


@BOTH_KINDS
@pytest.mark.parametrize("n_rows", [80, 400])
def test_a_noisy_region_does_not_spoil_a_quiet_one(build, n_rows):
    X, new = wave(n_rows)[0], wave(300, seed=1)[0] * [1, 0.5] + [0, 0.5]
    sigma = np.where(X[:, 1] < -0.3, 0.8, 0.01)
    y = truth(X) + sigma * np.random.default_rng(1).standard_normal(n_rows)
    models = build().fit(X, y), build().fit(X, y, sigma**-2), build(noise="per_output").fit(X, y)
    ours, weighted, constant = (rmse(model.predict(new), truth(new)) for model in models)
    assert ours < 3 * weighted < constant
    assert not models[0].outliers_.any()
