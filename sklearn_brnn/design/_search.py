"""Picking a batch, one run after another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._blocks import by_blocks
from . import tuning
from ._criteria import Aim, Criterion, Improvement, Learning, likely, trimmed
from ._pool import Pool, Space


class Request(NamedTuple):
    """`targets` starts with the one that is aimed at. `limits` is (2, targets).

    `chance` gives each row's chance of running, rather than failing.
    """

    space: Space
    n: int
    targets: list[int]
    limits: np.ndarray
    seed: int
    chance: Callable[[np.ndarray], np.ndarray]

    def draws(self, read: np.ndarray, count: int, *, noisy: bool = False) -> np.ndarray:
        return self.space.surrogate.draws(read, self.targets, count, self.seed, noisy=noisy)

    def aim(self, read: np.ndarray) -> Aim:
        predicted = self.space.surrogate.predict(read)[:, self.targets]
        typical = np.median(predicted, axis=0)
        spread = np.abs(predicted - typical).mean(axis=0)
        return Aim(self.limits, typical, np.where(spread > 0, spread, 1))

    def shortlist(self, pool: Pool, score: Callable[[np.ndarray], np.ndarray]) -> Pool:
        """Of a long list, the new rows that score highest on their own."""
        if len(pool.rows) <= tuning.MOST_ROWS:
            return pool
        may_run = self.chance(pool.read) >= tuning.SAFE
        order = np.lexsort([by_blocks(score, pool.read), may_run, self.space.is_new(pool)])
        return pool.take(np.sort(order[-tuning.MOST_ROWS :]))

    def with_pending(self, pool: Pool) -> tuple[Pool, np.ndarray]:
        """The pool after the pending runs, and a mask of its rows that may be picked."""
        pool = self.space.pending + pool if self.space.pending else pool
        return pool, self.space.is_new(pool)

    def pick(
        self, pool: Pool, is_open: np.ndarray, chance: np.ndarray, criterion: Criterion
    ) -> tuple[list, list]:
        """The chosen rows, and the best alternatives to each."""
        space, elites = self.space, []
        chosen: list[int] = []
        n_pending = len(space.pending.rows) if space.pending else 0
        spacing, distances = space.spacing(self.n + n_pending), np.full(len(is_open), np.inf)
        for row in range(n_pending + self.n):
            if row >= n_pending:
                allowed = is_open & (distances > 0)
                if not allowed.any():
                    raise ValueError(
                        f"n={self.n} runs were asked for, but only {len(chosen)} of the allowed "
                        "rows have not been run and are not pending."
                    )
                number = len(space.runs) + n_pending + len(chosen) + 1
                least = tuning.SAFE if number % tuning.BOLD_EVERY else tuning.BOLD
                gains, safety = criterion.gains(chance), np.minimum(chance, least)
                order = np.lexsort([distances, gains, distances >= spacing, safety, allowed])[::-1]
                elites.append(order[: tuning.ELITE])
                chosen.append(row := order[0])
            criterion.take(row)
            distances = np.minimum(distances, space.distances(pool.unit, pool.unit[row]))
            distances[row] = 0
        return chosen, elites


def learn(request: Request, pool: Pool, level: float | None) -> Pool:
    """Runs that make the model better within the limits: everywhere, or near one level."""
    rng = np.random.default_rng(request.seed)
    pool = request.shortlist(pool, lambda read: rng.random(len(read)))
    aim, (pool, is_open) = request.aim(pool.read), request.with_pending(pool)
    draws = request.draws(pool.read, tuning.LEARNING_DRAWS)
    # Fewer draws are the first of the same functions, so the difference is the noise alone.
    noisy = request.draws(pool.read, tuning.NOISE_DRAWS, noisy=True)
    noise = np.mean(((noisy - draws[..., : tuning.NOISE_DRAWS]) / aim.spread[:, None]) ** 2, axis=2)
    weights = _chance_of_least(aim.violation(draws))
    scaled = (trimmed(draws) - aim.typical[:, None]) / aim.spread[:, None]
    if level is not None:
        scaled, noise = scaled[:, :1], noise[:, :1]
        weights *= _chance_of_crossing(draws[:, 0] - level)
    chance = request.chance(pool.read)  # What cannot be run need not be known either.
    return pool.take(
        request.pick(pool, is_open, chance, Learning(scaled, noise, weights * chance))[0]
    )


def _chance_of_least(violation: np.ndarray) -> np.ndarray:
    """That a row is within the limits or, in a draw that has no such row, closest to them."""
    return (violation <= violation.min(axis=0)).mean(axis=1)


def _chance_of_crossing(offsets: np.ndarray) -> np.ndarray:
    """That a row is on the other side of the level than it seems, or among the closest to it."""
    above, sizes = (offsets > 0).mean(axis=1), np.abs(offsets)
    closest = sizes <= np.quantile(sizes, tuning.CLOSEST, axis=0)
    return np.minimum(above, 1 - above) + closest.mean(axis=1)


def optimize(request: Request, pool: Pool, sign: int, rounds: int) -> Pool:
    """Runs that raise sign * target within the limits. Each round adds rows near the best."""
    space, aim, rng = request.space, request.aim(pool.read), np.random.default_rng(request.seed)

    def merits_at(read: np.ndarray) -> np.ndarray:
        return aim.merit(trimmed(request.draws(read, tuning.OPTIMIZING_DRAWS)), sign)

    def promise(read: np.ndarray) -> np.ndarray:
        return np.quantile(merits_at(read), tuning.HOPEFUL, axis=1)

    runs = _runs_to_beat(request, pool, aim, sign)
    pool, is_open = request.with_pending(request.shortlist(pool, promise))
    merits, chance = merits_at(pool.read), request.chance(pool.read)
    best = merits_at(runs).max(axis=0) if len(runs) else merits.min(axis=0)
    for rounds_left in range(rounds, -1, -1):
        criterion = Improvement(merits, best, cashes_in=request.n > 1)
        chosen, elites = request.pick(pool, is_open, chance, criterion)
        if rounds_left:
            # No row so far may improve on the runs. Then the most promising ones lead the way.
            leaders = np.lexsort([-likely(merits), chance < tuning.SAFE])[: tuning.ELITE]
            near = space.at(space.region.moved(*_steps_from(pool.unit[[leaders, *elites]], rng)))
            pool, is_open = pool + near, np.append(is_open, space.is_new(near))
            merits = np.vstack([merits, merits_at(near.read)])
            chance = np.append(chance, request.chance(near.read))
    return pool.take(chosen)


def _runs_to_beat(request: Request, pool: Pool, aim: Aim, sign: int) -> np.ndarray:
    """The best of those that gave the target. One that failed or is not allowed sets no mark."""
    space, regressor = request.space, request.space.surrogate.regressor
    if not len(space.runs):
        return space.runs
    measured = regressor.y_train_.reshape(len(space.runs), -1)[:, request.targets[0]]
    runs = space.runs[~np.isnan(measured) & ~regressor.outliers_ & space.runs_among(pool)]
    if not len(runs):
        return runs
    predicted = request.space.surrogate.predict(runs)[:, request.targets, None]
    return runs[np.argsort(-aim.merit(predicted, sign)[:, 0])[: tuning.MOST_ROWS]]


def _steps_from(elites: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends, from (groups, points best first, inputs).

    Steps between good points follow a ridge.
    """
    n_groups, n_points, n_inputs = elites.shape
    count = tuning.LOCAL_POINTS
    elites, group = np.nan_to_num(elites, nan=0.5), np.arange(count) % n_groups
    start = elites[group, np.minimum(rng.geometric(0.5, count), n_points) - 1]
    a, b = elites[group, rng.integers(n_points, size=(2, count))]
    sizes = rng.permutation(np.geomspace(*tuning.STEPS, count))[:, None]
    # Leaving some inputs alone keeps a point on the faces of the box that it has reached.
    free = sizes * rng.standard_normal((count, n_inputs)) * (rng.random((count, n_inputs)) < 0.7)
    return start, start + np.where(
        rng.random((count, 1)) < 0.5, free, (a - b) * rng.random((count, 1))
    )
