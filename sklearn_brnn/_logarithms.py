"""Which columns to take logarithms of."""

import numpy as np
from scipy.stats import skew

from ._pilots import Pilot, Pilots
from ._rows import Rows
from ._scaling import Logs, varies

MIN_RATIO = 1.1  # Over a narrower range a logarithm is all but linear.


def requested_logs(rows: Rows, log_scale: str | None) -> Logs | None:
    """The positive columns that `log_scale` names, or None if it leaves the choice open."""
    if log_scale == "auto":
        return None
    return Logs(
        (rows.X.min(axis=0) > 0) & (log_scale in ("inputs", "both")),
        (rows.Y.min(axis=0) > 0) & (log_scale in ("targets", "both")),
    )


def _eligible(table: np.ndarray) -> np.ndarray:
    low, high = table.min(axis=0), table.max(axis=0)
    # On two levels a logarithm changes nothing that the data can judge.
    between = ((table > low) & (table < high)).any(axis=0)
    return (low > 0) & (high / MIN_RATIO > low) & between


def _less_skewed_as_logs(table: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    mask = eligible & varies(table)
    if mask.any():
        values = table[:, mask] / table[:, mask].max(axis=0)
        mask[mask] = np.abs(skew(np.log(values))) < np.abs(skew(values)) - 0.3
    return mask


def log_candidates(rows: Rows, sample: Rows) -> list[Logs]:
    """No inputs, all of them or the skewed ones, each with no targets or all. The first is none."""
    inputs, targets = _eligible(rows.X), _eligible(rows.Y)
    input_masks = [np.zeros_like(inputs), inputs, _less_skewed_as_logs(sample.X, inputs)]
    pairs = [Logs(x, y) for x in input_masks for y in (np.zeros_like(targets), targets)]
    return list({np.concatenate(pair).tobytes(): pair for pair in pairs}.values())


def best_pilot(pilots: Pilots, sample: Rows, candidates: list[Logs], *, student: bool) -> Pilot:
    """The candidate of highest evidence, after a handicap for each side that is logged."""
    handicap = 2 + 0.02 * sample.counts.sum()

    def score(pilot: Pilot) -> float:
        return pilot.log_evidence - handicap * sum(mask.any() for mask in pilot.scales.logs)

    runs = pilots.run(sample, candidates, student=student)
    best = max(runs, key=score)
    same_inputs = [run for run in runs if (run.scales.logs.inputs == best.scales.logs.inputs).all()]
    if len(same_inputs) == 2 and same_inputs[1].scales.logs.targets.sum() > 1:
        # Some targets may gain from logarithms and others lose.
        plain, logged = (_fit_by_target(run, sample) for run in same_inputs)
        mixed = same_inputs[1].scales.logs.targets & (logged - plain > handicap)
        if 0 < mixed.sum() < same_inputs[1].scales.logs.targets.sum():
            candidate = Logs(best.scales.logs.inputs, mixed)
            best = max([best, *pilots.run(sample, [candidate], student=student)], key=score)
    return best


def _fit_by_target(pilot: Pilot, sample: Rows) -> np.ndarray:
    """Each target's log likelihood in its own units, up to a constant."""
    fit = np.zeros(sample.Y.shape[1])
    in_scaled_units = sample.counts.sum() * np.log(pilot.restart.state.beta) / 2
    fit[pilot.scales.targets.used] = in_scaled_units + pilot.scales.log_jacobian(sample)
    return fit
