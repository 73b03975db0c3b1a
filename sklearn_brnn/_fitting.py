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
from ._logarithms import requested_logs
from ._outliers import confirm_outliers, log_density_as_outliers
from ._pilots import PILOT_RESTARTS, PILOT_UNITS, Pilots
from ._plan import Plan, make_plan
from ._rows import Rows, merge_rows
from ._scaling import Scales, fit_scales
from ._surrogate import Surrogate

UNFINISHED_DRIFT = 0.05
MAX_WIDENING = 4.0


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


class Training(NamedTuple):
    """How to train, as opposed to what."""

    runner: Runner
    limits: Limits
    damping: float
    average: bool
    seed: int


def fit_model(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    structure: Structure,
    previous: Fit | None,
    training: Training,
) -> Fit:
    """Go on from `previous` if it can describe these rows, and otherwise start afresh."""
    rows, places = merge_rows(X, y.reshape(len(y), -1), weights)
    digest = rows.digest()
    if previous and not _can_continue(previous, structure, rows, digest):
        previous = None
    same_rows = bool(previous and previous.rows_digest == digest)

    def train(plan: Plan) -> Fit:
        kept = rows.without(plan.set_aside)
        scales, model = _build_model(kept, plan, structure, previous)
        restarts = _train_restarts(model, structure.n_restarts, previous, same_rows, training)
        to_own_units = scales.log_jacobian(kept).sum()
        to_own_units += log_density_as_outliers(rows, plan.set_aside)
        for restart in restarts:
            restart.history[:, EVIDENCE] += to_own_units
        shares = _shares(restarts, model.problem.n_residuals, training.average)
        committee, assessment = form_committee(model, restarts, shares, training.runner.n_jobs)
        equation = build_equation(committee, scales)
        slopes = mean_square_slopes(lambda X: scales.slopes(equation.network_gradient(X)), kept)
        gaps = find_gaps(model.problem.inputs[:-1], model.problem.target_variance, slopes)
        diagnostics = diagnose(equation, scales, assessment, rows, plan.set_aside, X, places)
        return Fit(
            structure, Surrogate(scales, committee, gaps), restarts, shares, diagnostics,
            model.problem.n_residuals, digest, plan.set_aside, flat=y.ndim == 1,
        )  # fmt: skip

    hidden, logs = structure.hidden_layer_sizes, requested_logs(rows, structure.log_scale)
    if previous:
        hidden, logs = (
            previous.surrogate.committee.network.sizes[1:-1],
            previous.surrogate.scales.logs,
        )
        if same_rows:
            return train(Plan(hidden, logs, previous.rows_set_aside))
    units = min(hidden[0], PILOT_UNITS) if hidden else PILOT_UNITS
    n_restarts = min(structure.n_restarts, PILOT_RESTARTS)
    pilots = Pilots(units, n_restarts, structure.activation, training.seed, training.runner.n_jobs)
    plan = make_plan(rows, pilots, hidden, logs, structure.likelihood)
    fit = train(plan)
    # The pilots are small and hasty, so the full model has the last word on their outliers.
    confirmed = confirm_outliers(rows, plan.set_aside, fit.surrogate)
    return fit if (confirmed == plan.set_aside).all() else train(plan._replace(set_aside=confirmed))


def _can_continue(previous: Fit, structure: Structure, rows: Rows, digest: str) -> bool:
    inputs, targets = previous.surrogate.scales
    if not (previous.structure == structure and inputs.suits(rows.X) and targets.suits(rows.Y)):
        return False
    # Scales and weights that come from a small corner of the data are a bad start.
    new, old = np.ptp(rows.X, axis=0), np.ptp(previous.diagnostics.input_range, axis=0)
    return previous.rows_digest == digest or bool((new <= MAX_WIDENING * old)[inputs.used].all())


def _build_model(
    kept: Rows, plan: Plan, structure: Structure, previous: Fit | None
) -> tuple[Scales, Model]:
    student = structure.likelihood == "student"
    if previous:
        scales = previous.surrogate.scales
    else:
        scales = fit_scales(kept, structure.scaling, plan.logs, student=student)
    network, problem = scales.network(plan.hidden, structure.activation), scales.problem(kept)
    ard, shared_noise = structure.prior == "ard", structure.noise == "shared"
    return scales, Model(network, problem, ard, shared_noise, student)


def _train_restarts(
    model: Model, n_restarts: int, previous: Fit | None, same_rows: bool, training: Training
) -> list[Restart]:
    starts = [draw_start(model, i, training.seed, training.damping) for i in range(n_restarts)]
    for index, old in enumerate(previous.restarts if previous else []):
        if old.stop_reason != FAILED:
            starts[index] = carry_on(model, old, starts[index], same_rows)
    return training.runner.train([(model, starts)], training.limits)[0]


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
