"""Draws from a posterior over a region, by sequential Monte Carlo (Del Moral et al., 2006).

The measurement is blurred by further noise, which is taken away in steps, so each mode keeps its
share of the particles. Powers of the likelihood would lead them to where the model is least sure.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from .._posterior.likelihood import Likelihood, Terms
from .._space.axes import is_fixed
from .._space.region import Region

# The blur goes between these variances, and then to none. Each step leaves this share of the
# particles effective, and they make some moves.
BLURS = (1e-16, 1e30)
EFFECTIVE = 0.5
MOVES = 6
LAST_MOVES = 20
# The moves' size is adapted so that this share is accepted.
ACCEPTED = 0.3


def sample(
    likelihood: Likelihood,
    terms_at: Callable[[np.ndarray], Terms],
    region: Region,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Points of the unit cube, under a prior that is even over the region."""
    unit = np.where(list(map(is_fixed, region.axes)), 0.5, region.draw(count, rng))
    terms, blur, size = terms_at(unit), BLURS[1], 0.5
    logs = likelihood.log(terms, blur)
    while blur:
        blur = _next_blur(likelihood, terms, logs, blur)
        ends = np.cumsum(softmax((sharper := likelihood.log(terms, blur)) - logs))[:-1]
        kept = np.searchsorted(ends, (rng.random() + np.arange(count)) / count)
        unit, logs, terms = unit[kept], sharper[kept], Terms._make(each[kept] for each in terms)
        for _ in range(MOVES if blur else LAST_MOVES):
            new_terms = terms_at(trials := _trials(unit, size, region, rng))
            new_logs = likelihood.log(new_terms, blur)
            accepted = (new_logs - logs > -rng.exponential(size=count)) & (trials != unit).any(1)
            for old, new in zip((unit, logs, *terms), (trials, new_logs, *new_terms), strict=True):
                old[accepted] = new[accepted]
            size = min(size * np.exp(2 * (accepted.mean() - ACCEPTED)), 1)
    return unit


def _next_blur(likelihood: Likelihood, terms: Terms, logs: np.ndarray, blur: float) -> float:
    def spare(log_blur: float) -> float:
        weights = softmax(likelihood.log(terms, np.exp(log_blur)) - logs)
        return 1 / (weights @ weights) - EFFECTIVE * len(logs)

    if spare(least := np.log(BLURS[0])) >= 0:
        return 0.0
    return float(np.exp(brentq(spare, least, np.log(blur))))


def _trials(unit: np.ndarray, size: float, region: Region, rng: np.random.Generator) -> np.ndarray:
    """Along the difference of two particles (ter Braak, 2006). A whole one can change modes."""
    sizes = size * np.exp(rng.standard_normal(len(unit)))
    sizes[::10] = 1
    trials = unit + sizes[:, None] * (rng.permutation(unit) - rng.permutation(unit))
    trials[:, ~region.constraints.tied] %= 1
    return region.stepped(unit, trials)
