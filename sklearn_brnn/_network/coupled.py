"""H where rows are coupled: by the offset that a group shares, or as a run's value and slopes.

The offsets b have the prior variance tau^2, and are integrated out. With G marking each group's
values, B then stands for B - B G C G' B, where C = 1 / (1 / tau^2 + G'BG) is their variance for
given weights. Slopes are further rows, with a noise level of their own.
"""

from abc import abstractmethod
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from .._cholesky import JITTER, Cholesky, diagonal, gram_of_rows
from .._data.held_out import equal_blocks, leave_out
from .curvature import SLACK, Complexity, Curvature
from .data import Point
from .sample_space import SampleSpace
from .weight_space import WeightSpace


def _by_group(array: np.ndarray, members: Any) -> np.ndarray:
    """Sums over the last axis, by a sparse (groups, rows) matrix."""
    stack = array.shape[:-1]
    if not members.shape[0]:
        return np.empty((*stack, 0))
    return (members @ array.reshape(-1, array.shape[-1]).T).T.reshape(*stack, -1)


class Coupled(Curvature):
    @cached_property
    def group_variance(self) -> np.ndarray:
        """tau^2, as (restarts, outputs, 1)."""
        return np.asarray(self.precisions.variances)[:, 0, :, None]

    @cached_property
    def _totals(self) -> np.ndarray:
        return _by_group(self.B, self.point.data.members)

    @cached_property
    def C(self) -> np.ndarray:
        return self.group_variance / (1 + self.group_variance * self._totals)

    def offsets(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest offsets, and the residuals that they leave."""
        data, left = self.point.data, residuals.copy()
        offsets = self.C * _by_group(self.B * residuals, data.members)
        if data.group is not None:
            left[..., : data.n_sites] -= offsets[..., data.group]
        return offsets, left

    def unshared(self, residuals: np.ndarray) -> np.ndarray:
        return self.offsets(residuals)[1]

    def objective(self, point: Point) -> np.ndarray:
        offsets, left = self.offsets(point.residuals)
        misfit = (self.B * left**2).sum(axis=(1, 2))
        misfit += (offsets**2 / self.group_variance).sum(axis=(1, 2))
        return (misfit + self.penalty(point.weights)) / 2

    @abstractmethod
    def held_out(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the first restart's residuals at an optimum, to those without each row's block.

        Also their variances without noise or offset. All are (outputs, rows).
        """


class CoupledWeights(Coupled, WeightSpace):
    def _values(self) -> Any:
        return takewhile(lambda pair: pair[0].start < self.point.data.n_sites, self.point.traces())

    @cached_property
    def _shared(self) -> np.ndarray:
        """J'BG C^(1/2), as (outputs, restarts, weights of an output, groups)."""
        network, data = self.network, self.point.data
        shape = network.n_outputs, len(self.A), len(network.weights_of_output(0)), self.C.shape[2]
        pulls = np.zeros(shape)
        for rows, trace in self._values() if data.group is not None else ():
            members = data.members if rows == slice(0, data.n_rows) else data.members[:, rows]
            for k, own in enumerate(pulls):
                own += _by_group(trace.jacobian(k, self.B[:, k, rows]), members)
        return pulls * np.sqrt(self.C).swapaxes(0, 1)[:, :, None]

    def _output_gram(self, output: int) -> np.ndarray:
        gram = super()._output_gram(output)
        if self.point.data.group is not None:
            diagonal(gram)[:] *= 1 + JITTER  # Rounding is relative to it before the subtraction.
            gram -= gram_of_rows(self._shared[output])
        return gram

    def complexity(self) -> Complexity:
        columns, outputs, log_volume, _ = super().complexity()
        parts = np.zeros((len(outputs), 2, outputs.shape[1]))
        for k, shared in enumerate(self._shared):
            inverse = self._inverse[0].take(self.network.weights_of_output(k), axis=2)
            lost = np.sum((inverse @ shared) ** 2, axis=1)
            C, totals = self.C[:, k], self._totals[:, k]
            parts[:, 0, k] = np.sum(C * (totals - lost / self.group_variance[:, k]), axis=1)
            if self.point.data.slopes:
                values = (inverse @ self._scaled_jacobian(rows, t, k) for rows, t in self._values())
                of_values = sum(np.einsum("rpn,rpn->r", each, each) for each in values)
                parts[:, 1, k] = outputs[:, k] - of_values + lost.sum(axis=1)
        log_volume += np.log1p(self.group_variance * self._totals).sum(axis=(1, 2))
        return Complexity(columns, outputs + parts[:, 0], log_volume, parts)

    def _whitened_jacobian(self, block: np.ndarray) -> np.ndarray:
        """inv(L) J for a stack of blocks, as (blocks, weights, outputs, rows)."""
        point, network = self.point, self.network
        rows, inverse = block.ravel(), self._inverse[0][0]
        whitened = np.empty((network.n_weights, network.n_outputs, len(rows)))
        for kind in filter(np.any, (rows < point.data.n_sites, rows >= point.data.n_sites)):
            trace = point.data.trace(network, point.layers, rows[kind])
            for k in range(network.n_outputs):
                jacobian = trace.jacobian(k, np.ones((1, kind.sum())))[0]
                whitened[:, k, kind] = inverse[:, network.weights_of_output(k)] @ jacobian
        return np.moveaxis(whitened.reshape(*whitened.shape[:2], *block.shape), 2, 0)

    def held_out(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Without a block, H loses that block's J'BJ. Only the span of its J matters."""
        data, weighted = self.point.data, self.weighted(residuals[None])[0]
        residuals, variances = residuals.copy(), np.empty_like(residuals)
        for block in equal_blocks(data.block):
            V = self._whitened_jacobian(block)
            shape = len(block), -1, *V.shape[2:]
            V = np.asarray(np.linalg.qr(V.reshape(*V.shape[:2], -1), mode="r"))
            B = self.B[0][:, block].swapaxes(0, 1)[:, None]
            VB = V.reshape(shape) * B
            if data.group is not None:
                C = self.C[0][:, data.block[block[:, 0]]].T[:, None, :, None]
                is_value = (block < data.n_sites)[:, None, None]
                VB -= np.sum(VB * is_value, axis=3, keepdims=True) * C * B * is_value
            left = (1 + SLACK) * np.eye(V.shape[1]) - VB.reshape(V.shape) @ V.swapaxes(1, 2)
            V, gain = V.reshape(shape), np.linalg.solve(left, V).reshape(shape)
            pull = np.einsum("bpkn,kbn->bp", V, weighted[:, block])
            residuals[:, block] += np.einsum("bpkn,bp->kbn", gain, pull)
            variances[:, block] = np.einsum("bpkn,bpkn->kbn", gain, V)
        return residuals, np.maximum(variances, 0)


class CoupledSamples(Coupled, SampleSpace):
    """For groups alone. Their offsets are a part of M that is not damped."""

    @cached_property
    def _shared(self) -> np.ndarray:
        """S G tau^2 G' S."""
        group, shared = self.point.data.block, np.zeros(self._blocks)
        root = self.S * np.sqrt(self.group_variance)
        own = np.einsum("rkikj->rkij", shared)
        own[:] = root[..., None] * root[:, :, None] * np.equal.outer(group, group)
        return shared.reshape(self.kernel.shape)

    def _factorized(self, stiffness: np.ndarray) -> Cholesky:
        return Cholesky(self.kernel + stiffness[..., None] * self._shared, stiffness)

    def complexity(self) -> Complexity:
        gamma = (self._inverse * self._shared).sum(axis=2).reshape(self.S.shape).sum(axis=2)
        return super().complexity()._replace(parts=np.stack([gamma, 0 * gamma], axis=1))

    def held_out(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        S, labels = self.S[0], np.tile(self.point.data.block, len(residuals))
        weights = S * self.unshared(residuals[None])[0]
        left, total, _ = leave_out(self._factor.inverse_factor()[0], weights.ravel(), labels)
        S = np.where(S > 0, S, np.nan)
        variances = (total.reshape(S.shape) - 1) / S**2 - self.group_variance[0]
        return left.reshape(S.shape) / S, np.maximum(variances, 0)
