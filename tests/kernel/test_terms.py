"""Each term of a kernel against its formula, written out pair by pair."""

from itertools import combinations, permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process.kernels import RBF, Matern

from sklearn_brnn._kernel.terms import Anova, Kernel, Stationary, Trend

from ..helpers import central_differences

RNG = np.random.default_rng(0)
A, B = RNG.normal(0, 1.5, (2, 6, 4))
INVERSE, LINEAR, SQUARE, PRODUCT = RNG.uniform(0.2, 1, (4, 4))
GROUPS, SHARES = np.array([0, 1, 1, 2]), np.array([0.9, 0.3, 1e-3])


def radial(profile):
    return lambda a, b: 1.7 * profile([a * INVERSE], [b * INVERSE]).item()


def anova(a, b):
    parts = [RBF()([(a * INVERSE)[g == GROUPS]], [(b * INVERSE)[g == GROUPS]]) for g in range(3)]
    return 1.7 * np.prod(1 - SHARES + SHARES * np.ravel(parts))


def trend(a, b):
    a, b = np.clip([a, b], -2, 2)
    c = PRODUCT * a * b
    products = sum(c[i] * c[j] for i, j in permutations(range(4), 2))
    return 1 + LINEAR @ (a * b) + SQUARE @ ((a**2 - 1) * (b**2 - 1)) + products


TERMS = {
    "gaussian": (Stationary("gaussian", 1.7, INVERSE), radial(RBF())),
    "matern": (Stationary("matern", 1.7, INVERSE), radial(Matern(nu=2.5))),
    "anova": (Anova("gaussian", 1.7, INVERSE, GROUPS, SHARES), anova),
    "trend": (Trend(LINEAR, SQUARE, PRODUCT, 2.0), trend),
}


@pytest.mark.parametrize("names", [*combinations(TERMS, 1), *combinations(TERMS, 2)], ids="+".join)
def test_any_terms_add_up_to_a_kernel(names):
    terms, formulas = zip(*(TERMS[name] for name in names), strict=True)
    kernel, weights = Kernel(terms), np.arange(6) - 2.0
    K = np.array([[sum(formula(a, b) for formula in formulas) for b in B] for a in A])
    assert_allclose(kernel(A, B), K, atol=1e-12)
    assert_allclose(kernel.weighted(B, weights)(A), K @ weights, atol=1e-10)
    assert_allclose(kernel.diagonal(A), [sum(each(a, a) for each in formulas) for a in A])
    expected = central_differences(lambda rows: kernel(rows, B) @ weights, A)
    assert_allclose(kernel.slope(A, B, weights), expected, atol=1e-6)
