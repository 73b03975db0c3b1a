"""A search's results by size."""

from typing import Any, Self

import numpy as np

from .._lookup import find_fitted
from .._search import EVIDENCE_TIE, HiddenSizeSearch
from ._common import legend_within, new_axes

LABELS = {
    "mse": "Training MSE",
    "log_evidence": "Log evidence",
    "effective_params": "Effective parameters (gamma)",
}


class HiddenSizeDisplay:
    """The best restart of each hidden size, the range over restarts, and the chosen size.

    Parameters
    ----------
    results : dict of ndarray
        A search's `results_`.
    best_size : int
        Its `best_size_`.
    criterion : {"evidence", "mse"}, default="mse"
        What it chose by. The evidence is then drawn too, on a second axis.

    Attributes
    ----------
    line_, band_, marker_ : Artist
        The curve, the range and the ring around the chosen size.
    evidence_line_ : Artist or None
        The curve on the second axis.
    ax_ : Axes
        Where they are drawn.
    figure_ : Figure
        The figure that holds the axes.
    """

    def __init__(
        self, results: dict[str, np.ndarray], best_size: int, criterion: str = "mse"
    ) -> None:
        self.results = results
        self.best_size = best_size
        self.criterion = criterion

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, metric: str = "mse", name: str | None = None, ax: Any = None
    ) -> Self:
        """Plot a fitted `HiddenSizeSearch`. The other arguments are as for `plot`."""
        search, _ = find_fitted(estimator, HiddenSizeSearch)
        display = cls(search.results_, search.best_size_, search.criterion)
        return display.plot(ax, metric=metric, name=name)

    def plot(self, ax: Any = None, *, metric: str = "mse", name: str | None = None) -> Self:
        """Draw "mse", "log_evidence" or "effective_params", with `name` in the legend."""
        if metric not in LABELS:
            raise ValueError(f"metric must be one of {list(LABELS)}. Got {metric!r}.")
        ax = new_axes() if ax is None else ax
        sizes, values = self.results["size"], self.results[metric]
        label = f"{name or 'Best restart'}; size {self.best_size} chosen by {self.criterion}"
        (self.line_,) = ax.plot(sizes, values, marker=".", label=label)
        color = self.line_.get_color()
        ends = (self.results[f"{metric}_{end}"] for end in ("min", "max"))
        self.band_ = ax.fill_between(sizes, *ends, color=color, alpha=0.12, linewidth=0)
        chosen = values[sizes == self.best_size]
        self.marker_ = ax.scatter([self.best_size], chosen, s=130, fc="none", ec=color)
        logarithmic = metric == "mse" and (values > 0).any()
        ax.set(
            xlabel="Hidden units", ylabel=LABELS[metric], yscale="log" if logarithmic else "linear"
        )
        ax.locator_params(axis="x", integer=True)
        self.evidence_line_ = None
        if self.criterion == "evidence" and metric != "log_evidence":
            evidence = self.results["log_evidence"]
            style = {"color": color, "linestyle": "--", "marker": "s", "markersize": 3}
            (self.evidence_line_,) = _evidence_axes(ax).plot(
                sizes, evidence - evidence.max(), **style
            )
        legend_within(ax, *[self.evidence_line_.axes] if self.evidence_line_ else [])
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _evidence_axes(ax: Any) -> Any:
    """Searches that share the axes share their second axis too."""
    for twin in ax.get_shared_x_axes().get_siblings(ax):
        if twin.get_label() == (label := f"evidence of {id(ax)}"):
            return twin
    twin = ax.twinx()
    twin.set(label=label, ylabel="Log evidence below the highest (dashed)\nShaded: as good as any")
    twin.set_yscale("symlog", linthresh=10)
    twin.yaxis.set_major_formatter("{x:g}")
    twin.axhspan(-EVIDENCE_TIE, 0, color="gray", alpha=0.15, linewidth=0)
    return twin
