"""Covariance functions. A kernel is a sum of terms, each with its own parameters.

`evaluate(A, B)` gives the covariances K between the rows of two tables, and a function that takes a
stack of matrices W to the derivatives of each row's sum(W * K). Slopes, the evidence's gradient and
its curvature all come from that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .._blocks import row_blocks
from .._program.symbols import Symbols, squared_distances
from . import tuning

# exp gives subnormal numbers soon after minus this, and processors are very slow on those.
MAX_DECAY = 200


class Derivatives(NamedTuple):
    """As (stack, rows, features or 1): by the row itself, and by each parameter's logarithm.

    If the rows of B were given `moves`, the parameter "moves" is how far each feature goes.
    """

    rows: np.ndarray
    parameters: dict[str, np.ndarray]


Evaluated = tuple[np.ndarray, Callable[[np.ndarray, np.ndarray | None], Derivatives]]


class Profile(NamedTuple):
    """From squared distances s to the correlation k and to -2 dk/ds, and k alone for export."""

    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    formula: Callable[[np.ndarray], np.ndarray]


def _gaussian(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    correlation = squares * -0.5
    np.maximum(correlation, -MAX_DECAY, out=correlation)
    np.exp(correlation, out=correlation)
    return correlation, correlation


def _matern(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(1 + d + d^2 / 3) exp(-d), in place: fresh arrays would cost more than the arithmetic."""
    distance = squares * 5
    np.minimum(np.sqrt(distance, out=distance), MAX_DECAY, out=distance)
    decay = np.negative(distance)
    first = np.exp(decay, out=decay) * distance
    correlation = np.multiply(distance, first, out=distance)
    first += decay
    correlation /= 3
    correlation += first
    first *= 5 / 3
    return correlation, first


PROFILES = {
    "gaussian": Profile(_gaussian, lambda s: np.exp(s * -0.5)),
    "matern": Profile(_matern, lambda s: (1 + (d := np.sqrt(5 * s)) * (1 + d / 3)) * np.exp(-d)),
}


def _squares(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A product is far quicker, but would round a new row by the batch that it comes in."""
    if b is not a:
        return cdist(a, b, "sqeuclidean")
    squares = a @ (-2 * a.T)
    halves = squares.diagonal() / -2
    squares += halves
    squares += halves[:, None]
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True)
class Stationary:
    """variance p(s), with p the profile and s the squared distance over the length scales."""

    profile: str
    variance: float
    inverse_lengths: np.ndarray

    def evaluate(self, A: np.ndarray, B: np.ndarray) -> Evaluated:
        a = A * self.inverse_lengths
        b = a if B is A else B * self.inverse_lengths
        correlation, steepness = PROFILES[self.profile].evaluate(_squares(a, b))

        def pull_back(W: np.ndarray, moves: np.ndarray | None) -> Derivatives:
            pull = W * steepness
            pull *= self.variance
            moments = [pull @ column for column in self._columns(b, moves)]
            total = self.variance * np.einsum("knm,nm->kn", W, correlation)
            return self._derivatives(a, moments, variance=total[..., None])

        return self.variance * correlation, pull_back

    def _columns(self, b: np.ndarray, moves: np.ndarray | None) -> list[np.ndarray]:
        """1, b, b^2, and for a move t also t and b t."""
        columns = [np.ones((len(b), 1)), b, b * b]
        return columns if moves is None else [*columns, t := moves * self.inverse_lengths, b * t]

    def _derivatives(self, a: np.ndarray, moments: Sequence, **more: np.ndarray) -> Derivatives:
        """From the sums of the `_columns`, each weighted by W times -2 dk/ds."""
        total, of_b, of_squares, *of_moves = moments
        by_a = of_b - a * total
        more["inverse_lengths"] = a * (by_a + of_b) - of_squares
        if of_moves:
            more["moves"] = a * of_moves[0] - of_moves[1]
        by_a *= self.inverse_lengths
        return Derivatives(by_a, more)

    def weighted(self, B: np.ndarray, weights: np.ndarray) -> Callable:
        """k(A, B) @ weights, as a function of A and of that matrix, or None."""
        return partial(self._weighted_sum, B, weights)

    def _weighted_sum(self, B: np.ndarray, weights: np.ndarray, A: Any, K: Any) -> np.ndarray:
        """With the same rounding for a row whatever rows come with it.

        On exact runs the terms cancel to eight digits or more, which would bring out how BLAS
        orders its sums by the shape of a matrix. einsum has one order.
        """
        if isinstance(A, Symbols):
            return self.write(A, B) @ weights
        return np.einsum("nm,m->n", self.evaluate(A, B)[0] if K is None else K, weights)

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        return np.full(len(A), self.variance)

    def _write_profile(self, a: Any, B: np.ndarray, features: np.ndarray) -> Any:
        factors = self.inverse_lengths[features]
        squares = squared_distances(a[:, features] * factors, B[:, features] * factors)
        return PROFILES[self.profile].formula(squares)

    def write(self, a: Any, B: np.ndarray) -> Any:
        """The covariances, for symbols."""
        return self.variance * self._write_profile(a, B, self.inverse_lengths > 0)


def _squares_by_input(a: np.ndarray, b: np.ndarray, inputs: list[slice], out: np.ndarray) -> None:
    features = slice(inputs[0].start, inputs[-1].stop)
    if features.stop - features.start == len(inputs):  # On one feature, cdist takes twice as long.
        np.subtract(a.T[features, :, None], b.T[features, None].copy(), out=out)
        np.square(out, out=out)
        return
    for own, squares in zip(inputs, out, strict=True):
        cdist(a[:, own], b[:, own], "sqeuclidean", out=squares)


@dataclass(frozen=True)
class Anova(Stationary):
    """variance times the product over inputs of 1 + share (exp(-s / 2) - 1), s being one's part.

    Small `shares` give a sum of curves, and shares of 1 let all inputs interact. `input_of` numbers
    each feature's input, since a category gives several features.
    """

    input_of: np.ndarray
    shares: np.ndarray

    @cached_property
    def _inputs(self) -> list[slice]:
        """Each input's features. Any that follow belong to no input."""
        starts = [0, *np.bincount(self.input_of[self.input_of >= 0]).cumsum().tolist()]
        return [slice(*ends) for ends in pairwise(starts)]

    def evaluate(self, A: np.ndarray, B: np.ndarray) -> Evaluated:
        a, b = A * self.inverse_lengths, B * self.inverse_lengths
        # Each factor is its share times one of these, which saves a pass over them all.
        inputs, odds = self._inputs, 1 / self.shares - 1
        factors = np.empty((len(inputs), len(A), len(B)))
        reach = (np.abs(a).max(axis=0, initial=0) + np.abs(b).max(axis=0)) ** 2
        at_once = max(tuning.BLOCK_CELLS // max(factors[0].size, 1), 1)
        for some in row_blocks(len(inputs), at_once):  # As many as stay in the cache.
            own = factors[some]
            _squares_by_input(a, b, inputs[some], out=own)
            own *= -0.5
            if reach[inputs[some][0].start : inputs[some][-1].stop].sum() > 2 * MAX_DECAY:
                np.maximum(own, -MAX_DECAY, out=own)
            np.exp(own, out=own)
            own += odds[some, None, None]
        covariance = factors.prod(axis=0)
        covariance *= self.variance * self.shares.prod()

        def pull_back(W: np.ndarray, moves: np.ndarray | None) -> Derivatives:
            whole, width = W * covariance, len(each := self._columns(b, moves))
            columns = np.empty((len(b), b.shape[1] * width))
            for place, column in enumerate(each):
                columns[:, place::width] = column
            # By the logarithm of an input's profile, the derivative is whole (1 - odds / factor).
            moments, part = whole @ columns, np.empty_like(whole)
            total, rest = moments[..., :1].copy(), np.zeros_like(moments)
            for own, factor in zip(inputs, factors, strict=True):
                own = slice(own.start * width, own.stop * width)
                rest[..., own] = np.divide(whole, factor, out=part) @ columns[:, own]
            moments -= odds[self.input_of].repeat(width) * rest
            by_shares = total - rest[..., [own.start * width for own in inputs]] / self.shares
            each = [moments[..., place::width] for place in range(width)]
            return self._derivatives(a, each, variance=total, shares=by_shares)

        return covariance.copy(), pull_back

    def write(self, a: Any, B: np.ndarray) -> Any:
        covariance = self.variance * self.shares.prod()
        for j, odds in enumerate(1 / self.shares - 1):
            covariance = covariance * (odds + self._write_profile(a, B, self.input_of == j))
        return covariance


@dataclass(frozen=True)
class Trend:
    """A quadratic with random coefficients. With a and b held within `limit`, it is

    1 + sum linear a b + sum square (a^2 - 1)(b^2 - 1) + (sum product a b)^2 - sum (product a b)^2.
    """

    linear: np.ndarray
    square: np.ndarray
    product: np.ndarray
    limit: float

    def _held(self, A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        held = np.minimum(np.maximum(A, -self.limit), self.limit)
        return held, held**2

    def _basis(self, A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        held, squares = self._held(A)
        return held, np.concatenate([held, squares - 1, squares], axis=1)

    @property
    def _variances(self) -> np.ndarray:
        return np.concatenate([self.linear, self.square, -(self.product**2)])

    def evaluate(self, A: np.ndarray, B: np.ndarray) -> Evaluated:
        a, aa = self._held(A)
        b, bb = (a, aa) if B is A else self._held(B)
        linear, square, product = a * self.linear, (aa - 1) * self.square, a * self.product
        by_bb, inner = square - product**2, product @ b.T
        total = np.square(inner)
        total += linear @ b.T
        total += by_bb @ bb.T
        total += (1 - square.sum(axis=1))[:, None]

        def pull_back(W: np.ndarray, moves: np.ndarray | None) -> Derivatives:
            of_b, of_bb, pull = W @ b, W @ bb, W * inner
            centred, by_product = of_bb - W @ np.ones((len(b), 1)), 2 * (pull @ b - product * of_bb)
            rows = self.linear * of_b + 2 * self.square * a * centred + self.product * by_product
            named = {
                "linear": linear * of_b,
                "square": square * centred,
                "product": product * by_product,
            }
            if moves is not None:
                t = moves * (b == B)
                named["moves"] = linear * (W @ t) + 2 * (
                    by_bb * (W @ (b * t)) + product * (pull @ t)
                )
            return Derivatives(rows * (a == A), named)

        return total, pull_back

    def weighted(self, B: np.ndarray, weights: np.ndarray) -> Callable:
        """As one quadratic, so that the weights cancel in its coefficients, alike for all rows."""
        b, at_B = self._basis(B)
        products = ((b := b * self.product).T * weights) @ b
        constant, coefs = weights.sum(), self._variances * (weights @ at_B)

        def quadratic(A: Any, _: Any) -> np.ndarray:
            a, at_A = self._basis(A)
            return constant + at_A @ coefs + (a @ products * a).sum(axis=1)

        return quadratic

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        a, basis = self._basis(A)
        return 1 + basis**2 @ self._variances + (a**2 @ self.product) ** 2

    def write(self, a: Any, B: np.ndarray) -> Any:
        return self.evaluate(a, B)[0]


@dataclass(frozen=True)
class Kernel:
    """The sum of its terms."""

    terms: tuple[Stationary | Trend, ...]

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return reduce(np.add, self.by_term(A, B))

    def by_term(self, A: np.ndarray, B: np.ndarray) -> list[np.ndarray]:
        return [term.evaluate(A, B)[0] for term in self.terms]

    def weighted(self, B: np.ndarray, weights: np.ndarray) -> Callable:
        """k(A, B) @ weights, as a function of numbers or symbols A, and perhaps of `by_term`."""
        parts = [term.weighted(B, weights) for term in self.terms]
        return lambda A, known=(): reduce(np.add, [f(A, K) for f, K in zip_longest(parts, known)])

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        return reduce(np.add, [term.diagonal(A) for term in self.terms])

    def slope(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of k(a, B) @ weights, by each row a of A."""
        W = np.broadcast_to(weights, (1, len(A), len(B))).copy()
        return reduce(np.add, [term.evaluate(A, B)[1](W, None).rows[0] for term in self.terms])

    def write(self, a: Any, B: np.ndarray) -> Any:
        return sum(term.write(a, B) for term in self.terms)
