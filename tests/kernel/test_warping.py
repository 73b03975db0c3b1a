"""The warps that processes learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_brnn._kernel.families import ANOVA, MATERN
from sklearn_brnn._kernel.fitting import fit_process
from sklearn_brnn._kernel.warping import Warping

from ..helpers import central_differences, default, rmse, wave
from .helpers import training_set


def warping(low, high, curvature, exponential):
    return Warping(*np.array([[low, high - low, curvature]]).T, np.array([exponential]), 0.0, 1.0)


def test_the_family_has_the_identity_and_the_logarithm():
    x = np.geomspace(2, 500, 9)[:, None]
    plain, logged, c = (x - 2) / 498, np.log(x / 2) / np.log(250), np.log(250)
    assert_allclose(warping(2, 500, 0, False)(x)[0], plain, atol=1e-15)
    assert_allclose(warping(2, 500, c, False)(x)[0], logged, atol=1e-15)
    assert_allclose(warping(np.log(2), np.log(500), c, True)(np.log(x))[0], plain, atol=1e-15)


@given(st.floats(-12, 12), st.booleans())
def test_a_warp_rises_everywhere_and_never_explodes(curvature, exponential):
    warp, x = warping(0, 1, curvature, exponential), np.linspace(-0.97, 2, 41)[:, None]
    values, slopes = warp(x)
    expected = central_differences(lambda rows: warp(rows)[0][:, 0], x, 1e-7)
    assert_allclose(slopes, expected, rtol=1e-4, atol=1e-7)
    assert (np.diff(values[:, 0]) >= 0).all()
    assert warp(np.array([[-1e6], [1e6]]))[1].max() <= 4.001 * warp(np.array([[0], [1]]))[1].max()
    inside = np.linspace(0, 1, 7)[:, None]
    assert_allclose(warp.inverse(warp(inside)[0])[0], inside, atol=1e-9)


@pytest.mark.parametrize("family", [MATERN, ANOVA])
def test_a_process_finds_the_logarithms_that_make_a_function_linear(family):
    X = 2 + 1.5 * wave(40)[0]
    y = 3 + np.exp(np.log(X[:, 0] + 1) + X[:, 1])
    process = fit_process(training_set(X, y), 0, family).process
    shifted = np.log((X[:, 0].max() + 1) / (X[:, 0].min() + 1))
    assert_allclose(process.inputs.curvature, [shifted, 0], atol=0.2)
    assert process.target.curvature == pytest.approx(np.log((y - 3).max() / (y - 3).min()), abs=0.3)


def test_each_target_gets_its_own_warps():
    X = 10 ** wave(340, n_inputs=3)[0]
    Y = np.column_stack([X[:, 0] / np.sqrt(X[:, 1]), X @ [2, -1, 1], np.cos(X[:, 2] / 4)])
    predicted = default().fit(X[:35], Y[:35]).predict(X[35:])
    assert np.median(np.abs(predicted[:, 0] / Y[35:, 0] - 1)) < 1e-3
    assert np.all(rmse(predicted, Y[35:]) < 0.01 * Y.std(axis=0))


@pytest.mark.parametrize("log_scale", [None, "inputs", "both"])
def test_a_named_log_scale_binds_the_processes(log_scale):
    X = 2 + 1.5 * wave(30)[0]
    model = default(log_scale=log_scale).fit(X, np.exp(X[:, 0]) + np.sin(3 * X[:, 1]))
    processes = model._model.predictive.committee.members[1:]
    assert processes
    assert not any(each.inputs.curvature.any() or each.target.curvature for each in processes)
