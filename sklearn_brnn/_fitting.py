"""From checked data to a finished fit: merge rows, settle the options, train, assess."""

from typing import Any, NamedTuple

import numpy as np

from ._core.committee import form_committee, log_evidences, shares_by_evidence
from ._core.evidence import Model
from ._core.gaps import find_gaps
from ._core.levenberg_marquardt import Restart
from ._core.restarts import Runner
from ._core.starts import carry_on, draw_start
from ._core.stopping import EVIDENCE, FAILED, Limits, drift
from ._diagnostics import Diagnostics, diagnose, mean_square_slopes
from ._equation import build_equation
from ._logarithms import best_pilot, log_candidates, requested_logs
from ._outliers import MIN_ROWS, find_outliers, log_density_as_outliers
from ._pilots import PILOT_UNITS, Pilot, Pilots
from ._rows import Rows, merge_rows
from ._scaling import Logs, fit_scales, varies
from ._sizing import auto_size, check_size
from ._surrogate import Surrogate
from ._core.network import Network

UNFINISHED_DRIFT = 0.05


class Structure(NamedTuple):
    """The parameters that define the model. `hidden_layer_sizes` is None for "auto"."""

    hidden_layer_sizes: tuple[int, ...] | None
    activation: str
    prior: str
    noise: str
    scaling: str | None
    log_scale: str | None
    likelihood: str
    n_restarts: int

    @classmethod
    def of(cls, estimator: Any) -> "Structure":
        sizes, *others, n_restarts = (getattr(estimator, name) for name in cls._fields)
        hidden = None if isinstance(sizes, str) else tuple(map(int, np.atleast_1d(sizes)))
        return cls._make([hidden, *others, int(n_restarts)])


class Fit(NamedTuple):
    """Everything that `fit` learns. The restarts' evidence is in the targets' own units."""

    structure: Structure
    surrogate: Surrogate
    restarts: list[Restart]
    shares: np.ndarray
    diagnostics: Diagnostics
    n_residuals: float
    rows_digest: str
    rows_set_aside: np.ndarray
    flat: bool
    target_names: tuple[str, ...] = ()

    @property
    def best(self) -> Restart:
        return self.restarts[self.shares.argmax()]

    def restart_records(self) -> list[dict[str, Any]]:
        return [
            {
                "share": float(share),
                "mse": restart.mse,
                "log_evidence": restart.log_evidence,
                "effective_params": restart.gamma,
                "n_iter": len(restart.history),
                "stop_reason": restart.stop_reason,
            }
            for share, restart in zip(self.shares, self.restarts, strict=True)
        ]

    def is_unfinished(self) -> bool:
        """Whether `max_iter` cut the best restart short while its error still moved by 5%."""
        best = self.best
        moving = best.state.hold >= 0 or drift(best.history, self.n_residuals) > UNFINISHED_DRIFT
        return bool(best.stop_reason == "max_iter" and moving)


def fit_model(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    structure: Structure,
    previous: Fit | None,
    runner: Runner,
    *,
    limits: Limits,
    damping: float,
    average: bool,
    seed: int,
) -> Fit:
    """Go on from `previous` if it can describe these rows, and otherwise start afresh."""
    rows, places = merge_rows(X, y.reshape(len(y), -1), weights)
    if previous and not _can_continue(previous, structure, rows):
        previous = None
    digest = rows.digest()
    hidden = _hidden_layers(rows, structure, previous)
    same_rows = bool(previous and previous.rows_digest == digest)
    if previous and same_rows:
        set_aside, logs = previous.rows_set_aside, previous.surrogate.scales.logs
    else:
        pilots = Pilots(min(hidden[0], PILOT_UNITS), structure.activation, seed, runner.n_jobs)
        fixed = requested_logs(rows, structure.log_scale)
        fixed = previous.surrogate.scales.logs if previous else fixed
        set_aside, logs = _settle_options(rows, pilots, fixed, structure.likelihood)

    kept = rows.take(~set_aside) if set_aside.any() else rows
    student = structure.likelihood == "student"
    if previous:
        scales = previous.surrogate.scales
    else:
        scales = fit_scales(kept, structure.scaling, logs, student=student)
    network, problem = scales.network(hidden, structure.activation), scales.problem(kept)
    model = Model(network, problem, structure.prior == "ard", structure.noise == "shared", student)
    starts = [draw_start(model, index, seed, damping) for index in range(structure.n_restarts)]
    for index, old in enumerate(previous.restarts if previous else []):
        if old.stop_reason != FAILED:
            starts[index] = carry_on(model, old, starts[index], same_rows)
    (restarts,) = runner.train([(model, starts)], limits)

    to_own_units = scales.log_jacobian(kept).sum() + log_density_as_outliers(rows, set_aside)
    for restart in restarts:
        restart.history[:, EVIDENCE] += to_own_units
    shares = _shares(restarts, problem.n_residuals, average)
    committee, assessment = form_committee(model, restarts, shares, runner.n_jobs)
    equation = build_equation(committee, scales)
    slopes = mean_square_slopes(lambda X: scales.slopes(equation.network_gradient(X)), kept)
    gaps = find_gaps(problem.inputs[:-1], problem.target_variance, slopes)
    diagnostics = diagnose(equation, scales, assessment, rows, set_aside, X, places)
    return Fit(
        structure, Surrogate(scales, committee, gaps), restarts, shares, diagnostics,
        problem.n_residuals, digest, set_aside, flat=y.ndim == 1,
    )  # fmt: skip


def _can_continue(previous: Fit, structure: Structure, rows: Rows) -> bool:
    inputs, targets = previous.surrogate.scales
    return previous.structure == structure and inputs.suits(rows.X) and targets.suits(rows.Y)


def _hidden_layers(rows: Rows, structure: Structure, previous: Fit | None) -> tuple[int, ...]:
    n_inputs, n_outputs = int(varies(rows.X).sum()), max(int(varies(rows.Y).sum()), 1)
    hidden = structure.hidden_layer_sizes or auto_size(len(rows.X), n_inputs, n_outputs)
    if previous:
        hidden = previous.surrogate.committee.network.sizes[1:-1]
    check_size(Network((n_inputs, *hidden, n_outputs), structure.activation), len(rows.X))
    return hidden


def _settle_options(
    rows: Rows, pilots: Pilots, fixed: Logs | None, likelihood: str
) -> tuple[np.ndarray, Logs]:
    """The rows to set aside, and the columns to take logarithms of unless these are fixed."""

    def candidates(rows: Rows, sample: Rows) -> list[Logs]:
        return [fixed] if fixed else log_candidates(rows, sample)

    def refit(rows: Rows, sample: Rows) -> Pilot:
        return best_pilot(pilots, sample, candidates(rows, sample), student=likelihood == "student")

    sample = rows.take(pilots.sample(rows))
    set_aside, options = np.zeros(len(rows.X), dtype=bool), candidates(rows, sample)
    screening = likelihood == "auto" and len(rows.X) >= MIN_ROWS
    if not varies(sample.Y).any() or not (screening or options[1:]):
        return set_aside, options[0]
    pilot = refit(rows, sample)
    if screening:
        set_aside, pilot = find_outliers(rows, pilots, pilot, refit)
    return set_aside, fixed or pilot.scales.logs


def _shares(restarts: list[Restart], n_residuals: float, average: bool) -> np.ndarray:
    evidences = log_evidences(restarts)
    if not np.isfinite(evidences).any():
        raise ValueError(
            f"All {len(restarts)} restarts failed numerically. If scaling is None, the data may "
            "be too large or small to square: use scaling='standard'."
        )
    if average:
        return shares_by_evidence(evidences, n_residuals)
    return (np.arange(len(restarts)) == evidences.argmax()).astype(float)
