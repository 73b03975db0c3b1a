"""Training data as a network reads it, and a network's residuals on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from scipy import sparse

from .._blocks import row_blocks, with_ones
from .._data.slopes import Slopes
from . import tuning
from .layers import Differences, Network, Trace


@dataclass(frozen=True)
class NetworkData:
    """Scaled rows. `input_of` numbers the column of each input, since a category gives several.

    `weights` has one row for all outputs or one for each, with 0 where a target is missing.
    `noise_bounds` has the lowest and highest noise variance of each output, at a weight of 1.
    The lowest was measured with `floor_dof` degrees of freedom, so enough rows can overrule it.
    `hole_variance` is what each input has lost of its variance by having its holes filled.
    With `allows_single`, a Gram matrix is in single precision where noise hides its rounding.

    The rows of `targets` and `weights` are the sites' values, and then any `slopes`. `group`
    numbers each site's group from 0. `signs` has 1 or -1 for a weight that must keep to that sign.
    """

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    input_of: np.ndarray
    noise_bounds: np.ndarray
    floor_dof: np.ndarray
    hole_variance: np.ndarray | float = 0.0
    allows_single: bool = False
    group: np.ndarray | None = None
    slopes: Slopes | None = None
    signs: np.ndarray | None = None

    @property
    def n_rows(self) -> int:
        return self.targets.shape[1]

    @property
    def n_sites(self) -> int:
        return self.inputs.shape[1]

    @cached_property
    def site(self) -> np.ndarray:
        """Of each row."""
        sites = np.arange(self.n_sites)
        return np.append(sites, self.slopes.site) if self.slopes else sites

    @cached_property
    def block(self) -> np.ndarray:
        """Rows with the same number are held out together."""
        return self.site if self.group is None else self.group[self.site]

    @cached_property
    def members(self) -> sparse.csc_array:
        """Which values have which offset, as (groups, rows)."""
        group = self.block[: self.n_sites if self.group is not None else 0]
        entries = np.ones(len(group)), (group, np.arange(len(group)))
        return sparse.csc_array(entries, shape=(group.max(initial=-1) + 1, self.n_rows))

    def trace(
        self, network: Network, layers: list, rows: slice | np.ndarray
    ) -> Trace | Differences:
        """For rows that are all values, or all slopes."""
        n = self.n_sites
        chosen = slice(rows.start - n, rows.stop - n) if isinstance(rows, slice) else rows - n
        if not self.slopes or np.r_[chosen][0] < 0:
            return Trace(network, layers, self.inputs[:, rows])
        ahead, behind = (Trace(network, layers, each[:, chosen]) for each in self._points)
        return Differences(ahead, behind, self.slopes.feature[chosen], 2 * tuning.SLOPE_STEP)

    @cached_property
    def _points(self) -> list[np.ndarray]:
        """The inputs a step ahead of each slope's site, and a step behind."""
        slopes, steps = cast(Slopes, self.slopes), (tuning.SLOPE_STEP, -tuning.SLOPE_STEP)
        return [with_ones(slopes.moved(self.inputs[:-1].T, step)) for step in steps]

    @cached_property
    def seen(self) -> np.ndarray:
        return np.broadcast_to(self.weights > 0, self.targets.shape)

    @cached_property
    def n_residuals(self) -> float:
        return float(self.seen.sum())

    @cached_property
    def n_values(self) -> float:
        return float(self.values.sum())

    @cached_property
    def log_weights(self) -> np.ndarray:
        return np.log(np.where(self.weights > 0, self.weights, 1))

    @property
    def values(self) -> np.ndarray:
        """`seen`, without the slopes."""
        return self.seen & (np.arange(self.n_rows) < self.n_sites) if self.slopes else self.seen

    @cached_property
    def target_mean(self) -> np.ndarray:
        return self.targets.mean(axis=1, where=self.values)

    @cached_property
    def target_variance(self) -> np.ndarray:
        variance = self.targets.var(axis=1, where=self.values)
        return np.where(variance > 0, variance, 1.0)

    @cached_property
    def nugget(self) -> np.ndarray:
        """By output, the least noise variance that the arithmetic resolves."""
        return self.target_variance / tuning.MAX_SIGNAL_TO_NOISE

    def signal_to_noise(self, beta: np.ndarray) -> np.ndarray:
        """Target variance over noise variance: the geometric mean over outputs, by restart."""
        return np.exp(np.log(beta * self.target_variance).sum(axis=1) / beta.shape[1])


def prefers_sample_space(network: Network, data: NetworkData) -> bool:
    return network.n_weights > data.targets.size and not data.slopes and data.signs is None


class Point:
    """A stack of weight vectors, evaluated on the data in blocks of rows."""

    def __init__(self, network: Network, data: NetworkData, weights: np.ndarray) -> None:
        self.network, self.data, self.weights = network, data, weights
        self.layers = network.layers(weights)
        n_rows = data.n_rows
        whole = prefers_sample_space(network, data)
        self.blocks = row_blocks(data.n_sites, n_rows if whole else tuning.BLOCK_ROWS)
        self.blocks += row_blocks(n_rows, tuning.BLOCK_ROWS // 4, start=data.n_sites)
        self._kept: list[tuple[slice, Any]] = []
        if whole or n_rows * sum(network.sizes[1:]) <= tuning.MAX_CACHED_SIGNALS:
            self._kept = list(self.traces())
        self.residuals = np.concatenate([trace.outputs for _, trace in self.traces()], axis=2)
        self.residuals -= data.targets

    def traces(self) -> Iterator[tuple[slice, Any]]:
        """Each block of rows, with its `Trace` or its `Differences`."""
        if self._kept:
            return iter(self._kept)
        return ((rows, self.data.trace(self.network, self.layers, rows)) for rows in self.blocks)

    def pull_back(self, cotangent: np.ndarray) -> np.ndarray:
        """J' cotangent."""
        total = np.zeros_like(self.weights)
        for rows, trace in self.traces():
            total += trace.pull_back(cotangent[..., rows])
        return total

    def push_forward(self, direction: np.ndarray) -> np.ndarray:
        """J direction."""
        return np.concatenate([trace.push_forward(direction) for _, trace in self.traces()], axis=2)
