"""What the displays share."""

from typing import Any

import numpy as np

from .._extras import import_extra

FAINTEST = 0.08


def new_axes(rows: int = 1, columns: int = 1, **options: Any) -> Any:
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(rows, columns, layout="constrained", **options)[1]


def given_axes(ax: Any, rows: int, columns: int, **options: Any) -> np.ndarray:
    """The user's panels, or new ones."""
    axes = np.ravel(new_axes(rows, columns, **options) if ax is None else ax)
    if len(axes) != rows * columns:
        raise ValueError(f"ax must hold {rows * columns} axes. Got {len(axes)}.")
    return axes


def scale_axis(ax: Any, which: str, grid: np.ndarray) -> None:
    """For the "x" or "y" axis: short labels for dates, and decades if the grid goes by ratios."""
    axis = getattr(ax, f"{which}axis")
    if grid.dtype.kind == "M":
        dates = import_extra("matplotlib.dates", "plot")
        axis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
    is_wide = grid.dtype.kind == "f" and len(grid) > 2 and 0 < 10 * grid[0] < grid[-1]
    if is_wide and np.allclose(grid, np.geomspace(grid[0], grid[-1], len(grid)), atol=0):
        ax.set(**{f"{which}scale": "log"})


def level_ticks(ax: Any, places: Any, levels: np.ndarray) -> None:
    """Along x, and aslant where they would run into each other."""
    ax.set_xticks(places, levels, parse_math=False)
    widest = max((label.get_window_extent().width for label in ax.get_xticklabels()), default=0)
    if widest * len(levels) > ax.get_window_extent().width:
        ax.set_xticks(places, levels, rotation=40, ha="right", rotation_mode="anchor")


def draw_band(ax: Any, grid: np.ndarray, band: Any, confidence: float) -> tuple[Any, Any]:
    """`band` has a prediction and its interval. A category is drawn level by level."""
    (prediction, *ends), label = band, f"{100 * confidence:g}% interval"
    if grid.dtype.kind != "U":
        (line,) = ax.plot(grid, prediction, label="Prediction")
        area = ax.fill_between(grid, *ends, color=line.get_color(), alpha=0.25, lw=0, label=label)
        scale_axis(ax, "x", grid)
        return line, area
    (line,) = ax.plot(grid, prediction, "_", ms=14, mew=2, label="Prediction")
    area = ax.vlines(grid, *ends, color=line.get_color(), alpha=0.25, lw=12, label=label)
    level_ticks(ax, grid, grid)
    ax.margins(x=0.5 / len(grid))
    return line, area


def nearness_of(moves: np.ndarray, height: float) -> np.ndarray:
    """From 1 to 0. The eye takes a move for a miss once it is a tenth of a plot's height."""
    return 1 / (1 + (10 * moves / (height or 1)) ** 2)


def fade(scatter: Any, nearness: np.ndarray | float) -> None:
    """Once the legend is made, so that its marks stay solid."""
    if np.size(nearness):
        scatter.set_alpha(np.maximum(nearness, FAINTEST))


def legend_over(ax: Any) -> None:
    """Outside the axes, for a plot that fills them."""
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2, frameon=False)


def legend_within(ax: Any, *twins: Any, **options: Any) -> None:
    """At the top, where a title still has room, with the y axis extended to clear the data."""
    frame = ax.get_window_extent()
    for n_columns in (4, 2, 1):
        legend = ax.legend(loc="upper center", ncol=n_columns, frameon=False, **options)
        for text in legend.get_texts():
            text.set_parse_math(False)
        if (box := legend.get_window_extent()).width < frame.width:
            break
    # With some to spare, since a layout may yet shrink the axes.
    share = min(1.2 * (frame.y1 - box.y0) / frame.height, 0.8)
    for each in (ax, *twins):
        each.autoscale_view()
        top = (each.transAxes - each.transData).transform((0, 1 / (1 - share)))[1]
        each.set_ylim(top=top, auto=None)
