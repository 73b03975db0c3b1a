"""Finding the designs to take: the best of those that are sure enough."""

import numpy as np
from scipy.spatial import KDTree

from .._blocks import row_blocks
from .._data.training import thinned
from . import tuning
from ._criteria import Improvement
from ._merit import Reach, front_of
from ._outcomes import Outcomes, Verdicts
from ._pool import Pool, Space
from ._request import Request


def best(request: Request, pool: Pool, verdicts: Verdicts, probability: float) -> np.ndarray:
    """For each design in turn, the chosen row and then the best alternatives."""
    space, (chance, violation, objectives) = request.space, verdicts
    if objectives.shape[1] > 1 and (sure := np.flatnonzero(chance >= probability)).size:
        return sure[_along_the_front(objectives[sure], request.n)]
    keys = [objectives.sum(axis=1), -violation * (chance == 0), np.minimum(chance, probability)]
    order = np.lexsort(keys)[::-1]
    elites: list[np.ndarray] = []
    while order.size and len(elites) < request.n:
        elites.append(np.resize(order, tuning.ELITE))
        distances = space.distances(pool.unit[order[1:]], pool.unit[order[0]])
        order = order[1:][distances >= space.spacing(request.n)]
    return np.array(elites)


def _along_the_front(points: np.ndarray, n: int) -> np.ndarray:
    """Each adds the most hypervolume. They come in the order of the first goal."""
    front, chosen = front_of(points), []
    reach = Reach(points[front[thinned(len(front), tuning.MOST_ROWS)]])
    while len(front) > tuning.MOST_ROWS:  # Of a dense front, those that lead in some direction.
        blocks = [front[rows] for rows in row_blocks(len(front), tuning.MOST_ROWS)]
        front = np.unique([each[reach(points[each, :, None]).argmax(axis=0)] for each in blocks])
    merits, is_open = reach(points[front, :, None]), np.ones(len(front))
    criterion = Improvement(merits, np.zeros(merits.shape[1]))
    for _ in range(min(n, len(front))):
        criterion.take(row := np.lexsort([criterion.gains(is_open), is_open])[-1])
        is_open[row] = 0
        chosen.append(front[row])
    chosen.sort(key=lambda row: -points[row, 0])
    ranks = np.arange(1, min(tuning.ELITE, len(points) + 1))
    return np.column_stack([chosen, KDTree(points).query(points[chosen], ranks)[1]])


def searched(
    pool: Pool, rough: Outcomes, fine: Outcomes, probability: float
) -> tuple[Pool, Verdicts]:
    """Rows near the best, from rounds of steps with `rough` verdicts and then with `fine` ones."""
    request, space = rough.request, rough.request.space
    rng = np.random.default_rng(request.seed)

    def refined(pool: Pool, outcomes: Outcomes, rounds: int, steps: int) -> tuple[Pool, Verdicts]:
        verdicts, steps = outcomes.verdicts(pool.rows), steps * -(-request.n // 4)
        for _ in range(rounds):
            elites = pool.unit[best(request, pool, verdicts, probability)]
            near = space.near(elites, min(steps, tuning.MOST_ROWS), rng)
            pool, verdicts = pool + near, verdicts + outcomes.verdicts(near.rows)
        return pool, verdicts

    pool = request.with_ends(_with_runs(space, pool))
    pool, verdicts = refined(pool, rough, space.rounds, tuning.LOCAL_POINTS)
    # The few draws may have erred, so the safest rows go on as well.
    kept = np.union1d(*(best(request, pool, verdicts, each) for each in (probability, 1)))
    return refined(pool.take(kept), fine, tuning.FINE_ROUNDS, tuning.FINE_STEPS)


def _with_runs(space: Space, pool: Pool) -> Pool:
    """It may be only near them that the model is sure enough."""
    runs = space.surrogate.own_runs
    if runs is None or not len(runs):
        return pool
    unit = space.unit(runs[-tuning.MOST_ROWS :])
    return space.at(np.vstack([pool.unit, unit[~np.isnan(unit).any(axis=1)]]))
