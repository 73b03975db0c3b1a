"""Picking a batch, one run after another."""

from collections.abc import Callable

import numpy as np

from .._blocks import by_blocks
from . import tuning
from ._criteria import Criterion, Improvement, Learning, trimmed
from ._merit import Merit, spread_of
from ._pool import Pool, Space
from ._request import Request


def _shortlist(request: Request, pool: Pool, score: Callable[[np.ndarray], np.ndarray]) -> Pool:
    """Of a long list, the new rows that score highest on their own."""
    if len(pool.rows) <= tuning.MOST_ROWS:
        return pool
    may_run = request.chance(pool.read) >= tuning.SAFE
    order = np.lexsort([by_blocks(score, pool.read), may_run, request.space.is_new(pool)])
    return pool.take(np.sort(order[-tuning.MOST_ROWS :]))


def _with_pending(space: Space, pool: Pool) -> tuple[Pool, np.ndarray]:
    """The pool after the pending runs, and a mask of its rows that may be picked."""
    pool = space.pending + pool if space.pending else pool
    return pool, space.is_new(pool)


def _pick(
    request: Request, pool: Pool, is_open: np.ndarray, chance: np.ndarray, criterion: Criterion
) -> np.ndarray:
    """For each run, the chosen row and then the best alternatives."""
    space, n = request.space, request.n
    elites: list[np.ndarray] = []
    n_pending = len(space.pending.rows) if space.pending else 0
    spacing, distances = space.spacing(n + n_pending), np.full(len(is_open), np.inf)
    for row in range(n_pending + n):
        if row >= n_pending:
            allowed = is_open & (distances > 0)
            if not allowed.any():
                raise ValueError(
                    f"n={n} runs were asked for, but only {len(elites)} of the allowed rows have "
                    "not been run and are not pending."
                )
            least = tuning.SAFE if (len(space.runs) + row + 1) % tuning.BOLD_EVERY else tuning.BOLD
            gains, safety = criterion.gains(chance), np.minimum(chance, least)
            apart = (distances >= spacing) | criterion.may_be_close()
            order = np.lexsort([distances, gains, apart, safety, allowed])[::-1]
            elites.append(order[: tuning.ELITE])
            row = order[0]
        criterion.take(row)
        distances = np.minimum(distances, space.distances(pool.unit, pool.unit[row]))
        distances[row] = 0
    return np.array(elites)


def learn(request: Request, pool: Pool, level: float | None) -> Pool:
    """Runs that make the model better within the limits: everywhere, or near one level."""
    rng = np.random.default_rng(request.seed)
    pool = _shortlist(request, pool, lambda read: rng.random(len(read)))
    spread = spread_of(request.predicted(pool.read))
    pool, is_open = _with_pending(request.space, pool)
    draws = request.draws(pool.read, tuning.LEARNING_DRAWS)
    # Fewer draws are the first of the same functions, so the difference is the noise alone.
    noisy = request.draws(pool.read, tuning.NOISE_DRAWS, noisy=True)
    noise = np.mean(((noisy - draws[..., : tuning.NOISE_DRAWS]) / spread) ** 2, axis=2)
    weights = _chance_of_least(request.aims.violation(draws, spread))
    scaled = trimmed(draws) / spread
    if level is not None:
        scaled, noise = scaled[:, :1], noise[:, :1]
        weights *= _chance_of_crossing(draws[:, 0] - level)
    chance = request.chance(pool.read)  # What cannot be run need not be known either.
    criterion = Learning(scaled, noise, weights * chance)
    return pool.take(_pick(request, pool, is_open, chance, criterion)[:, 0])


def _chance_of_least(violation: np.ndarray) -> np.ndarray:
    """That a row is within the limits or, in a draw that has no such row, closest to them."""
    return (violation <= violation.min(axis=0)).mean(axis=1)


def _chance_of_crossing(offsets: np.ndarray) -> np.ndarray:
    """That a row is on the other side of the level than it seems, or among the closest to it."""
    above, sizes = (offsets > 0).mean(axis=1), np.abs(offsets)
    closest = sizes <= np.quantile(sizes, tuning.CLOSEST, axis=0)
    return np.minimum(above, 1 - above) + closest.mean(axis=1)


def optimize(request: Request, pool: Pool, rounds: int) -> Pool:
    """Runs that improve on the best within the limits. Each round adds rows near those picked."""
    space, rng = request.space, np.random.default_rng(request.seed)
    runs, pool = _runs_to_beat(request, pool), request.with_ends(pool) if rounds else pool
    merit = Merit(request.aims, request.predicted(np.vstack([pool.read, runs])))

    count = tuning.OPTIMIZING_DRAWS
    count = tuning.FIELD_DRAWS if len(request.aims.targets) > tuning.FIELD_TARGETS else count

    def merits_at(read: np.ndarray) -> np.ndarray:
        return merit(request.draws(read, count))

    def promise(read: np.ndarray) -> np.ndarray:
        return Improvement(merits_at(read), best).gains(np.ones(len(read)))

    if len(runs):
        best = by_blocks(lambda read: merits_at(read).max(axis=0)[None], runs).max(axis=0)
    else:
        best = merits_at(pool.read[: tuning.MOST_ROWS]).min(axis=0)
    pool, is_open = _with_pending(space, _shortlist(request, pool, promise))
    merits, chance = merits_at(pool.read), request.chance(pool.read)
    for rounds_left in range(rounds, -1, -1):
        elites = _pick(request, pool, is_open, chance, Improvement(merits, best))
        if rounds_left:
            near = space.near(pool.unit[elites], tuning.LOCAL_POINTS, rng)
            pool, is_open = pool + near, np.append(is_open, space.is_new(near))
            merits = np.vstack([merits, merits_at(near.read)])
            chance = np.append(chance, request.chance(near.read))
    return pool.take(elites[:, 0])


def spread_over_unknowns(request: Request, batch: Pool) -> Pool:
    """The model is blind to an input that the runs never varied, so a batch's values are chance.

    Each run takes instead the allowed ones that are least crowded by the runs before it.
    """
    space, rng = request.space, np.random.default_rng(request.seed)
    surrogate, runs = space.surrogate, space.surrogate.own_runs
    unknown = ~space.fixed & np.isin(range(len(space.axes)), list(surrogate.never_varied))
    if runs is None or not unknown.any():
        return batch
    first = space.unit(runs[surrogate.regressor._model.runs.fitted][:1])
    taken = np.vstack([first, space.pending.unit]) if space.pending else first
    for row, point in enumerate(batch.unit):
        tried = np.where(unknown, rng.random((tuning.LOCAL_POINTS, len(point))), point)
        own, moved = batch.take([row]), space.at(np.vstack([point, tried]))
        is_safe = request.chance(moved.read) >= request.chance(own.read)
        options = own + moved.take(is_safe & space.is_new(moved) & space.differs(moved, batch.read))
        gaps = [
            space.distances(np.where(unknown, options.unit, 0), np.where(unknown, each, 0))
            for each in taken
        ]
        best = options.take([(1 / (np.square(gaps) + tuning.SAME_RUN)).sum(axis=0).argmin()])
        batch = batch.take(slice(row)) + best + batch.take(slice(row + 1, None))
        taken = np.vstack([taken, best.unit])
    return batch


def _runs_to_beat(request: Request, pool: Pool) -> np.ndarray:
    """One that failed, lacks a goal's target or is not allowed sets no mark."""
    space, regressor = request.space, request.space.surrogate.regressor
    if not len(space.runs):
        return space.runs
    aimed = request.aims.quantities[: len(request.aims.goals)]
    runs = regressor._model.runs
    lacking = np.isnan(runs.Y[:, [each for each in aimed if not callable(each)]]).any(axis=1)
    return space.runs[~(lacking | runs.failed | regressor.outliers_) & space.runs_among(pool)]
