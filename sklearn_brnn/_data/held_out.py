"""Leaving out several observations together: a run with its slopes, or a whole group."""

from collections.abc import Iterator

import numpy as np

from .._blocks import BLOCK_ROWS, row_blocks


def equal_blocks(labels: np.ndarray) -> Iterator[np.ndarray]:
    """The places that share a label, as stacks of (labels, places) of one size."""
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        stack = order[starts[sizes == size, None] + np.arange(size)]
        yield from (stack[some] for some in row_blocks(len(stack), max(BLOCK_ROWS // size, 1)))


def leave_out(
    inverse: np.ndarray, weights: np.ndarray, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each residual given those with other labels, its variance, and its block's log density.

    The observations t have the covariance K = L L'. `inverse` is inv(L), and `weights` inv(K) t.
    A block of inv(K) is the precision of these residuals. As R'R from a QR decomposition, or as a
    sum of squares, it loses no digits. Without labels, each is left out alone.
    """
    variances = 1 / np.einsum("ij,ij->j", inverse, inverse)
    residuals = weights * variances
    densities = -(np.log(variances) + weights * residuals) / 2
    for block in () if labels is None else equal_blocks(labels):
        root = np.linalg.inv(np.linalg.qr(inverse.T[block].swapaxes(1, 2), mode="r"))
        whitened = np.einsum("bij,bi->bj", root, weights[block])
        residuals[block] = np.einsum("bij,bj->bi", root, whitened)
        variances[block] = np.sum(root**2, axis=2)
        parts = np.log(np.einsum("bii->bi", root) ** 2) + whitened**2
        densities[block] = -parts.sum(axis=1, keepdims=True) / 2
    return residuals, variances, densities
