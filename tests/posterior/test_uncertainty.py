from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from ..helpers import BOTH_KINDS, coverage, default, not_yet, quick, truth, wave

NEW = wave(2000, seed=100)


@BOTH_KINDS
@pytest.mark.parametrize("confidence", [0.5, 0.8, 0.95])
def test_intervals_cover_what_they_say(build, confidence):
    models = [build().fit(*wave(100, seed=seed)) for seed in range(5)]
    covered = np.mean([coverage(model, *NEW, confidence) for model in models])
    assert covered == pytest.approx(confidence, abs=0.15 * (1.2 - confidence))


def test_intervals_hold_on_eight_rows():
    assert (
        np.mean([coverage(default().fit(*wave(8, seed=seed)), *NEW) for seed in range(16)]) > 0.88
    )


def test_a_fit_that_may_interpolate_noise_does_not_claim_to_be_exact():
    noises = [default(n_restarts=2).fit(*wave(7, 0.1, seed)).noise_std_ for seed in range(8)]
    assert min(noises) > 0.1 / 5


@pytest.mark.parametrize(
    ("build", "width"),
    [(default, 0.03), (quick, 0.03), not_yet(quick, 0.02, reason="the width is 0.023")],
)
def test_std_and_intervals_agree_on_many_rows(build, width):
    model = build().fit(*wave(1500))
    mean, std = model.predict(NEW[0], return_std=True)
    assert_allclose(model.predict_interval(NEW[0]), norm.interval(0.95, mean, std), atol=1e-3)
    assert np.median(std) == pytest.approx(0.05, rel=0.1)
    lower, upper = model.predict_interval(NEW[0], include_noise=False)
    assert np.median(upper - lower) < width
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


@BOTH_KINDS
def test_intervals_widen_off_the_axes_of_a_one_at_a_time_design(build):
    def twisted(X):
        return 2 * X[:, 0] * X[:, 2] + X.sum(axis=1)

    rng = np.random.default_rng(0)
    star, box = np.kron(np.eye(3), np.linspace(-1, 1, 12)[:, None]), rng.uniform(-1, 1, (300, 3))
    model = build().fit(star, twisted(star) + 0.02 * rng.standard_normal(36))
    assert coverage(model, box, twisted(box)) > 0.8
    assert model.predict(star, return_std=True)[1].max() < 0.1


@BOTH_KINDS
def test_intervals_fit_heavy_tails_at_both_levels(build):
    X, rng = wave(4000)[0], np.random.default_rng(1)
    y = truth(X) + 0.05 * rng.standard_t(3, 4000)
    model = build().fit(X[:500], y[:500])
    assert coverage(model, X[500:], y[500:], 0.5) == pytest.approx(0.5, abs=0.04)
    assert coverage(model, X[500:], y[500:]) == pytest.approx(0.95, abs=0.02)


@BOTH_KINDS
def test_intervals_follow_the_weights(build):
    X, rng = wave(2200)[0], np.random.default_rng(1)
    sigma = 10 ** rng.uniform(-2, -0.7, 2200)
    y = truth(X) + sigma * rng.standard_normal(2200)
    model = build().fit(X[:200], y[:200], 7 / sigma[:200] ** 2)
    assert 0.9 < coverage(model, X[200:], y[200:]) < 0.98
    lower, upper = model.predict_interval(X, sample_weight=7 / sigma**2)
    for chosen in (sigma < 0.02, sigma > 0.1):
        assert np.mean(((lower < y) & (y < upper))[chosen]) == pytest.approx(0.95, abs=0.035)


def test_a_row_of_next_to_no_weight_does_not_widen_the_intervals():
    X, y = wave(60)
    model = default().fit(X, y, np.r_[1e-9, np.ones(59)])
    assert np.median(model.predict(X, return_std=True)[1]) < 0.08


def test_predictions_and_intervals_keep_to_the_bounds():
    X, y = wave(1100, 0.1)
    percent = np.clip(50 + 60 * y, 0, 100)
    model = default(target_bounds=(0, 100)).fit(X[:100], percent[:100])
    answers = np.array([model.predict(3 * X), *model.predict_interval(3 * X)])
    assert (answers.min(), answers.max()) == (0, 100)
    assert coverage(model, X[100:], percent[100:]) > 0.92
    assert not model.outliers_.any()


@BOTH_KINDS
def test_intervals_widen_beyond_the_range_of_one_idle_input_among_many(build):
    X, y = wave(60, n_inputs=12)
    rows = np.zeros((2, 12))
    rows[1, 7] = 3
    inside, outside = build().fit(X, y).predict(rows, return_std=True)[1]
    assert outside > 1.8 * inside
