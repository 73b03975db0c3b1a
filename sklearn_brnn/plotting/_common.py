"""What the displays share."""

from typing import Any

import numpy as np

from .._extras import import_extra


def new_axes(rows: int = 1, columns: int = 1, **options: Any) -> Any:
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(rows, columns, layout="constrained", **options)[1]


def given_axes(ax: Any, rows: int, columns: int, **options: Any) -> np.ndarray:
    """The user's panels, or new ones."""
    axes = np.ravel(new_axes(rows, columns, **options) if ax is None else ax)
    if len(axes) != rows * columns:
        raise ValueError(f"ax must hold {rows * columns} axes. Got {len(axes)}.")
    return axes
