"""Offsets, slopes and signs in the curvature, against dense formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._data.slopes import Slopes
from sklearn_brnn._network import tuning
from sklearn_brnn._network.coupled import CoupledSamples, CoupledWeights
from sklearn_brnn._network.coupled_task import CoupledTask
from sklearn_brnn._network.curvature import Precisions
from sklearn_brnn._network.data import NetworkData, Point
from sklearn_brnn._network.forms import curvature_at
from sklearn_brnn._network.layers import Network, Trace
from sklearn_brnn._network.leave_one_out import leave_one_out
from sklearn_brnn._network.likelihoods import Gaussian
from sklearn_brnn._network.priors import SharedPrior
from sklearn_brnn._network.signs import weight_signs
from sklearn_brnn._network.task import each_output

from ..helpers import central_differences
from .textbook import forward, jacobian

# The form, the sizes, and the numbers of sites, of groups and of slopes.
CASES = [
    (CoupledWeights, (3, 4, 1), 40, 5, 0),
    (CoupledWeights, (2, 2, 2), 60, 2, 0),
    (CoupledWeights, (3, 4, 1), 6, 0, 14),
    (CoupledWeights, (2, 3, 3, 2), 12, 4, 17),
    (CoupledSamples, (9, 4, 1), 12, 3, 0),
    (CoupledSamples, (9, 4, 3), 8, 3, 0),
]


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 16)


class Dense:
    """The linearized network as a Gaussian process, whose noise has the offsets in it."""

    def __init__(self, sizes, n_sites, n_groups, n_slopes, missing=0.0):
        rng, network, k = np.random.default_rng(0), Network(sizes, "tanh"), sizes[-1]
        X, n = rng.standard_normal((n_sites, sizes[0])), n_sites + n_slopes
        site, feature = np.divmod(np.sort(rng.permutation(X.size)[:n_slopes]), sizes[0])
        unit = rng.uniform(0.5, 2, n_slopes)
        group = rng.permutation(n_sites) % n_groups if n_groups else None
        weights = rng.uniform(0.5, 2, (k, n)) * (rng.random((k, n)) >= missing)
        data = NetworkData(
            with_ones(X), rng.standard_normal((k, n)), weights, np.arange(sizes[0]),
            np.array([[0], [np.inf]]), np.zeros(1), group=group,
            slopes=Slopes(site, feature, unit, unit, unit) if n_slopes else None,
        )  # fmt: skip
        self.w = w = rng.standard_normal(network.n_weights)
        alpha, beta = rng.uniform(0.1, 5, network.column_slices[-1].stop), rng.uniform(1, 30, k)
        variances = rng.uniform(0.1, 1, (2, k))
        precisions = Precisions(alpha[None], beta[None], weights[None], variances[None])
        self.curvature = curvature_at(Point(network, data, w[None]), precisions)
        self.task = CoupledTask(
            network, data, SharedPrior(network, data), Gaussian(), each_output, None, variances
        )

        def rows(function):
            def at(Z):
                return function(sizes, "tanh", w, Z).reshape(k, len(Z), -1)

            step = 1e-5 * np.eye(sizes[0])[feature] * unit[:, None]
            slopes = [(at(X[site] + step) - at(X[site] - step)) / 2e-5] if n_slopes else []
            return np.concatenate([at(X), *slopes], axis=1).reshape(k * n, -1)

        self.seen, self.shape = weights.ravel() > 0, weights.shape
        self.J, self.e = rows(jacobian), rows(forward)[:, 0] - data.targets.ravel()
        self.A = np.diag(alpha[network.column_of_weight])
        is_value, sites = np.arange(n) < n_sites, np.append(np.arange(n_sites), site)
        blocks = group[sites] if n_groups else sites
        shared = np.equal.outer(blocks, blocks) * np.outer(is_value, is_value) * bool(n_groups)
        levels = np.where(is_value, 1 / beta[:, None], variances[1, :, None])
        noise = (levels / np.where(weights > 0, weights, np.nan)).ravel()
        self.of_values, self.of_slopes = (
            np.diag(noise * np.tile(m, k)) for m in (is_value, ~is_value)
        )
        self.of_groups, self.blocks = np.kron(np.diag(variances[0]), shared), np.tile(blocks, k)

    def B(self, rows):
        both, B = np.ix_(rows, rows), np.zeros_like(self.of_groups)
        B[both] = np.linalg.inv((self.of_values + self.of_slopes + self.of_groups)[both])
        return B

    def step(self, rows, damping=0.0):
        JB = self.J.T @ self.B(rows)
        H = JB @ self.J + (1 + damping) * self.A
        return -np.linalg.solve(H, JB @ self.e + self.A @ self.w), np.linalg.inv(H)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("case", CASES)
def test_step_evidence_and_posterior(case, missing):
    dense = Dense(*case[1:], missing)
    curvature, J, B = dense.curvature, dense.J, dense.B(dense.seen)
    point, complexity = curvature.point, curvature.complexity()
    assert type(curvature) is case[0]
    for damping in (0.0, 3.0):
        step = curvature.solver(np.array([[damping]]))(point.residuals, point.weights)[0]
        assert_allclose(step, dense.step(dense.seen, damping)[0], atol=1e-5)

    covariance, F = dense.step(dense.seen)[1], dense.e @ B @ dense.e + dense.w @ dense.A @ dense.w
    determinants = [
        np.linalg.slogdet(each)[1] for each in (B[dense.seen][:, dense.seen], dense.A, covariance)
    ]
    evidence = (sum(determinants) - F - dense.seen.sum() * np.log(2 * np.pi)) / 2
    assert_allclose(dense.task.log_evidence(curvature, complexity), evidence, rtol=1e-6)
    gamma = 1 - np.diag(dense.A @ covariance)
    assert_allclose(
        complexity.column_gamma[0], np.bincount(point.network.column_of_weight, gamma), atol=1e-6
    )

    trace = Trace(point.network, point.layers, point.data.inputs)
    expected = np.diag(J @ covariance @ J.T).reshape(dense.shape)[:, : point.data.n_sites]
    assert_allclose(curvature.posterior().variance(point.network, trace), expected, rtol=1e-5)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("case", CASES)
def test_each_variance_has_the_degrees_of_freedom_of_its_trace(case, missing):
    dense = Dense(*case[1:], missing)
    curvature, B = dense.curvature, dense.B(dense.seen)
    Q = B - B @ dense.J @ dense.step(dense.seen)[1] @ dense.J.T @ B
    values, slopes, groups = (
        np.diag(Q @ np.nan_to_num(part)).reshape(dense.shape).sum(axis=1)
        for part in (dense.of_values, dense.of_slopes, dense.of_groups)
    )
    complexity, n = curvature.complexity(), curvature.point.data.n_sites
    (gamma, leverage), n_slopes = complexity.parts[0], dense.seen.reshape(dense.shape)[:, n:].sum(1)
    assert_allclose(
        dense.task.noise_dof(curvature.precisions, complexity)[0],
        np.maximum(values, 0.1),
        atol=1e-5,
    )
    assert_allclose([gamma, n_slopes - leverage], [groups, slopes], atol=1e-5)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("case", CASES)
def test_held_out_rows_equal_refits_without_their_block(case, missing):
    dense = Dense(*case[1:], missing)
    expected = np.full((2, len(dense.e)), np.nan)
    for block in np.unique(dense.blocks):
        own = dense.seen & (dense.blocks == block)
        step, covariance = dense.step(dense.seen & ~own)
        found = dense.e + dense.J @ step, np.diag(dense.J @ covariance @ dense.J.T)
        expected[:, own] = np.array(found)[:, own]
    assert_allclose(
        leave_one_out(dense.curvature), expected.reshape(2, *dense.shape), rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("coupled", [False, True])
@pytest.mark.parametrize("sizes", [(3, 4, 1), (3, 3, 2), (3, 3, 2, 1)])
def test_the_barrier_has_the_gradient_and_the_curvature_of_its_objective(sizes, coupled):
    free = Dense(sizes, 20, 4 * coupled, 9 * coupled).curvature
    network, signs = free.network, weight_signs(free.network, np.array([1, 0, -1]))
    data = replace(free.point.data, signs=signs, weights=free.point.data.weights[:1])
    w = np.where(signs, signs * (0.1 + np.abs(free.point.weights)), free.point.weights)
    precisions = free.precisions._replace(row_weights=data.weights[None])
    precisions = precisions if coupled else precisions._replace(variances=None)
    curvature = curvature_at(Point(network, data, w), precisions)

    gradient = central_differences(lambda w: curvature.objective(Point(network, data, w)), w)
    assert_allclose(curvature.gradient, gradient, rtol=1e-4, atol=1e-3)
    steps = 1e-4 * np.eye(w.size)
    second = curvature.penalty(w + steps) + curvature.penalty(w - steps) - 2 * curvature.penalty(w)
    assert_allclose(curvature.A[0], second / 2e-8, rtol=1e-3)
    with np.errstate(invalid="ignore"):
        assert np.isnan(curvature.objective(Point(network, data, -w)))
