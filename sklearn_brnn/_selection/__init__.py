"""The choices of a fit: warps, rows to set aside, members, their shares, and the error bars."""
