from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from benchmarks.problems import generated_split

from .helpers import coverage, default, quick, truth, wave

NEW = wave(2000, seed=100)


@pytest.mark.parametrize("confidence", [0.5, 0.8, 0.95])
def test_intervals_cover_what_they_say(confidence):
    models = [quick().fit(*wave(100, seed=seed)) for seed in range(5)]
    covered = np.mean([coverage(model, *NEW, confidence) for model in models])
    assert covered == pytest.approx(confidence, abs=0.15 * (1.2 - confidence))


def test_intervals_hold_on_eight_rows():
    assert np.mean([coverage(default().fit(*wave(8, seed=seed)), *NEW) for seed in range(6)]) > 0.88


def test_a_fit_that_interpolates_noise_does_not_claim_to_be_exact():
    X, y, X_test, y_test = generated_split("bowl_noisy", 119)
    model = default().fit(X, y)
    assert model.effective_params_ > len(y) - 0.1
    mean, std = model.predict(X_test, return_std=True)
    assert np.abs((mean - y_test) / std).max() < 10


def test_std_and_intervals_agree_on_many_rows():
    model = quick().fit(*wave(1500))
    mean, std = model.predict(NEW[0], return_std=True)
    assert_allclose(model.predict_interval(NEW[0]), norm.interval(0.95, mean, std), atol=1e-3)
    assert np.median(std) == pytest.approx(0.05, rel=0.1)
    lower, upper = model.predict_interval(NEW[0], include_noise=False)
    assert np.median(upper - lower) < 0.02
    assert np.mean((lower < truth(NEW[0])) & (truth(NEW[0]) < upper)) > 0.85


@pytest.mark.parametrize("direction", [[1, 0], [0, -1], [-1, 1]])
def test_intervals_keep_widening_away_from_the_data(direction):
    far = np.outer([0.5, 1.5, 3, 10, 100, 1e4], direction)
    std = default().fit(*wave(40)).predict(far, return_std=True)[1]
    assert (np.diff(std) > 0).all()
    assert std[2] > 10 * std[0]


def test_intervals_widen_between_the_levels_of_a_factorial_design():
    def curved(X):
        return X @ [1, 0.5, -0.7] + 0.6 * X[:, 0] ** 2

    corners = np.array(list(product([-1.0, 1.0], repeat=3)) * 2)
    rng = np.random.default_rng(0)
    model = default().fit(corners, curved(corners) + 0.02 * rng.standard_normal(16))
    between = rng.uniform(-1, 1, (300, 3))
    assert coverage(model, between, curved(between)) > 0.9
    assert model.predict(corners, return_std=True)[1].max() < 0.1
