"""The report of `summary`, as text and as HTML."""

from html import escape
from typing import Any

import numpy as np

MOST_LISTED = 12
STOPS = {
    "tol": "evidence and effective parameters settled",
    "gradient_tol": "the gradient vanished",
    "damping_max": "no step lowered the objective",
    "mse_goal": "the training error reached the goal",
    "max_iter": "the iteration limit was reached",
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


def summarize(model: Any, inputs: list[str]) -> Summary:
    tables = [_overview(model, inputs), _errors(model), _ranking(model, inputs)]
    tables = [[[printable(cell) for cell in row] for row in table] for table in tables]
    summary = Summary("\n\n".join(map(_as_text, tables)))
    summary.html = "\n".join(map(_as_html, tables))
    return summary


def _listed(items: Any, mask: np.ndarray) -> str:
    chosen = [str(items[place]) for place in np.flatnonzero(mask)[:MOST_LISTED]]
    more = f" and {mask.sum() - len(chosen)} more" if mask.sum() > len(chosen) else ""
    return ", ".join(chosen) + more or "none"


def _overview(model: Any, inputs: list[str]) -> Table:
    fit = model._fit
    committee, positions = fit.surrogate.committee, range(len(model.outliers_))
    sizes = "-".join(map(str, committee.network.sizes))
    members = f"{len(committee.shares)} of {len(fit.restarts)} restarts"
    stop = f"{model.stop_reason_}: {STOPS[model.stop_reason_]}, at iteration {model.n_iter_}"
    return [
        ["Bayesian-regularized network", f"{len(positions)} training rows"],
        ["Size", f"{sizes}, {committee.network.activation}, from {members}"],
        [
            "Effective parameters (gamma)",
            f"{model.effective_params_:.1f} of {model.n_weights_} weights",
        ],
        ["Log evidence", f"{model.log_evidence_:.1f}"],
        ["Stop reason", stop],
        ["Logged inputs", _listed(inputs, model.log_inputs_)],
        ["Logged targets", _listed(fit.target_names, model.log_targets_)],
        ["Ignored constant inputs", _listed(inputs, ~fit.surrogate.scales.inputs.used)],
        ["Outliers set aside (rows from 0)", _listed(positions, model.outliers_)],
        ["Other leave-one-out outliers", _listed(positions, fit.diagnostics.loo_outliers)],
    ]


def _errors(model: Any) -> Table:
    report = model._fit.diagnostics
    figures = np.column_stack([report.noise_std, report.train_rmse, report.loo_rmse])
    return [["Target", "Noise std", "Training RMSE", "Leave-one-out RMSE"]] + [
        [name, *(f"{value:.4g}" for value in row)]
        for name, row in zip(model._fit.target_names, figures, strict=True)
    ]


def _ranking(model: Any, inputs: list[str]) -> Table:
    importances = model.feature_importances_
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
