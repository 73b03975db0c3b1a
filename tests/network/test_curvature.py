"""Each form of the curvature against the dense textbook version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, multivariate_t

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._network import tuning
from sklearn_brnn._network.curvature import Precisions
from sklearn_brnn._network.data import NetworkData, Point
from sklearn_brnn._network.forms import curvature_at
from sklearn_brnn._network.layers import Network, Trace
from sklearn_brnn._network.leave_one_out import leave_one_out
from sklearn_brnn._network.likelihoods import Gaussian, Student
from sklearn_brnn._network.priors import RelevancePrior, SharedPrior
from sklearn_brnn._network.sample_space import SampleSpace
from sklearn_brnn._network.task import Task, all_outputs, each_output
from sklearn_brnn._network.weight_space import SharedGram, WeightSpace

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


def build(sizes, n_rows, restarts, missing=0, groups=None):
    rng, network, n_outputs = np.random.default_rng(0), Network(sizes, "tanh"), sizes[-1]
    X, Y = rng.standard_normal((n_rows, sizes[0])), rng.standard_normal((n_rows, n_outputs))
    weights = rng.uniform(0.5, 2, (1, n_rows))
    if missing:
        weights = weights * (rng.random((n_outputs, n_rows)) > missing)
    groups = np.arange(sizes[0]) if groups is None else np.array(groups)
    data = NetworkData(with_ones(X), Y.T, weights, groups, np.array([[0], [np.inf]]), np.zeros(1))
    w = rng.standard_normal((restarts, network.n_weights))
    alpha = rng.uniform(0.1, 5, (restarts, network.column_slices[-1].stop))
    beta = rng.uniform(1, 30, (restarts, n_outputs))
    precisions = Precisions(alpha, beta, np.tile(weights, (restarts, 1, 1)))
    references = [
        Textbook(sizes, "tanh", each, X, Y, a[network.column_of_weight], b[:, None] * weights)
        for each, a, b in zip(w, alpha, beta, strict=True)
    ]
    return curvature_at(Point(network, data, w), precisions), references


def task_of(curvature, prior=SharedPrior, likelihood=Gaussian, pool=each_output):
    network, data = curvature.network, curvature.point.data
    return Task(network, data, prior(network, data), likelihood(), pool, None)


@pytest.fixture(autouse=True, params=["kept", "repeated"])
def several_blocks(request, monkeypatch):
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 7)
    if request.param == "repeated":
        monkeypatch.setattr(tuning, "MAX_CACHED_SIGNALS", 0)


@pytest.mark.parametrize(("form", "sizes", "n_rows"), CASES)
def test_step_gamma_and_evidence(form, sizes, n_rows):
    curvature, references = build(sizes, n_rows, restarts=3)
    assert type(curvature) is form
    point, damping = curvature.point, np.array([[0.0], [0.3], [40.0]])
    steps, complexity = (
        curvature.solver(damping)(point.residuals, point.weights),
        curvature.complexity(),
    )
    evidence = task_of(curvature).log_evidence(curvature, complexity)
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
    assert_allclose(leave_one_out(curvature), dense.leave_one_out(), rtol=1e-5, atol=1e-4)


def reestimated(task, curvature):
    held = np.array([False])
    return task.reestimate(
        curvature.point, curvature, curvature.complexity(), np.array([[1.2]]), held
    )


@pytest.mark.parametrize("pool", [each_output, all_outputs])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_reestimates_are_mackays(pool, missing):
    curvature, (dense,) = build((3, 4, 2), 40, restarts=1, missing=missing)
    new, weights = (
        reestimated(task_of(curvature, pool=pool), curvature),
        curvature.point.data.weights,
    )
    sse = (dense.e.reshape(2, -1) ** 2 * weights).sum(axis=1)
    free = (weights > 0).sum(axis=1) - dense.output_gamma()
    assert_allclose(new.alpha, dense.weight_gamma().sum() / (dense.w @ dense.w))
    assert_allclose(new.beta[0], free.sum() / sse.sum() if pool is all_outputs else free / sse)


def test_the_relevance_update_follows_its_formula():
    """As in docs/method.md, weight by weight. The last two inputs are one category."""
    curvature, (dense,) = build((4, 3, 1), 40, restarts=1, groups=[0, 1, 2, 2])
    data, new = curvature.point.data, reestimated(task_of(curvature, RelevancePrior), curvature)
    first = np.arange(15).reshape(3, 5)
    groups = [first[:, 0], first[:, 1], first[:, 2:4].ravel(), first[:, 4], [15, 16, 17], [18]]
    spread, target = data.inputs.var(axis=1), data.targets.var()
    units = 1 / np.array([spread[0], spread[1], spread[2] + spread[3], 1, 1 / target, 1 / target])
    gamma = np.array([dense.weight_gamma()[group].sum() for group in groups])
    squares = np.array([dense.w[group] @ dense.w[group] for group in groups]) / units
    r = max(new.beta[0, 0] * target, 1)
    h = np.r_[[tuning.POOLING + (3 / 40) ** 4] * 3, 1, 1, 1]
    s2 = np.r_[[(squares[:3].sum() + 1 / 3) / (gamma[:3].sum() + 1)] * 3, 1, 1, 1]
    alpha = ((1 + 1.2 * r**-0.25) * gamma + h) / (squares + h * s2)
    alpha[4] = max(alpha[4], 1 / np.clip(r**0.5 / 10, *tuning.LATER_VARIANCE))
    by_weight = new.alpha[0, curvature.network.column_of_weight]
    for group, expected in zip(groups, alpha / units, strict=True):
        assert_allclose(by_weight[group], expected, rtol=1e-6)


@pytest.mark.parametrize("sizes", [(3, 4, 2), (9, 8, 2)])
def test_a_missing_target_is_left_out_of_step_and_evidence(sizes):
    curvature, (dense,) = build(sizes, 30, restarts=1, missing=0.3)
    point, seen = curvature.point, np.diag(dense.B) > 0
    step = curvature.solver(np.array([[0.5]]))(point.residuals, point.weights)
    assert_allclose(step[0], dense.step(0.5), atol=1e-8)
    dense.B, dense.e = dense.B[seen][:, seen], dense.e[seen]
    evidence = task_of(curvature).log_evidence(curvature, curvature.complexity())
    assert_allclose(evidence, dense.log_evidence())


def test_student_evidence_swaps_only_the_likelihood():
    curvature, (dense,) = build((3, 4, 2), 30, restarts=1)
    rows = zip(dense.e.reshape(2, -1).T, np.diag(dense.B).reshape(2, -1).T, strict=True)
    swap = sum(
        multivariate_t.logpdf(e, shape=np.diag(1 / b), df=4)
        - multivariate_normal.logpdf(e, cov=np.diag(1 / b))
        for e, b in rows
    )
    evidence = task_of(curvature, likelihood=Student).log_evidence(
        curvature, curvature.complexity()
    )
    assert_allclose(evidence, dense.log_evidence() + swap)
