"""Groups, slopes and directions with each other and with the rest, and what is refused."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_brnn import load, save
from sklearn_brnn.design import suggest
from sklearn_brnn.export import to_source
from sklearn_brnn.inspection import sobol_indices
from sklearn_brnn.plotting import LeaveOneOutDisplay

from ..export.runners import RUNNERS
from ..helpers import central_differences, default, lab_table, quick, rmse


def function(X):
    return np.tanh(3 * X[:, 0]) * (1 + X[:, 1]) + np.sin(3 * X[:, 1])


RNG = np.random.default_rng(0)
X, NEW, GROUP = RNG.random((24, 2)), RNG.random((40, 2)), np.arange(24) % 6
OFFSETS, G = RNG.normal(0, 0.3, 6), central_differences(function, X)
y = function(X) + 0.01 * RNG.standard_normal(24)


@pytest.fixture(scope="module", params=list(product([False, True], repeat=3))[1:], ids=str)
def fitted(request):
    grouped, sloped, monotone = request.param
    model = default(monotonic_cst=[1, 0] if monotone else None)
    known = {"groups": GROUP if grouped else None, "gradients": G if sloped else None}
    measured = y + grouped * OFFSETS[GROUP]
    return model.fit(X, measured, **known), measured, known


def test_the_function_and_the_spreads_are_found(fitted):
    model, _, known = fitted
    assert np.std(model.predict(NEW) - function(NEW)) < (
        0.06 if known["gradients"] is None else 0.01
    )
    assert model.noise_std_ == pytest.approx(0.01, rel=0.8)
    expected = 0 if known["groups"] is None else OFFSETS.std(ddof=1)
    assert model.group_std_ == pytest.approx(expected, rel=0.2)


def test_slopes_draws_and_covariances_agree_with_predictions(fitted):
    model = fitted[0]
    assert_allclose(
        model.predict_gradient(NEW), central_differences(model.predict, NEW, 1e-7), atol=1e-3
    )
    assert_allclose(model.predict(NEW)[:1], model.predict(NEW[:1]), rtol=1e-9)
    std, covariance = model.predict(NEW, return_std=True)[1], model.predict(NEW, return_cov=True)[1]
    assert np.linalg.eigvalsh(covariance)[0] > -1e-12
    quantiles = np.quantile(model.sample_y(NEW, 4000, include_noise=True), [0.1, 0.9], axis=1)
    assert_allclose((quantiles - model.predict_interval(NEW, 0.8)) / std, 0, atol=0.15)


def test_a_saved_model_is_whole(fitted, tmp_path):
    model, measured, known = fitted
    save(model, tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert_array_equal(loaded.predict(NEW, return_std=True), model.predict(NEW, return_std=True))
    assert (loaded.summary(), loaded.group_std_) == (model.summary(), model.group_std_)
    loaded.set_params(warm_start=True).fit(X, measured, **known)
    assert rmse(loaded.predict(NEW), model.predict(NEW)) < 0.02


def test_a_saved_dict_of_directions_stays_one_whatever_its_names(tmp_path):
    for name in ("array", "bit_generator", "is"):
        model = quick(monotonic_cst={name: 1}).fit(pd.DataFrame(X, columns=[name, "b"]), y)
        save(model, tmp_path / "model.npz")
        assert load(tmp_path / "model.npz").monotonic_cst == {name: 1}


@pytest.mark.parametrize("language", RUNNERS)
def test_exports_match(fitted, language, tmp_path):
    rows = np.vstack([NEW[:5], 50 * NEW[:3] - 20])
    found = RUNNERS[language](to_source(fitted[0], language, name="net"), rows, 1, tmp_path)
    assert_allclose(found, fitted[0].predict(rows), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("language", RUNNERS)
def test_exports_of_a_monotone_model_match_on_rows_with_holes(language, tmp_path):
    rows = np.where(np.arange(48).reshape(24, 2) % 7, np.cumsum(X, axis=1), np.nan)
    model = quick(monotonic_cst=[1, 0]).fit(rows, y)
    found = RUNNERS[language](to_source(model, language, name="net"), rows, 1, tmp_path)
    assert_allclose(found, model.predict(rows), rtol=1e-9)


def test_advice_and_plots_work(fitted):
    model = fitted[0]
    assert model.in_domain(suggest(model, [(0.2, 0.8)] * 2, 2, random_state=0)).all()
    assert sobol_indices(model, random_state=0).total_order[0] == pytest.approx(0.48, abs=0.1)
    assert LeaveOneOutDisplay.from_estimator(model).figure_.axes


def test_workers_do_not_change_the_result(fitted):
    model, measured, known = fitted
    other = clone(model).set_params(n_jobs=2).fit(X, measured, **known)
    assert_array_equal(other.predict(NEW), model.predict(NEW))


def test_a_warm_start_may_gain_or_lose_them():
    model = quick(warm_start=True, hidden_layer_sizes=6)
    for known in ({}, {"gradients": G}, {"groups": GROUP}, {"groups": GROUP, "gradients": G}, {}):
        assert rmse(model.fit(X, y, **known).predict(NEW), function(NEW)) < (
            0.02 if "gradients" in known else 0.15
        )
        assert (model.group_std_ > 0) == ("groups" in known)


FRAME, TARGET = lab_table(30)
ZEROS = np.zeros(FRAME.shape)


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"groups": np.arange(29)}, r"groups has shape \(29,\); expected \(30,\)"),
        ({"groups": np.zeros((30, 2))}, "groups has shape"),
        ({"groups": "day"}, "groups has shape"),
        ({"groups": [1.0] * 29 + [np.nan]}, "groups has no label .* in row 29"),
        ({"groups": ["a", None] * 15}, "groups has no label .* in row 1"),
        ({"groups": pd.Series(["a", " "] * 15)}, "groups has no label .* in row 1"),
        ({"gradients": ZEROS.T}, r"gradients has shape \(4, 30\); expected \(30, 4\)"),
        (
            {"gradients": ZEROS - np.array([np.inf, 0, 0, 0])},
            "gradients contains infinity: column 'load'",
        ),
        (
            {"gradients": ZEROS + np.array([0, 2, 0, 0])},
            "gradients has a slope for a category: column 'alloy'",
        ),
        ({"gradients": [["steep", 0, 0, 0]] * 30}, "Column 'load' of gradients holds text"),
        ({"monotonic_cst": [1, 0]}, "monotonic_cst has 2 entries, but X has 4"),
        ({"monotonic_cst": [2, 0, 0, 0]}, "'monotonic_cst' parameter"),
        ({"monotonic_cst": {"load": "up"}}, "'monotonic_cst' parameter"),
        ({"monotonic_cst": pd.Series({"day": 1, "load": 0})}, "in a list or a dict"),
        ({"monotonic_cst": {"lod": 1}}, r"monotonic_cst names \['lod'\]"),
        ({"monotonic_cst": {"alloy": 1}}, r"monotonic_cst .* categorical \['alloy'\]"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_fit(known, message):
    model = quick().fit(X, y)
    before, known = model.predict(X), dict(known)
    with pytest.raises(ValueError, match=message):
        model.set_params(monotonic_cst=known.pop("monotonic_cst", None)).fit(FRAME, TARGET, **known)
    assert_array_equal(model.predict(X), before)


def test_too_many_weights_are_refused_at_once():
    with pytest.raises(ValueError, match="with gradients or monotonic_cst the limit is 6,000"):
        default(hidden_layer_sizes=(90, 90)).fit(X, y, gradients=G)
