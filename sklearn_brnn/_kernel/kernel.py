"""The covariance function: a smooth bump, a curve for each input, and a quadratic trend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .._program import Program


class Profile(NamedTuple):
    """From squared distances s to the correlation k and to -2 dk/ds, and k as an expression."""

    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    expression: str


def _gaussian(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Results below this would be subnormal numbers, on which processors are very slow.
    correlation = squares * -0.5
    np.maximum(correlation, -200, out=correlation)
    np.exp(correlation, out=correlation)
    return correlation, correlation


def _matern(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(1 + d + d^2 / 3) exp(-d), in place: fresh arrays would cost more than the arithmetic."""
    distance = squares * 5
    np.minimum(np.sqrt(distance, out=distance), 200, out=distance)
    decay = np.negative(distance)
    first = np.exp(decay, out=decay) * distance
    correlation = np.multiply(distance, first, out=distance)
    first += decay
    correlation /= 3
    correlation += first
    first *= 5 / 3
    return correlation, first


PROFILES = {
    "gaussian": Profile(_gaussian, "exp(-{s} / 2)"),
    "matern": Profile(_matern, "(1 + sqrt(5 * {s}) + 5 * {s} / 3) * exp(-sqrt(5 * {s}))"),
}


@dataclass(frozen=True)
class Kernel:
    """k(a, b) = 1 + variance p(s) + additive sum_g p(G s_g) + trend(a, b).

    s is the squared distance after multiplying by `rates`, s_g its part from one of the G
    `groups` of features, and p the profile. With a and b held within `limit`, the trend is

        sum linear a b + sum square (a^2 - 1)(b^2 - 1) + (sum product a b)^2 - sum (product a b)^2.
    """

    profile: str
    rates: np.ndarray
    variance: float
    groups: np.ndarray
    additive: float
    linear: np.ndarray
    square: np.ndarray
    product: np.ndarray
    limit: float

    def bumps(self) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """The variance, features and rates of each term that depends on a distance."""
        if self.variance:
            yield self.variance, np.arange(len(self.rates)), self.rates
        n_groups = self.groups.max(initial=-1) + 1
        for group in range(n_groups if self.additive else 0):
            features = np.flatnonzero(self.groups == group)
            yield self.additive, features, self.rates[features] * np.sqrt(n_groups)

    def _profile(
        self, A: np.ndarray, B: np.ndarray, features: np.ndarray, rates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        squares = cdist(A[:, features] * rates, B[:, features] * rates, "sqeuclidean")
        return PROFILES[self.profile].evaluate(squares)

    @property
    def _term_variances(self) -> np.ndarray:
        return np.concatenate([self.linear, self.square, -(self.product**2)])

    def trend(self, A_terms: np.ndarray, B_terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The trend with its constant, and sum product a b, from two tables' `trend_terms`."""
        n_features = len(self.rates)
        inner = (A_terms[:, :n_features] * self.product) @ B_terms[:, :n_features].T
        total = (A_terms * self._term_variances) @ B_terms.T
        total += 1
        total += np.square(inner)
        return total, inner

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        total = self.trend(trend_terms(A, self.limit), trend_terms(B, self.limit))[0]
        for variance, features, rates in self.bumps():
            total += variance * self._profile(A, B, features, rates)[0]
        return total

    def weighted_sum(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """k(A, B) @ weights, with the same rounding for a row whatever rows come with it.

        On exact runs the terms cancel to eight digits or more, which would bring out how BLAS
        orders its sums by the shape of a matrix. einsum has one order.
        """
        n_features, (a, b) = len(self.rates), (trend_terms(each, self.limit) for each in (A, B))
        terms = np.einsum("nd,dm->nm", a[:, :n_features] * self.product, b.T[:n_features].copy())
        np.square(terms, out=terms)
        for variance, features, rates in self.bumps():
            terms += variance * self._profile(A, B, features, rates)[0]
        polynomial = weights.sum() + a @ (self._term_variances * (weights @ b))
        return polynomial + np.einsum("nm,m->n", terms, weights)

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        squares = trend_terms(A, self.limit) ** 2
        trend = squares @ self._term_variances + (squares[:, : A.shape[1]] @ self.product) ** 2
        return 1 + trend + sum(variance for variance, _, _ in self.bumps())

    def slope(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of k(a, B) @ weights, by each row a of A."""
        a, b = (np.clip(each, -self.limit, self.limit) for each in (A, B))
        slope = 2 * self.product * (((a * self.product) @ b.T * weights) @ b)
        slope += self.linear * (weights @ b)
        slope += 2 * a * (self.square * (weights @ (b**2 - 1)) - self.product**2 * (weights @ b**2))
        slope *= np.abs(A) < self.limit
        for variance, features, rates in self.bumps():
            pull = variance * self._profile(A, B, features, rates)[1] * weights
            toward = pull @ B[:, features] - pull.sum(axis=1, keepdims=True) * A[:, features]
            slope[:, features] += rates**2 * toward
        return slope

    def write(self, program: Program, a: str, B: np.ndarray, weights: np.ndarray) -> str:
        """k(a, B) @ weights."""
        n_rows, n_features = B.shape
        rows, factors, linear, square, product = map(
            program.constant, (B, weights, self.linear, self.square, self.product)
        )
        held = f"max(min({{}}, {self.limit}), -{self.limit})"
        u, total = program.vector(n_features, held.format(f"{a}[{{i}}]")), program.scalar()
        with program.loop(n_rows) as i:
            k, inner = program.scalar("1"), program.scalar()
            with program.loop(n_features) as j:
                v = program.scalar(held.format(f"{rows}[{n_features} * {i} + {j}]"))
                term = program.scalar(f"{product}[{j}] * {u}[{j}] * {v}")
                program.add(inner, term)
                program.add(k, f"{linear}[{j}] * {u}[{j}] * {v} - {term} ** 2")
                program.add(k, f"{square}[{j}] * ({u}[{j}] ** 2 - 1) * ({v} ** 2 - 1)")
            program.add(k, f"{inner} ** 2")
            for variance, features, rates in self.bumps():
                s, first = program.scalar(), features[0]
                with program.loop(len(features)) as j:
                    step = f"({a}[{first} + {j}] - {rows}[{n_features} * {i} + {first} + {j}])"
                    program.add(s, f"({program.constant(rates)}[{j}] * {step}) ** 2")
                program.add(k, f"{variance} * " + PROFILES[self.profile].expression.format(s=s))
            program.add(total, f"{factors}[{i}] * {k}")
        return total


def trend_terms(A: np.ndarray, limit: float) -> np.ndarray:
    held = np.clip(A, -limit, limit)
    return np.hstack([held, held**2 - 1, held**2])
