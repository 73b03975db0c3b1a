"""Levenberg-Marquardt steps alternating with evidence updates, for a stack of restarts."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from .._options import Limits
from . import tuning
from .curvature import Complexity, Curvature, Precisions
from .data import Point
from .forms import curvature_at
from .stopping import EVIDENCE, GAMMA, MSE, stop_reasons
from .task import Task

MIN_DAMPING = 1e-20


class State(NamedTuple):
    """All that is needed to go on training. `hold` counts down the steps at fixed precisions.

    With groups or slopes, `variances` is ([offsets, slopes], outputs).
    """

    weights: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray
    damping: float
    hold: int
    caution: float
    variances: np.ndarray | None = None


class Restart(NamedTuple):
    """A finished restart. Its history is (iterations, columns)."""

    state: State
    history: np.ndarray
    stop_reason: str

    @property
    def log_evidence(self) -> float:
        return float(self.history[-1, EVIDENCE])

    @property
    def gamma(self) -> float:
        return float(self.history[-1, GAMMA])

    @property
    def mse(self) -> float:
        return float(self.history[-1, MSE])


def resume(task: Task, states: Sequence[State], left_out: np.ndarray | None = None) -> Curvature:
    weights, alpha, beta, *_, variances = map(np.array, zip(*states, strict=True))
    point, given = Point(task.network, task.data, weights), task.data.weights
    given = np.broadcast_to(given, (len(states), *given.shape))
    if left_out is not None:
        given = given * ~left_out[:, None]
    row_weights = task.likelihood.row_weights(point, beta, given, 0.0)
    precisions = Precisions(alpha, beta, row_weights, variances if variances.ndim > 1 else None)
    return curvature_at(point, precisions)


def trial_step(curvature: Curvature, damping: np.ndarray) -> tuple[Point, np.ndarray]:
    """A trial point, and the fall in F there as a share of the fall that H predicts.

    The step v solves (H + damping A) v = -gradient. Solving again with the residuals found
    at w + v bends it along the valley: geodesic acceleration, by a finite difference.
    """
    here, A = curvature.point, curvature.A
    solve = curvature.solver(damping)
    step = solve(here.residuals, here.weights)
    predicted = (step * (damping * A * step - curvature.gradient)).sum(axis=1) / 2
    trial = Point(here.network, here.data, here.weights + step)
    before = curvature.objective(here)
    fall = np.fmax(before - curvature.objective(trial), -np.inf)  # Where F has no value.
    poor = ~(fall > 0.75 * predicted)
    if poor.any():
        bend = solve(trial.residuals, trial.weights + damping * step)
        gentle = (A * bend**2).sum(axis=1) < tuning.MAX_BEND**2 * (A * step**2).sum(axis=1)
        bend[~(poor & gentle)] = 0
        if bend.any():
            bent = Point(here.network, here.data, trial.weights + bend)
            bent_fall = before - curvature.objective(bent)
            trial, fall = choose(bent_fall >= fall, bent, trial), np.fmax(fall, bent_fall)
    return trial, np.where(predicted > 0, fall / predicted, 0)


def choose(mask: np.ndarray, first: Point, second: Point) -> Point:
    """The first point's restarts where the mask is set, and the second's elsewhere."""
    if mask.all() or not mask.any():
        return first if mask[0] else second
    weights = np.where(mask[:, None], first.weights, second.weights)
    return Point(first.network, first.data, weights)


def descend(
    curvature: Curvature, damping: np.ndarray, growth: np.ndarray, damping_max: float
) -> tuple[Point, np.ndarray, np.ndarray]:
    """Try steps until a restart lowers its F, adapting the damping by Nielsen's rule.

    The others stay where they are and try again in the next iteration.
    """
    # In units of the signal-to-noise ratio, the damping need not follow beta as it grows.
    unit = curvature.point.data.signal_to_noise(curvature.precisions.beta)
    while True:
        trial, gain = trial_step(curvature, (damping * unit)[:, None])
        accepted = gain > 0
        relief = np.maximum(1 / 3, 1 - (2 * gain - 1) ** 3)
        damping = np.maximum(damping * np.where(accepted, relief, growth), MIN_DAMPING)
        growth = np.where(accepted, 2.0, 2 * growth)
        if accepted.any() or (damping > damping_max).any():
            return choose(accepted, trial, curvature.point), damping, growth


def history_row(
    task: Task, curvature: Curvature, complexity: Complexity, damping: np.ndarray, seconds: float
) -> np.ndarray:
    """The history's columns, in order, for each restart."""
    point = curvature.point
    mse = task.own_mse(curvature.unshared(point.residuals)[..., : task.data.n_sites]).mean(axis=1)
    return np.array([
        mse,
        mse * task.data.n_values,
        (point.weights**2).sum(axis=1),
        complexity.column_gamma.sum(axis=1),
        np.exp(np.log(curvature.precisions.alpha)[:, point.network.column_of_weight].mean(axis=1)),
        np.exp(np.log(curvature.precisions.beta).mean(axis=1)),
        damping,
        np.linalg.norm(curvature.gradient, axis=1),
        task.log_evidence(curvature, complexity),
        np.full(len(mse), seconds),
    ])  # fmt: skip


def _of_restarts(arrays: Any, chosen: Any) -> Any:
    return arrays._make(None if array is None else array[chosen] for array in arrays)


@np.errstate(all="ignore")  # A restart that overflows is rejected or fails; it does not warn.
def train(
    task: Task,
    starts: Sequence[State],
    limits: Limits,
    left_out: np.ndarray | None = None,
    on_iteration: Callable[[], object] | None = None,
) -> list[Restart]:
    """Train restarts side by side, each until its own stop. `left_out` masks rows of each."""
    began = perf_counter()
    curvature = resume(task, starts, left_out)
    complexity = curvature.complexity()
    damping = np.array([start.damping for start in starts])
    hold = np.array([start.hold for start in starts])
    caution = np.array([[start.caution] for start in starts])
    growth = np.full(len(starts), 2.0)
    running = np.arange(len(starts))
    history: list[np.ndarray] = []
    finished = {}

    while running.size:
        point, damping[running], growth[running] = descend(
            curvature, damping[running], growth[running], limits.damping_max
        )
        # A restart that has converged for its held precisions is released, with fresh damping.
        stuck = (hold >= 0) & (damping > limits.damping_max)
        hold[stuck], damping[stuck], growth[stuck] = 0, min(1.0, limits.damping_max), 2.0
        precisions = task.reestimate(
            point, curvature, complexity, caution[running], hold[running] > 0
        )
        hold -= 1
        del curvature  # Free its matrices before the next ones are formed.
        curvature = curvature_at(point, precisions)
        complexity = curvature.complexity()

        row = history_row(task, curvature, complexity, damping[running], perf_counter() - began)
        history.append(np.full((len(row), len(starts)), np.nan))
        history[-1][:, running] = row
        if on_iteration:
            on_iteration()

        reasons = stop_reasons(history, hold, limits, task.data.n_residuals)[running]
        going = reasons == ""
        for place in np.flatnonzero(~going):
            index = running[place]
            state = starts[index]._replace(
                weights=point.weights[place],
                alpha=precisions.alpha[place],
                beta=precisions.beta[place],
                damping=float(damping[index]),
                hold=int(hold[index]),
                variances=_of_restarts(precisions, place).variances,
            )
            finished[index] = Restart(state, np.array(history)[..., index], str(reasons[place]))
        running = running[going]
        if running.size and not going.all():
            point = Point(task.network, task.data, point.weights[going])
            curvature = curvature_at(point, _of_restarts(precisions, going))
            complexity = _of_restarts(complexity, going)
    return [finished[index] for index in range(len(starts))]
