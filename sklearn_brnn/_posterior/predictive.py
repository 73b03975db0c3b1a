"""Predictions and their uncertainty, in the user's own units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtr
from scipy.stats import norm
from scipy.stats import t as student_t

from .._blocks import by_blocks
from .._data.columns import Columns
from .._data.completion import Completion, total_moments
from .._data.scale import Scales
from .basis import Basis
from .committee import Committee
from .discrepancy import Discrepancy
from .noise import Noise

_mean_of_completions = partial(np.mean, axis=1)


@dataclass(frozen=True)
class Predictive:
    """Methods take an encoded table, and give a column per target.

    A scaled target follows Student's t with `dof` degrees around the committee's mean. Its squared
    scale is `inflation` times the committee's variance, plus the noise and the `discrepancies`.
    `shift` takes a logged target from its median to its mean, which is what the prediction and the
    function are. Everything is held within `bounds`. With a `basis`, the committee's outputs,
    inflation, noise and discrepancies are those of its scores.
    """

    columns: Columns
    scales: Scales
    completion: Completion
    committee: Committee
    discrepancies: tuple[Discrepancy, ...]
    noise: Noise
    inflation: np.ndarray
    dof: np.ndarray
    shift: np.ndarray
    bounds: np.ndarray
    basis: Basis | None = None

    @property
    def loadings(self) -> np.ndarray:
        """From the committee's outputs to the scaled targets."""
        return self.basis.loadings if self.basis else np.eye(len(self.shift))

    @property
    def function_shift(self) -> np.ndarray:
        return self.shift

    @property
    def categorical(self) -> np.ndarray:
        """By scaled feature."""
        return self.columns.is_indicator[self.scales.inputs.used]

    def expanded(self, outputs: np.ndarray) -> np.ndarray:
        return outputs @ self.basis.loadings if self.basis else outputs

    def of_targets(self, variances: np.ndarray) -> np.ndarray:
        """From independent variances of the committee's outputs to those of the scaled targets."""
        return variances @ self.basis.loadings**2 if self.basis else variances

    def scaled(self, X: np.ndarray) -> np.ndarray:
        return self.scales.inputs.apply(self.columns.features(X))

    def point(self, means: np.ndarray) -> np.ndarray:
        """The prediction that goes with the committee's means."""
        return self.bounded(self.scales.targets.undo(self.expanded(means) + self.shift))

    def bounded(self, table: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(table, self.bounds[0]), self.bounds[1])

    def unwarp(self, draws: np.ndarray, chosen: Any) -> None:
        """In place, as (rows, chosen targets, draws)."""
        warps = dict(self.scales.targets.warped)
        for own, k in zip(draws.swapaxes(0, 1), chosen, strict=True):
            if k in warps:
                own[:] = warps[k].inverse(own)

    def complete_mean(self, Z: np.ndarray) -> np.ndarray:
        return self.point(self.committee.mean(Z))

    def complete_slope(self, Z: np.ndarray) -> np.ndarray:
        """Of `complete_mean`, as (rows, targets, scaled features)."""
        targets = self.scales.targets
        slope = np.zeros((len(Z), len(targets.used), Z.shape[1]))
        slope[:, targets.used] = self.expanded(self.committee.slope(Z).swapaxes(1, 2)).swapaxes(
            1, 2
        )
        means = self.expanded(self.committee.mean(Z)) + self.shift
        free = self.bounded(unbounded := targets.undo(means)) == unbounded
        return slope * (free * targets.undo_slope(means))[..., None]

    def mean(self, X: Any) -> np.ndarray:
        def of_block(X: np.ndarray) -> np.ndarray:
            return self.completion.apply(self.complete_mean, self.scaled(X), _mean_of_completions)

        return self.bounded(by_blocks(of_block, X))

    def gradient(self, X: Any) -> np.ndarray:
        """As (rows, targets, columns). It is zero for a category and for a missing cell."""
        inputs = self.scales.inputs
        columns = self.columns.column_of_feature[inputs.used]
        numeric = ~self.categorical

        def of_block(X: np.ndarray) -> np.ndarray:
            Z = self.scaled(X)
            slope = self.completion.apply(self.complete_slope, Z, _mean_of_completions)
            if (incomplete := np.isnan(Z).any(axis=1)).any():
                slope[incomplete] = self.completion.pull_back(Z[incomplete], slope[incomplete])
            slope *= inputs.slope(self.columns.features(X))[:, None]
            gradient = np.zeros((*slope.shape[:2], X.shape[1]))
            gradient[..., columns[numeric]] = slope[..., numeric]
            return np.where(np.isnan(X[:, None]), 0, gradient)

        return by_blocks(of_block, X)

    def _with_noise(self, Z: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return np.stack([mean, self.inflation * variance, self.noise.inferred(Z, mean)], axis=1)

    def _complete_moments(self, Z: np.ndarray) -> np.ndarray:
        return self._with_noise(Z, *self.committee.mean_and_variance(Z))

    def _far_out(self, features: np.ndarray) -> np.ndarray:
        inputs, shortfall = self.scales.inputs, np.zeros_like(features)
        for own, warp in inputs.stacked:
            shortfall[:, own] = warp.shortfall(features[:, own])
        return inputs.apply(features) + shortfall[:, inputs.used] / inputs.divisor

    def located(self, X: np.ndarray) -> np.ndarray:
        """Scaled rows, with holes filled, and as far out as they are where a warp stops short."""
        return self.completion.fill(self._far_out(self.columns.features(X)))

    def _discrepancy(self, located: np.ndarray) -> Any:
        return sum(term.variance(located) for term in self.discrepancies)

    def moments(self, X: np.ndarray) -> np.ndarray:
        """The committee's mean, variance without noise, and noise, as (rows, 3, outputs)."""
        moments = self.completion.apply(self._complete_moments, self.scaled(X), total_moments)
        moments[:, 1] += self._discrepancy(self.located(X))
        return moments

    def distribution(
        self, moments: np.ndarray, weights: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centre and scale of each warped target, and its stated noise.

        At an infinite weight they are the function's, which is centred on the prediction.
        """
        targets, weights = self.scales.targets, np.reshape(weights, (-1, 1))
        moments = self.basis.moments(moments) if self.basis else moments
        mean, variance, noise = moments.swapaxes(0, 1)
        offsets = np.isfinite(weights) * self.of_targets(self.noise.group_variance)
        scale = targets.stretch(np.sqrt(variance + noise / weights + offsets))
        mean = mean + np.isinf(weights) * self.function_shift
        return targets.stretch(mean) + targets.centre, scale, self.noise.stated / np.sqrt(weights)

    @cached_property
    def dof_by_target(self) -> np.ndarray:
        dof = np.full(len(self.scales.targets.used), self.dof.max())
        dof[self.scales.targets.used] = self.dof
        return dof

    def unbounded_std(self, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Without stated noise. For a warped target, half the width of the one-sigma band."""
        targets, dof = self.scales.targets, self.dof_by_target
        centre, std = centre + targets.stretch(self.shift[None]), scale * np.sqrt(dof / (dof - 2))
        for own, warp in targets.stacked:
            std[:, own] = warp.std(centre[:, own], std[:, own])
        return std

    def std_of(self, centre: np.ndarray, scale: np.ndarray, stated: np.ndarray) -> np.ndarray:
        std = self.unbounded_std(centre, scale)
        std = np.hypot(std, stated) if stated.any() else std
        if (held := np.isfinite(self.bounds).any(axis=0)).any():
            middle = self.scales.targets.unwarp(centre.copy())[:, held]
            std[:, held] = _clipped_std(middle, std[:, held], self.bounds[:, held])
        return std

    def mean_and_std(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The std is that of a new observation. The members run once for both, where they can."""

        def of_block(X: np.ndarray) -> np.ndarray:
            moments = self.moments(X)
            again = self.committee.is_rough_by_rounding or np.isnan(X).any()
            mean = self.mean(X) if again else self.point(moments[:, 0].copy())
            std = self.std_of(*self.distribution(moments, self.noise.typical_weight))
            return np.stack([mean, std], axis=1)

        mean, std = by_blocks(of_block, X).swapaxes(0, 1).copy()
        return mean, std

    def interval(
        self, moments: np.ndarray, confidence: float, weights: np.ndarray | float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For rows of these weights, on the user's scale. An infinite one has no noise."""
        noise, tail = self.noise, (1 - confidence) / 2
        weights = noise.typical_weight if weights is None else weights / noise.weight_unit
        centre, scale, stated = self.distribution(moments, weights)
        reach = scale * student_t.isf(tail, self.dof_by_target)
        lower, upper = centre - reach, centre + reach
        for k, warp in self.scales.targets.warped:
            lower[:, k], upper[:, k] = warp.interval(lower[:, k], upper[:, k])
            centre[:, k] = warp.inverse(centre[:, k])
        # Stated noise adds to the target itself, whatever its warp.
        own, reach = noise.stated > 0, stated * norm.isf(tail)
        if own.any():
            lower = np.where(own, centre - np.hypot(centre - lower, reach), lower)
            upper = np.where(own, centre + np.hypot(upper - centre, reach), upper)
        return self.bounded(lower), self.bounded(upper)

    def write(self, x: Any, *, with_holes: bool, with_std: bool) -> list:
        """`mean`, or `mean_and_std`, for `Symbols`. Without `with_holes`, a hole gives NaN."""
        inputs, completion = self.scales.inputs, self.completion
        features, seen = self.columns.write_features(x)
        Z, located, seen = inputs.apply(features), self._far_out(features), seen[:, inputs.used]
        holes = (1 - seen).sum(axis=1)
        count: Any = np.where(holes * with_holes, len(completion.donors), 1)
        average: Callable = lambda values: values  # noqa: E731
        if with_holes and not count.node().is_constant:
            Z, average = completion.write(Z, seen, count.each(completion.donors)), count.average
            located = completion.write(located, seen, completion.donors.mean(axis=0))
        mean, variance = self.committee.write(Z, with_std)
        results = [average(self.point(mean))]
        if with_std:
            moments = average(self._with_noise(Z, mean, variance))
            moments[:, 1] += np.maximum(average(mean**2) - moments[:, 0] ** 2, 0)
            moments[:, 1] += self._discrepancy(located)
            results.append(self.std_of(*self.distribution(moments, self.noise.typical_weight)))
        return results if with_holes else [np.where(holes, np.nan, each) for each in results]


def _clipped_std(mean: np.ndarray, std: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Of a Gaussian whose values are held between two bounds."""
    (low, high), unit = bounds, np.where(std > 0, std, 1)
    # Beyond five sigmas, a bound is as good as infinitely far.
    a = np.clip(low - mean, -8 * unit, 5 * unit) / unit
    b = np.clip(high - mean, -5 * unit, 8 * unit) / unit
    below, above = ndtr(a), ndtr(-b)
    at_a, at_b = (np.exp(end**2 * -0.5) / np.sqrt(2 * np.pi) for end in (a, b))
    first = a * below + b * above + at_a - at_b
    second = (a**2 - 1) * below + (b**2 - 1) * above + 1 + a * at_a - b * at_b
    # The difference is all rounding if the bounds are much closer than the std.
    widest = (high - low) / 2
    return np.where(std > 1e4 * widest, widest, std * np.sqrt(np.maximum(second - first**2, 0)))
