"""Which inputs matter, and which could have given a measurement."""

from ._inverse import infer_inputs
from ._sobol import sobol_indices

__all__ = ["infer_inputs", "sobol_indices"]
