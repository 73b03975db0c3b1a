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


def _skew_added(table: np.ndarray, logged: np.ndarray) -> np.ndarray:
    """How much more skewed each of these columns is as logarithms."""
    mask, added = logged & varies(table), np.zeros(len(logged))
    if mask.any():
        values = table[:, mask] / table[:, mask].max(axis=0)
        added[mask] = np.abs(skew(np.log(values))) - np.abs(skew(values))
    return added


def log_candidates(rows: Rows, sample: Rows) -> list[Logs]:
    """No inputs, all of them or the skewed ones, each with no targets or all. The first is none."""
    inputs, targets = _eligible(rows.X), _eligible(rows.Y)
    input_masks = [np.zeros_like(inputs), inputs, _skew_added(sample.X, inputs) < -0.3]
    pairs = [Logs(x, y) for x in input_masks for y in (np.zeros_like(targets), targets)]
    return list({np.concatenate(pair).tobytes(): pair for pair in pairs}.values())


def best_pilot(pilots: Pilots, sample: Rows, candidates: list[Logs], *, student: bool) -> Pilot:
    """The candidate of highest evidence, after handicaps that make it a clear preference."""
    handicap = 2 + 0.02 * sample.counts.sum()
    runs = pilots.run(sample, candidates, student=student)

    def harm(pilot: Pilot) -> np.ndarray:
        """A logarithm can win evidence on the small targets while it spoils the large ones."""
        growth = np.maximum(np.log(pilot.noise_std / runs[0].noise_std), 0)
        # The cap lets overwhelming evidence win, as it must where targets span many decades.
        capped = np.minimum(2 * runs[0].noise_dof * growth, 1.2 * sample.counts.sum())
        return capped * pilot.model.problem.logged

    def score(pilot: Pilot) -> float:
        logs = pilot.scales.logs
        # Evenly spread inputs that come near zero would become a long, thinly sampled tail.
        stretched = (_skew_added(sample.X, logs.inputs) > 0.5).any()
        handicaps = sum(mask.any() for mask in logs) + 2 * stretched
        return pilot.log_evidence - harm(pilot).sum() - handicap * handicaps

    def score_by_target(pilot: Pilot) -> np.ndarray:
        """Without the cost of the weights, which the targets share."""
        fit = sample.counts.sum() * np.log(pilot.restart.state.beta) / 2
        scores = np.zeros(sample.Y.shape[1])
        scores[pilot.scales.targets.used] = fit + pilot.scales.log_jacobian(sample) - harm(pilot)
        return scores

    best = max(runs, key=score)
    same_inputs = [run for run in runs if (run.scales.logs.inputs == best.scales.logs.inputs).all()]
    if len(same_inputs) == 2 and same_inputs[1].scales.logs.targets.sum() > 1:
        # Some targets may gain from logarithms and others lose.
        plain, logged = map(score_by_target, same_inputs)
        mixed = same_inputs[1].scales.logs.targets & (logged - plain > handicap)
        if 0 < mixed.sum() < same_inputs[1].scales.logs.targets.sum():
            candidate = Logs(best.scales.logs.inputs, mixed)
            best = max([best, *pilots.run(sample, [candidate], student=student)], key=score)
    # Rows that any candidate can explain are no outliers, so they are judged by the top evidence.
    return best._replace(log_evidence=max(run.log_evidence for run in [best, *runs]))
