"""Restarts that are trained in legs, so that the time goes to those that matter.

After each leg the field is cut, a long table's rows may grow, and all stop if the predictions of
their average have settled. Legs are counted in iterations, so `n_jobs` cannot change the outcome.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.training import thinned
from .._options import Limits
from .._parallel import Workers
from . import tuning
from .data import Point
from .layers import Trace
from .levenberg_marquardt import Restart, State
from .restarts import log_evidences, shares_by_evidence, train_restarts
from .stopping import EVIDENCE, FAILED, OUTRUN, SECONDS, drift
from .task import Task

GOING = "max_iter"  # What ends a leg.


class Standing(NamedTuple):
    """Of the restarts' average: its `probed` predictions, and by output its expected errors.

    `noise` is the least mean squared error that new rows can have, and `error` adds the restarts'
    disagreement. `leverage` is gamma per residual.
    """

    probed: np.ndarray
    noise: np.ndarray
    error: np.ndarray
    leverage: float

    def moved_since(self, earlier: "Standing") -> float:
        """The squared change of the predictions, as a share of their squared error."""
        changes = np.mean((self.probed - earlier.probed) ** 2, axis=1)
        return float(np.mean(changes / self.error))


def _probes(task: Task) -> np.ndarray:
    """Points between the rows, since predictions at the rows themselves settle first."""
    inputs, rng = task.data.inputs, np.random.default_rng(0)
    start, end = inputs.T[rng.integers(inputs.shape[1], size=(2, tuning.PROBES))]
    return (start + tuning.PROBE_STEP * (end - start)).T


def _standing(task: Task, restarts: list[Restart], probes: np.ndarray) -> Standing:
    data, network = task.data, task.network
    shares = shares_by_evidence(log_evidences(restarts), data)
    restarts, shares = [restarts[i] for i in np.flatnonzero(shares)], shares[shares > 0]
    weights = np.array([restart.state.weights for restart in restarts])
    each = Trace(network, network.layers(weights), probes).outputs
    probed, residuals = (
        np.tensordot(shares, values, 1)
        for values in (each, Point(network, data, weights).residuals)
    )
    leverage = shares @ [restart.gamma for restart in restarts] / data.n_residuals
    squares = (data.weights * residuals**2).sum(axis=1) / np.maximum(data.seen.sum(axis=1), 1)
    noise = squares / max(1 - leverage, 1 / data.n_rows) + np.finfo(float).tiny
    return Standing(probed, noise, noise + shares @ ((each - probed) ** 2).mean(axis=2), leverage)


def _growing(task: Task) -> list[Task]:
    """The task on more and more of its rows."""
    tasks, n_rows = [task], task.data.n_rows
    while (n_rows := n_rows // tuning.GROWTH) >= tuning.ROWS_PER_WEIGHT * task.network.n_weights:
        tasks.insert(0, task.take(thinned(task.data.n_rows, n_rows)))
    return tasks


def _joined(earlier: Restart, leg: Restart) -> Restart:
    history = np.vstack([earlier.history, leg.history])
    history[len(earlier.history) :, SECONDS] += earlier.history[-1, SECONDS]
    return leg._replace(history=history)


class Race:
    """The networks earn no share in an output if their mean squared error is above its `bar`."""

    def __init__(self, task: Task, limits: Limits, workers: Workers, bar: np.ndarray) -> None:
        self.task, self.limits, self.workers, self.bar = task.hurried(), limits, workers, bar
        self.restarts: list[Restart] = []
        self.done = 0

    def run(self, starts: Sequence[State]) -> list[Restart]:
        *parts, whole = _growing(self.task)
        last_start, is_long = (
            tuning.LAST_GROWTH * self.limits.max_iter,
            whole.data.n_rows >= tuning.LONG_ROWS,
        )
        first_leg = tuning.WINDOW if is_long else tuning.HOLD[1]
        # A warm start has already seen the rows.
        parts = parts if first_leg < last_start and min(s.hold for s in starts) >= 0 else []
        self.restarts = self._train((parts or [whole])[0], starts, first_leg)
        self.done = min(first_leg, self.limits.max_iter)
        if is_long and self.done < self.limits.max_iter:
            self._mark(self._beaten_in_heats(), OUTRUN)
        for part in parts:
            self._compete(part, last_start)
        if parts:
            # The evidence of those that dropped out must be for the same rows as the others'.
            self._advance(whole, self._marked(OUTRUN), 1)
        self._compete(whole, self.limits.max_iter)
        if self.workers.on_restarts:
            self.workers.on_restarts(len(starts))
        best = int(log_evidences(self.restarts).argmax())
        if self.restarts[best].stop_reason == OUTRUN:
            self._mark([best], "tol")  # The others settled without passing it.
        return self.restarts

    def _marked(self, reason: str) -> list[int]:
        return [i for i, restart in enumerate(self.restarts) if restart.stop_reason == reason]

    def _mark(self, indices: Sequence[int], reason: str) -> None:
        for index in indices:
            self.restarts[index] = self.restarts[index]._replace(stop_reason=reason)

    def _train(self, task: Task, states: Sequence[State], length: int) -> list[Restart]:
        """On a part of the rows, nothing but a failure is final."""
        limits = self.limits._replace(
            max_iter=min(length, max(self.limits.max_iter - self.done, 1))
        )
        quiet = self.workers._replace(on_restarts=None)
        if task is self.task:
            return train_restarts(task, states, limits, quiet)
        legs = train_restarts(task, states, limits._replace(mse_goal=0), quiet)
        for index, leg in enumerate(legs):
            state = leg.state._replace(damping=min(leg.state.damping, 1.0))
            legs[index] = leg if leg.stop_reason == FAILED else Restart(state, leg.history, GOING)
        return legs

    def _advance(self, task: Task, indices: list[int], length: int) -> None:
        states = [self.restarts[index].state for index in indices]
        for index, leg in zip(
            indices, self._train(task, states, length) if states else [], strict=True
        ):
            if self.restarts[index].stop_reason == OUTRUN and leg.stop_reason != FAILED:
                leg = leg._replace(stop_reason=OUTRUN)
            self.restarts[index] = _joined(self.restarts[index], leg)

    def _compete(self, task: Task, last: float) -> None:
        """Legs on these rows, until the predictions settle or the iterations reach `last`."""
        probes, n_residuals, is_whole = _probes(self.task), task.data.n_residuals, task is self.task
        began, before = self.done, _standing(task, self._field(), probes)
        while (going := self._marked(GOING)) and self.done < last:
            length = max(tuning.WINDOW, int(tuning.LEG_GROWTH * (self.done - began)))
            self._advance(task, going, length)
            self.done += length
            now, going = _standing(task, self._field(), probes), self._marked(GOING)
            if is_whole:
                settled = now.moved_since(before) < tuning.SETTLED * self.limits.tol
            else:
                settled = np.mean(now.noise / before.noise) > 1 - tuning.SLOW_GAIN
            if is_whole and any(
                self.restarts[index].state.hold > -tuning.WINDOW for index in going
            ):
                before = now  # Nothing can be judged until all precisions have adapted.
                continue
            if is_whole:
                for index in going:
                    recent = self.restarts[index].history[began:]
                    calm = (
                        len(recent) >= 2 * tuning.WINDOW
                        and drift(recent, n_residuals) < self.limits.tol
                    )
                    self._mark([index] * bool(settled or calm), "tol")
            dropped = (
                self._behind(task, now, before)
                if is_whole and self.done < self.limits.max_iter
                else []
            )
            self._mark(dropped, OUTRUN)
            if settled:
                return
            before = _standing(task, self._field(), probes) if dropped else now

    def _field(self) -> list[Restart]:
        return [restart for restart in self.restarts if restart.stop_reason != OUTRUN]

    def _beaten_in_heats(self) -> list[int]:
        """Early on, any score favours some boldness. So each restart meets only the most alike."""
        going = sorted(self._marked(GOING), key=lambda index: self.restarts[index].state.caution)
        heats = list(zip(going[::2], going[1::2], strict=False))[
            : max(len(going) - tuning.FEWEST_KEPT, 0)
        ]
        return [max(heat, key=lambda index: self.restarts[index].mse) for heat in heats]

    def _behind(self, task: Task, now: Standing, before: Standing) -> list[int]:
        """Running restarts that are far behind the best, or too many, or all behind the `bar`."""
        field = [
            i for i, each in enumerate(self.restarts) if each.stop_reason not in (OUTRUN, FAILED)
        ]
        evidences = np.array([self.restarts[index].history[-1, EVIDENCE] for index in field])
        n_kept = max(
            np.count_nonzero(shares_by_evidence(evidences, task.data)),
            tuning.FEWEST_KEPT,
        )
        hoped = now.noise * np.minimum(now.noise / before.noise, 1) ** tuning.HOPED_LEGS
        if (hoped > self.bar).all():
            n_kept = 1
        behind = {field[place] for place in np.argsort(-evidences, kind="stable")[n_kept:]}
        return sorted(behind.intersection(self._marked(GOING)))
