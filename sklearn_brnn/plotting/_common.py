"""What the displays share."""

from typing import Any

from .._extras import import_extra


def new_axes(rows: int = 1, columns: int = 1, **options: Any) -> Any:
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(rows, columns, layout="constrained", **options)[1]
