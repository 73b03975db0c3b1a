"""What to run next."""

from ._suggest import suggest

__all__ = ["suggest"]
