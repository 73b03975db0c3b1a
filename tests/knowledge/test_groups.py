"""Rows of one day, batch or subject share an offset."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore
from sklearn import config_context
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn import HiddenSizeSearch

from ..helpers import BOTH_KINDS, coverage, curves, default, error_on_wave, quick, rmse, truth, wave


def campaign(n_groups=8, size=6, spread=0.4, noise=0.05, seed=0):
    X, y = wave(n_groups * size, noise, seed)
    group = np.arange(len(y)) % n_groups
    return X, y + np.random.default_rng([seed, 1]).normal(0, spread, n_groups)[group], group


X, y, GROUP = campaign()


@pytest.mark.parametrize("settings", [{}, {"hidden_layer_sizes": 3}, {"hidden_layer_sizes": 90}])
def test_the_spreads_are_those_of_a_linear_mixed_model(settings):
    """Where all groups have the same design, its REML estimates are those of the ANOVA."""
    rng, design = np.random.default_rng(0), np.linspace(-1, 1, 6)
    table = 2 * design + rng.normal(0, 0.6, (25, 1)) + rng.normal(0, 0.2, (25, 6))
    within = table - table.mean(axis=1, keepdims=True)
    noise = np.sum((within - design * (within @ design).mean() / (design @ design)) ** 2) / 124
    model = default(**settings).fit(
        np.tile(design, 25)[:, None], table.ravel(), groups=np.repeat(np.arange(25), 6)
    )
    assert model.noise_std_ == pytest.approx(noise**0.5, rel=0.03)
    between = table.mean(axis=1).var(ddof=1) - noise / 6
    assert model.group_std_ == pytest.approx(between**0.5, rel=0.03)


@BOTH_KINDS
def test_intervals_and_held_out_errors_are_those_of_new_groups(build):
    covered, held_out, errors = [], [], []
    for seed in range(12):
        X, y, group = campaign(6, seed=seed)
        model, new = build().fit(X, y, groups=group), campaign(500, 1, seed=99)[:2]
        covered.append(coverage(model, *new))
        held_out.append(rmse(model.loo_predictions_, y))
        errors.append(rmse(model.predict(new[0]), new[1]))
    assert 0.9 < np.mean(covered) < 0.98
    assert np.mean(held_out) == pytest.approx(np.mean(errors), rel=0.3)


@BOTH_KINDS
def test_held_out_predictions_are_those_of_refits_without_the_group(build):
    model = build().fit(X, y, groups=GROUP)
    with config_context(enable_metadata_routing=True):
        estimator = build().set_fit_request(groups=True)
        refits = cross_val_predict(estimator, X, y, cv=LeaveOneGroupOut(), params={"groups": GROUP})
    assert rmse(model.loo_predictions_, refits) < 0.1 * rmse(y, refits)


@BOTH_KINDS
def test_an_inert_input_that_is_set_once_a_day_seldom_seems_to_act(build):
    found = 0
    for seed in range(12):
        X, y, group = campaign(seed=seed)
        inert = np.random.default_rng([seed, 2]).random(8)
        model = build().fit(np.column_stack([X, inert[group]]), y, groups=group)
        low, high = model.sample_y([[0, 0, inert.min()], [0, 0, inert.max()]], 400)
        found += np.quantile(high - low, [0.025, 0.975]).prod() > 0
    assert found <= 1


@BOTH_KINDS
def test_groups_that_do_not_matter_cost_little(build):
    ratios = []
    for seed in range(6):
        X, y, group = campaign(spread=0, seed=seed)
        model = build().fit(X, y, groups=group)
        ratios.append(error_on_wave(model) / error_on_wave(build().fit(X, y)))
        assert model.group_std_ < model.noise_std_
    assert np.mean(ratios) < 1.05


@pytest.mark.parametrize("settings", [{}, {"hidden_layer_sizes": 4}, {"noise_std": 0}])
def test_exact_runs_give_the_shape_whatever_the_offsets(settings):
    X, y, group = campaign(spread=3, noise=0)
    model, new = default(**settings).fit(X, y, groups=group), wave(200, seed=9)[0]
    assert np.std(model.predict(new) - truth(new)) < 0.01
    assert model.group_std_ == pytest.approx(np.std((y - truth(X))[:8], ddof=1), rel=0.2)


def test_offsets_do_not_hide_that_a_process_fits_far_better():
    X, y, group = campaign(noise=0)
    model, new = default().fit(X, y, groups=group), wave(200, seed=9)[0]
    assert model.kernel_share_ > 0.9
    assert np.std(model.predict(new) - truth(new)) < 1e-4


def test_offsets_that_are_all_there_is_on_unscaled_inputs():
    model = quick(scaling=None, prior="shared").fit(1e6 * X, 3 + GROUP / 10, groups=GROUP)
    assert model.group_std_ == pytest.approx(np.std(np.arange(8) / 10, ddof=1), rel=0.2)


@pytest.mark.parametrize(("n_groups", "size"), [(5, 600), (1000, 3)])
def test_a_long_table(n_groups, size):
    X, y, group = campaign(n_groups, size)
    model, new = default().fit(X, y, groups=group), wave(200, seed=9)[0]
    offsets = np.bincount(group, y - truth(X)) / size
    assert model.group_std_ == pytest.approx(offsets.std(ddof=1), rel=0.1)
    assert model.noise_std_ == pytest.approx(0.05, rel=0.05)
    assert np.std(model.predict(new) - truth(new)) < 0.01


@BOTH_KINDS
def test_a_slip_is_set_aside_and_a_shifted_group_is_not(build):
    slipped = y + 1.5 * (np.arange(48) == 7)
    assert np.flatnonzero(build().fit(X, slipped, groups=GROUP).outliers_).tolist() == [7]
    model = build().fit(X, y + 30 * (GROUP == 3), groups=GROUP)
    assert not model.outliers_.any()
    assert model.noise_std_ < 0.1


@BOTH_KINDS
def test_groups_of_one_setting_each_have_the_scatter_between_settings(build):
    X, y, group = campaign(30, 1)
    readings = np.repeat(y, 3) + np.random.default_rng(3).normal(0, 0.1, 90)
    model = build().fit(np.repeat(X, 3, axis=0), readings, groups=np.repeat(group, 3))
    assert model.noise_std_ == pytest.approx(0.1, rel=0.3)
    assert model.group_std_ == pytest.approx(0.4, rel=0.3)


def test_new_rows_share_an_offset_that_the_function_lacks():
    model, far = default().fit(X, y, groups=GROUP), [[-0.8, 0.5], [0.8, -0.5]]
    covariance = model.predict(far, return_cov=True)[1]
    assert_allclose(np.diag(covariance), model.predict(far, return_std=True)[1] ** 2)
    assert covariance[0, 1] > 0.9 * covariance[0, 0] > model.group_std_**2
    for noisy in (False, True):
        draws = model.sample_y(far, 20_000, include_noise=noisy)
        expected = model.predict_interval(far, 0.8, include_noise=noisy)
        assert_allclose(np.quantile(draws, [0.1, 0.9], axis=1), expected, atol=0.03)
        assert np.std(draws[0] - draws[1]) < 0.15
    function, heavy = (
        np.ptp(model.predict_interval(far, **how), axis=0)
        for how in ({"include_noise": False}, {"sample_weight": 1e9})
    )
    assert (heavy > 2 * function).all()


def test_each_target_has_its_own_spread_in_its_own_units():
    offsets = (y - wave(48)[1])[:8]
    Y = np.column_stack([1e3 * y, wave(48)[1], np.ones(48), np.exp(3 * y)])
    model = default().fit(X, Y, groups=GROUP)
    assert model.group_std_.shape == model.noise_std_.shape
    assert model.group_std_[0] == pytest.approx(1e3 * offsets.std(ddof=1), rel=0.15)
    assert model.group_std_[1] < 0.03
    assert model.group_std_[2] == 0
    relative = model.group_std_[3] / rmse(model.predict(X)[:, 3], 0)
    assert relative == pytest.approx(3 * offsets.std(ddof=1), rel=0.2)
    assert "Group std" in model.summary()


def test_curves_share_offsets_too():
    (X, Y), (new, true) = curves(48, 0.01), curves(200, seed=1)
    sizes = np.split(np.random.default_rng(0).standard_normal(208), [8])
    offsets = np.outer(np.hstack([zscore(each) for each in sizes]), np.linspace(0.2, 0.1, 24))
    model = default().fit(X, Y + offsets[GROUP], groups=GROUP)
    assert model._model.predictive.basis
    assert_allclose(model.group_std_, offsets[:8].std(axis=0, ddof=1), rtol=0.5)
    assert coverage(model, new, true + offsets[8:]) > 0.9


@pytest.mark.parametrize(
    "relabel",
    [
        lambda g: [f"day {7 - each}" for each in g],
        lambda g: pd.Series(g / 4, index=g + 100),
        lambda g: pd.Series(pd.Categorical(g)),
        lambda g: np.datetime64("2024-01-01") + g.astype("m8[D]"),
        lambda g: pd.DataFrame({"day": -g}),
        lambda g: g + 2**60,
        lambda g: ["1.1" + "0" * each for each in g],
    ],
)
def test_labels_and_order_do_not_matter(relabel):
    order = np.random.default_rng(0).permutation(48)
    other = quick().fit(X[order], y[order], groups=relabel(GROUP[order]))
    assert_array_equal(other.predict(X), quick().fit(X, y, groups=GROUP).predict(X))


@pytest.mark.parametrize("groups", [np.zeros(48), np.arange(48)])
def test_one_group_or_one_for_each_row_is_no_groups(groups):
    model, without = default().fit(X, y, groups=groups), default().fit(X, y)
    assert model.group_std_ == without.group_std_ == 0
    assert_array_equal(model.predict(X, return_std=True), without.predict(X, return_std=True))


def test_a_search_by_training_error_sees_past_the_offsets():
    X, y, group = campaign(spread=3, noise=0.01)
    search = HiddenSizeSearch(quick(), sizes=[1, 4], criterion="mse").fit(X, y, groups=group)
    assert search.best_size_ == 4


def test_groups_reach_the_fit_through_a_search_a_pipeline_and_cross_validation():
    spread = pytest.approx(quick().fit(X, y, groups=GROUP).group_std_, rel=0.3)
    search = HiddenSizeSearch(quick(), sizes=[2, 4]).fit(X, y, groups=GROUP)
    assert search.best_estimator_.group_std_ == spread
    pipeline = make_pipeline(StandardScaler(), quick())
    assert (
        pipeline.fit(X, y, bayesianregularizedmlpregressor__groups=GROUP)[-1].group_std_ == spread
    )
    with config_context(enable_metadata_routing=True):
        search = HiddenSizeSearch(quick().set_fit_request(groups=True), sizes=[2, 4])
        results = cross_validate(
            make_pipeline(StandardScaler(), search), X, y, cv=GroupKFold(8),
            params={"groups": GROUP}, return_estimator=True,
        )  # fmt: skip
    assert all(each[-1].best_estimator_.group_std_ > 0.1 for each in results["estimator"])
