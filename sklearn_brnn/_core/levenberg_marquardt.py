"""Levenberg-Marquardt steps alternating with evidence updates, for a stack of restarts."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np

from .curvature import Complexity, Curvature, Precisions
from .evidence import Model, Temper
from .forms import curvature_at
from .problem import Point
from .stopping import EVIDENCE, GAMMA, MSE, Limits, stop_reasons

MIN_DAMPING = 1e-20
MAX_BEND = 0.75


class State(NamedTuple):
    """All that is needed to go on training. `hold` counts down the steps at fixed precisions."""

    weights: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray
    damping: float
    hold: int
    caution: float
    pooling: float
    reach: float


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


def resume(model: Model, states: Sequence[State]) -> Curvature:
    weights, alpha, beta, *_ = map(np.array, zip(*states, strict=True))
    point = Point(model.network, model.problem, weights)
    return curvature_at(point, Precisions(alpha, beta, model.row_weights(point, beta, 0.0)))


def trial_step(curvature: Curvature, damping: np.ndarray) -> tuple[Point, np.ndarray]:
    """A trial point, and the fall in F there as a share of the fall that H predicts.

    The step v solves (H + damping A) v = -gradient. Solving again with the residuals found
    at w + v bends it along the valley: geodesic acceleration, by a finite difference.
    """
    here, A = curvature.point, curvature.A
    solve = curvature.solver(damping)
    step = solve(here.residuals, here.weights)
    predicted = (step * (damping * A * step - curvature.gradient)).sum(axis=1) / 2
    trial = Point(here.network, here.problem, here.weights + step)
    before = curvature.objective(here)
    fall = before - curvature.objective(trial)
    poor = ~(fall > 0.75 * predicted)
    if poor.any():
        bend = solve(trial.residuals, trial.weights + damping * step)
        gentle = (A * bend**2).sum(axis=1) < MAX_BEND**2 * (A * step**2).sum(axis=1)
        bend[~(poor & gentle)] = 0
        if bend.any():
            bent = Point(here.network, here.problem, trial.weights + bend)
            bent_fall = before - curvature.objective(bent)
            trial, fall = choose(bent_fall >= fall, bent, trial), np.fmax(fall, bent_fall)
    return trial, np.where(predicted > 0, fall / predicted, 0)


def choose(mask: np.ndarray, first: Point, second: Point) -> Point:
    """The first point's restarts where the mask is set, and the second's elsewhere."""
    if mask.all() or not mask.any():
        return first if mask[0] else second
    weights = np.where(mask[:, None], first.weights, second.weights)
    return Point(first.network, first.problem, weights)


def descend(
    curvature: Curvature, damping: np.ndarray, growth: np.ndarray, damping_max: float
) -> tuple[Point, np.ndarray, np.ndarray]:
    """Try steps until a restart lowers its F, adapting the damping by Nielsen's rule.

    The others stay where they are and try again in the next iteration.
    """
    # In units of the signal-to-noise ratio, the damping need not follow beta as it grows.
    unit = curvature.point.problem.signal_to_noise(curvature.precisions.beta)
    while True:
        trial, gain = trial_step(curvature, (damping * unit)[:, None])
        accepted = gain > 0
        relief = np.maximum(1 / 3, 1 - (2 * gain - 1) ** 3)
        damping = np.maximum(damping * np.where(accepted, relief, growth), MIN_DAMPING)
        growth = np.where(accepted, 2.0, 2 * growth)
        if accepted.any() or (damping > damping_max).any():
            return choose(accepted, trial, curvature.point), damping, growth


def history_row(
    model: Model, curvature: Curvature, complexity: Complexity, damping: np.ndarray, seconds: float
) -> np.ndarray:
    """The history's columns, in order, for each restart."""
    point = curvature.point
    mse = model.problem.mse_in_own_units(point.residuals).mean(axis=1)
    return np.array([
        mse,
        mse * model.problem.n_residuals,
        (point.weights**2).sum(axis=1),
        complexity.output_gamma.sum(axis=1),
        np.exp(np.log(curvature.A).mean(axis=1)),
        np.exp(np.log(curvature.precisions.beta).mean(axis=1)),
        damping,
        np.linalg.norm(curvature.gradient, axis=1),
        model.log_evidence(curvature, complexity),
        np.full(len(mse), seconds),
    ])  # fmt: skip


@np.errstate(all="ignore")  # A restart that overflows is rejected or fails; it does not warn.
def train(
    model: Model,
    starts: Sequence[State],
    limits: Limits,
    on_iteration: Callable[[], object] | None = None,
) -> list[Restart]:
    """Train restarts side by side, each until its own stop."""
    began = perf_counter()
    curvature = resume(model, starts)
    complexity = curvature.complexity()
    damping = np.array([start.damping for start in starts])
    hold = np.array([start.hold for start in starts])
    tempers = np.array([[s.caution, s.pooling, s.reach] for s in starts]).T[..., None]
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
        temper, held = Temper(*tempers[:, running]), hold[running] > 0
        precisions = model.reestimate(point, curvature.precisions, complexity, temper, held)
        hold -= 1
        del curvature  # Free its matrices before the next ones are formed.
        curvature = curvature_at(point, precisions)
        complexity = curvature.complexity()

        row = history_row(model, curvature, complexity, damping[running], perf_counter() - began)
        history.append(np.full((len(row), len(starts)), np.nan))
        history[-1][:, running] = row
        if on_iteration:
            on_iteration()

        reasons = stop_reasons(history, hold, limits, model.problem.n_residuals)[running]
        going = reasons == ""
        for place in np.flatnonzero(~going):
            index = running[place]
            state = starts[index]._replace(
                weights=point.weights[place],
                alpha=precisions.alpha[place],
                beta=precisions.beta[place],
                damping=float(damping[index]),
                hold=int(hold[index]),
            )
            finished[index] = Restart(state, np.array(history)[..., index], str(reasons[place]))
        running = running[going]
        if running.size and not going.all():
            point = Point(model.network, model.problem, point.weights[going])
            curvature = curvature_at(point, Precisions(*(array[going] for array in precisions)))
            complexity = Complexity(*(array[going] for array in complexity))
    return [finished[index] for index in range(len(starts))]
