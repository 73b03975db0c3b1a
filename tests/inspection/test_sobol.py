import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    PolynomialFeatures,
    QuantileTransformer,
    StandardScaler,
)

from sklearn_brnn.inspection import sobol_indices

from ..helpers import default, lab_table, wave

BOX = [(-1, 1)] * 3
# The variances of a, 3ab and nothing are 1/3, 1 and 0.
FIRST, TOTAL = [0.25, 0, 0], [1, 0.75, 0]


def product(n_rows, noise):
    X = wave(n_rows, n_inputs=3)[0]
    scatter = noise * np.random.default_rng(1).standard_normal(n_rows)
    return X, X[:, 0] + 3 * X[:, 0] * X[:, 1] + scatter


def test_intervals_hold_the_closed_form_and_narrow_with_more_runs():
    widths = []
    for n_rows in (20, 80):
        found = sobol_indices(default().fit(*product(n_rows, 0.2)), BOX, random_state=0)
        for (lower, upper), true in [
            (found.first_order_interval, FIRST),
            (found.total_order_interval, TOTAL),
        ]:
            assert np.all((lower <= true) & (true <= upper))
        widths.append(np.ptp(found.first_order_interval, axis=0).mean())
    assert_allclose([found.first_order, found.total_order], [FIRST, TOTAL], atol=0.04)
    assert 0.005 < widths[1] < 0.7 * widths[0]


def test_distributions_names_odd_units_and_a_constant_target():
    X = pd.DataFrame(wave(30)[0], columns=["a", "b"])
    Y = pd.DataFrame({"sum": 1e200 * (X["a"] + X["b"]), "b": 5e6 + X["b"], "still": 2.0})
    model = make_pipeline(StandardScaler(), default()).fit(X, Y)
    found = sobol_indices(model, {"a": norm(0, 0.2)}, random_state=0)
    share = 0.04 / (0.04 + np.ptp(X["b"]) ** 2 / 12)
    assert_allclose(found.total_order, [[share, 1 - share], [0, 1], [0, 0]], atol=0.01)
    assert (found.feature_names, found.target_names) == (["a", "b"], ["sum", "b", "still"])


def test_categories_and_dates_default_to_their_training_values():
    found = sobol_indices(default().fit(*lab_table()), random_state=0)
    variances = np.array([0.5 - np.sin(4) / 8, np.var([0, 1.5, -1]), 1 / 16, 1 / 12])
    assert_allclose(found.first_order, variances / variances.sum(), atol=0.03)


def test_errors_name_their_cause():
    model = make_pipeline(PolynomialFeatures(1), default()).fit(*wave(20))
    with pytest.raises(ValueError, match="Pass bounds"):
        sobol_indices(model)
    with pytest.raises(ValueError, match="confidence"):
        sobol_indices(model, BOX[:2], confidence=95)


def steep_and_gentle():
    X = 150 + 50 * wave(40)[0]
    return X, np.sin(X[:, 0] / 16) + X[:, 1] / 100


@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(np.log),
        FunctionTransformer(np.log, np.sqrt, check_inverse=False),
        PCA(1),
        KBinsDiscretizer(4, encode="ordinal", strategy="uniform"),
    ],
)
def test_a_step_that_cannot_be_undone_needs_bounds(step):
    with pytest.raises(ValueError, match="Pass bounds"):
        sobol_indices(make_pipeline(step, default()).fit(*steep_and_gentle()))


@pytest.mark.parametrize(
    "step", [FunctionTransformer(np.log, np.exp), PCA(2), QuantileTransformer(n_quantiles=5)]
)
def test_a_step_that_can_be_undone_gives_the_training_ranges(step):
    X, y = steep_and_gentle()
    model, ranges = make_pipeline(step, default()).fit(X, y), np.c_[X.min(axis=0), X.max(axis=0)]
    found, expected = (sobol_indices(model, bounds, random_state=0) for bounds in (None, ranges))
    assert_allclose(found.total_order, expected.total_order, atol=1e-6)


@pytest.mark.skipif(not hasattr(scipy.stats, "Normal"), reason="scipy 1.15 added it")
def test_scipys_distribution_classes_are_like_its_frozen_ones():
    model = default().fit(*wave(20))
    new, frozen = (
        sobol_indices(model, {0: each}, random_state=0).total_order
        for each in (scipy.stats.Normal(mu=0.1, sigma=0.2), norm(0.1, 0.2))
    )
    assert_allclose(new, frozen)


def test_a_single_input_explains_everything():
    X, y = wave(20)
    assert_allclose(
        sobol_indices(default().fit(X[:, :1], y), random_state=0).first_order, [1], atol=0.01
    )


def test_a_model_that_cannot_yet_predict_says_little_of_the_indices():
    X = np.pi * wave(30, seed=2, n_inputs=3)[0]
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
    lower, upper = sobol_indices(
        default().fit(X, y), [(-np.pi, np.pi)] * 3, random_state=0
    ).total_order_interval
    ishigami = np.array([0.558, 0.442, 0.244])
    assert np.all((lower < ishigami) & (ishigami < upper))
