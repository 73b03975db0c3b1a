import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_brnn._blocks import with_ones
from sklearn_brnn._cholesky import Cholesky
from sklearn_brnn._network.layers import ACTIVATIONS, Network, Trace

from . import textbook


def traced(sizes, activation, seed):
    rng, network = np.random.default_rng(seed), Network(sizes, activation)
    w, X = rng.standard_normal(network.n_weights), rng.standard_normal((7, sizes[0]))
    return Trace(network, network.layers(w[None]), with_ones(X)), w, X


@pytest.mark.parametrize("n_outputs", [1, 2, 5])
@pytest.mark.parametrize("hidden", [(4,), (4, 1), (3, 4, 2)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_jacobian_equals_finite_differences(activation, hidden, n_outputs):
    sizes = (3, *hidden, n_outputs)
    trace, w, X = traced(sizes, activation, 0)
    J = np.zeros((n_outputs, len(X), len(w)))
    for output in range(n_outputs):
        rows = trace.outer_products(trace.sensitivities(output))[0]
        J[output][:, trace.network.weights_of_output(output)] = rows.T
    assert_allclose(trace.outputs.ravel(), textbook.forward(sizes, activation, w, X), atol=1e-12)
    assert_allclose(J.reshape(-1, len(w)), textbook.jacobian(sizes, activation, w, X), atol=1e-11)


@given(
    st.lists(st.integers(1, 5), min_size=3, max_size=5).map(tuple),
    st.sampled_from(list(ACTIVATIONS)),
    st.integers(0, 999),
)
def test_matrix_free_products_equal_the_jacobians(sizes, activation, seed):
    trace, w, X = traced(sizes, activation, seed)
    J, rng = textbook.jacobian(sizes, activation, w, X), np.random.default_rng(seed + 1)
    direction, cotangent = rng.standard_normal(len(w)), rng.standard_normal(trace.outputs.shape)
    assert_allclose(trace.push_forward(direction[None]).ravel(), J @ direction, atol=1e-9)
    assert_allclose(trace.pull_back(cotangent)[0], J.T @ cotangent.ravel(), atol=1e-9)


@pytest.mark.parametrize("order", [3, 65, 201])
def test_cholesky_inverts_and_confines_a_failure(order):
    root = np.random.default_rng(0).standard_normal((order, order))
    factor = Cholesky(np.array([root @ root.T, -2 * np.eye(order)]), 1.0)
    good, bad = factor.inverse_factor()
    assert_allclose(good.T @ good, np.linalg.inv(root @ root.T + np.eye(order)), atol=1e-10)
    assert np.isnan(np.diag(bad)).all()
