"""What to run first, and what next."""

from ._initial import initial_design
from ._suggest import suggest

__all__ = ["initial_design", "suggest"]
