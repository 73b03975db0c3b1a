"""Which inputs matter."""

from ._sobol import sobol_indices

__all__ = ["sobol_indices"]
