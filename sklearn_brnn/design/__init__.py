"""What to run first, what next, and which design to take."""

from ._initial import initial_design
from ._recommend import recommend
from ._suggest import suggest

__all__ = ["initial_design", "recommend", "suggest"]
