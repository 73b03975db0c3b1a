"""The report of `summary`, as text and as HTML."""

from html import escape
from typing import Any

import numpy as np

from ._model import FittedModel
from ._report.tuning import MOST_LISTED

STOPS = {
    "tol": "evidence and effective parameters settled",
    "gradient_tol": "the gradient vanished",
    "damping_max": "no step lowered the objective",
    "mse_goal": "the training error reached the goal",
    "max_iter": "the iteration limit was reached",
    "outrun": "further steps would have earned no share",
}

Table = list[list[str]]


class Summary(str):
    """Text that a notebook shows as tables."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def summarize(model: FittedModel, inputs: list[str]) -> Summary:
    tables = [_overview(model, inputs), _errors(model), _ranking(model, inputs)]
    tables = [[[printable(cell) for cell in row] for row in table] for table in tables]
    summary = Summary("\n\n".join(map(_as_text, tables)))
    summary.html = "\n".join(map(_as_html, tables))
    return summary


def _listed(items: Any, mask: np.ndarray) -> str:
    chosen = [str(items[place]) for place in np.flatnonzero(mask)[:MOST_LISTED]]
    more = f" and {mask.sum() - len(chosen)} more" if mask.sum() > len(chosen) else ""
    return ", ".join(chosen) + more or "none"


def _overview(model: FittedModel, inputs: list[str]) -> Table:
    training, report, network = model.training, model.diagnostics, model.networks.network
    best, positions = training.best, range(len(report.set_aside))
    sizes = "-".join(map(str, network.sizes))
    restarts = f"{len(model.networks.shares)} of {len(training.restarts)} restarts"
    stop = f"{best.stop_reason}: {STOPS[best.stop_reason]}, at iteration {len(best.history)}"
    gamma = f"{training.effective_params:.1f} of {network.n_weights} weights on average"
    gamma += f" ({best.gamma:.1f} in the best restart)"
    share, predictive = model.kernel_shares.mean(), model.predictive
    failed = model.runs.failed.sum()
    telling = ~predictive.columns.averages_blanks
    varying = np.zeros(len(model.target_names), dtype=bool)
    if function := predictive.noise.function:
        varying[predictive.scales.targets.used] = function.coefs.any(axis=1) @ (
            predictive.loadings != 0
        )
    return [
        ["Bayesian-regularized network", f"{len(positions)} training rows"],
        ["Kernel share", f"{share:.0%} Gaussian processes, {1 - share:.0%} networks"],
        ["Size", f"{sizes}, {network.activation}, from {restarts}"],
        ["Effective parameters (gamma)", gamma],
        ["Log evidence", f"{best.log_evidence:.1f}"],
        ["Stop reason", stop],
        *[["Basis", f"{network.n_outputs} outputs stand for {len(varying)} targets"]]
        * bool(predictive.basis),
        ["Categorical inputs", _listed(inputs, predictive.columns.categorical)],
        *[["Inputs whose blanks say something", _listed(inputs, telling)]] * bool(telling.any()),
        *_knowledge(model, inputs),
        ["Logged inputs", _listed(inputs, model.logged_inputs)],
        ["Logged targets", _listed(model.target_names, model.logged_targets)],
        ["Targets whose noise varies", _listed(model.target_names, varying)],
        ["Ignored constant inputs", _listed(inputs, ~model.used_inputs)],
        *[["Failed runs, without any target", str(failed)]] * bool(failed),
        ["Outliers set aside (rows from 0)", _listed(positions, report.set_aside)],
        ["Other leave-one-out outliers", _listed(positions, report.loo_outliers)],
    ]


def _knowledge(model: FittedModel, inputs: list[str]) -> Table:
    report, rows = model.diagnostics, []
    if report.n_groups:
        rows.append(
            ["Groups", f"{report.n_groups}, each held out whole. Predictions are for a new one"]
        )
    if report.n_slopes is not None:
        unused = "none: they were unknown, or at odds with the values"
        rows.append(["Slopes fitted", str(report.n_slopes or unused)])
    directions = np.array(model.training.options.directions or ())
    for title, sign in [("Never falling in", 1), ("Never rising in", -1)]:
        if sign in directions:
            rows.append([title, _listed(inputs, directions == sign)])
    return rows


def _errors(model: FittedModel) -> Table:
    report = model.diagnostics
    columns = {"Noise std": report.noise_std}
    if report.n_groups:
        columns["Group std"] = report.group_std
    columns |= {"Training RMSE": report.train_rmse, "Leave-one-out RMSE": report.loo_rmse}
    figures = np.column_stack(list(columns.values()))
    # Of a curve or a field, evenly spread points are listed.
    count = MOST_LISTED if model.predictive.basis else len(figures)
    listed = np.unique(np.linspace(0, len(figures) - 1, count).round().astype(int))
    return [["Target", *columns]] + [
        [model.target_names[k], *(f"{value:.4g}" for value in figures[k])] for k in listed
    ]


def _ranking(model: FittedModel, inputs: list[str]) -> Table:
    importances = model.diagnostics.importances
    order = np.argsort(-importances, kind="stable")
    top, rest = order[:MOST_LISTED], order[MOST_LISTED:]
    table = [["Input", "Importance"], *([inputs[i], f"{importances[i]:.3f}"] for i in top)]
    if rest.size:
        table.append([f"{rest.size} more", f"{importances[rest].sum():.3f}"])
    return table


def _as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def _as_html(table: Table) -> str:
    def line(row: list[str], tag: str) -> str:
        cells = (f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in row)
        return f"<tr>{''.join(cells)}</tr>"

    # The classes keep MathJax from reading dollar signs in column names.
    body = line(table[0], "th") + "".join(line(row, "td") for row in table[1:])
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
