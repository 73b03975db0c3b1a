"""Each form of the curvature against the dense textbook version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, multivariate_t

from sklearn_brnn._core import problem as problem_module
from sklearn_brnn._core.curvature import Precisions
from sklearn_brnn._core.evidence import Model, Temper
from sklearn_brnn._core.forms import curvature_at
from sklearn_brnn._core.leave_one_out import leave_one_out_residuals
from sklearn_brnn._core.network import Network, Trace, with_ones
from sklearn_brnn._core.problem import Point, Problem
from sklearn_brnn._core.sample_space import SampleSpace
from sklearn_brnn._core.weight_space import SharedGram, WeightSpace

from .textbook import Textbook

CASES = [
    (WeightSpace, (3, 4, 1), 40),
    (WeightSpace, (2, 4, 3, 1), 40),
    (WeightSpace, (2, 3, 3, 3), 25),
    (SharedGram, (3, 4, 2), 30),
    (SharedGram, (1, 2, 5), 20),
    (SampleSpace, (9, 4, 1), 12),
    (SampleSpace, (9, 4, 3), 8),
    (SampleSpace, (4, 5, 4, 3, 2), 10),
]


def build(sizes, n_rows, restarts):
    rng, network, n_outputs = np.random.default_rng(0), Network(sizes, "tanh"), sizes[-1]
    X, Y = rng.standard_normal((n_rows, sizes[0])), rng.standard_normal((n_rows, n_outputs))
    weights = rng.uniform(0.5, 2, n_rows)
    problem = Problem(
        with_ones(X), Y.T, weights, np.ones(n_rows),
        np.ones(n_outputs), np.zeros(n_outputs, bool), np.empty((0, n_rows)),
    )  # fmt: skip
    w = rng.standard_normal((restarts, network.n_weights))
    alpha = rng.uniform(0.1, 5, (restarts, network.column_slices[-1].stop))
    beta = rng.uniform(1, 30, (restarts, n_outputs))
    precisions = Precisions(alpha, beta, np.tile(weights, (restarts, 1)))
    references = [
        Textbook(sizes, "tanh", each, X, Y, a[network.column_of_weight], np.outer(b, weights))
        for each, a, b in zip(w, alpha, beta, strict=True)
    ]
    return curvature_at(Point(network, problem, w), precisions), references


def model_of(curvature, *, ard=True, shared_noise=False, student=False):
    return Model(curvature.network, curvature.point.problem, ard, shared_noise, student)


@pytest.fixture(autouse=True, params=["kept", "repeated"])
def several_blocks(request, monkeypatch):
    monkeypatch.setattr(problem_module, "BLOCK_ROWS", 7)
    if request.param == "repeated":
        monkeypatch.setattr(problem_module, "MAX_CACHED_SIGNALS", 0)


@pytest.mark.parametrize(("form", "sizes", "n_rows"), CASES)
def test_step_gamma_and_evidence(form, sizes, n_rows):
    curvature, references = build(sizes, n_rows, restarts=3)
    assert type(curvature) is form
    point, damping = curvature.point, np.array([[0.0], [0.3], [40.0]])
    steps, complexity = (
        curvature.solver(damping)(point.residuals, point.weights),
        curvature.complexity(),
    )
    evidence = model_of(curvature).log_evidence(curvature, complexity)
    for index, dense in enumerate(references):
        by_column = np.bincount(curvature.network.column_of_weight, dense.weight_gamma())
        assert_allclose(steps[index], dense.step(damping[index]), atol=1e-8)
        assert_allclose(complexity.column_gamma[index], by_column, atol=1e-8)
        assert_allclose(complexity.output_gamma[index], dense.output_gamma(), atol=1e-8)
        assert_allclose(evidence[index], dense.log_evidence())


@pytest.mark.parametrize(("sizes", "n_rows"), [case[1:] for case in CASES])
def test_predictive_variance_and_leave_one_out(sizes, n_rows):
    curvature, (dense,) = build(sizes, n_rows, restarts=1)
    X = np.random.default_rng(1).standard_normal((6, sizes[0]))
    trace = Trace(curvature.network, curvature.point.layers, with_ones(X))
    assert_allclose(curvature.posterior().variance(curvature.network, trace), dense.variance(X))
    assert_allclose(leave_one_out_residuals(curvature), dense.leave_one_out(), atol=1e-4)


@pytest.mark.parametrize("shared_noise", [False, True])
def test_reestimates_are_mackays(shared_noise):
    curvature, (dense,) = build((3, 4, 2), 30, restarts=1)
    model, weights = (
        model_of(curvature, ard=False, shared_noise=shared_noise),
        curvature.point.problem.weights,
    )
    new = model.reestimate(
        curvature.point, curvature.precisions, curvature.complexity(),
        Temper(1, 1, 1), held=np.array([False]),
    )  # fmt: skip
    sse, free = dense.e.reshape(2, -1) ** 2 @ weights, 30 - dense.output_gamma()
    assert_allclose(new.alpha, dense.weight_gamma().sum() / (dense.w @ dense.w))
    assert_allclose(new.beta[0], free.sum() / sse.sum() if shared_noise else free / sse)


def test_student_evidence_swaps_only_the_likelihood():
    curvature, (dense,) = build((3, 4, 2), 30, restarts=1)
    rows = zip(dense.e.reshape(2, -1).T, np.diag(dense.B).reshape(2, -1).T, strict=True)
    swap = sum(
        multivariate_t.logpdf(e, shape=np.diag(1 / b), df=4)
        - multivariate_normal.logpdf(e, cov=np.diag(1 / b))
        for e, b in rows
    )
    evidence = model_of(curvature, student=True).log_evidence(curvature, curvature.complexity())
    assert_allclose(evidence, dense.log_evidence() + swap)
