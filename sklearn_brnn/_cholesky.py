"""Cholesky factors of a stack of matrices. One that fails turns to NaN and spares the others."""

import numpy as np
from scipy.linalg import lapack

# Rounding in a Gram matrix is relative to its diagonal, and must not make it indefinite.
JITTER = 2e-14


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """A writable view of the diagonals."""
    return np.einsum("rii->ri", matrices)


class Cholesky:
    """L L' = gram + diag(ridge). LAPACK works in place on the transposed views."""

    def __init__(self, gram: np.ndarray, ridge: np.ndarray | float) -> None:
        self.lower = gram.copy()
        diagonal(self.lower)[:] = diagonal(gram) * (1 + JITTER) + ridge
        for matrix in self.lower:
            if lapack.dpotrf(matrix.T, overwrite_a=True)[1]:
                matrix[:] = np.nan

    def log_determinant(self) -> np.ndarray:
        return 2 * np.log(diagonal(self.lower)).sum(axis=1)

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        pairs = zip(self.lower, vectors, strict=True)
        return np.array([lapack.dpotrs(matrix.T, vector)[0] for matrix, vector in pairs])

    def inverse_factor(self) -> np.ndarray:
        """inv(L)."""
        inverses = self.lower.copy()
        for matrix in inverses:
            invert_lower(matrix)
        return inverses


def invert_lower(matrix: np.ndarray) -> None:
    """Invert in place by halves, which moves most of the work into matrix products."""
    if len(matrix) <= 64:
        matrix[:] = lapack.dtrtri(matrix.T)[0].T
        return
    half = len(matrix) // 2
    top, bottom = matrix[:half, :half], matrix[half:, half:]
    invert_lower(top)
    invert_lower(bottom)
    matrix[half:, :half] = -(bottom @ matrix[half:, :half]) @ top


def gram_of_rows(matrices: np.ndarray) -> np.ndarray:
    """M M', which numpy hands to BLAS as a symmetric product."""
    return matrices @ matrices.swapaxes(-1, -2)
