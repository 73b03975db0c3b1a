"""Cholesky factors of a stack of matrices. One that fails turns to NaN and spares the others."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

# Rounding in a Gram matrix is relative to its diagonal, and must not make it indefinite.
JITTER = 2e-14
SMALL = 64  # Rows of a matrix on which a call costs more than the arithmetic that it saves.


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """A writable view of the diagonals."""
    return np.einsum("rii->ri", matrices)


def _lapack(name: str, matrix: np.ndarray) -> Callable:
    return getattr(lapack, ("s" if matrix.dtype == np.float32 else "d") + name)


class Cholesky:
    """L L' = gram + diag(ridge), in the gram's precision. LAPACK works on the transposed views."""

    def __init__(self, gram: np.ndarray, ridge: np.ndarray | float) -> None:
        self.lower, factorize = gram.copy(), _lapack("potrf", gram)
        diagonal(self.lower)[:] = diagonal(gram) * (1 + JITTER) + ridge
        for matrix in self.lower:
            if factorize(matrix.T, overwrite_a=True)[1]:
                matrix[:] = np.nan

    def log_determinant(self) -> np.ndarray:
        return 2 * np.log(diagonal(self.lower), dtype=float).sum(axis=1)

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        pairs, solve = zip(self.lower, vectors, strict=True), _lapack("potrs", self.lower)
        return np.array([solve(matrix.T, vector)[0] for matrix, vector in pairs], dtype=float)

    def inverse_factor(self) -> np.ndarray:
        """inv(L)."""
        inverses = self.lower.copy()
        for matrix in inverses:
            invert_lower(matrix)
        return inverses


def invert_lower(matrix: np.ndarray) -> None:
    """Invert in place by halves, which moves most of the work into triangular products."""
    if len(matrix) <= SMALL:
        matrix[:] = _lapack("trtri", matrix)(matrix.T)[0].T
        return
    half, multiply = len(matrix) // 2, blas.get_blas_funcs("trmm", (matrix,))
    top, bottom = matrix[:half, :half], matrix[half:, half:]
    invert_lower(top)
    invert_lower(bottom)
    corner = multiply(-1, top.T, matrix[half:, :half].T)
    matrix[half:, :half] = multiply(1, bottom.T, corner, side=1, overwrite_b=True).T


def gram_of_lower(matrices: np.ndarray) -> np.ndarray:
    """M'M for a stack of lower triangles. On large ones, LAPACK saves two thirds of the work."""
    if matrices.shape[1] <= SMALL:
        return gram_of_rows(matrices.swapaxes(1, 2))
    halves = matrices.copy()
    for matrix in halves:
        _lapack("lauum", matrix)(matrix.T, overwrite_c=True)
    diagonal(halves)[:] /= 2
    return halves + halves.swapaxes(1, 2)


def gram_of_rows(matrices: np.ndarray) -> np.ndarray:
    """M M', which numpy hands to BLAS as a symmetric product."""
    return matrices @ matrices.swapaxes(-1, -2)
