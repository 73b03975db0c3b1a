"""Gross outliers: a Student-t pilot names suspects, and the evidence judges them."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import cauchy, iqr

from ._core.network import Trace
from ._core.problem import Point
from ._pilots import Pilot, Pilots
from ._rows import Rows
from ._scaling import is_wild, varies

MIN_ROWS = 10
MAX_SHARE = 0.15
MAX_TRIED = 100
PRIOR_PROBABILITY = 0.01
SIGMAS = 5.0


def log_density_as_outliers(rows: Rows, outliers: np.ndarray) -> float:
    """The evidence for rows that are set aside: rare draws from a Cauchy as wide as the targets."""
    if not outliers.any():
        return 0.0
    Y = rows.Y[:, varies(rows.Y)]
    width = iqr(Y, axis=0) / 2
    width = np.where(width > 0, width, np.ptp(Y, axis=0))
    densities = cauchy.logpdf(Y[outliers], np.median(Y, axis=0), width).sum(axis=1)
    return float(rows.counts[outliers] @ (densities + np.log(PRIOR_PROBABILITY)))


def find_outliers(
    rows: Rows, pilots: Pilots, first: Pilot, refit: Callable[[Rows, Rows], Pilot]
) -> tuple[np.ndarray, Pilot]:
    """A mask of the rows to set aside, and the best pilot of the others.

    `first` is the best Gaussian pilot of the sample. `refit(rows, sample)` gives another's.
    """
    sampled = pilots.sample(rows)
    (robust,) = pilots.run(rows.take(sampled), [first.scales.logs], student=True)
    wild = np.zeros(len(rows.X), dtype=bool)
    for column in rows.X.T:
        wild |= is_wild(column)
    suspects = _gross_misses(rows, robust, ~wild)
    # Misses are tried with the wild rows first, which may have caused them, and then alone.
    for accused in (suspects | wild, suspects) if wild.any() else (suspects,):
        if not 0 < rows.counts[accused].sum() <= MAX_SHARE * rows.counts.sum():
            continue
        clean = refit(rows.take(~accused), rows.take(sampled & ~accused))
        guilty = accused & (wild | _gross_misses(rows, clean, ~wild))
        if not guilty.any():
            continue
        if (guilty != accused).any():
            clean = refit(rows.take(~guilty), rows.take(sampled & ~guilty))
        tried = guilty & (sampled | (np.cumsum(guilty) <= MAX_TRIED))
        with_them = first if sampled[tried].all() else refit(rows, rows.take(sampled | tried))
        gain = clean.log_evidence + log_density_as_outliers(rows, tried) - with_them.log_evidence
        # A wild input is suspect before any fit, so it needs no clear margin.
        if gain > (0 if wild[guilty].all() else 3 + 0.1 * sampled.sum()):
            return guilty, clean
    return np.zeros_like(wild), first


def _gross_misses(rows: Rows, pilot: Pilot, judged: np.ndarray) -> np.ndarray:
    """Rows that the pilot misses by far, on their own, and by enough to matter to the fit."""
    problem, state = pilot.scales.problem(rows), pilot.restart.state
    point = Point(pilot.model.network, problem, state.weights[None])
    residuals = point.residuals[0] * judged
    sigmas = np.abs(residuals) * np.sqrt(np.outer(state.beta, problem.weights / problem.counts))
    # Where there is next to no noise, a few sigmas are just approximation error.
    far = (sigmas > SIGMAS) & ((np.abs(residuals) > 0.25) | (sigmas > 6 * SIGMAS))
    squares = sigmas**2 * problem.counts
    far &= ((squares * far).sum(axis=1) > 0.2 * (squares * ~far).sum(axis=1))[:, None]
    misses = far.any(axis=0)
    if not 0 < misses.mean() <= MAX_SHARE:
        return np.zeros_like(misses)

    trace = Trace(point.network, point.layers, pilot.model.problem.inputs)
    slopes = [trace.input_gradient(k)[0] ** 2 for k in range(len(residuals))]
    relevance = np.sqrt(np.mean(slopes, axis=(0, 2)))
    places = (problem.inputs[:-1] * relevance[:, None]).T
    own = residuals[sigmas.argmax(axis=0)[misses], misses]
    neighbours = _nearest_others(places, np.flatnonzero(misses))
    shared = residuals[sigmas.argmax(axis=0)[misses, None], neighbours] / own[:, None]
    # Neighbours that miss the same way show a feature that the pilot lacks, not an outlier.
    misses[misses] = np.median(shared, axis=1) < 0.2
    return misses


def _nearest_others(places: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The three nearest other rows to each chosen one."""
    if not places.shape[1]:
        places = np.zeros((len(places), 1))
    nearest = KDTree(places).query(places[chosen], k=4, eps=0.5)[1]
    itself_last = np.argsort(nearest == chosen[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last[:, :3], axis=1)
