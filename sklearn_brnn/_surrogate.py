"""A fitted model's predictions and their uncertainty, in the user's own units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import t as student_t

from ._core.committee import Committee
from ._core.gaps import Gaps
from ._core.network import row_blocks, with_ones
from ._equation import Equation, build_equation
from ._scaling import MAX_EXPONENT, Scales, undo_logs
from ._validation import dense

BLOCK_ROWS = 1024


def by_blocks(function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
    """Apply a function to dense blocks of rows, so that its workspace stays small."""
    if X.shape[0] <= BLOCK_ROWS:
        return function(dense(X))
    return np.concatenate([function(dense(X[rows])) for rows in row_blocks(X.shape[0], BLOCK_ROWS)])


@dataclass(frozen=True)
class Surrogate:
    """Every result has a column per target."""

    scales: Scales
    committee: Committee
    gaps: Gaps

    @cached_property
    def equation(self) -> Equation:
        return build_equation(self.committee, self.scales)

    @cached_property
    def _dof(self) -> np.ndarray:
        dof = np.full(len(self.scales.targets.used), self.committee.dof.max())
        dof[self.scales.targets.used] = self.committee.dof
        return dof

    def t_scale(self, X: Any, include_noise: bool) -> np.ndarray:
        """The scale of the predictive t distribution, before logged targets are undone."""
        return by_blocks(lambda block: self._block_scale(block, include_noise), X)

    def _block_scale(self, X: np.ndarray, include_noise: bool) -> np.ndarray:
        scale = self.scales.inputs
        inputs = with_ones(scale.apply(X))
        variance = self.committee.model_variance(inputs)
        # The network sees a logged input no lower than its floor, but the doubt keeps growing.
        logged, floor = scale.logged, scale.floor[scale.logged]
        shortfall = np.log1p(np.maximum(floor - X[:, logged], 0) / floor) / scale.spread[logged]
        inputs[:-1][logged[scale.used]] -= shortfall.T
        variance += self.gaps.variance(inputs[:-1])
        if include_noise:
            variance += self.committee.noise_variance[:, None]
        return self.scales.targets.in_own_units(np.sqrt(variance))

    def mean_and_std(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """For a logged target: the median, and half the width of the one-sigma band."""
        logged = self.equation.log_targets
        centre = by_blocks(self.equation.network_output, X)
        std = self.t_scale(X, include_noise=True) * np.sqrt(self._dof / (self._dof - 2))
        upper = np.exp(np.minimum(centre[:, logged] + std[:, logged], MAX_EXPONENT))
        std[:, logged] = -upper * np.expm1(-2 * std[:, logged]) / 2
        return undo_logs(centre, logged), std

    def interval(self, X: Any, confidence: float, include_noise: bool) -> list[np.ndarray]:
        centre = by_blocks(self.equation.network_output, X)
        reach = self.t_scale(X, include_noise) * student_t.isf((1 - confidence) / 2, self._dof)
        return [
            undo_logs(end, self.equation.log_targets) for end in (centre - reach, centre + reach)
        ]
