"""The report of `summary`, as text and as HTML."""

from html import escape
from typing import Any

import numpy as np

from ._model import FittedModel
from ._report.diagnostics import shares_of
from ._report.scores import farthest_target, held_out_scores
from ._report.tuning import LOO_CONFIDENCE, MAIN_INPUTS, MOST_LISTED, MOST_TARGETS_LISTED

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
    tables = [accuracy_table(model), _by_target(model, inputs), _ranking(model, inputs)]
    tables += [_suspect_rows(model), _findings(model, inputs), _networks(model)]
    tables = [[[printable(cell) for cell in row] for row in table] for table in tables if table]
    summary = Summary("\n\n".join(map(_as_text, tables)))
    summary.html = "\n".join(map(_as_html, tables))
    return summary


def _listed(items: Any, mask: np.ndarray) -> str:
    chosen = [str(items[place]) for place in np.flatnonzero(mask)[:MOST_LISTED]]
    more = f" and {mask.sum() - len(chosen)} more" if mask.sum() > len(chosen) else ""
    return ", ".join(chosen) + more or "none"


def accuracy_table(model: FittedModel) -> Table:
    """A long curve has a row for all its points together, and rows for the best and the worst."""
    report, names = model.diagnostics, model.target_names
    rows = [(name, [k]) for k, name in enumerate(names)]
    if len(names) > MOST_TARGETS_LISTED:
        best, *_, worst = np.argsort(report.loo_rmse, kind="stable")
        rows = [(f"All {len(names)} together", list(range(len(names))))]
        rows += [(f"Best: {names[best]}", [best]), (f"Worst: {names[worst]}", [worst])]

    def typical(values: np.ndarray) -> list[str]:
        return [f"{np.hypot.reduce(values[own]) / np.sqrt(len(own)):.4g}" for _, own in rows]

    scores = [held_out_scores(model.runs, report, own) for _, own in rows]
    columns = {
        "Target": [title for title, _ in rows],
        "Leave-one-out R2": [_figure(r2, ".4f") for r2, _ in scores],
        "Leave-one-out RMSE": typical(report.loo_rmse),
        f"{LOO_CONFIDENCE:.0%} intervals held": [_figure(held, ".0%") for _, held in scores],
        "Training RMSE": typical(report.train_rmse),
        "Noise std": typical(report.noise_std),
    } | ({"Group std": typical(report.group_std)} if report.n_groups else {})
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _figure(value: float, form: str) -> str:
    return "n/a" if np.isnan(value) else format(value, form)


def _by_target(model: FittedModel, inputs: list[str]) -> Table:
    effects = model.diagnostics.effects
    if not 1 < len(effects) <= MOST_TARGETS_LISTED:
        return []
    table = [["Target", "Inputs that matter most"]]
    for name, shares in zip(model.target_names, map(shares_of, effects), strict=True):
        top = np.argsort(-shares, kind="stable")[:MAIN_INPUTS]
        named = [f"{inputs[j]} {shares[j]:.0%}" for j in top if round(shares[j], 2)]
        table.append([name, ", ".join(named) or "none"])
    return table


def _suspect_rows(model: FittedModel) -> Table:
    """With several targets, a row is listed with the one that is farthest off."""
    report, runs = model.diagnostics, model.runs
    rows = list(map(str, range(len(report.set_aside))))
    for row in np.flatnonzero(report.set_aside | report.loo_outliers).tolist():
        if len(runs.Y) and len(model.target_names) > 1:
            rows[row] += f" ({model.target_names[farthest_target(runs, report, row)]})"
    failed = runs.failed
    return [
        ["Rows to check", f"Of {len(rows)} training rows"],
        *[["Failed runs, without any target", f"{failed.sum()} (rows {_listed(rows, failed)})"]]
        * bool(failed.any()),
        ["Outliers set aside (rows from 0)", _listed(rows, report.set_aside)],
        ["Other leave-one-out outliers", _listed(rows, report.loo_outliers)],
    ]


def _findings(model: FittedModel, inputs: list[str]) -> Table:
    share, predictive = model.kernel_shares.mean(), model.predictive
    telling = ~predictive.columns.averages_blanks
    varying = np.zeros(len(model.target_names), dtype=bool)
    if function := predictive.noise.function:
        varying[predictive.scales.targets.used] = function.coefs.any(axis=1) @ (
            predictive.loadings != 0
        )
    return [
        ["Kernel share", f"{share:.0%} Gaussian processes, {1 - share:.0%} networks"],
        *[["Basis", f"{model.networks.network.n_outputs} outputs stand for {len(varying)} targets"]]
        * bool(predictive.basis),
        ["Categorical inputs", _listed(inputs, predictive.columns.categorical)],
        *[["Inputs whose blanks say something", _listed(inputs, telling)]] * bool(telling.any()),
        *_knowledge(model, inputs),
        ["Logged inputs", _listed(inputs, model.logged_inputs)],
        ["Logged targets", _listed(model.target_names, model.logged_targets)],
        ["Targets whose noise varies", _listed(model.target_names, varying)],
        ["Ignored constant inputs", _listed(inputs, ~model.used_inputs)],
    ]


def _networks(model: FittedModel) -> Table:
    training, best, network = model.training, model.training.best, model.networks.network
    sizes = "-".join(map(str, network.sizes))
    restarts = f"{len(model.networks.shares)} of {len(training.restarts)} restarts"
    stop = f"{best.stop_reason}: {STOPS[best.stop_reason]}, at iteration {len(best.history)}"
    gamma = f"{training.effective_params:.1f} of {network.n_weights} weights on average"
    gamma += f" ({best.gamma:.1f} in the best restart)"
    return [
        ["Bayesian-regularized network", f"{1 - model.kernel_shares.mean():.0%} of the model"],
        ["Size", f"{sizes}, {network.activation}, from {restarts}"],
        ["Effective parameters (gamma)", gamma],
        ["Log evidence", f"{best.log_evidence:.1f}"],
        ["Stop reason", stop],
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
