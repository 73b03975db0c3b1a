"""Restarts that are trained in legs, so that the time goes to those that matter.

After each leg the field is cut, a long table's rows may grow, and all stop if the predictions of
their average have settled. Legs are counted in iterations, so `n_jobs` cannot change the outcome.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .._data.training import thinned
from .._options import Limits
from .._parallel import Workers
from . import tuning
from .levenberg_marquardt import Restart, State
from .restarts import log_evidences, shares_by_evidence, train_restarts
from .standing import Standing, probes_of, standing_of
from .stopping import FAILED, OUTRUN, SECONDS, drift
from .task import Task

GOING = "max_iter"  # What ends a leg.


def is_worth_racing(task: Task, bar: np.ndarray) -> bool:
    """On few rows a restart may leave a plateau late. Without processes, the fit hangs on that."""
    return task.data.n_rows >= tuning.LONG_ROWS or bool(np.isfinite(bar).any())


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
        self.probes, self.is_long = probes_of(task), task.data.n_rows >= tuning.LONG_ROWS
        self.restarts: list[Restart] = []
        self.done = 0

    def run(self, starts: Sequence[State]) -> list[Restart]:
        *parts, whole = _growing(self.task)
        max_iter = self.limits.max_iter
        self.done = min(tuning.WINDOW if self.is_long else tuning.HOLD[1], max_iter)
        last_growth = int(tuning.LAST_GROWTH * max_iter)
        is_warm = any(start.hold < 0 for start in starts)
        parts = [] if is_warm or self.done > last_growth else parts
        self.restarts = self._train([*parts, whole][0], starts, self.done)
        if self.is_long and self.done < max_iter:
            self._mark(self._beaten_in_heats(), OUTRUN)
        for part in parts:
            self._on_part(part, last_growth)
        if parts and (outrun := self._marked(OUTRUN)):
            self._advance(whole, outrun, 1)  # Their evidence must be for all rows too.
            self._mark([i for i in outrun if self.restarts[i].stop_reason != FAILED], OUTRUN)
        self._on_all_rows()
        if self.workers.on_restarts:
            self.workers.on_restarts(len(starts))
        best = int(log_evidences(self.restarts).argmax())
        if self.restarts[best].stop_reason == OUTRUN:
            self._mark([best], GOING if self._marked(GOING) else "tol")  # It ends as the others do.
        return self.restarts

    def _on_part(self, part: Task, last: int) -> None:
        """For as long as the error falls quickly."""
        for now, before in self._legs(part, last):
            if np.mean(now.noise / before.noise) > 1 - tuning.SLOW_GAIN:
                return
            if self.done >= tuning.LATE:
                self._mark(self._behind(now, before), OUTRUN)

    def _on_all_rows(self) -> None:
        began, tol, n_residuals = self.done, self.limits.tol, self.task.data.n_residuals
        for now, before in self._legs(self.task, self.limits.max_iter):
            if self.done == self.limits.max_iter:
                return  # A leg that the limit cut short would look settled.
            going = self._marked(GOING)
            if any(self.restarts[index].state.hold > -tuning.WINDOW for index in going):
                continue  # Nothing can be judged until all precisions have adapted.
            settled = now.moved_since(before) < tuning.SETTLED * tol
            for index in going:
                # A slow cycle shows only over several legs.
                recent = self.restarts[index].history[began:]
                if settled or (len(recent) > tuning.PATIENCE and drift(recent, n_residuals) < tol):
                    self._mark([index], "tol")
            self._mark(self._behind(now, before), OUTRUN)

    def _legs(self, task: Task, last: int) -> Iterator[tuple[Standing, Standing]]:
        """The standing after each leg and before it, while any restart runs, up to `last`."""
        began, field, now = self.done, [], None
        while (going := self._marked(GOING)) and self.done < last:
            before = now if now and field == self._field() else self._standing(task)
            length = max(tuning.WINDOW, int(tuning.LEG_GROWTH * (self.done - began)))
            self._advance(task, going, length := min(length, last - self.done))
            self.done += length
            field, now = self._field(), self._standing(task)
            yield now, before

    def _beaten_in_heats(self) -> list[int]:
        """Early on, any score favours some boldness. So each restart meets only the most alike."""
        going = sorted(self._marked(GOING), key=lambda index: self.restarts[index].state.caution)
        heats = list(zip(going[::2], going[1::2], strict=False))
        heats = heats[: max(len(going) - tuning.FEWEST_KEPT, 0)]
        return [max(heat, key=lambda index: self.restarts[index].mse) for heat in heats]

    def _behind(self, now: Standing, before: Standing) -> list[int]:
        """Running restarts that are far behind the best, or all but it if it is behind the bar."""
        field = self._field()
        evidences = log_evidences([self.restarts[index] for index in field])
        with_a_share = np.count_nonzero(shares_by_evidence(evidences, self.task.data))
        n_kept = max(with_a_share, tuning.FEWEST_KEPT)
        if self.is_long and self.done >= tuning.LATE:
            n_kept = tuning.KEPT_LATE
        if (
            now.noise * np.minimum(now.noise / before.noise, 1) ** tuning.HOPED_LEGS > self.bar
        ).all():
            n_kept = 1
        behind = {field[place] for place in np.argsort(-evidences, kind="stable")[n_kept:]}
        return sorted(behind.intersection(self._marked(GOING)))

    def _standing(self, task: Task) -> Standing:
        return standing_of(task, [self.restarts[index] for index in self._field()], self.probes)

    def _field(self) -> list[int]:
        return [i for i, restart in enumerate(self.restarts) if restart.stop_reason != OUTRUN]

    def _marked(self, reason: str) -> list[int]:
        return [i for i, restart in enumerate(self.restarts) if restart.stop_reason == reason]

    def _mark(self, indices: Sequence[int], reason: str) -> None:
        for index in indices:
            self.restarts[index] = self.restarts[index]._replace(stop_reason=reason)

    def _advance(self, task: Task, indices: list[int], length: int) -> None:
        legs = self._train(task, [self.restarts[index].state for index in indices], length)
        for index, leg in zip(indices, legs, strict=True):
            self.restarts[index] = _joined(self.restarts[index], leg)

    def _train(self, task: Task, states: Sequence[State], length: int) -> list[Restart]:
        """On a part of the rows, nothing but a failure is final."""
        limits, quiet = (
            self.limits._replace(max_iter=length),
            self.workers._replace(on_restarts=None),
        )
        if task is self.task:
            return train_restarts(task, states, limits, quiet)
        legs = train_restarts(task, states, limits._replace(tol=0, mse_goal=0), quiet)
        for index, leg in enumerate(legs):
            state = leg.state._replace(damping=min(leg.state.damping, 1.0))
            legs[index] = leg if leg.stop_reason == FAILED else Restart(state, leg.history, GOING)
        return legs
