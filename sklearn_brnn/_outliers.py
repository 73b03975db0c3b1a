"""Gross outliers: a Student-t pilot names suspects, and the evidence judges them."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import cauchy, iqr

from ._core.network import Trace
from ._core.problem import Point
from ._pilots import Pilot, Pilots
from ._rows import Rows
from ._scaling import Logs, is_wild, take_logs, varies
from ._surrogate import Surrogate

MIN_ROWS = 10
MAX_SHARE = 0.15
MAX_TRIED = 100
PRIOR_PROBABILITY = 0.01
SIGMAS = 5.0
CONFIRMING_SIGMAS = 8.0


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
    rows: Rows,
    pilots: Pilots,
    logs: Logs,
    gaussian: Callable[[], Pilot],
    refit: Callable[[Rows, Rows], Pilot],
) -> tuple[np.ndarray, Pilot | None]:
    """A mask of the rows to set aside, and if there are any, the best pilot of the others.

    `gaussian()` gives the best Gaussian pilot of the sample, and `refit(rows, sample)` another's.
    """
    sampled = pilots.sample(rows)
    (robust,) = pilots.run(rows.take(sampled), [logs], student=True)
    wild = _has_wild_value(rows.X)
    suspects = _gross_misses(rows, robust, ~wild)
    # Misses are tried with the wild rows first, which may have caused them, and then alone.
    for accused in (suspects | wild, suspects) if wild.any() else (suspects,):
        if not 0 < rows.counts[accused].sum() <= MAX_SHARE * rows.counts.sum():
            continue
        if (varies(rows.Y[sampled]) & ~varies(rows.Y[sampled & ~accused])).any():
            continue  # These rows are all that a target has to say.
        clean = refit(rows.take(~accused), rows.take(sampled & ~accused))
        guilty = accused & (wild | _gross_misses(rows, clean, ~wild))
        if not guilty.any():
            continue
        if (guilty != accused).any():
            clean = refit(rows.take(~guilty), rows.take(sampled & ~guilty))
        tried = guilty & (sampled | (np.cumsum(guilty) <= MAX_TRIED))
        with_them = gaussian() if sampled[tried].all() else refit(rows, rows.take(sampled | tried))
        gain = clean.log_evidence + log_density_as_outliers(rows, tried) - with_them.log_evidence
        if gain > 3 + _margin_per_row(rows, wild, guilty) * sampled.sum():
            return guilty, clean
    return np.zeros_like(wild), None


def _margin_per_row(rows: Rows, wild: np.ndarray, guilty: np.ndarray) -> float:
    """A wild input alone looks like a slip. With a wild target it looks like a distant run."""
    if not wild[guilty].all():
        return 0.1
    return 0.5 if _has_wild_value(rows.Y)[guilty].any() else 0.0


def confirm_outliers(rows: Rows, set_aside: np.ndarray, surrogate: Surrogate) -> np.ndarray:
    """Those of the rows that the model fitted without them cannot account for."""
    if not set_aside.any():
        return set_aside
    suspects, targets = rows.take(set_aside), surrogate.scales.targets
    errors = surrogate.equation.network_output(suspects.X)
    errors -= take_logs(suspects.Y, targets.logged, targets.floor)
    far = np.abs(errors) > CONFIRMING_SIGMAS * surrogate.t_scale(suspects.X, include_noise=True)
    confirmed = set_aside.copy()
    # Far from the data anything is within the error bars, so a wild input cannot be cleared.
    confirmed[set_aside] = far[:, targets.used].any(axis=1) | _has_wild_value(rows.X)[set_aside]
    return confirmed


def _has_wild_value(table: np.ndarray) -> np.ndarray:
    wild = np.zeros(len(table), dtype=bool)
    for column in table.T:
        wild |= is_wild(column)
    return wild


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
