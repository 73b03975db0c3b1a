"""Curves and fields: the committee is fitted to the scores of a few components."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.observations import Observations
from .._data.scale import Scale
from .._options import Options
from .._posterior.basis import Basis
from .._posterior.predictive import Predictive
from .relatedness import Components


@dataclass(frozen=True)
class Reduction:
    """The new targets are the scores of the first `rank` components, and then the `own` targets."""

    whole: Observations
    given: Options
    found: Components
    own: np.ndarray
    trusted: np.ndarray
    rank: int

    @cached_property
    def _slopes(self) -> np.ndarray:
        """Of the related targets by their scaled values, at a typical row."""
        scale = self.found.scale
        return scale.undo_slope(np.zeros((1, scale.used.sum())))[0, scale.used]

    @cached_property
    def _units(self) -> np.ndarray:
        """In these, the scores' mean squared error is about that of the targets."""
        largest = self._slopes.max()
        sizes = np.linalg.norm(
            self.found.components[: self.rank] * (self._slopes / largest), axis=1
        )
        return largest * sizes * np.sqrt(self.rank / len(self._slopes))

    @property
    def stated(self) -> np.ndarray:
        """The scaled variance of the noise that the user gave for the related targets."""
        return (self.given.noise_std[self.found.scale.used] / self._slopes) ** 2

    @cached_property
    def rows(self) -> Observations:
        scores = self.found.scores[:, : self.rank] * self._units
        whole, slopes = self.whole, self.found.slopes_of(self.whole, slice(self.rank))
        if slopes is not None and whole.slopes is not None:
            slopes = np.hstack([slopes * self._units[:, None], whole.slopes[:, self.own]])
        return whole._replace(Y=np.hstack([scores, whole.Y[:, self.own]]), slopes=slopes)

    @cached_property
    def options(self) -> Options:
        noise_std = np.sqrt(self.found.components[: self.rank] ** 2 @ self.stated) * self._units
        variances = np.nanvar(self.found.scores[self.trusted, : self.rank], axis=0)
        return self.given._replace(
            least_spread=np.append(
                np.sqrt(variances.sum()) * self._units, np.zeros(self.own.sum())
            ),
            noise_std=np.append(noise_std, self.given.noise_std[self.own]),
            bounds=np.outer([-np.inf, np.inf], np.ones(self.rows.Y.shape[1])),
        )

    def cells_of(self, set_aside: np.ndarray) -> np.ndarray:
        """From cells of the new targets to the user's. A row with a wrong score goes whole."""
        cells = np.zeros(self.whole.Y.shape, dtype=bool)
        cells[:, self.own] = set_aside[:, self.rank :]
        return cells | set_aside[:, : self.rank].any(axis=1, keepdims=True)

    def widened(self, inner: Predictive) -> Predictive:
        """From a model of the new targets to one of the user's. Its shift is still to be set."""
        related, small, rank = self.found.scale, inner.scales.targets, self.rank
        used, warps = related.used | self.own, np.array(related.warps)
        centre, spread = related.centre.copy(), related.spread.copy()
        used[self.own], warps[self.own] = small.used[rank:], small.warps[rank:]
        centre[self.own], spread[self.own] = small.centre[rank:], small.spread[rank:]
        components = self.found.components[:rank] / self._units[:, None]
        centre[related.used] += small.centre[:rank] @ components * related.divisor

        loadings = np.zeros((len(small.used), len(used)))
        loadings[:rank, related.used] = small.spread[:rank, None] * components
        loadings[np.arange(rank, len(loadings)), self.own] = 1
        dof = np.zeros(len(used))
        importance = np.sum(loadings[:rank] ** 2, axis=1) * inner.inflation[:rank]
        dof[related.used] = np.average(inner.dof_by_target[:rank], weights=importance)
        dof[self.own] = inner.dof_by_target[rank:]

        weights, scores = self.whole.weights[self.trusted], small.apply(self.rows.Y)[self.trusted]
        leverage = np.zeros(1 + len(small.used))
        leverage[: 1 + rank] = 1 / np.append(
            weights.sum(), weights @ np.nan_to_num(scores[:, :rank]) ** 2
        )
        left_out = np.zeros((2 + max(self.found.clear - rank, 0), len(used)))
        left_out[:, related.used] = self._left_out(inner.noise.weight_unit)
        unexplained, scatter = left_out[:2, used]
        basis = Basis(
            loadings[small.used][:, used],
            left_out[2:, used],
            scatter,
            unexplained,
            leverage[np.append(True, small.used)],
        )
        stated = np.nan_to_num(self.given.noise_std) / np.sqrt(inner.noise.weight_unit)
        scales = inner.scales._replace(targets=Scale(used, tuple(warps), centre, spread))
        return replace(
            inner, scales=scales, basis=basis, noise=inner.noise._replace(stated=stated),
            dof=dof[used], shift=np.zeros(used.sum()), bounds=self.given.bounds,
        )  # fmt: skip

    def _left_out(self, weight_unit: float) -> np.ndarray:
        """As rows: the unexplained variance, its part not stated, and the omitted components."""
        found, weights = self.found, self.whole.weights[self.trusted]
        table, components = (
            found.table[self.trusted],
            found.components[: max(self.rank, found.clear)],
        )
        scores = table @ components.T
        seen = ~np.isnan(self.whole.Y[np.ix_(self.trusted, found.scale.used)])
        squares = (weights / self.whole.counts[self.trusted]) @ (
            seen * (table - scores @ components) ** 2
        )
        left = squares / np.maximum(seen.sum(axis=0) - len(components) - 1, 1)
        omitted = np.sqrt(weights @ scores**2 / weights.sum())[:, None] * components
        unstated = np.maximum(left - np.nan_to_num(self.stated) / weight_unit, 0)
        return np.vstack([left, unstated, omitted[self.rank :]])
