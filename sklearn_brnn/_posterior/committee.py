"""Members and their shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Protocol

import numpy as np

from .._data.training import Covariance, mixed_covariance


class Member(Protocol):
    """A fitted model between scaled, complete features and some of the scaled targets."""

    @property
    def outputs(self) -> list[int]:
        """The outputs that its results have, in order."""

    @property
    def is_rough_by_rounding(self) -> bool:
        """Whether `mean` smooths a rounding error, which `mean_and_variance` leaves in."""

    def mean(self, Z: np.ndarray) -> np.ndarray:
        """As (rows, outputs)."""

    def slope(self, Z: np.ndarray) -> np.ndarray:
        """Of the mean, as (rows, outputs, features)."""

    def mean_and_variance(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance is that of the underlying function, without noise."""

    def covariance_with(self, B: np.ndarray, output: int) -> Covariance:
        """Of that function, for one of its outputs. All work on B alone is done once."""

    def write(self, z: Any, with_variance: bool) -> tuple[Any, Any]:
        """`mean_and_variance` for a row of `Symbols`. An unwanted variance may be any number."""


@dataclass(frozen=True)
class Committee:
    """`shares` is (members, outputs), and sums to 1 for each output. The networks come first.

    The `corrections` are added to the members' average, to take it through exact runs.
    """

    members: tuple[Member, ...]
    shares: np.ndarray
    corrections: tuple[Member, ...] = ()

    @cached_property
    def _voices(self) -> list[tuple[Member, list[int], np.ndarray]]:
        pairs = zip(self.members, self.shares, strict=True)
        return [
            (each, each.outputs, shares[each.outputs]) for each, shares in pairs if shares.any()
        ]

    @cached_property
    def _terms(self) -> list[tuple[Member, list[int], np.ndarray]]:
        """All that adds to the mean."""
        return self._voices + [(each, each.outputs, np.ones(1)) for each in self.corrections]

    @property
    def is_rough_by_rounding(self) -> bool:
        return any(member.is_rough_by_rounding for member, *_ in self._voices)

    def mean(self, Z: np.ndarray) -> np.ndarray:
        mean = np.zeros((len(Z), self.shares.shape[1]))
        for member, outputs, shares in self._terms:
            mean[:, outputs] += shares * member.mean(Z)
        return mean

    def slope(self, Z: np.ndarray) -> np.ndarray:
        slope = np.zeros((len(Z), self.shares.shape[1], Z.shape[1]))
        for member, outputs, shares in self._terms:
            slope[:, outputs] += shares[:, None] * member.slope(Z)
        return slope

    def mean_and_variance(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._pooled(Z, lambda each: each.mean_and_variance(Z), lambda each: each.mean(Z))

    def _pooled(self, Z: np.ndarray, both: Callable, mean_of: Callable) -> tuple[Any, Any]:
        """The members' own variances, plus their disagreement."""
        answers: list = [(*both(each), outputs, shares) for each, outputs, shares in self._voices]
        mean, variance = np.zeros_like(Z, shape=(2, len(Z), self.shares.shape[1]))
        for own_mean, _, outputs, shares in answers:
            mean[:, outputs] += shares * own_mean
        for own_mean, own_variance, outputs, shares in answers:
            variance[:, outputs] += shares * (own_variance + (own_mean - mean[:, outputs]) ** 2)
        for correction in self.corrections:
            mean[:, correction.outputs] += mean_of(correction)
        return mean, variance

    def covariance_with(self, B: np.ndarray, output: int) -> Covariance:
        shares = self.shares[:, output]
        members = [each.covariance_with(B, output) for each in compress(self.members, shares)]
        return mixed_covariance(shares[shares > 0], members, B)

    def write(self, z: Any, with_variance: bool) -> tuple[Any, Any]:
        return self._pooled(
            z, lambda each: each.write(z, with_variance), lambda each: each.write(z, False)[0]
        )
